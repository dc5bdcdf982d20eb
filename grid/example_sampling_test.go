package grid_test

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
)

func ExampleEngine_Sample() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	g := orPanic(engine.FromBox(ctx, grid.Box{Max: grid.Coord{X: 1}}, grid.Uniform(0.5)))
	defer g.Close()
	heat, outside := grid.Rows([]float32{10, 30}, 1), grid.WithFill(grid.Rows([]float32{-2}, 1))
	points := grid.Rows([]float32{0.125, 0, 0, 0.75, 0, 0, 9, 9, 9}, 3)

	for _, how := range []grid.Interpolation{grid.Trilinear, grid.Nearest, grid.NearestActive} {
		samples := orPanic(engine.Sample(ctx, g, heat, points, how, outside))
		fmt.Println(orPanic(grid.Values[float32](samples)))
		samples.Close()
	}
	// Output:
	// [15 14 -2]
	// [10 -2 -2]
	// [10 30 -2]
}

func ExampleEngine_Pool() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	fine := orPanic(engine.FromBox(ctx, grid.Box{Max: grid.Coord{Z: 3}}, grid.Uniform(1)))
	defer fine.Close()
	features, byMax := grid.Rows([]float32{1, 5, 7, 2}, 1), grid.Pooling{Reduction: grid.Max, Window: grid.Cube(2)}
	pooled, coarse, err := engine.Pool(ctx, nil, fine, features, byMax)
	if err != nil {
		panic(err)
	}
	defer coarse.Close()
	defer pooled.Close()

	back := orPanic(engine.Unpool(ctx, fine, coarse, pooled, features, byMax))
	defer back.Close()
	fmt.Println(orPanic(grid.Values[float32](pooled)), orPanic(grid.Values[float32](back)))
	// Output: [5 7] [0 5 7 0]
}

func ExampleEngine_RayVoxels() {
	ctx, engine := context.Background(), orPanic(cpu.New())
	defer engine.Close()

	g := orPanic(engine.FromVoxels(ctx, grid.Coords([]grid.Coord{{X: 2}, {X: 3}, {Y: 5000}}), grid.Uniform(1)))
	defer g.Close()
	eye, directions := grid.Rows([]float64{0, 0, 0}, 3), grid.Rows([]float64{1, 0, 0, 0, 0, 1, 0, 1, 0}, 3)
	hits := orPanic(engine.RayVoxels(ctx, g, eye, directions))
	defer hits.Close()

	fmt.Println(orPanic(grid.Values[int64](hits.Offsets)), orPanic(grid.Values[int64](hits.Indexes)))
	fmt.Println(orPanic(grid.Values[float64](hits.Times)))
	// Output:
	// [0 2 2 3] [0 1 2]
	// [1.5 2.5 2.5 3.5 4999.5 5000.5]
}
