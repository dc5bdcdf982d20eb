package kernel

import (
	"math/bits"

	"github.com/voxtree/voxtree/internal/layout"
)

// A set of offsets in [-1, 1]³, of voxels or of leaves, has bit 9(x+1) + 3(y+1) + (z+1) for each.
const (
	offsets = 27
	// Centre is the set that holds 0 alone.
	Centre uint32 = 1 << 13
)

// productOf returns the set of offsets whose x, y and z lie in three sets of three bits.
func productOf(xs, ys, zs uint32) uint32 {
	spread := func(set uint32, step int) uint32 { return set&1 | set>>1&1<<step | set>>2<<(2*step) }
	return spread(xs, 9) * spread(ys, 3) * zs
}

// Mirrored returns the set of the opposite offsets.
func Mirrored(set uint32) uint32 { return bits.Reverse32(set) >> (32 - offsets) }

// product is offsets that can be applied an axis at a time. Each word is all
// ones if the axis has offset -1, 0 or 1, and else 0.
type product struct{ x, y, z [3]uint64 }

// Stencil is a set of offsets, prepared for dilation.
type Stencil struct {
	products []product // whose union is the set
	// A voxel is at the low end of an axis of its leaf, inside, or at the high
	// end. reach[x][y][zs] is the leaves that voxels in such places dilate into.
	reach [3][3][8]uint32
}

// NewStencil prepares a set of offsets, which must not be empty.
func NewStencil(set uint32) *Stencil {
	s := &Stencil{}
	for left := set; left != 0; {
		xs, ys, zs := largestProduct(set, left)
		left &^= productOf(xs, ys, zs)
		words := func(set uint32) [3]uint64 {
			return [3]uint64{-uint64(set & 1), -uint64(set >> 1 & 1), -uint64(set >> 2)}
		}
		s.products = append(s.products, product{words(xs), words(ys), words(zs)})
		for place := range offsets {
			x, y, z := place/9, place/3%3, place%3
			leaves := productOf(leavesReached(x, xs), leavesReached(y, ys), leavesReached(z, zs))
			for places := range s.reach[x][y] {
				s.reach[x][y][places] |= leaves & -uint32(places>>z&1)
			}
		}
	}
	return s
}

// largestProduct returns the product within set that covers the most of left.
func largestProduct(set, left uint32) (xs, ys, zs uint32) {
	most := 0
	for all := range uint32(1 << 9) {
		p := productOf(all>>6, all>>3&7, all&7)
		if covered := bits.OnesCount32(p & left); p&^set == 0 && covered > most {
			most, xs, ys, zs = covered, all>>6, all>>3&7, all&7
		}
	}
	return xs, ys, zs
}

// leavesReached returns the leaves, along an axis, that some steps lead to from a place.
func leavesReached(place int, steps uint32) uint32 {
	const same = 2
	leaves := steps & (1 << place) &^ same
	if steps != leaves {
		leaves |= same
	}
	return leaves
}

// placesOf tells of a row of voxels which of the three places hold one.
var placesOf = func() (table [256]uint8) {
	for row := range table {
		table[row] = uint8(row&1 | min(row&0x7e, 1)<<1 | row>>7<<2)
	}
	return table
}()

// Reach returns the offsets of the leaves in which a mask has a voxel once it is dilated.
func (s *Stencil) Reach(m *layout.Mask) uint32 {
	return reachOf(m[0], &s.reach[0]) | reachOf(m[1]|m[2]|m[3]|m[4]|m[5]|m[6], &s.reach[1]) | reachOf(m[7], &s.reach[2])
}

func reachOf(word uint64, reach *[3][8]uint32) uint32 {
	inside := word>>8 | word>>32
	inside |= inside>>8 | inside>>16
	return reach[0][placesOf[uint8(word)]&7] | reach[1][placesOf[uint8(inside)]&7] | reach[2][placesOf[word>>56]&7]
}
