// Package gridops composes the command's operations from an engine's. Every
// grid here is a single one, in the engine's space.
package gridops

import (
	"context"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

// Fold combines the first of two or more grids with each other one in turn.
func Fold(grids []*grid.Grid, combine func(a, b *grid.Grid) (*grid.Grid, error)) (*grid.Grid, error) {
	result, err := combine(grids[0], grids[1])
	for i := 2; i < len(grids) && err == nil; i++ {
		previous := result
		result, err = combine(previous, grids[i])
		err = backend.First(err, previous.Close())
	}
	return orNone(result, err)
}

// Remake returns the voxels of g with another transform and other options.
func Remake(ctx context.Context, engine *grid.Engine, g *grid.Grid, t grid.Transform, options ...grid.BuildOption) (*grid.Grid, error) {
	origins, masks, err := engine.ListLeaves(ctx, g)
	if err != nil {
		return nil, err
	}
	remade, err := engine.FromLeaves(ctx, origins, masks, t, options...)
	return orNone(remade, backend.First(err, origins.Close(), masks.Close()))
}

// orNone drops a result whose cleanup has failed.
func orNone(result *grid.Grid, err error) (*grid.Grid, error) {
	if err != nil {
		_ = result.Close() // the first failure is the one to report
		return nil, err
	}
	return result, nil
}
