package bench

import (
	"context"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

// oneByOne makes the members of a batch with a call each. Like the batch, it
// has them all at the end.
func oneByOne(members int, member func(i int) (*grid.Grid, error)) (grids, error) {
	made := make(grids, 0, members)
	for i := range members {
		g, err := member(i)
		if err != nil {
			return nil, backend.First(err, made.Close())
		}
		made = append(made, g)
	}
	return made, nil
}

func prepareBuildLoop(ctx context.Context, f *fixture) (call, error) {
	voxels, err := f.input(ctx)
	if err != nil {
		return nil, err
	}
	runs := make([]*grid.Array, len(f.offsets)-1)
	for i := range runs {
		runs[i] = voxels.Slice(f.offsets[i], f.offsets[i+1])
	}
	return func(ctx context.Context, engine *grid.Engine) (result, error) {
		return oneByOne(len(runs), func(i int) (*grid.Grid, error) { return engine.FromVoxels(ctx, runs[i], unit) })
	}, nil
}

func prepareDilateLoop(ctx context.Context, f *fixture) (call, error) {
	batch, err := f.grid(ctx)
	if err != nil {
		return nil, err
	}
	members, err := oneByOne(batch.Len(), func(i int) (*grid.Grid, error) { return f.engine.Member(ctx, batch, i) })
	f.closeAfterRow(members)
	return func(ctx context.Context, engine *grid.Engine) (result, error) {
		return oneByOne(len(members), func(i int) (*grid.Grid, error) { return engine.Dilate(ctx, members[i], grid.Vertex, 1) })
	}, err
}
