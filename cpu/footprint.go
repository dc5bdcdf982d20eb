package cpu

import (
	"math"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// wholeLeaf, as a voxel's Bits, stands for every word of its leaf.
const wholeLeaf = 0

func setWholeLeaf(mask *layout.Mask) {
	for x := range mask {
		mask[x] = math.MaxUint64
	}
}

// leaves calls use with blocks in w that have a voxel in each leaf that the
// footprints of the rows touch, and in no other.
func (r *pointReader) leaves(w *worker, rows rowRange, use func() error) error {
	if r.points.Footprint != backend.NearestEight {
		useFolded := func() error {
			w.fold(r.path.FoldLeaves)
			return use()
		}
		return r.read(w, rows, useFolded, func(*kernel.Block) error { return w.pass(r.path.MergeLeaves, useFolded) })
	}
	return r.eachSquare(w, rows, func() error {
		if err := use(); err != nil {
			return err
		}
		clear(w.Flags[:])
		for i, x := range w.X[:w.N] {
			w.Flags[i/64] |= uint64((x&7+1)>>3) << (i % 64)
			w.X[i]++
		}
		r.path.Keep(&w.Block)
		return w.flush(use)
	})
}

// words calls use with blocks in w whose Bits are the footprints of the rows.
func (r *pointReader) words(w *worker, rows rowRange, use func() error) error {
	switch r.points.Footprint {
	case backend.NearestEight:
		return r.eachSquare(w, rows, func() error {
			if err := use(); err != nil {
				return err
			}
			for i := range w.X[:w.N] {
				w.X[i]++
			}
			return use()
		})
	case backend.WholeLeaf:
		return r.leaves(w, rows, func() error {
			fill(w.Bits[:w.N], wholeLeaf)
			return use()
		})
	default:
		useFolded := func() error {
			w.fold(r.path.FoldWords)
			return use()
		}
		return r.read(w, rows, useFolded, func(b *kernel.Block) error {
			r.path.VoxelBits(b)
			return w.pass(r.path.MergeWords, useFolded)
		})
	}
}

// eachSquare replaces each voxel by the square of four from it to y+1 and z+1,
// which is mostly bits of one word, and calls use for each block of those.
func (r *pointReader) eachSquare(w *worker, rows rowRange, use func() error) error {
	return r.read(w, rows, use, func(b *kernel.Block) error {
		xs, ys, zs, n := b.X, b.Y, b.Z, b.N
		for i := 0; i < n; {
			b = w.inlet()
			for b.N = 0; i < n && b.N <= kernel.BlockSize-4; i++ {
				addSquare(b, xs[i], ys[i], zs[i])
			}
			if err := w.pass(r.path.MergeWords, use); err != nil {
				return err
			}
		}
		return nil
	})
}

func addSquare(b *kernel.Block, x, y, z int32) {
	// Bits beyond the leaf drop out of these.
	alongZ, alongY := uint64(uint8(3<<(z&7))), uint64(0x101)<<(y&7*8)
	b.Add(x, y, z, alongY*alongZ)
	if z&7 == 7 {
		b.Add(x, y, z+1, alongY)
	}
	if y&7 == 7 {
		b.Add(x, y+1, z, alongZ)
		if z&7 == 7 {
			b.Add(x, y+1, z+1, 1)
		}
	}
}

// unflagLastVoxels clears the flag of each voxel that has no next one on some axis.
func unflagLastVoxels(b *kernel.Block) {
	for i, x := range b.X[:b.N] {
		if x == math.MaxInt32 || b.Y[i] == math.MaxInt32 || b.Z[i] == math.MaxInt32 {
			b.Flags[i/64] &^= 1 << (i % 64)
		}
	}
}
