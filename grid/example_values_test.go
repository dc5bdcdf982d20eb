package grid_test

import (
	"bytes"
	"context"
	"fmt"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
)

// A fog volume, which a renderer can show, from a topology and its densities.
func ExampleEngine_ToValueGrid() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	g := orPanic(engine.FromBox(ctx, grid.Box{Max: grid.Coord{Z: 2}}, grid.Uniform(0.1)))
	defer g.Close()
	fog := orPanic(engine.ToValueGrid(ctx, g, grid.Rows([]float32{0.25, 0.5, 0.75}, 1),
		grid.WithName("density"), grid.WithClass(grid.ClassFogVolume), grid.WithStatistics(grid.AllStatistics)))
	defer fog.Close()

	s := orPanic(fog.Info(ctx)).Statistics
	fmt.Println(fog.Type(), s.Min[0], s.Average, s.Max[0])
	// Output: Float 0.25 0.5 0.75
}

// A volume as Warp allocates one: whole leaves, in which every voxel starts at the background.
func ExampleWithBackground() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	wind := orPanic(engine.FromVoxels(ctx, grid.Coords([]grid.Coord{{X: -1, Z: 9}}), grid.Uniform(1),
		grid.WholeLeaves(), grid.WithBackground(grid.Rows([]float32{0, 0, -1}, 3))))
	defer wind.Close()

	accessor, value := orPanic(wind.Accessor()), make([]float32, 3)
	defer accessor.Close()
	active := orPanic(grid.ValueAt(accessor, grid.Coord{X: -8, Z: 8}, value))
	fmt.Println(wind.Type(), orPanic(wind.Info(ctx)).Voxels, active, value)
	// Output: Vec3f 512 true [0 0 -1]
}

// A sidecar goes through a file with its grid.
func ExampleEngine_AddChannel() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	g := orPanic(engine.FromBox(ctx, grid.Box{Max: grid.Coord{Z: 1}}, grid.Uniform(1)))
	defer g.Close()
	coloured := orPanic(engine.AddChannel(ctx, g, "colour", grid.Rows([]uint8{255, 0, 0, 0, 0, 255}, 3)))
	defer coloured.Close()
	var file bytes.Buffer
	if err := nvdb.Write(ctx, &file, coloured); err != nil {
		panic(err)
	}

	read := orPanic(nvdb.Read(ctx, &file))[0]
	defer read.Close()
	colours := orPanic(engine.Channel(ctx, read, "colour"))
	defer colours.Close()
	fmt.Printf("%v %v\n", orPanic(read.Channels(ctx)), orPanic(grid.Values[uint8](colours)))
	// Output: [{colour uint8 3}] [255 0 0 0 0 255]
}
