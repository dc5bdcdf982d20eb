package kernel

import (
	"math/bits"
	"sync/atomic"

	"github.com/voxtree/voxtree/internal/layout"
)

// NodeBits is the width of the number that a Table keeps for a lower node.
const NodeBits = 28

const (
	nodeMask  = 1<<NodeBits - 1
	lowerBits = 1<<32 - 1<<layout.LowerShift // of a coordinate
	spareBits = 1<<layout.LowerShift - 1
)

// Entry is a lower node's origin and grid, and a number that is not 0. The 24
// bits of the grid fill the places where an origin has zeros:
//
//	xy: y 25, grid 7, x 25, grid 7
//	zn: z 25, 0, grid 10, number 28
type Entry struct{ xy, zn uint64 }

// Key returns the Entry, less its number, of the lower node that holds a voxel.
func Key(x, y, z int32, grid int) Entry {
	g := uint64(grid)
	return Entry{
		xy: (uint64(y)&lowerBits|g>>layout.LowerShift&spareBits)<<32 | uint64(x)&lowerBits | g&spareBits,
		zn: uint64(z)&lowerBits<<32 | g>>(2*layout.LowerShift)<<NodeBits,
	}
}

// Origin returns the least corner of the node.
func (e Entry) Origin() layout.Coord {
	return layout.Coord{int32(e.xy & lowerBits), int32(e.xy >> 32 & lowerBits), int32(e.zn >> 32 & lowerBits)}
}

// Grid returns the place of the node's grid in its batch.
func (e Entry) Grid() int {
	return int(e.xy&spareBits | e.xy>>32&spareBits<<layout.LowerShift | e.zn>>NodeBits&1023<<(2*layout.LowerShift))
}

// Node returns the number, or 0 if the entry is empty.
func (e Entry) Node() uint32 { return uint32(e.zn & nodeMask) }

// WithNode returns e with another number.
func (e Entry) WithNode(node uint32) Entry { return Entry{e.xy, e.zn&^nodeMask | uint64(node)} }

// Table is a hash table with linear probing. Its length is a power of two from
// 2 up, and it is never full. Any number of goroutines may search it while one inserts.
type Table []Entry

func (t Table) shift() uint { return uint(bits.LeadingZeros32(uint32(len(t) - 1))) }

// Find returns the number of a key, or 0.
func (t Table) Find(key Entry, hash uint32) uint32 {
	for i := int(hash >> (t.shift() & 31)); ; i = (i + 1) & (len(t) - 1) {
		zn := atomic.LoadUint64(&t[i].zn)
		if zn == 0 || zn&^nodeMask == key.zn && t[i].xy == key.xy {
			return uint32(zn & nodeMask)
		}
	}
}

// Insert adds an entry whose key is new.
func (t Table) Insert(e Entry, hash uint32) {
	i := int(hash >> t.shift())
	for t[i].zn != 0 {
		i = (i + 1) & (len(t) - 1)
	}
	t[i].xy = e.xy
	atomic.StoreUint64(&t[i].zn, e.zn) // last, since it makes the entry visible
}

// FindLowers sets each voxel's Node to the number of its lower node, or 0, given
// its Hash. It reports whether all were found.
func (p *Path) FindLowers(b *Block, t Table, grid int) bool {
	p.probeOnce(b, t, t.shift(), Key(0, 0, 0, grid))
	b.trimFlags()
	all := true
	for i := range layout.SetSlots(b.Flags[:]) {
		b.Node[i] = t.Find(Key(b.X[i], b.Y[i], b.Z[i], grid), b.Hash[i])
		all = all && b.Node[i] != 0
	}
	return all
}

// probeOnce looks only at the entry where each search begins. It sets Node
// where that is the voxel's, and flags the other voxels.
func probeOnce(b *Block, t Table, shift uint, grid Entry) {
	clear(b.Flags[:])
	for i, hash := range b.Hash[:b.N] {
		key, e := Key(b.X[i], b.Y[i], b.Z[i], 0), &t[hash>>(shift%32)]
		node := atomic.LoadUint64(&e.zn) ^ key.zn ^ grid.zn
		if b.Node[i] = uint32(node); node-1 >= nodeMask || e.xy != key.xy|grid.xy {
			b.Flags[i/64] |= 1 << (i % 64)
		}
	}
}

// Rank says which leaves exist in 32 slots of a lower node, and the number of
// the first, so that one cache miss finds a leaf.
type Rank struct{ Children, First uint32 }

// Ranks covers a lower node.
type Ranks [layout.LowerSlots / 32]Rank

// Set fills r for a node whose leaves are numbered from first.
func (r *Ranks) Set(children *ChildMask, first uint32) {
	for i := range r {
		r[i] = Rank{Children: uint32(children[i/2] >> (i % 2 * 32)), First: first}
		first += uint32(bits.OnesCount32(r[i].Children))
	}
}

// FindLeaves replaces each voxel's Node, which counts lowers from 1, by the
// number of the leaf in its Slot. It reports whether all those leaves exist.
func (p *Path) FindLeaves(b *Block, lowers []Ranks) bool {
	b.padNodes()
	return p.findLeaves(b, lowers)
}

func findLeaves(b *Block, lowers []Ranks) bool {
	var all uint32 = 1 << 31
	for i, slot := range b.Slot[:b.N] {
		rank := lowers[b.Node[i]-1][slot/32%uint32(len(Ranks{}))]
		upToSlot := rank.Children << (^slot % 32)
		all &= upToSlot
		b.Node[i] = rank.First + uint32(bits.OnesCount32(upToSlot)) - 1
	}
	return all != 0
}
