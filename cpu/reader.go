package cpu

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// pointReader turns points into blocks of voxels.
type pointReader struct {
	path      *kernel.Path
	points    backend.Points
	xyz, mask []byte
	pitch     int
}

func (j job) newPointReader(points backend.Points) pointReader {
	return pointReader{
		path: j.path, points: points, pitch: points.XYZ.Pitch(),
		xyz: backend.Elements[byte](points.XYZ), mask: backend.Elements[byte](points.Mask),
	}
}

// read puts the voxels of rows [from, to) in w, a block at a time, and calls use
// for each block that is not empty.
func (r *pointReader) read(w *worker, from, to int, m *layout.Map, use func() error) error {
	for ; from < to; from += kernel.BlockSize {
		err := r.readBlock(w, from, min(to-from, kernel.BlockSize), m)
		if err == nil && w.N > 0 {
			err = use()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bin fills b with the voxels of n rows, and flags the rows that have one.
func (r *pointReader) bin(b *kernel.Block, from, n int, m *layout.Map) {
	rows, bias := kernel.Rows{Bytes: r.xyz[from*r.pitch:], Pitch: r.pitch}, kernel.Nearest
	if r.points.Footprint == backend.NearestEight {
		bias = kernel.Below
	}
	switch r.points.XYZ.Scalar {
	case backend.Float32:
		r.path.BinFloat32(b, rows, n, m, float32(bias))
	case backend.Float64:
		// No float32 is as near as this to the end of int32.
		if r.path.BinFloat64(b, rows, n, m, bias); r.points.Footprint == backend.NearestEight {
			unflagLastVoxels(b)
		}
	default:
		r.path.LoadInt32(b, rows, n)
		b.FlagAll()
	}
}

func (r *pointReader) readBlock(w *worker, from, n int, m *layout.Map) error {
	b := &w.Block
	if r.bin(b, from, n, m); len(r.mask) == 0 && r.points.XYZ.Scalar == backend.Int32 {
		return nil
	}
	var bad [len(b.Flags)]uint64
	for word := 0; 64*word < n; word++ {
		wanted := r.wanted(from+64*word, min(64, n-64*word))
		bad[word] = wanted &^ b.Flags[word]
		b.Flags[word] &= wanted
	}
	for i := range layout.SetSlots(bad[:]) {
		if !r.skip(from+i, &w.skipped) {
			return &backend.BadPointError{Row: from + i}
		}
	}
	r.path.Keep(b)
	return nil
}

// wanted returns a bit for each of n rows, set if the mask lets the row through.
func (r *pointReader) wanted(from, n int) (flags uint64) {
	if len(r.mask) == 0 {
		return 1<<n - 1
	}
	stride, i := r.points.Mask.Stride, 0
	for ; stride == 1 && i+8 <= n; i += 8 {
		flags |= kernel.NonZeroBytes(binary.LittleEndian.Uint64(r.mask[from+i:])) << i
	}
	for ; i < n; i++ {
		flags |= uint64(min(r.mask[(from+i)*stride], 1)) << i
	}
	return flags
}

// skip counts a row that has no voxel, and reports whether it may be left out.
func (r *pointReader) skip(row int, skipped *backend.Skipped) bool {
	point := unsafe.Pointer(&r.xyz[row*r.pitch])
	var finite bool
	if r.points.XYZ.Scalar == backend.Float32 {
		finite = isFinite((*[3]float32)(point))
	} else {
		finite = isFinite((*[3]float64)(point))
	}
	if finite {
		skipped.OutOfRange++
		return r.points.SkipOutOfRange
	}
	skipped.NonFinite++
	return r.points.SkipNonFinite
}

func isFinite[T float32 | float64](point *[3]T) bool {
	for _, v := range point {
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return false
		}
	}
	return true
}
