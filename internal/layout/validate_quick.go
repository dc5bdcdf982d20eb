package layout

import (
	"math/bits"
	"unsafe"
)

// vectorChecks is the vector code of a processor. It only ever accepts: whatever
// it does not, the plain code judges.
type vectorChecks struct {
	// sumUp reports whether each of count leaves keeps the rules, and has active
	// voxels, the least box of them and no indexes for statistics.
	sumUp func(first *Leaf, count int, rules leafRules) (all active, ok bool)
	// neverFalls is the function of that name.
	neverFalls func(running *[LeafSlots]uint16) bool
}

// vector is nil where there is no such code.
var vector *vectorChecks

// leafRules is what differs between the leaves of grid types.
type leafRules struct {
	size int
	// countBits are those of Leaf.Counts that must match the mask.
	countBits uint64
	// A leaf has leastIndexes, or one for each voxel if that is more. They lie
	// in [1, values), unless values is 0.
	leastIndexes, values uint64
}

// acceptUsualLeaves is checkLeaves for the leaves that builders make, but faster.
func (c *treeChecker) acceptUsualLeaves(n *branch, turn int, all *active) bool {
	array, count := &c.levels[LeafLevel], CountBits(n.childMask)
	if vector == nil || c.hasPoints || array.size == 0 || array.seen != nil || count == 0 || turn+count > array.count {
		return false
	}
	rules := leafRules{size: array.size}
	switch c.format.Encoding {
	case ActiveIndexed:
		rules.countBits, rules.values = 1<<64-1, c.header.ValueCount
	case AllIndexed:
		rules.leastIndexes, rules.values = LeafSlots, c.header.ValueCount
	default:
	}
	leaves := unsafe.Pointer(&c.grid[array.offset(turn):array.offset(turn+count)][0])
	sum, ok := vector.sumUp((*Leaf)(leaves), count, rules)
	// Within the node's cube, a leaf's slot says where it lies.
	if !ok || Origin(sum.box.Min, LowerShift) != n.origin || Origin(sum.box.Max, LowerShift) != n.origin {
		return false
	}
	table, stride, firstLink, passed := n.table, n.stride, int64(array.offset(turn)-n.offset), 0
	var wrong int64
	for word, children := range n.childMask {
		for ; children != 0; children &= children - 1 {
			slot, low := word<<6|bits.TrailingZeros64(children), (*Coord)(unsafe.Add(leaves, passed))
			wrong |= table[slot*stride] ^ (firstLink + int64(passed)) | int64(int32(slot)^(low[0]&120<<5|low[1]&120<<1|low[2]&120>>3))
			passed += rules.size
		}
	}
	if wrong == 0 {
		all.include(sum)
	}
	return wrong == 0
}
