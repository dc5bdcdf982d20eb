package kernel

import (
	"math"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// Rows is a table in memory whose rows start with x, y and z.
type Rows struct {
	// Bytes runs from the first row to the end of all that may be read.
	Bytes []byte
	Pitch int
}

func (r Rows) start() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(r.Bytes)) }

// expect notes where the block after the next begins. Loading alone prefetches
// in too short a burst to keep the memory busy, so merging does its share.
func (b *Block) expect(rows Rows) {
	b.upcoming, b.pitch = uint64(uintptr(rows.start()))+2*BlockSize*uint64(rows.Pitch), uint64(rows.Pitch)
}

// LoadInt32 fills b with the first n rows.
func (p *Path) LoadInt32(b *Block, rows Rows, n int) {
	// Vector loops load 16 bytes of each row, which the very last may not have.
	bulk := n &^ (widest - 1)
	for bulk > 0 && (bulk-1)*rows.Pitch+16 > len(rows.Bytes) {
		bulk -= widest
	}
	b.expect(rows)
	if b.N = n; bulk > 0 {
		p.load32(b, rows.start(), rows.Pitch, bulk)
	}
	load32From(b, rows.start(), rows.Pitch, bulk, n)
}

// What binning adds to a position before it takes the floor.
const (
	Nearest = 0.5 // as layout.Round
	Below   = 0
)

// BinFloat32 fills b with the voxels floor(Map.ToIndex32 + bias) of the first n
// rows, and flags the rows that have one.
func (p *Path) BinFloat32(b *Block, rows Rows, n int, m *layout.Map, bias float32) {
	p.LoadInt32(b, rows, n)
	p.bin32(b, m, bias)
	b.trimFlags()
}

// BinFloat64 is BinFloat32 for Map.ToIndex64.
func (p *Path) BinFloat64(b *Block, rows Rows, n int, m *layout.Map, bias float64) {
	b.N = n
	b.expect(rows)
	clear(b.Flags[:])
	bulk := n &^ (widest - 1)
	if bulk > 0 {
		p.bin64(b, rows.start(), rows.Pitch, bulk, m, bias)
	}
	if bulk < n {
		bin64From(b, rows.start(), rows.Pitch, bulk, n, m, bias)
	}
}

func load32From(b *Block, rows unsafe.Pointer, pitch, from, to int) {
	for i := from; i < to; i++ {
		row := (*layout.Coord)(unsafe.Add(rows, i*pitch))
		b.X[i], b.Y[i], b.Z[i] = row[0], row[1], row[2]
	}
}

// bin32 replaces the float32s whose bits load32 has left in X, Y and Z.
func bin32(b *Block, m *layout.Map, bias float32) {
	clear(b.Flags[:])
	float := func(bits int32) float32 { return math.Float32frombits(uint32(bits)) }
	diagonal := m.F32.IsDiagonal()
	for i := range b.N {
		x, y, z := float(b.X[i]), float(b.Y[i]), float(b.Z[i])
		if diagonal {
			x, y, z = scale(&m.F32, x, y, z)
		} else {
			index := m.ToIndex32([3]float32{x, y, z})
			x, y, z = index[0], index[1], index[2]
		}
		b.round(i, float64(x+bias), float64(y+bias), float64(z+bias))
	}
}

func bin64From(b *Block, rows unsafe.Pointer, pitch, from, to int, m *layout.Map, bias float64) {
	diagonal := m.F64.IsDiagonal()
	for i := from; i < to; i++ {
		row := (*[3]float64)(unsafe.Add(rows, i*pitch))
		x, y, z := scale(&m.F64, row[0], row[1], row[2])
		if !diagonal {
			index := m.ToIndex64(*row)
			x, y, z = index[0], index[1], index[2]
		}
		b.round(i, x+bias, y+bias, z+bias)
	}
}

// scale applies a diagonal inverse. The conversions keep the compiler from
// fusing a product with the addition that follows.
func scale[T float32 | float64](a *layout.Affine[T], x, y, z T) (u, v, w T) {
	t := &a.Translation
	return T((x - t[0]) * a.Inverse[0]), T((y - t[1]) * a.Inverse[4]), T((z - t[2]) * a.Inverse[8]) //nolint:unconvert // they round
}

// round stores and flags the floor of a position, if that is a voxel.
func (b *Block) round(i int, x, y, z float64) {
	const end = 1 << 31
	if x >= -end && x < end && y >= -end && y < end && z >= -end && z < end {
		b.X[i], b.Y[i], b.Z[i] = int32(math.Floor(x)), int32(math.Floor(y)), int32(math.Floor(z))
		b.Flags[i>>6] |= 1 << (i & 63)
	}
}
