package grid_test

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
)

// orPanic keeps the examples short.
func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Growing a grid renumbers its voxels, so their values move by Inject.
func ExampleEngine_Inject() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	g := orPanic(engine.FromVoxels(ctx, grid.Coords([]grid.Coord{{X: 1, Y: 1, Z: 1}}), grid.Uniform(1)))
	defer g.Close()
	wide := orPanic(engine.Dilate(ctx, g, grid.Face, 1))
	defer wide.Close()

	heat, unknown := grid.Rows([]float32{36.6}, 1), grid.Rows([]float32{-1}, 1)
	moved := orPanic(engine.Inject(ctx, wide, g, heat, grid.WithFill(unknown)))
	defer moved.Close()
	fmt.Println(orPanic(grid.Values[float32](moved)))
	// Output: [-1 -1 -1 36.6 -1 -1 -1]
}

// Downsample a coloured cloud to one point for each voxel.
func ExampleEngine_ReducePoints() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	points := grid.Rows([]float32{0, 0, 0, 0.25, 0, 0, 3, 1, 0}, 3)
	colours := grid.Rows([]uint8{255, 0, 0, 0, 0, 255, 0, 200, 0}, 3)
	g := orPanic(engine.FromPoints(ctx, points, grid.Uniform(1)))
	defer g.Close()

	for _, values := range []*grid.Array{points, colours} {
		means := orPanic(engine.ReducePoints(ctx, g, points, values, grid.Mean))
		fmt.Println(orPanic(grid.Values[float32](means)))
		means.Close()
	}
	// Output:
	// [0.125 0 0 3 1 0]
	// [127.5 0 127.5 0 200 0]
}

// The output voxels of a strided convolution, and the input rows that each one reads.
func ExampleEngine_KernelMap() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	in := orPanic(engine.FromVoxels(ctx, grid.Coords([]grid.Coord{{X: 0}, {X: 1}, {X: 4}}), grid.Uniform(1)))
	defer in.Close()
	kernel, stride := grid.Extent{3, 1, 1}, grid.Extent{2, 1, 1}
	out := orPanic(engine.ConvGrid(ctx, in, kernel, stride))
	defer out.Close()

	gather := orPanic(engine.KernelMap(ctx, in, out, kernel, stride))
	defer gather.Close()
	for row := range gather.Shape().Rows {
		fmt.Println(orPanic(grid.Values[int32](gather.Slice(row, row+1))))
	}
	// Output:
	// [-1 0 1]
	// [1 -1 -1]
	// [-1 2 -1]
}

// Two clouds become two grids in one buffer, and one call dilates both.
func ExampleEngine_FromPointBatch() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	points, offsets := grid.Rows([]float32{0, 0, 0, 5, 5, 5, 5, 5, 6}, 3), []int{0, 1, 3}
	batch := orPanic(engine.FromPointBatch(ctx, points, offsets, []grid.Transform{grid.Uniform(1)}))
	defer batch.Close()
	wide := orPanic(engine.Dilate(ctx, batch, grid.Vertex, 1))
	defer wide.Close()
	for _, member := range orPanic(wide.Infos(ctx)) {
		fmt.Println(member.Voxels, "voxels")
	}

	indexes := orPanic(engine.IndexPoints(ctx, batch, points, grid.WithOffsets(offsets), grid.GlobalIndexes()))
	defer indexes.Close()
	fmt.Println(orPanic(grid.Values[int64](indexes)))
	// Output:
	// 27 voxels
	// 36 voxels
	// [0 1 2]
}

// A grid for each frame, without an allocation. The last frame passes the capacity.
func ExampleRebuilder() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()
	rebuilder := orPanic(engine.NewRebuilder(ctx, grid.Uniform(1), grid.Capacity{Leaves: 2, LowerNodes: 1, UpperNodes: 1}))
	defer rebuilder.Close()

	for _, frame := range [][]float32{{0, 0, 0}, {0, 0, 0, 9, 0, 0}, {0, 0, 0, 9, 0, 0, 18, 0, 0}} {
		if err := rebuilder.FromPoints(ctx, grid.Rows(frame, 3)); err != nil {
			panic(err)
		}
		if status := orPanic(rebuilder.Status(ctx)); status.Overflow {
			fmt.Println("kept the old grid; this frame needs", status.Needed.Leaves, "leaves")
			continue
		}
		g := orPanic(rebuilder.Grid(ctx)) // lent until the next rebuild
		fmt.Println("voxels:", orPanic(g.Info(ctx)).Voxels)
	}
	// Output:
	// voxels: 1
	// voxels: 2
	// kept the old grid; this frame needs 3 leaves
}
