package kernel

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// ahead is how far the loops of a Search prefetch, also past the end of their lists.
const ahead = 16

// Link is one more than a node's offset from the first node of its level, or 0
// for none. Offsets are even, and following no link leads to that first node.
type Link int64

// Search takes a block of voxels down a finished grid. It goes a level at a
// time, in loops that do not branch on what they load, so that the cache misses
// of shuffled voxels overlap. It holds no pointers.
type Search struct {
	Block
	// Links leads to a node for each voxel of the Block.
	Links [BlockSize + ahead]Link
	slots [BlockSize + ahead]uint32

	// These are for the voxels that the Block had before BeginSearch.
	Index  [BlockSize]int64
	inLeaf [BlockSize + ahead]uint32
	starts [BlockSize / 64]uint64
	voxels int
	_      [24]byte // fills the cache line
}

// FlagLeafRuns flags the first voxel of each run that lies in one leaf.
func (p *Path) FlagLeafRuns(b *Block) {
	p.flagStarts(b, leafBits)
	b.Flags[0] |= 1
	b.trimFlags()
}

// BeginSearch keeps one voxel of each run that lies in one leaf.
func (p *Path) BeginSearch(s *Search) {
	p.slots(&s.Block, &s.inLeaf, 0, layout.LeafShift)
	p.FlagLeafRuns(&s.Block)
	s.starts, s.voxels = s.Flags, s.N
	p.Keep(&s.Block)
}

// Descend turns Links to upper nodes into Links to leaves, in a grid that has some.
func (p *Path) Descend(s *Search, uppers []layout.Upper, lowers []layout.Lower) {
	p.slots(&s.Block, &s.slots, layout.LowerShift, layout.UpperShift-layout.LowerShift)
	p.descend(s, &uppers[0].ChildMask[0], &uppers[0].Table[0], len(uppers)*layout.UpperSize, 8)
	p.slots(&s.Block, &s.slots, layout.LeafShift, layout.LowerShift-layout.LeafShift)
	p.descend(s, &lowers[0].ChildMask[0], &lowers[0].Table[0], len(lowers)*layout.LowerSize, 8)
}

// DescendAny is Descend for a grid of any type that has an upper node. Its Links
// count from the start of the grid.
func (p *Path) DescendAny(s *Search, grid []byte, f *layout.Format) {
	p.slots(&s.Block, &s.slots, layout.LowerShift, layout.UpperShift-layout.LowerShift)
	p.descend(s, &layout.At[layout.Upper](grid, 0).ChildMask[0], layout.At[int64](grid, int(f.Upper.Values)), 0, int(f.EntrySize))
	p.slots(&s.Block, &s.slots, layout.LeafShift, layout.LowerShift-layout.LeafShift)
	p.descend(s, &layout.At[layout.Lower](grid, 0).ChildMask[0], layout.At[int64](grid, int(f.Lower.Values)), 0, int(f.EntrySize))
}

// EndSearch sets each Index, counted from base, or to -1 if the voxel is not active.
func (p *Path) EndSearch(s *Search, leaves []layout.Leaf, base int) { p.endSearch(s, &leaves[0], base) }

// Follow returns what a link leads to, given the same part of the level's first node.
func Follow[T any](first *T, l Link) *T { return (*T)(unsafe.Add(unsafe.Pointer(first), l&^1)) }

// slots numbers each voxel's node of 1<<shift a side, among 1<<width of them a side.
func slots(b *Block, out *[BlockSize + ahead]uint32, shift, width uint) {
	shift, width = shift%32, width%32
	last := int32(1)<<width - 1
	for i, x := range b.X[:b.N] {
		out[i] = uint32((x>>shift&last<<width|b.Y[i]>>shift&last)<<width | b.Z[i]>>shift&last)
	}
}

// descend takes the child mask and table of a level's first node, the level's size, and that of an entry.
func descend(s *Search, children *uint64, table *int64, size, entrySize int) {
	for i, l := range s.Links[:s.N] {
		slot := Link(s.slots[i])
		exists := Link(*Follow(children, l+slot>>6*8)>>(slot&63)) & l & 1
		s.Links[i] = (l + Link(*Follow(table, l+slot*Link(entrySize))) - Link(size)) & -exists
	}
}

func endSearch(s *Search, leaves *layout.Leaf, base int) {
	run := -1
	for i, slot := range s.inLeaf[:s.voxels] {
		run += int(s.starts[i/64] >> (i % 64) & 1)
		l, x := s.Links[run], int(slot>>6&7)
		leaf := Follow(leaves, l)
		upToVoxel := leaf.Mask[x] << (^slot & 63)
		index := base + wordStart(leaf, x) + bits.OnesCount64(upToVoxel) - 1
		s.Index[i] = int64(index) | (int64(upToVoxel>>63)&int64(l) - 1)
	}
}

// wordStart returns the index, within its grid, of the first voxel from word x of a leaf on.
func wordStart(leaf *layout.Leaf, x int) int {
	// Word 0 gets the top bit of the counts, which is never set.
	return int(leaf.First + leaf.Counts>>(9*((x-1)&7)&63)&511 - 1)
}
