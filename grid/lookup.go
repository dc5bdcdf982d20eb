package grid

import (
	"context"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/internal/backend"
)

// IndexVoxels returns an Int64 for each row of voxels, whose first three columns
// are Int32: the index of that voxel in g, or -1.
//
// It takes Into, WithOffsets and GlobalIndexes.
func (e *Engine) IndexVoxels(ctx context.Context, g *Grid, voxels *Array, options ...QueryOption) (*Array, error) {
	return e.index(ctx, "index voxels", g, voxelCoords, voxels, 0, 0, options)
}

// IndexPoints is IndexVoxels for world points, which it bins as FromPoints does.
// A point that has no voxel, such as a NaN, gets -1.
func (e *Engine) IndexPoints(ctx context.Context, g *Grid, points *Array, options ...QueryOption) (*Array, error) {
	return e.index(ctx, "index points", g, worldPoints, points, 0, 0, options)
}

// IndexNeighbors is IndexVoxels with (2·radius+1)³ columns: for voxel v, the index
// of (v << shift) + d for each d in [-radius, radius]³, x slowest and z fastest.
func (e *Engine) IndexNeighbors(ctx context.Context, g *Grid, voxels *Array, radius, shift int, options ...QueryOption) (*Array, error) {
	return e.index(ctx, "index neighbors", g, voxelCoords, voxels, radius, shift, options)
}

func (e *Engine) index(ctx context.Context, name string, g *Grid, kind inputKind, rows *Array, radius, shift int, options []QueryOption) (*Array, error) {
	// The greatest whose columns, and whose stride, fit int32.
	const maxRadius, maxShift = 644, 30
	return e.ask(ctx, name, options, intoOption|offsetsOption|globalOption, func(q *query) (*Array, error) {
		if radius < 0 || radius > maxRadius {
			return nil, fmt.Errorf("the radius is %d; give 0 to %d", radius, maxRadius)
		}
		if shift < 0 || shift > maxShift {
			return nil, fmt.Errorf("the shift is %d; give 0 to %d", shift, maxShift)
		}
		parts, at, err := q.locate(g, q.has(globalOption), kind, rows)
		if err != nil {
			return nil, err
		}
		side := 2*radius + 1
		return q.answer(Int64, at.XYZ.Rows, side*side*side, func(indexes backend.Array) error {
			return q.backend.Lookup(&q.Call, parts, at, tapsOf(Cube(side), Cube(1<<shift)), q.has(globalOption), indexes)
		})
	})
}

// KernelMap returns what a sparse convolution from in to out gathers. It has a
// row for each voxel c of out, and an Int32 for each tap of [Engine.ConvGrid], x
// slowest and z fastest: the index in the grid in of stride·c + tap, or -1.
// Transforms play no part.
//
// It takes Into and GlobalIndexes.
func (e *Engine) KernelMap(ctx context.Context, in, out *Grid, kernel, stride Extent, options ...QueryOption) (*Array, error) {
	return e.kernelMap(ctx, "kernel map", in, out, kernel, stride, false, options)
}

// TransposedKernelMap is KernelMap for a transposed convolution from the coarse
// grid in to the fine grid out. For voxel v of out it gives the index in the grid
// in of (v - tap)/stride, or -1 if that is inactive or does not divide.
func (e *Engine) TransposedKernelMap(ctx context.Context, in, out *Grid, kernel, stride Extent, options ...QueryOption) (*Array, error) {
	return e.kernelMap(ctx, "transposed kernel map", in, out, kernel, stride, true, options)
}

func (e *Engine) kernelMap(ctx context.Context, name string, in, out *Grid, kernel, stride Extent, transposed bool, options []QueryOption) (*Array, error) {
	return e.ask(ctx, name, options, intoOption|globalOption, func(q *query) (*Array, error) {
		if err := checkKernel(kernel, stride); err != nil {
			return nil, err
		}
		width := float64(kernel[0]) * float64(kernel[1]) * float64(kernel[2])
		if width > math.MaxInt32 {
			return nil, fmt.Errorf("the kernel %v has %.3g taps, and the limit is %d; give a smaller one", kernel, width, math.MaxInt32)
		}
		sources, targets, err := q.pair(in, out)
		if err = backend.First(err, checkNarrowIndexes(sources, q.has(globalOption))); err != nil {
			return nil, err
		}
		at := backend.Positions{Offsets: make([]int, len(targets)+1)}
		for i := range targets {
			at.Offsets[i+1] = at.Offsets[i] + targets[i].Voxels
		}
		taps := tapsOf(kernel, stride)
		taps.Transposed = transposed
		return q.answer(Int32, at.Offsets[len(targets)], int(width), func(indexes backend.Array) (err error) {
			if at.XYZ, err = q.AllocArray(backend.Int32, indexes.Rows, 3); err != nil {
				return err
			}
			if err := q.backend.ListVoxels(&q.Call, targets, at.XYZ); err != nil {
				return err
			}
			return q.backend.Lookup(&q.Call, sources, at, taps, q.has(globalOption), indexes)
		})
	})
}

// checkNarrowIndexes checks that an Int32 holds every index.
func checkNarrowIndexes(parts []backend.Grid, global bool) error {
	most := 0
	for i := range parts {
		most = max(most, parts[i].Voxels)
	}
	if global {
		most = voxelsIn(parts)
	}
	if most-1 > math.MaxInt32 {
		return fmt.Errorf("the input has %d voxels, whose indexes do not fit int32; split it, or use IndexNeighbors, which gives int64", most)
	}
	return nil
}
