package bench

import (
	"context"

	"github.com/voxtree/voxtree/grid"
)

func prepareToFloat(ctx context.Context, f *fixture) (call, error) {
	info, err := f.info(ctx)
	if err != nil {
		return nil, err
	}
	values, err := f.floats(ctx, info.Voxels, 1)
	if err != nil {
		return nil, err
	}
	return onGrid(func(ctx context.Context, engine *grid.Engine, g *grid.Grid) (*grid.Grid, error) {
		return engine.ToValueGrid(ctx, g, values)
	})(ctx, f)
}
