package grid

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/voxtree/voxtree/internal/backend"
)

// ListVoxels returns three Int32 for each active voxel, in the order of their
// indexes, member after member. It takes Into.
func (e *Engine) ListVoxels(ctx context.Context, g *Grid, options ...QueryOption) (*Array, error) {
	return e.ask(ctx, "list voxels", options, intoOption, func(q *query) (*Array, error) {
		parts, err := q.grid(g, true)
		if err != nil {
			return nil, err
		}
		return q.answer(Int32, voxelsIn(parts), 3, func(voxels backend.Array) error {
			return q.backend.ListVoxels(&q.Call, parts, voxels)
		})
	})
}

// ListLeaves returns a row for each leaf that has a voxel, in order, member after
// member: three Int32 of origin and eight Uint64 of mask, as in [Leaf].
// No option applies to it.
func (e *Engine) ListLeaves(ctx context.Context, g *Grid, options ...QueryOption) (origins, masks *Array, err error) {
	return e.askTwo(ctx, "list leaves", options, func(q *query) (*Array, *Array, error) {
		parts, err := q.grid(g, false)
		if err != nil {
			return nil, nil, err
		}
		return q.answerTwo(leavesIn(parts), Int32, 3, maskWords, func(origins, masks backend.Array) error {
			return q.backend.ListLeaves(&q.Call, parts, origins, masks)
		})
	})
}

// VoxelBlocks returns NanoVDB's voxel block manager, by which a kernel with a
// thread for each voxel finds its leaf. The width is a power of two from 64 on.
//
// Block b holds the voxels with indexes from b·width on. Its row of first is a
// Uint32, the leaf of the first of them. Its row of jumps is width bits as Uint64,
// of which bit j > 0 is set if a leaf starts at the block's voxel j. Each member
// of a batch starts a new block, and counts its leaves from 0.
// No option applies to it.
func (e *Engine) VoxelBlocks(ctx context.Context, g *Grid, width int, options ...QueryOption) (first, jumps *Array, err error) {
	const minWidth, maxWidth = 64, 1 << 30
	return e.askTwo(ctx, "voxel blocks", options, func(q *query) (*Array, *Array, error) {
		if width < minWidth || width > maxWidth || width&(width-1) != 0 {
			return nil, nil, fmt.Errorf("the block width is %d; give a power of two from %d to %d", width, minWidth, maxWidth)
		}
		parts, err := q.grid(g, true)
		if err != nil {
			return nil, nil, err
		}
		blocks := totalOf(parts, func(part *backend.Grid) int { return (part.Voxels + width - 1) / width })
		return q.answerTwo(blocks, Uint32, 1, width/64, func(first, jumps backend.Array) error {
			return q.backend.VoxelBlocks(&q.Call, parts, bits.TrailingZeros(uint(width)), first, jumps)
		})
	})
}

// askTwo is ask for a query that has two results.
func (e *Engine) askTwo(ctx context.Context, name string, options []QueryOption, body func(*query) (*Array, *Array, error)) (first, second *Array, err error) {
	first, err = e.ask(ctx, name, options, 0, func(q *query) (first *Array, err error) {
		first, second, err = body(q)
		return first, err
	})
	if err != nil {
		return nil, nil, err
	}
	return first, second, nil
}

// answerTwo is answer for a result that comes with so many words of bits for each row.
func (q *query) answerTwo(rows int, scalar Scalar, width, words int, write func(first, second backend.Array) error) (first, second *Array, err error) {
	if first, err = q.result(scalar, rows, width); err != nil {
		return nil, nil, err
	}
	second, err = q.answer(Uint64, rows, words, func(masks backend.Array) error { return write(first.plain(), masks) })
	return first, second, err
}
