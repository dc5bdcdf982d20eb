package kernel

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// Brush writes the indexes of voxels to a dense box, the canvas. Places on that
// are in bytes. They may wrap, except for those of the voxels that are written.
// A Brush holds no pointers.
type Brush struct {
	StepX, StepY, StepZ int64
	// Base is the index of the grid's first voxel.
	Base int
	// Size is that of an index: 4 or 8.
	Size    int
	N       int
	_       [16]byte // fills the cache line
	Strokes [64]Stroke
}

// Stroke is the part of a leaf that lies on a canvas.
type Stroke struct {
	Leaf Link
	// At is the place of the leaf's origin.
	At int64
	// The part is the Bits of each word whose bit is set in Words.
	Words, Bits uint64
}

// Paint writes the active voxels of N strokes, at least one.
func (p *Path) Paint(b *Brush, canvas unsafe.Pointer, leaves []layout.Leaf) {
	p.paint(b, canvas, &leaves[0])
}

func paint(b *Brush, canvas unsafe.Pointer, leaves *layout.Leaf) {
	for _, s := range b.Strokes[:b.N] {
		leaf := Follow(leaves, s.Leaf)
		for words := s.Words; words != 0; words &= words - 1 {
			x := bits.TrailingZeros64(words) & 7
			word := leaf.Mask[x]
			for rest := word & s.Bits; rest != 0; rest &= rest - 1 {
				bit := int64(bits.TrailingZeros64(rest))
				place := unsafe.Add(canvas, s.At+int64(x)*b.StepX+bit>>3*b.StepY+bit&7*b.StepZ)
				index := b.Base + wordStart(leaf, x) + bits.OnesCount64(word&^rest&(rest-1))
				if b.Size == 4 {
					*(*int32)(place) = int32(index)
				} else {
					*(*int64)(place) = int64(index)
				}
			}
		}
	}
}
