package layout

import (
	"fmt"
	"math/bits"
	"slices"
)

func describeNode(level int, origin Coord) string {
	return fmt.Sprintf("the %s at %v", levelNames[level], origin)
}

// checkBranch checks a lower node with its leaves, or an upper node whose lower
// nodes are checked, and sums up its active voxels.
func (c *treeChecker) checkBranch(level int, found *foundNode) error {
	n := branchAt(c.grid, c.format, level, found.offset, found.origin)
	all := active{box: EmptyBox()}
	for word, children := range n.childMask {
		if n.valueMask[word]&children != 0 {
			return fmt.Errorf("%s has a slot that is both a child and an active tile", describeNode(level, n.origin))
		}
	}
	if level == UpperLevel {
		for _, lower := range c.found[LowerLevel][found.firstChild:][:CountBits(n.childMask)] {
			all.include(lower.active)
		}
	} else if err := c.checkLeaves(&n, found.firstChild, &all); err != nil {
		return err
	}
	for slot := range SetSlots(n.valueMask) {
		all.include(activeTile(n.originOf(slot), n.slotShift))
	}
	if c.format.IsIndex() {
		greatest := slices.Max(Run[uint64](c.grid, n.offset+int(c.format.Node(level).Min), 4))
		for word, children := range n.childMask {
			greatest = max(greatest, greatestTile((*[64]int64)(n.table[word<<6:]), children))
		}
		if greatest >= c.header.ValueCount {
			return c.badValue(describeNode(level, n.origin), greatest)
		}
	}
	if n.flags&NodeHasBox != 0 && !c.isGoodBox(n.box, all.box) {
		return badBox(describeNode(level, n.origin), n.box, all.box)
	}
	found.active = all
	return nil
}

// greatestTile returns the greatest of the entries that are not children. Such
// entries are most of a sparse grid's bytes, and nearly always 0.
func greatestTile(entries *[64]int64, children uint64) (greatest uint64) {
	if children == 0 {
		var union int64
		for start := 0; start < 64; start += 8 {
			e := (*[8]int64)(entries[start:])
			union |= e[0] | e[1] | e[2] | e[3] | e[4] | e[5] | e[6] | e[7]
		}
		if union == 0 {
			return 0
		}
	}
	for tiles := ^children; tiles != 0; tiles &= tiles - 1 {
		greatest = max(greatest, uint64(entries[bits.TrailingZeros64(tiles)&63]))
	}
	return greatest
}
