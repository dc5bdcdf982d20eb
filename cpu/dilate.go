package cpu

import (
	"math/bits"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// dilation marks from each leaf of the input, and fills by gathering for each
// leaf of the result.
type dilation struct {
	operands
	stencil *kernel.Stencil
}

func (h *host) Dilate(call *backend.Call, in []backend.Grid, stencil backend.Stencil, headers []layout.Header) (backend.Grids, error) {
	j := h.begin(call)
	defer j.end()
	return j.assemble(&dilation{j.newOperands(in), kernel.NewStencil(uint32(stencil))}, headers)
}

// reached has a bit for each leaf in and around a lower node: bit z of [x][y].
type reached [kernel.VicinitySide][kernel.VicinitySide]uint32

func (d *dilation) mark(t *topology) error {
	return d.eachOperand(func(_ int, n operand) error {
		var leaves reached
		i := 0
		for slot := range layout.SetSlots(n.ChildMask[:]) {
			leaves.add(slot, d.stencil.Reach(&n.leaves[i].Mask))
			i++
		}
		c := t.cursor(n.grid)
		return leaves.mark(&c, n.origin)
	})
}

// add adds the leaves at a set of offsets from a slot.
func (r *reached) add(slot int, offsets uint32) {
	x, y, z := slot>>8&15, slot>>4&15, slot&15
	for dx := range 3 {
		rows := r[x+dx][y : y+3]
		rows[0] |= offsets & 7 << z
		rows[1] |= offsets >> 3 & 7 << z
		rows[2] |= offsets >> 6 & 7 << z
		offsets >>= 9
	}
}

// mark marks the leaves, given the node's origin, and leaves r spoilt.
func (r *reached) mark(c *cursor, origin layout.Coord) error {
	const ends = 1 | 1<<(kernel.VicinitySide-1)
	var inside kernel.ChildMask
	for word := range inside {
		rows := (*[4]uint32)(r[1+word/4][1+word%4*4:])
		inside[word] = uint64(uint16(rows[0]>>1)) | uint64(uint16(rows[1]>>1))<<16 | uint64(uint16(rows[2]>>1))<<32 | uint64(rows[3]>>1)<<48
		rows[0], rows[1], rows[2], rows[3] = rows[0]&ends, rows[1]&ends, rows[2]&ends, rows[3]&ends
	}
	if err := c.markNode(origin, &inside); err != nil {
		return err
	}
	for x := range r {
		for y, row := range &r[x] {
			for ; row != 0; row &= row - 1 {
				leafX, leafY, leafZ, ok := moved(&origin, x-1, y-1, bits.TrailingZeros32(row)-1, layout.LeafShift)
				if !ok {
					return backend.ErrOutOfRange
				}
				if err := c.markLeaf(leafX, leafY, leafZ); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (*dilation) storesWholeMasks() {}

func (d *dilation) fill(a *assembly) error {
	vicinities, err := a.newVicinities(a.workersFor(len(a.lowers), a.resultGrain()), d.grids)
	if err != nil {
		return err
	}
	return a.eachResult(len(vicinities), func(worker int, l *lower) error {
		v, leaves := &vicinities[worker], a.leavesOf(l)
		masks, i := v.load(d.grids[l.grid], l.origin), 0
		for slot := range layout.SetSlots(a.topology.masks.at(l.mask)[:]) {
			a.path.Gather(&leaves[i].Mask, slot, v.cells, masks, d.stencil)
			i++
		}
		return nil
	})
}
