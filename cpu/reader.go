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

// rowRange is rows [from, to), and the map that bins them.
type rowRange struct {
	from, to int
	m        *layout.Map
}

// read puts the voxels of some rows in w's inlet, a block at a time, and calls
// pass for each block that is not empty. At the end it flushes w to use.
func (r *pointReader) read(w *worker, rows rowRange, use func() error, pass func(*kernel.Block) error) error {
	w.N = 0
	for from := rows.from; from < rows.to; from += kernel.BlockSize {
		b := w.inlet()
		err := r.readBlock(b, from, min(rows.to-from, kernel.BlockSize), rows.m, &w.skipped)
		if err == nil && b.N > 0 {
			err = pass(b)
		}
		if err != nil {
			return err
		}
	}
	return w.flush(use)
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

func (r *pointReader) readBlock(b *kernel.Block, from, n int, m *layout.Map, skipped *backend.Skipped) error {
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
		if !r.skip(from+i, skipped) {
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
