package cpu

import (
	"bytes"
	"math/bits"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// rowInBox returns the row that a dense array has for a voxel of its box.
func rowInBox(box *layout.Box, c layout.Coord) (row int) {
	for axis, low := range box.Min {
		row = row*(int(box.Max[axis])-int(low)+1) + int(c[axis]) - int(low)
	}
	return row
}

func (h *host) ReadDense(call *backend.Call, from backend.AnyGrid, dense backend.Dense) error {
	j := h.begin(call)
	defer j.end()
	box := &dense.Box
	var sides [3]int // in leaves
	for axis := range sides {
		sides[axis] = int(box.Max[axis]>>layout.LeafShift-box.Min[axis]>>layout.LeafShift) + 1
	}
	cubes := sides[0] * sides[1] * sides[2]
	return j.each(cubes, grainFor(cubes, 2*dense.Rows.Span()), func(_, first, end int) error {
		r := newValueReader(from, dense.Rows)
		for i := first; i < end; i++ {
			origin := layout.Origin(box.Min, layout.LeafShift)
			for axis, step := range [...]int{i / sides[2] / sides[1], i / sides[2] % sides[1], i % sides[2]} {
				origin[axis] += int32(step) << layout.LeafShift
			}
			r.enter(origin)
			part := intersection(*box, cubeAt(origin, layout.LeafShift))
			for x := range part.Max[0] - part.Min[0] + 1 {
				for y := range part.Max[1] - part.Min[1] + 1 {
					c := layout.Coord{part.Min[0] + x, part.Min[1] + y, part.Min[2]}
					r.read(rowInBox(box, c), layout.LeafSlot(c), int(part.Max[2]-part.Min[2])+1)
				}
			}
		}
		return nil
	})
}

func (h *host) GatherDense(call *backend.Call, at backend.Grid, dense backend.Dense, sidecar backend.Array) error {
	to, from, size := bytesTable(sidecar), bytesTable(dense.Rows), sidecar.RowSize()
	return h.eachRunInBox(call, at, &dense, func(index, row, n int) { copyRun(to, index, from, row, n, size) })
}

func (h *host) ScatterDense(call *backend.Call, at backend.Grid, dense backend.Dense, sidecar backend.Array) error {
	to, from, size := bytesTable(dense.Rows), bytesTable(sidecar), sidecar.RowSize()
	return h.eachRunInBox(call, at, &dense, func(index, row, n int) { copyRun(to, row, from, index, n, size) })
}

// eachRunInBox passes on runs along z of a grid's voxels in the box: the index and
// the dense row of the first, and their number.
func (h *host) eachRunInBox(call *backend.Call, at backend.Grid, dense *backend.Dense, visit func(index, row, n int)) error {
	j := h.begin(call)
	defer j.end()
	in := []backend.Grid{at}
	return j.eachLeafRun(in, leafGrain(in, 2*dense.Rows.RowSize()), func(_, _, _ int, leaves []layout.Leaf) error {
		for i := range leaves {
			leaf, origin := &leaves[i], originOf(&leaves[i])
			var inside layout.Mask
			kernel.BoxMask(&inside, &origin, &dense.Box)
			for x, word := range &leaf.Mask {
				for left := word & inside[x]; left != 0; {
					line := left & (0xFF << (bits.TrailingZeros64(left) &^ 7))
					eachRun(line, func(first, n int) {
						slot := 64*x + first
						visit(int(leaf.Index(slot))-1, rowInBox(&dense.Box, layout.VoxelAt(origin, slot)), n)
					})
					left &^= line
				}
			}
		}
		return nil
	})
}

func (h *host) FlagOthers(call *backend.Call, values backend.Array, row []byte, mask, flags backend.Array) error {
	j := h.begin(call)
	defer j.end()
	rows, wanted, result := bytesTable(values), bytesTable(mask), bytesTable(flags)
	return j.each(values.Rows, grainFor(values.Rows, values.Span()), func(_, from, to int) error {
		for i := from; i < to; i++ {
			var flag byte
			if (mask.Rows == 0 || wanted.row(i, 1)[0] != 0) && !bytes.Equal(rows.row(i, len(row)), row) {
				flag = 1
			}
			result.row(i, 1)[0] = flag
		}
		return nil
	})
}
