package cpu

import (
	"github.com/voxtree/voxtree/internal/backend"
)

// index is the type of an element of a lookup's result.
type index interface{ int32 | int64 }

// ownVoxel is the taps of a lookup that wants just the voxel it is given.
var ownVoxel = backend.Taps{Stride: [3]int64{1, 1, 1}}

func (h *host) Lookup(call *backend.Call, in []backend.Grid, queries backend.Positions, taps backend.Taps, global bool, indexes backend.Array) error {
	if indexes.Rows == 0 {
		return call.Context.Err()
	}
	j := h.begin(call)
	defer j.end()
	bases := offsetsOf(in, voxelCount)
	if !global {
		clear(bases)
	}
	if indexes.Scalar == backend.Int32 {
		return lookup[int32](j, in, queries, taps, bases, indexes)
	}
	return lookup[int64](j, in, queries, taps, bases, indexes)
}

func lookup[T index](j job, in []backend.Grid, queries backend.Positions, taps backend.Taps, bases []int, indexes backend.Array) error {
	grain := max(1, min(grainPoints, 8*grainPoints/indexes.Width))
	locators, err := j.hireLocators(indexes.Rows, grain)
	if err != nil {
		return err
	}
	all, stride := backend.Elements[T](indexes), indexes.Stride
	if taps == ownVoxel {
		return j.eachBlockOf(queries, grain, locators, func(worker, grid, row int) error {
			rows := all[row*stride:]
			for i, index := range locators[worker].locate(j.path, in, grid, bases[grid]) {
				rows[i*stride] = T(index)
			}
			return nil
		})
	}

	w := newWindow(taps)
	patchSize := j.afford(maxPatch, len(locators)*sizeOf[T]())
	patches, err := take[T](j.scratch, len(locators)*patchSize)
	if err != nil {
		return err
	}
	return j.eachBlockOf(queries, grain, locators, func(worker, grid, row int) error {
		p := painter[T]{
			window: &w, locator: &locators[worker], path: j.path, tree: newTree(in[grid]),
			patch: patches[worker*patchSize:][:patchSize], rows: all[row*stride:], stride: stride,
		}
		p.brush.Base, p.brush.Size = bases[grid], sizeOf[T]()
		p.writeRows(grid)
		return nil
	})
}
