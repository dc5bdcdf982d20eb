package bench

import (
	"context"
	"math/rand/v2"

	"github.com/voxtree/voxtree/grid"
)

func prepareSample(ctx context.Context, f *fixture) (call, error) {
	info, err := f.info(ctx)
	if err != nil {
		return nil, err
	}
	features, err := f.floats(ctx, info.Voxels, 4)
	if err != nil {
		return nil, err
	}
	voxels, random := f.workload.Generate(), rand.New(rand.NewPCG(1, 2))
	xyz := make([]float32, len(voxels))
	for i, c := range voxels {
		xyz[i] = float32(c) + random.Float32() - 0.5
	}
	points, err := f.upload(ctx, grid.Rows(xyz, 3))
	if err != nil {
		return nil, err
	}
	return query(func(ctx context.Context, engine *grid.Engine, g *grid.Grid) (*grid.Array, error) {
		return engine.Sample(ctx, g, features, points, grid.Trilinear)
	}).prepare(ctx, f)
}

func prepareRays(ctx context.Context, f *fixture) (call, error) {
	const rays = 1 << 18
	info, err := f.info(ctx)
	if err != nil {
		return nil, err
	}
	low, high := unit.Center(info.Bounds.Min), unit.Center(info.Bounds.Max)
	reach := max(high[0]-low[0], high[1]-low[1], high[2]-low[2]) / 4
	eye := []float64{high[0] + reach, high[1] + reach, high[2] + reach}
	voxels, random, xyz := f.workload.Generate(), rand.New(rand.NewPCG(1, 2)), make([]float32, 3*rays)
	for i := range xyz {
		target := voxels[i/3*(len(voxels)/3)/rays*3+i%3]
		xyz[i] = float32(float64(target) + random.Float64() - 0.5 - eye[i%3])
	}
	origin, err := f.upload(ctx, grid.Rows(eye, 3))
	if err != nil {
		return nil, err
	}
	directions, err := f.upload(ctx, grid.Rows(xyz, 3))
	return func(ctx context.Context, engine *grid.Engine) (result, error) {
		hits, err := engine.RayVoxels(ctx, f.built, origin, directions)
		return rayAnswer{hits, f.built}, err
	}, err
}

// rayAnswer is the hits of rays in a grid.
type rayAnswer struct {
	*grid.RayHits
	queried *grid.Grid
}

func (a rayAnswer) describe(ctx context.Context, engine *grid.Engine, row *Row) error {
	err := grids{a.queried}.describe(ctx, engine, row)
	row.Size = sizeOf(a.Offsets) + sizeOf(a.Times) + sizeOf(a.Voxels) + sizeOf(a.Indexes)
	return err
}

func sizeOf(a *grid.Array) int {
	shape := a.Shape()
	return shape.Rows * shape.Width * shape.Scalar.Size()
}
