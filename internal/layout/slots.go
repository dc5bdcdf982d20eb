package layout

import (
	"iter"
	"math/bits"
)

// LeafSlot returns the slot of voxel c in its leaf.
func LeafSlot(c Coord) int { return int(c[0]&7<<6 | c[1]&7<<3 | c[2]&7) }

// LowerSlot returns the slot of c's leaf in its lower node.
func LowerSlot(c Coord) int { return int(c[0]>>3&15<<8 | c[1]>>3&15<<4 | c[2]>>3&15) }

// UpperSlot returns the slot of c's lower node in its upper node.
func UpperSlot(c Coord) int { return int(c[0]>>7&31<<10 | c[1]>>7&31<<5 | c[2]>>7&31) }

// VoxelAt returns the voxel in a slot of the leaf at origin.
func VoxelAt(origin Coord, slot int) Coord { return childAt(origin, slot, 3, 0) }

// LeafAt returns the origin of the leaf in a slot of the lower node at origin.
func LeafAt(origin Coord, slot int) Coord { return childAt(origin, slot, 4, LeafShift) }

// LowerAt returns the origin of the lower node in a slot of the upper node at origin.
func LowerAt(origin Coord, slot int) Coord { return childAt(origin, slot, 5, LowerShift) }

func childAt(origin Coord, slot, axisBits, childShift int) Coord {
	s, last := int32(slot), int32(1)<<axisBits-1
	return Coord{
		origin[0] + s>>(2*axisBits)<<childShift,
		origin[1] + s>>axisBits&last<<childShift,
		origin[2] + s&last<<childShift,
	}
}

// Origin returns the origin of the node of 1<<shift voxels a side that holds c.
func Origin(c Coord, shift int) Coord {
	return Coord{c[0] >> shift << shift, c[1] >> shift << shift, c[2] >> shift << shift}
}

// RootKey returns the stored key of the root tile that holds c. Keys are
// unsigned, so their order is not the order of the tiles.
func RootKey(c Coord) uint64 {
	return uint64(uint32(c[0])>>UpperShift)<<42 | uint64(uint32(c[1])>>UpperShift)<<21 | uint64(uint32(c[2])>>UpperShift)
}

// Origin returns the least corner of the tile.
func (t *RootTile) Origin() Coord {
	return Coord{int32(t.Key>>42) << UpperShift, int32(t.Key>>21) << UpperShift, int32(t.Key) << UpperShift}
}

// SetSlots yields the slots whose bits are set in a mask, in order.
func SetSlots(mask []uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range mask {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 | bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
