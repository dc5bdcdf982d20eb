package grid

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/internal/backend"
)

// Merge returns the voxels that any of the grids has. Their transforms must
// agree, as [Transform.Agrees] says, and the first one's is kept. Batches are
// merged member by member.
func (e *Engine) Merge(ctx context.Context, grids ...*Grid) (*Grid, error) {
	return e.operate(ctx, "merge", func(op *operation) (*Grid, error) {
		if len(grids) == 0 {
			return nil, errNoGrids
		}
		var all []backend.Grid // the first members, then the second ones, and so on
		for i, g := range grids {
			parts, err := op.readAgreeing(g, grids[0])
			if err != nil {
				return nil, fmt.Errorf("grid %d: %w", i, err)
			}
			if all == nil {
				all = make([]backend.Grid, len(grids)*len(parts))
			}
			for member, part := range parts {
				all[member*len(grids)+i] = part
			}
		}
		return op.newChain(all, grids[0].headers).finish()
	})
}

// Intersect returns the voxels that both a and b have. Their transforms must agree.
func (e *Engine) Intersect(ctx context.Context, a, b *Grid) (*Grid, error) {
	return e.compare(ctx, "intersect", a, b, backend.KeepShared)
}

// Subtract returns the voxels of a that b lacks. Their transforms must agree.
func (e *Engine) Subtract(ctx context.Context, a, b *Grid) (*Grid, error) {
	return e.compare(ctx, "subtract", a, b, backend.KeepUnshared)
}

func (e *Engine) compare(ctx context.Context, name string, a, b *Grid, kind backend.FilterKind) (*Grid, error) {
	return e.transform(ctx, name, a, nil, func(c *chain) {
		filter := backend.Filter{Kind: kind}
		filter.Others, c.err = c.op.readAgreeing(b, a)
		c.filter(filter)
	})
}

// readAgreeing is readGrid for a grid that must agree with one that has been read.
func (op *operation) readAgreeing(g, first *Grid) ([]backend.Grid, error) {
	parts, err := op.readGrid(g)
	if err != nil {
		return nil, err
	}
	return parts, checkAgreement(first, g)
}

// Prune keeps the voxels whose flag is not 0. Flags has one Bool or Uint8 for
// each voxel, in the order of ListVoxels, in the engine's space.
func (e *Engine) Prune(ctx context.Context, g *Grid, flags *Array) (*Grid, error) {
	return e.transform(ctx, "prune", g, nil, func(c *chain) {
		filter := backend.Filter{Kind: backend.KeepFlagged}
		if c.err = c.op.count(g, c.parts); c.err == nil {
			filter.Rows, c.err = c.op.readMask(flags, voxelsIn(c.parts), "voxel")
		}
		if c.err == nil {
			c.err = c.op.checkLocal("the mask", flags.storage, "UploadArray")
		}
		c.filter(filter)
	})
}

// PruneLeaves keeps the voxels whose bit is set. Masks has eight Uint64 for each
// leaf, as ListLeaves gives them, in the engine's space.
func (e *Engine) PruneLeaves(ctx context.Context, g *Grid, masks *Array) (*Grid, error) {
	return e.transform(ctx, "prune leaves", g, nil, func(c *chain) {
		filter := backend.Filter{Kind: backend.KeepMasked}
		if filter.Rows, c.err = c.op.readLocalArray("the array of masks", masks); c.err == nil {
			c.err = checkLeafMasks(masks.shape, leavesIn(c.parts))
		}
		c.filter(filter)
	})
}

// Clip keeps the voxels inside box, both ends included.
func (e *Engine) Clip(ctx context.Context, g *Grid, box Box) (*Grid, error) {
	return e.transform(ctx, "clip", g, nil, func(c *chain) {
		c.filter(backend.Filter{Kind: backend.KeepInBox, Box: box.layout()})
	})
}
