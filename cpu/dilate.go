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

func (r *reached) mark(c *cursor, origin layout.Coord) error {
	const last = kernel.VicinitySide - 1
	var inside kernel.ChildMask
	for x := range r {
		for y, row := range &r[x] {
			if x != 0 && x != last && y != 0 && y != last {
				inside[(x-1)*4+(y-1)>>2] |= uint64(uint16(row>>1)) << ((y - 1) & 3 * 16)
				row &= 1 | 1<<last
			}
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
	return c.markNode(origin, &inside)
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
