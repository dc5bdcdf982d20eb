// Package layout is the one place that knows the bytes of a NanoVDB 32.x
// buffer. Its structs overlay a buffer directly, so the machine must be
// little-endian. CUDA twin: csrc/layout.cuh.
package layout

import (
	"math"
	"math/bits"
	"unsafe"
)

// Align is the alignment of a buffer and of each node in it.
const Align = 32

// A node of each level spans 1<<Shift voxels on each axis, and has this many slots.
const (
	LeafShift  = 3
	LowerShift = 7
	UpperShift = 12
	LeafSlots  = 512
	LowerSlots = 4096
	UpperSlots = 32768
)

// Sizes of the parts of an index grid.
const (
	HeaderSize = int(unsafe.Sizeof(Header{}))
	RootSize   = int(unsafe.Sizeof(Root{}))
	TileSize   = int(unsafe.Sizeof(RootTile{}))
	UpperSize  = int(unsafe.Sizeof(Upper{}))
	LowerSize  = int(unsafe.Sizeof(Lower{}))
	LeafSize   = int(unsafe.Sizeof(Leaf{}))
)

// NodeHasBox is the flag of a leaf, lower or upper node that holds active values.
const NodeHasBox = 2

// Coord is a voxel's x, y and z.
type Coord = [3]int32

// Box holds the voxels v with Min <= v <= Max on every axis.
type Box struct{ Min, Max Coord }

// EmptyBox returns the box that holds nothing and is neutral in a union.
func EmptyBox() Box {
	return Box{
		Min: Coord{math.MaxInt32, math.MaxInt32, math.MaxInt32},
		Max: Coord{math.MinInt32, math.MinInt32, math.MinInt32},
	}
}

// IsEmpty reports whether b holds no voxel.
func (b Box) IsEmpty() bool {
	return b.Min[0] > b.Max[0] || b.Min[1] > b.Max[1] || b.Min[2] > b.Max[2]
}

// Include grows b to hold other.
func (b *Box) Include(other Box) {
	for axis := range 3 {
		b.Min[axis] = min(b.Min[axis], other.Min[axis])
		b.Max[axis] = max(b.Max[axis], other.Max[axis])
	}
}

// Root is the root node of an index grid. Its tiles follow it directly.
type Root struct {
	Box        Box       // 0
	TileCount  uint32    // 24
	_          uint32    // 28
	Background uint64    // 32
	Statistics [4]uint64 // 40
	_          [3]uint64 // 72
}

// RootTile is a root's entry for one cube of 4096³ voxels.
type RootTile struct {
	Key    uint64 // 0
	Child  int64  // 8: offset from the root to an upper node, or 0 for a constant tile
	Active uint32 // 16
	_      uint32 // 20
	Value  uint64 // 24
}

// Upper is an upper node of an index grid.
type Upper struct {
	Box        Box                     // 0
	Flags      uint64                  // 24
	ValueMask  [UpperSlots / 64]uint64 // 32
	ChildMask  [UpperSlots / 64]uint64 // 4128
	Statistics [4]uint64               // 8224
	Table      [UpperSlots]int64       // 8256: offset from this node to a child, or a tile's value
}

// Lower is a lower node of an index grid.
type Lower struct {
	Box        Box                     // 0
	Flags      uint64                  // 24
	ValueMask  [LowerSlots / 64]uint64 // 32
	ChildMask  [LowerSlots / 64]uint64 // 544
	Statistics [4]uint64               // 1056
	Table      [LowerSlots]int64       // 1088: as in Upper
}

// Mask has a bit for each voxel of a leaf: bit 8y+z of word x.
type Mask = [LeafSlots / 64]uint64

// Leaf is a leaf of an OnIndex grid.
type Leaf struct {
	Min    Coord    // 0: the least corner of the active voxels, not the origin
	Extent [3]uint8 // 12: greatest corner less Min
	Flags  uint8    // 15
	Mask   Mask     // 16
	First  uint64   // 80: index of the first active voxel
	Counts uint64   // 88: bits [9j, 9j+9) count the set bits of Mask[0..j]
}

// Index returns the value of a slot: 0 if it is inactive.
func (l *Leaf) Index(slot int) uint64 {
	word, bit := l.Mask[slot>>6], uint64(1)<<(slot&63)
	if word&bit == 0 {
		return 0
	}
	index := l.First + uint64(bits.OnesCount64(word&(bit-1)))
	if slot >= 64 {
		index += l.Counts >> (9 * (slot>>6 - 1)) & 511
	}
	return index
}

// At overlays a T on buffer at offset. It panics if the T would not fit.
func At[T any](buffer []byte, offset int) *T {
	var part *T
	return (*T)(unsafe.Pointer(&buffer[offset : offset+int(unsafe.Sizeof(*part))][0]))
}

// Run overlays count consecutive Ts on buffer at offset.
func Run[T any](buffer []byte, offset, count int) []T {
	if count == 0 {
		return nil
	}
	var part *T
	return unsafe.Slice((*T)(unsafe.Pointer(&buffer[offset : offset+count*int(unsafe.Sizeof(*part))][0])), count)
}

// BytesOf is the reverse of Run: it returns the memory of some Ts.
func BytesOf[T any](parts []T) []byte {
	var part *T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(parts))), len(parts)*int(unsafe.Sizeof(*part)))
}

// CountBits returns the number of set bits in a mask.
func CountBits(mask []uint64) (count int) {
	for _, word := range mask {
		count += bits.OnesCount64(word)
	}
	return count
}

// IsSet reports whether a mask has the bit of a slot.
func IsSet(mask []uint64, slot int) bool { return mask[slot>>6]>>(slot&63)&1 != 0 }
