package layout

import (
	"fmt"
	"math/bits"
	"slices"
)

// leafHasStatistics says that four more indexes follow those of a leaf's voxels.
const leafHasStatistics = 16

// branch is an upper or a lower node, in a form that serves for both.
type branch struct {
	level, offset        int
	origin               Coord
	box                  Box
	flags                uint64
	statistics           [4]uint64
	valueMask, childMask []uint64
	table                []int64
	// A slot's number has axisBits for each axis, and it spans 1<<slotShift voxels a side.
	axisBits, slotShift int
}

func describeNode(level int, origin Coord) string {
	return fmt.Sprintf("the %s at %v", levelNames[level], origin)
}

// child checks a node and all below it, and grows box by their active voxels.
func (c *treeChecker) child(level, parent int, child int64, origin Coord, box *Box) error {
	offset, err := c.claim(level, parent, child)
	if err != nil {
		return err
	}
	switch level {
	case UpperLevel:
		n := At[Upper](c.grid, offset)
		return c.branch(&branch{level, offset, origin, n.Box, n.Flags, n.Statistics, n.ValueMask[:], n.ChildMask[:], n.Table[:], UpperShift - LowerShift, LowerShift}, box)
	case LowerLevel:
		n := At[Lower](c.grid, offset)
		return c.branch(&branch{level, offset, origin, n.Box, n.Flags, n.Statistics, n.ValueMask[:], n.ChildMask[:], n.Table[:], LowerShift - LeafShift, LeafShift}, box)
	}
	return c.leaf(At[Leaf](c.grid, offset), origin, box)
}

func (c *treeChecker) branch(n *branch, parentBox *Box) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	box, greatest := EmptyBox(), slices.Max(n.statistics[:])
	for word, children := range n.childMask {
		active := n.valueMask[word]
		if active&children != 0 {
			return fmt.Errorf("%s has a slot that is both a child and an active tile", describeNode(n.level, n.origin))
		}
		greatest = max(greatest, greatestTile((*[64]int64)(n.table[word<<6:]), children))
		for rest := active | children; rest != 0; rest &= rest - 1 {
			slot := word<<6 | bits.TrailingZeros64(rest)
			origin := childAt(n.origin, slot, n.axisBits, n.slotShift)
			if active&rest&-rest != 0 {
				c.activeTile(origin, n.slotShift, &box)
			} else if err := c.child(n.level-1, n.offset, n.table[slot], origin, &box); err != nil {
				return err
			}
		}
	}
	if greatest >= c.values {
		return c.badValue(describeNode(n.level, n.origin), greatest)
	}
	if n.flags&NodeHasBox != 0 && !isSameBox(n.box, box) {
		return badBox(describeNode(n.level, n.origin), n.box, box)
	}
	parentBox.Include(box)
	return nil
}

// greatestTile returns the greatest of the entries that are not children. Such
// entries are most of a sparse grid's bytes, and nearly always 0.
func greatestTile(entries *[64]int64, children uint64) (greatest uint64) {
	for start := 0; start < 64; start, children = start+8, children>>8 {
		e := (*[8]int64)(entries[start:])
		if e[0]|e[1]|e[2]|e[3]|e[4]|e[5]|e[6]|e[7] == 0 {
			continue
		}
		for tiles := ^uint8(children); tiles != 0; tiles &= tiles - 1 {
			greatest = max(greatest, uint64(e[bits.TrailingZeros8(tiles)&7]))
		}
	}
	return greatest
}

func (c *treeChecker) leaf(l *Leaf, origin Coord, parentBox *Box) error {
	var active, counts uint64
	for word, mask := range &l.Mask {
		active += uint64(bits.OnesCount64(mask))
		counts |= active << (9 * word & 63)
	}
	indexes := active
	if l.Flags&leafHasStatistics != 0 {
		indexes += 4
	}
	switch {
	case Origin(l.Min, LeafShift) != origin:
		return fmt.Errorf("%s says that it lies at %v", describeNode(LeafLevel, origin), l.Min)
	case l.Counts != counts&(1<<63-1): // the last word's count has no field
		return fmt.Errorf("%s has packed counts that differ from its mask", describeNode(LeafLevel, origin))
	case l.First > c.values || indexes > c.values-l.First || l.First == 0 && indexes > 0:
		return fmt.Errorf("%s has %d indexes from %d on, but they must lie in [1, %d)", describeNode(LeafLevel, origin), indexes, l.First, c.values)
	case active == 0:
		return nil
	}
	c.voxels += active
	for axis, planes := range occupiedPlanes(&l.Mask) {
		low, high := origin[axis]+int32(bits.TrailingZeros8(planes)), origin[axis]+int32(bits.Len8(planes)-1)
		if l.Flags&NodeHasBox != 0 && (l.Min[axis] != low || int32(l.Extent[axis]) != high-low) {
			return fmt.Errorf("%s has a box that differs from its mask", describeNode(LeafLevel, origin))
		}
		parentBox.Min[axis], parentBox.Max[axis] = min(parentBox.Min[axis], low), max(parentBox.Max[axis], high)
	}
	return nil
}

// occupiedPlanes returns, for each axis, a bit for each coordinate that an active voxel has.
func occupiedPlanes(mask *Mask) [3]uint8 {
	var x, yz uint64
	for word, m := range mask {
		x |= (m | -m) >> 63 << word
		yz |= m
	}
	// Bit 7 of each byte says whether that row has a voxel; the product gathers those bits.
	const low7, gather = 0x7F7F7F7F7F7F7F7F, 0x0002040810204081
	y := ((yz&low7 + low7) | yz) &^ low7 * gather >> 56
	z := yz | yz>>32
	z |= z >> 16
	return [3]uint8{uint8(x), uint8(y), uint8(z | z>>8)}
}
