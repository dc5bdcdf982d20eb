// Package kernel holds the inner loops of the CPU backend. Each works on a
// Block of voxels that stays in the L1 cache from one loop to the next.
//
// No loop but Keep takes an empty Block.
//
// A Path is one implementation of them all. The portable one is written in Go
// and defines the results; the others are assembly, and tests hold them to it.
// The build tag purego leaves the assembly out.
package kernel

import (
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// BlockSize is the most voxels that a Block holds.
const BlockSize = 256

// widest is the number of lanes in the widest path. A vector loop may run on to
// the next multiple of it, so a Block's arrays are unspecified from N on.
const widest = 16

// group is the number of voxels in a round of an AVX2 loop.
const group = 8

// Block is a list of voxels, an array for each of their attributes. It holds no
// pointers and needs no initialising. Its size is a whole number of cache lines.
type Block struct {
	N int
	// Flags has a bit for each voxel, with which one loop tells Keep what to keep.
	Flags [BlockSize / 64]uint64
	// Merging prefetches rows from this address on. It is only a hint: any value will do.
	upcoming, pitch uint64
	_               [64 - (24+BlockSize/8)%64]byte

	X, Y, Z [BlockSize]int32
	// Split sets Hash, and the Slot of each voxel's leaf in its lower node.
	Hash, Slot [BlockSize]uint32
	// Node is the number of the voxel's lower node, and later that of its leaf.
	Node [BlockSize]uint32
	// Bits is what to set in word X&7 of the leaf's mask.
	Bits [BlockSize]uint64
}

// Voxel returns voxel i.
func (b *Block) Voxel(i int) layout.Coord { return layout.Coord{b.X[i], b.Y[i], b.Z[i]} }

// SetVoxel replaces voxel i.
func (b *Block) SetVoxel(i int, c layout.Coord) { b.X[i], b.Y[i], b.Z[i] = c[0], c[1], c[2] }

// Add appends a voxel and its Bits to a block that has room.
func (b *Block) Add(x, y, z int32, bits uint64) {
	i := uint(b.N) % BlockSize
	b.X[i], b.Y[i], b.Z[i], b.Bits[i] = x, y, z, bits
	b.N++
}

// FlagAll sets the flags of the N voxels, and clears the others.
func (b *Block) FlagAll() {
	for i := range b.Flags {
		b.Flags[i] = b.inUse(i)
	}
}

// padNodes repeats the last Node and Slot to the end of their group, so that a
// vector loop may follow them.
func (b *Block) padNodes() {
	for i := b.N; i%group != 0; i++ {
		b.Node[i], b.Slot[i] = b.Node[i-1], b.Slot[i-1]
	}
}

func (b *Block) trimFlags() {
	for i := range b.Flags {
		b.Flags[i] &= b.inUse(i)
	}
}

// inUse returns the bits of a word of Flags that stand for a voxel.
func (b *Block) inUse(word int) uint64 { return 1<<max(b.N-64*word, 0) - 1 }

// Path is the loops for one instruction set.
type Path struct {
	Name string

	load32       func(b *Block, rows unsafe.Pointer, pitch, n int)
	bin32        func(b *Block, m *layout.Map, bias float32)
	bin64        func(b *Block, rows unsafe.Pointer, pitch, n int, m *layout.Map, bias float64)
	keep         func(b *Block)
	flagStarts   func(b *Block, xBits int32)
	mergeLeaves  func(to, from *Block, at int) int
	mergeWords   func(to, from *Block, at int) int
	flagTurns    func(b *Block, xBits int32)
	orTurns      func(b *Block)
	voxelBits    func(b *Block)
	split        func(b *Block, h Hasher)
	probeOnce    func(b *Block, t Table, shift uint, grid Entry)
	findLeaves   func(b *Block, lowers []Ranks) bool
	markLeaves   func(b *Block, slabs []*ChildMask, mostlyNew bool) int
	setBits      func(b *Block, leaves []layout.Leaf, mostlyNew bool) int
	stream       func(table []int64, children []uint64, first, step int64)
	countVoxels  func(leaves []layout.Leaf) int
	finishLeaves func(leaves []layout.Leaf, children *ChildMask, origin *layout.Coord, first uint64, box *layout.Box) bool
	slots        func(b *Block, out *[BlockSize + ahead]uint32, shift, width uint)
	descend      func(s *Search, children *uint64, table *int64, size, entrySize int)
	endSearch    func(s *Search, leaves *layout.Leaf, base int)
	paint        func(b *Brush, canvas unsafe.Pointer, leaves *layout.Leaf)
	pairVoxels   func(pairs *[layout.LeafSlots]Pair, to, from *layout.Leaf, start Pair) int
	gather       func(out *layout.Mask, cells *around, masks *layout.Mask, products []product)
	relate       func(out, in *layout.Mask, x, y, z *Relation)
	pick         func(out, in *layout.Mask, picks *Picks)
	sweep        func(squares *Squares, slopes *Slopes, s *Sweep)
	within       func(out *layout.Mask, squares *Squares, limit float32)
	place32      placeLoop[float32] // nil in the portable path, as is the next
	place64      placeLoop[float64]
	findRows     func(cells []Cell, s *Search, leaves *layout.Leaf, sidecar *Sidecar, nearest bool)

	values32, values64, gradients32, gradients64 Mixer
}

var portable = Path{
	Name:   "go",
	load32: func(b *Block, rows unsafe.Pointer, pitch, n int) { load32From(b, rows, pitch, 0, n) },
	bin32:  bin32,
	bin64: func(b *Block, rows unsafe.Pointer, pitch, n int, m *layout.Map, bias float64) {
		bin64From(b, rows, pitch, 0, n, m, bias)
	},
	keep:         keep,
	flagStarts:   flagStarts,
	mergeLeaves:  mergeLeaves,
	mergeWords:   mergeWords,
	flagTurns:    flagTurns,
	orTurns:      orTurns,
	voxelBits:    voxelBits,
	split:        split,
	probeOnce:    probeOnce,
	findLeaves:   findLeaves,
	markLeaves:   markLeaves,
	setBits:      setBits,
	stream:       WriteTable,
	countVoxels:  countVoxels,
	finishLeaves: finishLeaves,
	slots:        slots,
	descend:      descend,
	endSearch:    endSearch,
	paint:        paint,
	pairVoxels:   pairVoxels,
	gather:       gather,
	relate:       relate,
	pick:         pick,
	sweep:        sweep,
	within:       within,
	findRows:     findRows,
	values32:     Mixer{blend[float32], splat[float32]},
	values64:     Mixer{blend[float64], splat[float64]},
	gradients32:  Mixer{differentiate[float32], splatGradients[float32]},
	gradients64:  Mixer{differentiate[float64], splatGradients[float64]},
}

// Paths returns the paths that this processor can run, the fastest last.
func Paths() []*Path { return append([]*Path{&portable}, vectorPaths()...) }
