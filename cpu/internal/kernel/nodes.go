package kernel

import (
	"sync/atomic"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// ChildMask has a bit for each leaf of a lower node.
type ChildMask = [layout.LowerSlots / 64]uint64

// SlabBits is how many low bits of an id give an element's place in its slab.
// The others give the slab.
const SlabBits = 20

// InSlabs returns the element with an id, given the start of each slab.
func InSlabs[T any](slabs []*T, id uint32) *T {
	start := slabs[id>>SlabBits]
	return (*T)(unsafe.Add(unsafe.Pointer(start), uintptr(id%(1<<SlabBits))*unsafe.Sizeof(*start)))
}

// MarkLeaves is like SetBits, for the bit of each voxel's Slot in the mask whose id is its Node.
func (p *Path) MarkLeaves(b *Block, slabs []*ChildMask, mostlyNew bool) int {
	b.padNodes()
	return p.markLeaves(b, slabs, mostlyNew)
}

func markLeaves(b *Block, slabs []*ChildMask, _ bool) (changed int) {
	for i, slot := range b.Slot[:b.N] {
		word, bit := &InSlabs(slabs, b.Node[i])[slot/64%64], uint64(1)<<(slot%64)
		// Nearly always the bit is set, and the cache line can stay shared.
		if atomic.LoadUint64(word)&bit == 0 {
			atomic.OrUint64(word, bit)
			changed++
		}
	}
	return changed
}

// SetBits sets each voxel's Bits in leaves[Node], which must exist, while other
// threads may do the same. It returns how many words it changed. The hint says
// that many will change, so that their cache lines are best fetched for writing.
func (p *Path) SetBits(b *Block, leaves []layout.Leaf, mostlyNew bool) int {
	return p.setBits(b, leaves, mostlyNew)
}

func setBits(b *Block, leaves []layout.Leaf, _ bool) int {
	// All loads come first, with no branch on them, so that their cache misses overlap.
	var pending [BlockSize]uint16
	n := 0
	for i, leaf := range b.Node[:b.N] {
		pending[n] = uint16(i)
		if b.Bits[i]&^atomic.LoadUint64(&leaves[leaf].Mask[b.X[i]&7]) != 0 {
			n++
		}
	}
	for _, i := range pending[:n] {
		atomic.OrUint64(&leaves[b.Node[i]].Mask[b.X[i]&7], b.Bits[i])
	}
	return n
}

// WriteTable fills the table of an upper or lower node. Its children lie at
// offsets first, first+step and so on; the other entries are 0.
func WriteTable(table []int64, children []uint64, first, step int64) {
	clear(table)
	for slot := range layout.SetSlots(children) {
		table[slot] = first
		first += step
	}
}

// StreamTable is WriteTable for a result too large for the cache, which it may
// bypass. The table must be aligned to layout.Align.
func (p *Path) StreamTable(table []int64, children []uint64, first, step int64) {
	p.stream(table, children, first, step)
}
