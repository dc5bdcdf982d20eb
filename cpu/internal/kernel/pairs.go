package kernel

import (
	"math/bits"

	"github.com/voxtree/voxtree/internal/layout"
)

// Pair is a row to change, and the row to change it by.
type Pair struct{ To, From int }

// PairVoxels lists the indexes of the voxels that are active in both of two
// leaves, counted from start, and returns how many there are.
func (p *Path) PairVoxels(pairs *[layout.LeafSlots]Pair, to, from *layout.Leaf, start Pair) int {
	return p.pairVoxels(pairs, to, from, start)
}

func pairVoxels(pairs *[layout.LeafSlots]Pair, to, from *layout.Leaf, start Pair) (n int) {
	for x, a := range &to.Mask {
		b := from.Mask[x]
		if a&b == 0 {
			continue
		}
		first := Pair{start.To + wordStart(to, x), start.From + wordStart(from, x)}
		for rest := a & b; rest != 0; rest &= rest - 1 {
			below := (rest - 1) &^ rest
			pairs[n] = Pair{first.To + bits.OnesCount64(a&below), first.From + bits.OnesCount64(b&below)}
			n++
		}
	}
	return n
}
