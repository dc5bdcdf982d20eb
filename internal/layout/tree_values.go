package layout

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/internal/half"
)

// The values that a Tree gives have Format.ReadSize bytes, and must not be
// changed. Quantised and Half values read as float32, Mask and Boolean ones as a
// byte that is 0 or 1, and indexes and a PointIndex leaf's running counts as uint64.

// quantisedRange is where a quantised leaf has its float32 base and step.
const quantisedRange = 80

// Value returns the value of a voxel, which holds until the tree's next call,
// and whether the voxel is active.
func (t *Tree) Value(c Coord) (value []byte, active bool) {
	leaf, stored, active := t.locate(c)
	if leaf == 0 {
		return t.storedValue(stored, &t.decoded), active
	}
	slot := LeafSlot(c)
	return t.leafValue(leaf, slot), IsSet(At[Leaf](t.buffer, leaf).Mask[:], slot)
}

// Background returns the value of the voxels that lie in no root tile.
func (t *Tree) Background() []byte {
	return t.storedValue(t.root+int(t.format.Root.Values), new(uint64))
}

// storedValue reads a value that is stored as such. One that needs decoding goes to room.
func (t *Tree) storedValue(offset int, room *uint64) []byte {
	switch f := t.format; {
	case f.Type == TypeHalf:
		return hold(room, uint64(math.Float32bits(half.Float16.ToFloat(*At[uint16](t.buffer, offset)))), 4)
	case f.Number == Truth:
		return hold(room, uint64(min(t.buffer[offset], 1)), 1)
	default:
		return t.buffer[offset:][:f.ValueSize()]
	}
}

func hold(room *uint64, value uint64, size int) []byte {
	*room = value
	return unsafe.Slice((*byte)(unsafe.Pointer(room)), size)
}

func (t *Tree) leafValue(offset, slot int) []byte {
	f, leaf := t.format, At[Leaf](t.buffer, offset)
	values := offset + int(f.Leaf.Values)
	var value uint64
	switch f.Encoding {
	case Plain:
		return t.storedValue(values+slot*f.ValueSize(), &t.decoded)
	case ActiveBits:
		value = leaf.Mask[slot>>6] >> (slot & 63) & 1
	case Bits:
		value = uint64(t.buffer[values+slot>>3] >> (slot & 7) & 1)
	case Quantised:
		width, scale := f.codeBits(leaf), At[[2]float32](t.buffer, offset+quantisedRange)
		code := *At[uint32](t.buffer, values+slot*width>>5<<2) >> (slot * width & 31) & (1<<width - 1)
		value = uint64(math.Float32bits(float32(float32(code)*scale[1]) + scale[0])) // the conversion forbids fusing
	case AllIndexed:
		value = leaf.First + uint64(slot)
	case ActiveIndexed:
		value = leaf.Index(slot)
	case PointCounts:
		value = uint64(*At[uint16](t.buffer, values+2*slot))
	}
	return hold(&t.decoded, value, f.ValueSize())
}

// LeafValue is Value for a slot of one of the tree's leaves.
func (t *Tree) LeafValue(leaf *Leaf, slot int) []byte { return t.leafValue(t.OffsetOf(leaf), slot) }

// LeafValues writes the values of all LeafSlots voxels of one of the tree's leaves to dst.
func (t *Tree) LeafValues(leaf *Leaf, dst []byte) {
	f, offset := t.format, t.OffsetOf(leaf)
	size := f.ReadSize()
	if dst = dst[:LeafSlots*size]; f.Encoding == Plain && f.Type != TypeHalf {
		copy(dst, t.buffer[offset+int(f.Leaf.Values):])
		return
	}
	for slot := range LeafSlots {
		copy(dst[slot*size:], t.leafValue(offset, slot))
	}
}

// Tile is a cube of 1<<Shift voxels a side that have one value.
type Tile struct {
	Origin Coord
	Shift  int
	Active bool
	// Value holds until the next tile.
	Value []byte
}

// Tiles yields the active tiles: the root's, then those of each upper node and
// its lower nodes. With inactive, it also yields the others whose value is not the background.
func (t *Tree) Tiles(inactive bool) iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		background, room := t.Background(), new(uint64)
		visit := func(origin Coord, shift int, active bool, offset int) bool {
			value := t.storedValue(offset, room)
			return !active && (!inactive || bytes.Equal(value, background)) || yield(Tile{origin, shift, active, value})
		}
		for i := range t.tiles.count {
			tile := t.tiles.at(i)
			if tile.Child == 0 && !visit(tile.Origin(), UpperShift, tile.Active != 0, t.tiles.offset(i)+int(t.format.TileValue)) {
				return
			}
		}
		for n := range t.branches() {
			for word, slots := range n.valueMask {
				if inactive {
					slots = ^n.childMask[word]
				}
				for ; slots != 0; slots &= slots - 1 {
					slot := word<<6 | bits.TrailingZeros64(slots)
					if !visit(n.originOf(slot), n.slotShift, IsSet(n.valueMask, slot), n.tableOffset+8*n.stride*slot) {
						return
					}
				}
			}
		}
	}
}

// RootStatistics are a root's statistics as stored. Header.Flags says which mean anything.
type RootStatistics struct {
	Min, Max           []byte
	Average, Deviation float64
}

// Statistics returns the root's statistics.
func (t *Tree) Statistics() RootStatistics {
	f := t.format
	number := func(offset uint32) float64 {
		switch stored := t.buffer[t.root+int(offset):]; {
		case f.IsIndex():
			return float64(binary.LittleEndian.Uint64(stored))
		case f.StatisticSize == 8:
			return math.Float64frombits(binary.LittleEndian.Uint64(stored))
		case f.StatisticSize == 4:
			return float64(math.Float32frombits(binary.LittleEndian.Uint32(stored)))
		default:
			return float64(stored[0])
		}
	}
	return RootStatistics{
		t.storedValue(t.root+int(f.Root.Min), new(uint64)), t.storedValue(t.root+int(f.Root.Max), new(uint64)),
		number(f.Root.Average), number(f.Root.Deviation),
	}
}
