package grid_test

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
)

func Example() {
	engine, err := cpu.New()
	if err != nil {
		panic(err)
	}
	defer engine.Close()

	scan := []float32{ // x, y, z, intensity
		1.00, 0.00, 0.20, 0.9,
		1.02, 0.01, 0.21, 0.7,
		-0.30, 2.50, 0.00, 0.4,
	}
	g, err := engine.FromPoints(context.Background(), grid.Rows(scan, 4), grid.Uniform(0.1))
	if err != nil {
		panic(err)
	}
	defer g.Close()

	accessor, err := g.Accessor()
	if err != nil {
		panic(err)
	}
	defer accessor.Close()
	for voxel, index := range accessor.Voxels() {
		fmt.Println(index, voxel)
	}
	fmt.Println(accessor.Index(grid.Coord{X: 10, Z: 2}), accessor.Index(grid.Coord{}))
	// Output:
	// 0 {-3 25 0}
	// 1 {10 0 2}
	// 1 -1
}

// A Builder takes input that is too large to hold, a chunk at a time.
func ExampleBuilder() {
	engine, err := cpu.New()
	if err != nil {
		panic(err)
	}
	defer engine.Close()

	var skipped int
	builder, err := engine.NewBuilder(grid.Uniform(0.5), grid.WithName("survey"), grid.SkipNonFinite(&skipped))
	if err != nil {
		panic(err)
	}
	defer builder.Close()

	ctx := context.Background()
	for _, chunk := range [][]float64{{0, 0, 0, 1, 0, 0}, {1, 0, 0, math.NaN(), 0, 0}, {0, 5, 0}} {
		if err := builder.AddPoints(ctx, grid.Rows(chunk, 3)); err != nil {
			panic(err)
		}
	}
	g, err := builder.Build(ctx)
	if err != nil {
		panic(err)
	}
	defer g.Close()

	info, err := g.Info(ctx)
	fmt.Println(g.Name(), info.Voxels, info.Bounds, skipped, err)
	// Output: survey 3 {{0 0 0} {2 10 0}} 1 <nil>
}

// A view puts one call under a memory limit.
func ExampleEngine_Using() {
	engine, _ := cpu.New() // fails only for a bad option
	defer engine.Close()

	limited := engine.Using(alloc.Limit(alloc.Heap(), 64<<10))
	_, err := limited.FromVoxels(context.Background(), grid.Coords([]grid.Coord{{X: 1}}), grid.Uniform(1))
	fmt.Println(errors.Is(err, alloc.ErrOutOfMemory))
	// Output: true
}

func ExamplePointError() {
	engine, _ := cpu.New() // fails only for a bad option
	defer engine.Close()

	points := grid.Rows([]float64{0, 0, 0, 3e8, 0, 0}, 3)
	_, err := engine.FromPoints(context.Background(), points, grid.Uniform(0.1))
	if bad, ok := errors.AsType[*grid.PointError](err); ok {
		fmt.Println(bad.Row, bad.Position, bad.IsFinite())
	}
	// Output: 1 [3e+08 0 0] true
}

func ExampleTransform() {
	t := grid.PerAxis(grid.Vec3{0.5, 0.5, 2}).WithOrigin(grid.Vec3{1000, 2000, 0})
	voxel, ok := t.Voxel(grid.Vec3{1000.25, 1999.75, 4.9}) // halves go up
	fmt.Println(voxel, ok, t.Center(voxel))
	// Output: {1 0 2} true [1000.5 2000 4]
}
