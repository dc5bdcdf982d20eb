package grid_test

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
)

// Find the points that share a voxel with a position.
func ExampleEngine_BuildPointGrid() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	points := grid.Rows([]float32{0.1, 0, 0, 5, 5, 5, -0.2, 0.3, 0}, 3)
	g := orPanic(engine.BuildPointGrid(ctx, points, grid.Uniform(1), grid.PointID))
	defer g.Close()
	accessor := orPanic(g.Accessor())
	defer accessor.Close()

	voxel, _ := g.Transform().Voxel(grid.Vec3{0.4, 0, 0})
	fmt.Println(orPanic(accessor.AppendPointIDs(nil, voxel)))
	// Output: [0 2]
}

func ExampleEngine_FindVoxelSize() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	var xyz []float64
	for i := range 1000 {
		xyz = append(xyz, float64(i), 0, 0)
	}
	fmt.Printf("%+v\n", orPanic(engine.FindVoxelSize(ctx, grid.Rows(xyz, 3), 10)))
	// Output: {VoxelSize:10 Fullest:10}
}

// Make a dense array sparse, take the grid apart, and read a wider box back.
func ExampleEngine_FromDense() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	box := grid.Box{Max: grid.Coord{Y: 1, Z: 2}}
	densities := grid.Rows([]float32{0, 0.5, 0, 0, 0, 2}, 1)
	fog := orPanic(engine.FromDense(ctx, densities, box, grid.Uniform(0.1), grid.SkipBackground()))
	defer fog.Close()

	topology, values, err := engine.ToIndexGrid(ctx, fog)
	if err != nil {
		panic(err)
	}
	defer topology.Close()
	defer values.Close()
	fmt.Println(fog.Type(), orPanic(grid.Values[float32](values)))

	box.Max.Z++
	wider := orPanic(engine.ToDense(ctx, fog, nil, box))
	defer wider.Close()
	fmt.Println(orPanic(grid.Values[float32](wider)))
	// Output:
	// Float [0.5 2]
	// [0 0.5 0 0 0 0 2 0]
}
