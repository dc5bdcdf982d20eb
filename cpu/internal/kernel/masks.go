package kernel

import (
	"math/bits"

	"github.com/voxtree/voxtree/internal/layout"
)

// everyRow has the bit of z = 0 in each row of a mask's word.
const everyRow = 0x0101010101010101

// Span returns the bits from low to high, both included, that a byte has room for.
func Span(low, high int64) uint8 {
	return uint8(0xff<<min(max(low, 0), 8)) &^ uint8(0xff<<min(max(high+1, 0), 8))
}

// wholeRows turns each bit into a byte of zeros or of ones.
func wholeRows(ys uint8) uint64 {
	const diagonal, low7 = 0x8040201008040201, 0x7f7f7f7f7f7f7f7f
	return (uint64(ys)*everyRow&diagonal + low7) >> 7 & everyRow * 0xff
}

// BoxMask sets mask to the voxels of the leaf at origin that lie in a box.
func BoxMask(mask *layout.Mask, origin *layout.Coord, box *layout.Box) {
	span := func(axis int) uint8 {
		return Span(int64(box.Min[axis])-int64(origin[axis]), int64(box.Max[axis])-int64(origin[axis]))
	}
	xs, word := span(0), wholeRows(span(1))&(uint64(span(2))*everyRow)
	for x := range mask {
		mask[x] = word & -uint64(xs>>x&1)
	}
}

// IsEmpty reports whether a mask has no voxel.
func IsEmpty(m *layout.Mask) bool { return m[0]|m[1]|m[2]|m[3]|m[4]|m[5]|m[6]|m[7] == 0 }

// Picks has a bit for each active voxel of a leaf, in order. The rest is unspecified.
type Picks [layout.LeafSlots/64 + 2]uint64

// Pick sets out to the voxels of in whose bit is set in picks.
func (p *Path) Pick(out, in *layout.Mask, picks *Picks) { p.pick(out, in, picks) }

func pick(out, in *layout.Mask, picks *Picks) {
	before := 0
	for x, word := range in {
		chosen := picks[before/64]>>(before%64) | picks[before/64+1]<<(64-before%64)
		before += bits.OnesCount64(word)
		var kept uint64
		for ; word != 0; word, chosen = word&(word-1), chosen>>1 {
			kept |= word & -word & -(chosen & 1)
		}
		out[x] = kept
	}
}
