package kernel

import (
	"math/bits"

	"github.com/voxtree/voxtree/internal/layout"
)

// CountVoxels returns the number of active voxels in leaves.
func (p *Path) CountVoxels(leaves []layout.Leaf) int { return p.countVoxels(leaves) }

func countVoxels(leaves []layout.Leaf) (n int) {
	for i := range leaves {
		n += layout.CountBits(leaves[i].Mask[:])
	}
	return n
}

// FinishLeaves writes all but the masks of the leaves of the lower node at
// origin, numbering their voxels from first, and sets box to hold them. It
// reports false if a leaf is empty.
func (p *Path) FinishLeaves(leaves []layout.Leaf, children *ChildMask, origin *layout.Coord, first uint64, box *layout.Box) bool {
	return p.finishLeaves(leaves, children, origin, first, box)
}

func finishLeaves(leaves []layout.Leaf, children *ChildMask, origin *layout.Coord, first uint64, box *layout.Box) bool {
	*box = layout.EmptyBox()
	for slot := range layout.SetSlots(children[:]) {
		leaf := &leaves[0]
		leaves = leaves[1:]
		count, planes := countAndProject(leaf)
		if count == 0 {
			return false
		}
		leaf.Flags, leaf.First = layout.NodeHasBox, first
		first += count
		for axis, corner := range layout.LeafAt(*origin, slot) {
			low, high := int32(bits.TrailingZeros8(planes[axis])), int32(bits.Len8(planes[axis])-1)
			leaf.Min[axis], leaf.Extent[axis] = corner+low, uint8(high-low)
			box.Min[axis], box.Max[axis] = min(box.Min[axis], corner+low), max(box.Max[axis], corner+high)
		}
	}
	return true
}

// countAndProject sets a leaf's Counts. It returns the number of its voxels,
// and for each axis a bit for each plane that holds one.
func countAndProject(leaf *layout.Leaf) (count uint64, planes [3]uint8) {
	var counts, xs, yz uint64
	for x, word := range &leaf.Mask {
		counts = counts>>9 | count<<54
		count += uint64(bits.OnesCount64(word))
		xs |= (word | -word) >> 63 << x
		yz |= word
	}
	leaf.Counts = counts

	zs := yz | yz>>32
	zs |= zs >> 16
	zs |= zs >> 8
	return count, [3]uint8{uint8(xs), uint8(NonZeroBytes(yz)), uint8(zs)}
}

// NonZeroBytes returns a bit for each byte of word that is not 0.
func NonZeroBytes(word uint64) uint64 {
	const low7, gatherTops = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	tops := ((word&low7 + low7) | word) &^ low7
	return tops * gatherTops >> 56
}
