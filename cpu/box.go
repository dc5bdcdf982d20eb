package cpu

import (
	"iter"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

func intersection(a, b layout.Box) layout.Box {
	for axis := range a.Min {
		a.Min[axis], a.Max[axis] = max(a.Min[axis], b.Min[axis]), min(a.Max[axis], b.Max[axis])
	}
	return a
}

// cubeAt returns the box of the node at origin, of 1<<shift voxels a side.
func cubeAt(origin layout.Coord, shift int) layout.Box {
	last := int32(1)<<shift - 1
	return layout.Box{Min: origin, Max: layout.Coord{origin[0] + last, origin[1] + last, origin[2] + last}}
}

// leavesIn yields the origins of the leaves that meet a box.
func leavesIn(box *layout.Box) iter.Seq[layout.Coord] {
	const shift = layout.LeafShift
	return func(yield func(layout.Coord) bool) {
		for x := box.Min[0] >> shift; x <= box.Max[0]>>shift; x++ {
			for y := box.Min[1] >> shift; y <= box.Max[1]>>shift; y++ {
				for z := box.Min[2] >> shift; z <= box.Max[2]>>shift; z++ {
					if !yield(layout.Coord{x << shift, y << shift, z << shift}) {
						return
					}
				}
			}
		}
	}
}

// cutBox is a box, cut into a piece for each lower node that it meets.
type cutBox struct {
	box    layout.Box
	sides  [3]int
	pieces int // or a number over MaxLowers
}

func cut(box layout.Box) cutBox {
	c := cutBox{box: box, pieces: 1}
	for axis := range c.sides {
		c.sides[axis] = int(box.Max[axis]>>layout.LowerShift-box.Min[axis]>>layout.LowerShift) + 1
		c.pieces = int(min(int64(c.pieces)*int64(c.sides[axis]), backend.MaxLowers+1))
	}
	return c
}

func (c *cutBox) piece(i int) layout.Box {
	origin := layout.Origin(c.box.Min, layout.LowerShift)
	for axis := 2; i > 0; axis-- {
		origin[axis] += int32(i%c.sides[axis]) << layout.LowerShift
		i /= c.sides[axis]
	}
	return intersection(c.box, cubeAt(origin, layout.LowerShift))
}

// boxSource is the source of a box, or of its flagged voxels.
type boxSource struct {
	job
	cutBox
	flags pointReader
}

func (h *host) FromBox(call *backend.Call, box layout.Box, flags backend.Array, header layout.Header) (backend.Grids, error) {
	j := h.begin(call)
	defer j.end()
	b := &boxSource{job: j, cutBox: cut(box), flags: j.newPointReader(backend.Points{Mask: flags})}
	if b.pieces > backend.MaxLowers {
		return backend.Grids{}, backend.ErrTooManyLowers
	}
	return j.assemble(b, []layout.Header{header})
}

func (b *boxSource) marks() int { return b.pieces * marksPerLower }

func (b *boxSource) mark(t *topology) error {
	return b.eachItem(b.pieces, b.pieces*sizeOf[kernel.ChildMask]()+len(b.flags.mask), func(i int) error {
		c, piece := t.cursor(0), b.piece(i)
		if len(b.flags.mask) == 0 {
			return c.markBox(&piece)
		}
		for origin := range leavesIn(&piece) {
			var mask layout.Mask
			if b.readFlags(&mask, origin, true); kernel.IsEmpty(&mask) {
				continue
			}
			if err := c.markLeaf(origin[0], origin[1], origin[2]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (*boxSource) storesWholeMasks() {}

func (b *boxSource) fill(a *assembly) error {
	return a.eachResult(a.threads, func(_ int, l *lower) error {
		leaves := a.leavesOf(l)
		for slot := range layout.SetSlots(a.topology.masks.at(l.mask)[:]) {
			if origin := layout.LeafAt(l.origin, slot); len(b.flags.mask) == 0 {
				kernel.BoxMask(&leaves[0].Mask, &origin, &b.box)
			} else {
				b.readFlags(&leaves[0].Mask, origin, false)
			}
			leaves = leaves[1:]
		}
		return nil
	})
}

// readFlags sets mask to the flagged voxels of the leaf at origin: all
// of them, or if one will do, at least one.
func (b *boxSource) readFlags(mask *layout.Mask, origin layout.Coord, oneWillDo bool) {
	*mask = layout.Mask{}
	part := intersection(b.box, cubeAt(origin, layout.LeafShift))
	offset := func(c *layout.Coord, axis int) int { return int(c[axis]) - int(b.box.Min[axis]) }
	perY := offset(&b.box.Max, 2) + 1
	perX := perY * (offset(&b.box.Max, 1) + 1)
	first, zs := offset(&part.Min, 0)*perX+offset(&part.Min, 1)*perY+offset(&part.Min, 2), int(part.Max[2]-part.Min[2])+1
	for x := part.Min[0] & 7; x <= part.Max[0]&7; x, first = x+1, first+perX {
		for y, row := part.Min[1]&7, first; y <= part.Max[1]&7; y, row = y+1, row+perY {
			mask[x] |= b.flags.wanted(row, zs) << (8*y + part.Min[2]&7)
		}
		if oneWillDo && mask[x] != 0 {
			return
		}
	}
}
