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

// leaves calls use with blocks that have a voxel in each leaf that the
// footprints of w's voxels touch, and in no other.
func (r *pointReader) leaves(w *worker, use func() error) error {
	if r.points.Footprint != backend.NearestEight {
		w.merge(r.path.MergeLeaves)
		return use()
	}
	return r.eachSquare(w, func() error {
		if err := use(); err != nil {
			return err
		}
		clear(w.Flags[:])
		for i, x := range w.X[:w.N] {
			w.Flags[i/64] |= uint64((x&7+1)>>3) << (i % 64)
			w.X[i]++
		}
		if r.path.Keep(&w.Block); w.N == 0 {
			return nil
		}
		return use()
	})
}

// words calls use with blocks whose Bits are the footprints of w's voxels.
func (r *pointReader) words(w *worker, use func() error) error {
	switch r.points.Footprint {
	case backend.NearestEight:
		return r.eachSquare(w, func() error {
			if err := use(); err != nil {
				return err
			}
			for i := range w.X[:w.N] {
				w.X[i]++
			}
			return use()
		})
	case backend.WholeLeaf:
		w.merge(r.path.MergeLeaves)
		fill(w.Bits[:w.N], wholeLeaf)
	default:
		r.path.VoxelBits(&w.Block)
		w.merge(r.path.MergeWords)
	}
	return use()
}

// eachSquare replaces each voxel by the square of four from it to y+1 and z+1,
// which is mostly bits of one word, and calls use for each block of those.
func (r *pointReader) eachSquare(w *worker, use func() error) error {
	xs, ys, zs, n := w.X, w.Y, w.Z, w.N
	for i := 0; i < n; {
		for w.N = 0; i < n && w.N <= kernel.BlockSize-4; i++ {
			x, y, z := xs[i], ys[i], zs[i]
			// Bits beyond the leaf drop out of these.
			alongZ, alongY := uint64(uint8(3<<(z&7))), uint64(0x101)<<(y&7*8)
			w.add(x, y, z, alongY*alongZ)
			if z&7 == 7 {
				w.add(x, y, z+1, alongY)
			}
			if y&7 == 7 {
				w.add(x, y+1, z, alongZ)
				if z&7 == 7 {
					w.add(x, y+1, z+1, 1)
				}
			}
		}
		w.merge(r.path.MergeWords)
		if err := use(); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) add(x, y, z int32, bits uint64) {
	i := uint(w.N) % kernel.BlockSize
	w.X[i], w.Y[i], w.Z[i], w.Bits[i] = x, y, z, bits
	w.N++
}

// unflagLastVoxels clears the flag of each voxel that has no next one on some axis.
func unflagLastVoxels(b *kernel.Block) {
	for i, x := range b.X[:b.N] {
		if x == math.MaxInt32 || b.Y[i] == math.MaxInt32 || b.Z[i] == math.MaxInt32 {
			b.Flags[i/64] &^= 1 << (i % 64)
		}
	}
}
