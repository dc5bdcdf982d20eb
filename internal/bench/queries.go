package bench

import (
	"context"

	"github.com/voxtree/voxtree/grid"
)

// query makes an array from the workload's grid.
type query func(ctx context.Context, engine *grid.Engine, g *grid.Grid) (*grid.Array, error)

func (q query) prepare(ctx context.Context, f *fixture) (call, error) {
	g, err := f.grid(ctx)
	return func(ctx context.Context, engine *grid.Engine) (result, error) {
		array, err := q(ctx, engine, g)
		return answer{array, g}, err
	}, err
}

func prepareKernelMap(ctx context.Context, f *fixture) (call, error) {
	return query(func(ctx context.Context, engine *grid.Engine, g *grid.Grid) (*grid.Array, error) {
		return engine.KernelMap(ctx, g, g, grid.Cube(3), grid.Cube(1))
	}).prepare(ctx, f)
}

func prepareLookup(ctx context.Context, f *fixture) (call, error) {
	voxels, err := f.resident(ctx)
	if err != nil {
		return nil, err
	}
	return query(func(ctx context.Context, engine *grid.Engine, g *grid.Grid) (*grid.Array, error) {
		return engine.IndexVoxels(ctx, g, voxels)
	}).prepare(ctx, f)
}

func prepareReduce(ctx context.Context, f *fixture) (call, error) {
	voxels, err := f.resident(ctx)
	if err != nil {
		return nil, err
	}
	colours, err := f.floats(ctx, f.workload.Points, 3)
	if err != nil {
		return nil, err
	}
	return query(func(ctx context.Context, engine *grid.Engine, g *grid.Grid) (*grid.Array, error) {
		return engine.ReducePoints(ctx, g, voxels, colours, grid.Mean)
	}).prepare(ctx, f)
}

func prepareInject(ctx context.Context, f *fixture) (call, error) {
	info, err := f.info(ctx)
	if err != nil {
		return nil, err
	}
	features, err := f.floats(ctx, info.Voxels, 16)
	if err != nil {
		return nil, err
	}
	wide, err := f.engine.Dilate(ctx, f.built, grid.Vertex, 1)
	if err != nil {
		return nil, err
	}
	f.closeAfterRow(wide)
	return query(func(ctx context.Context, engine *grid.Engine, g *grid.Grid) (*grid.Array, error) {
		return engine.Inject(ctx, wide, g, features)
	}).prepare(ctx, f)
}
