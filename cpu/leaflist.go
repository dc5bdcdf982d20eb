package cpu

import (
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// grainLeaves is the grain of a loop that finds a leaf of the result for each item.
const grainLeaves = 2 << 10

// leafList is the source that reads a caller's leaves, in any order and with repeats.
type leafList struct {
	job
	origins                  []int32
	masks                    []uint64
	originStride, maskStride int
	offsets                  []int
}

func (h *host) FromLeaves(call *backend.Call, origins, masks backend.Array, offsets []int, headers []layout.Header) (backend.Grids, error) {
	j := h.begin(call)
	defer j.end()
	return j.assemble(&leafList{
		job: j, offsets: offsets,
		origins: backend.Elements[int32](origins), originStride: origins.Stride,
		masks: backend.Elements[uint64](masks), maskStride: masks.Stride,
	}, headers)
}

func (l *leafList) marks() int { return l.offsets[len(l.offsets)-1] - l.offsets[0] }

func (l *leafList) row(i int) (*layout.Coord, *layout.Mask) {
	return (*layout.Coord)(l.origins[i*l.originStride:]), (*layout.Mask)(l.masks[i*l.maskStride:])
}

func (l *leafList) mark(t *topology) error {
	return l.eachSpan(l.offsets, grainLeaves, func(_, grid, from, to int) (err error) {
		c := t.cursor(grid)
		for i := from; i < to && err == nil; i++ {
			if voxel, mask := l.row(i); !kernel.IsEmpty(mask) {
				err = c.markLeaf(voxel[0], voxel[1], voxel[2])
			}
		}
		return err
	})
}

func (l *leafList) fill(a *assembly) error {
	return l.eachSpan(l.offsets, grainLeaves, func(_, grid, from, to int) error {
		c := a.leafCursor(grid)
		for i := from; i < to; i++ {
			voxel, mask := l.row(i)
			if leaf := c.leafAt(voxel[0], voxel[1], voxel[2]); leaf != nil {
				addShared(&leaf.Mask, mask)
			} else if !kernel.IsEmpty(mask) {
				return errInputChanged
			}
		}
		return nil
	})
}
