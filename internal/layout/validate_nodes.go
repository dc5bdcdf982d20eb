package layout

import (
	"fmt"
	"math/bits"
	"slices"
)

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

// child checks an upper or lower node and all below it, and grows box by their active voxels.
func (c *treeChecker) child(level, parent int, child int64, origin Coord, box *Box) error {
	offset, err := c.claim(level, parent, child)
	if err != nil {
		return err
	}
	if level == UpperLevel {
		n := At[Upper](c.grid, offset)
		return c.branch(&branch{level, offset, origin, n.Box, n.Flags, n.Statistics, n.ValueMask[:], n.ChildMask[:], n.Table[:], UpperShift - LowerShift, LowerShift}, box)
	}
	n := At[Lower](c.grid, offset)
	return c.branch(&branch{level, offset, origin, n.Box, n.Flags, n.Statistics, n.ValueMask[:], n.ChildMask[:], n.Table[:], LowerShift - LeafShift, LeafShift}, box)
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
		if n.level == LowerLevel && children != 0 {
			if err := c.leaves(n, word, &box); err != nil {
				return err
			}
			children = 0
		}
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
