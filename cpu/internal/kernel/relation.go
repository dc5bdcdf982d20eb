package kernel

import (
	"math/bits"

	"github.com/voxtree/voxtree/internal/layout"
)

// Relation says which of the eight planes of one leaf, along an axis, lead to
// which planes of another. It holds no pointers.
type Relation struct {
	// rows[i] has a byte of ones for each plane that plane i leads to.
	rows [8]uint64
	// nibbles[0][n] is the planes that planes n lead to, and nibbles[1][n] those of n<<4.
	nibbles [2][16]uint8
	// The planes that lead anywhere lie in [From, To).
	From, To int
	// Ys and Zs are the bits of a mask's word in those planes, if the axis is y or z.
	Ys, Zs uint64
}

// Set makes plane i lead to the planes whose bits are set in leads[i].
func (r *Relation) Set(leads *[8]uint8) {
	var domain uint8
	for i, planes := range leads {
		r.rows[i] = wholeRows(planes)
		domain |= min(planes, 1) << i
	}
	r.From, r.To = bits.TrailingZeros8(domain), bits.Len8(domain)
	r.Ys, r.Zs = wholeRows(domain), uint64(domain)*everyRow
	for half := range r.nibbles {
		table := &r.nibbles[half]
		table[0] = 0
		for n := 1; n < len(table); n++ {
			table[n] = table[n&(n-1)] | leads[4*half+bits.TrailingZeros(uint(n))]
		}
	}
}

// Union returns the union of the words of a mask that lead anywhere along x.
func (r *Relation) Union(in *layout.Mask) (union uint64) {
	for i := r.From; i < r.To; i++ {
		union |= in[i&7] & -(r.Ys >> (8 * i & 63) & 1)
	}
	return union
}

// Relate sets out to the voxels that those of in lead to. No relation may be empty.
func (p *Path) Relate(out, in *layout.Mask, x, y, z *Relation) { p.relate(out, in, x, y, z) }

func relate(out, in *layout.Mask, x, y, z *Relation) {
	*out = layout.Mask{}
	for i := x.From; i < x.To; i++ {
		var word uint64
		for rest := in[i&7] & y.Ys & z.Zs; rest != 0; {
			shift := bits.TrailingZeros64(rest) & 56
			zs := z.nibbles[0][rest>>shift&15] | z.nibbles[1][rest>>shift>>4&15]
			word |= uint64(zs) * everyRow & y.rows[shift/8]
			rest &^= 0xff << shift
		}
		for planes := x.rows[i&7] & everyRow; planes != 0; planes &= planes - 1 {
			out[bits.TrailingZeros64(planes)/8&7] |= word
		}
	}
}
