package layout

import "iter"

// ActiveLowers yields the origin and offset of each lower node, and of each active
// tile of an upper node, whose offset is 0.
func (t *Tree) ActiveLowers() iter.Seq2[Coord, int] {
	return func(yield func(Coord, int) bool) {
		for n := range t.branches() {
			if n.level == LowerLevel {
				if !yield(n.origin, n.offset) {
					return
				}
				continue
			}
			for slot := range SetSlots(n.valueMask) {
				if !yield(n.originOf(slot), 0) {
					return
				}
			}
		}
	}
}

// ActiveSlots returns the slots with an active voxel, for an offset from ActiveLowers.
func (t *Tree) ActiveSlots(offset int) (slots [LowerSlots / 64]uint64) {
	if offset == 0 {
		for word := range slots {
			slots[word] = ^uint64(0)
		}
		return slots
	}
	n := branchAt(t.buffer, t.format, LowerLevel, offset, Coord{})
	copy(slots[:], n.valueMask)
	for slot := range SetSlots(n.childMask) {
		if At[Leaf](t.buffer, n.child(slot)).Mask != (Mask{}) {
			slots[slot>>6] |= 1 << (slot & 63)
		}
	}
	return slots
}

// PlainValues returns the values of one of the tree's leaves, if it stores them
// as they read, or else nil.
func (t *Tree) PlainValues(leaf *Leaf) []byte {
	if f := t.format; f.Encoding == Plain && f.Type != TypeHalf {
		return t.buffer[t.OffsetOf(leaf)+int(f.Leaf.Values):][:LeafSlots*f.ValueSize()]
	}
	return nil
}
