package bench

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/rig"
)

// result is what a call has made.
type result interface {
	// describe gives a row its size and counts.
	describe(ctx context.Context, engine *grid.Engine, row *Row) error
	Close() error
}

// grids are described by their sums.
type grids []*grid.Grid

func (all grids) describe(ctx context.Context, _ *grid.Engine, row *Row) error {
	for _, g := range all {
		info, err := g.Info(ctx)
		if err != nil {
			return err
		}
		row.Size, row.Voxels, row.Leaves = row.Size+g.Size(), row.Voxels+info.Voxels, row.Leaves+info.Leaves
	}
	return nil
}

func (all grids) Close() (err error) {
	for _, g := range all {
		err = backend.First(err, g.Close())
	}
	return err
}

// hashedGrid also gives the SHA-256 of its buffer.
type hashedGrid struct{ *grid.Grid }

func (h hashedGrid) describe(ctx context.Context, engine *grid.Engine, row *Row) error {
	return rig.OnHost(ctx, engine, h.Grid, func(host *grid.Grid) error {
		block, err := host.Block()
		row.SHA256 = fmt.Sprintf("%x", sha256.Sum256(block.Bytes()))
		return backend.First(err, grids{host}.describe(ctx, engine, row))
	})
}

// answer is the array that a query gave for a grid.
type answer struct {
	*grid.Array
	queried *grid.Grid
}

func (a answer) describe(ctx context.Context, engine *grid.Engine, row *Row) error {
	err := grids{a.queried}.describe(ctx, engine, row)
	row.Size = sizeOf(a.Array)
	return err
}

// rebuilt is a grid in its Rebuilder. The call allocates nothing, so scratch is
// what the Rebuilder holds beyond that grid.
type rebuilt struct {
	rebuilder *grid.Rebuilder
	held      *alloc.Stats
}

func (r rebuilt) describe(ctx context.Context, engine *grid.Engine, row *Row) error {
	status, err := r.rebuilder.Status(ctx)
	if err != nil {
		return err
	}
	if status.Overflow {
		return fmt.Errorf("the rebuild needs %+v, more than a build of the same points; report this as a bug", status.Needed)
	}
	g, err := r.rebuilder.Grid(ctx)
	if err != nil {
		return err
	}
	row.Scratch = r.held.Usage().PeakBytes - g.Size()
	return hashedGrid{g}.describe(ctx, engine, row)
}

func (rebuilt) Close() error { return nil }
