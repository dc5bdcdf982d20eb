package layout

import (
	"fmt"
	"math/bits"
)

// leafHasStatistics says that four more indexes follow those of a leaf's voxels.
const leafHasStatistics = 16

type span struct{ low, high uint8 }

// spans holds the lowest and the highest set bit of each byte but 0.
var spans = func() (spans [256]span) {
	for i := 1; i < len(spans); i++ {
		spans[i].low, spans[i].high = uint8(bits.TrailingZeros8(uint8(i))), uint8(bits.Len8(uint8(i))-1)
	}
	return spans
}()

// checkLeaves checks the children of a lower node, of which the first is leaf
// number turn of the tree, and adds their active voxels to all. A dense grid can
// spend its time here, so axes and words are spelled out: the compiler keeps no array in registers.
func (c *treeChecker) checkLeaves(n *branch, turn int, all *active) (err error) {
	if c.acceptUsualLeaves(n, turn, all) {
		return nil
	}
	leaves, values, encoding := &c.levels[LeafLevel], c.header.ValueCount, c.format.Encoding
	exact := c.format.Type == TypeOnIndex
	for slot := range SetSlots(n.childMask) {
		offset := n.child(slot)
		if !leaves.isNext(turn, offset) {
			if offset, err = leaves.claim(turn, n.offset, n.link(slot)); err != nil {
				return err
			}
		}
		turn++
		l := At[Leaf](c.grid, offset)
		x, y, z := n.origin[0]+int32(slot>>8<<3), n.origin[1]+int32(slot>>4&15<<3), n.origin[2]+int32(slot&15<<3)
		if (l.Min[0]^x|(l.Min[1]^y)|(l.Min[2]^z))>>LeafShift != 0 {
			return badLeaf(n, slot, "says that it lies at %v", l.Min)
		}

		voxels, counts := countVoxels(&l.Mask)
		if encoding == ActiveIndexed || encoding == AllIndexed {
			indexes := voxels
			if encoding == AllIndexed {
				indexes = LeafSlots
			} else if l.Counts != counts {
				return badLeaf(n, slot, "has packed counts that differ from its mask")
			}
			if l.Flags&leafHasStatistics != 0 {
				indexes += 4
			}
			if l.First > values || indexes > values-l.First || l.First == 0 && indexes > 0 {
				return badLeaf(n, slot, "has %d indexes from %d on, but they must lie in [1, %d)", indexes, l.First, values)
			}
		} else if c.hasPoints {
			if err := c.checkPoints(offset); err != nil {
				return badLeaf(n, slot, "%v", err)
			}
		}
		if voxels == 0 {
			continue
		}
		all.voxels += voxels

		alongX, alongY, alongZ := occupiedPlanes(&l.Mask)
		sx, sy, sz := spans[alongX], spans[alongY], spans[alongZ]
		wrongMin := uint8(l.Min[0]&7) ^ sx.low | (uint8(l.Min[1]&7) ^ sy.low) | (uint8(l.Min[2]&7) ^ sz.low)
		wrongExtent := l.Extent[0] ^ (sx.high - sx.low) | (l.Extent[1] ^ (sy.high - sy.low)) | (l.Extent[2] ^ (sz.high - sz.low))
		if l.Flags&NodeHasBox != 0 && wrongMin|wrongExtent != 0 && (exact || !l.boxHolds(sx, sy, sz)) {
			return badLeaf(n, slot, "has a box that differs from its mask")
		}
		box := &all.box
		box.Min[0], box.Max[0] = min(box.Min[0], x+int32(sx.low)), max(box.Max[0], x+int32(sx.high))
		box.Min[1], box.Max[1] = min(box.Min[1], y+int32(sy.low)), max(box.Max[1], y+int32(sy.high))
		box.Min[2], box.Max[2] = min(box.Min[2], z+int32(sz.low)), max(box.Max[2], z+int32(sz.high))
	}
	return nil
}

// boxHolds reports whether a leaf's box holds a span on each axis, and stays in the leaf.
func (l *Leaf) boxHolds(spans ...span) bool {
	for axis, s := range spans {
		low := int(l.Min[axis] & 7)
		if high := low + int(l.Extent[axis]); low > int(s.low) || high < int(s.high) || high > 7 {
			return false
		}
	}
	return true
}

func badLeaf(parent *branch, slot int, format string, args ...any) error {
	return fmt.Errorf("%s %s", describeNode(LeafLevel, LeafAt(parent.origin, slot)), fmt.Sprintf(format, args...))
}

// countVoxels returns the set bits of a mask, and what Leaf.Counts must be for it.
func countVoxels(m *Mask) (active, counts uint64) {
	count := func(word int) uint64 { return uint64(bits.OnesCount64(m[word])) }
	// The product adds each field to those above it. Seven words have at most 448 bits, so none carries.
	const eachField = 1 | 1<<9 | 1<<18 | 1<<27 | 1<<36 | 1<<45 | 1<<54
	counts = (count(0) | count(1)<<9 | count(2)<<18 | count(3)<<27 | count(4)<<36 | count(5)<<45 | count(6)<<54) * eachField &^ (1 << 63)
	return counts>>54 + count(7), counts
}

// occupiedPlanes returns, for each axis, a bit for each coordinate that an active voxel has.
func occupiedPlanes(m *Mask) (x, y, z uint8) {
	plane := func(word int) uint64 { return (m[word] | -m[word]) >> 63 << word }
	x = uint8(plane(0) | plane(1) | plane(2) | plane(3) | plane(4) | plane(5) | plane(6) | plane(7))
	yz := m[0] | m[1] | m[2] | m[3] | m[4] | m[5] | m[6] | m[7]
	// Bit 7 of each byte says whether that row has a voxel; the product gathers those bits.
	const low7, gather = 0x7F7F7F7F7F7F7F7F, 0x0002040810204081
	y = uint8(((yz&low7 + low7) | yz) &^ low7 * gather >> 56)
	yz |= yz >> 32
	yz |= yz >> 16
	return x, y, uint8(yz | yz>>8)
}
