package kernel

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// wildNumbers has some numbers of any bits, NaNs of all kinds among them.
func wildNumbers[V Float](r *rand.Rand, n int) []V {
	numbers := junk[V](r, n)
	for i := range numbers {
		switch r.IntN(64) {
		case 0:
		case 1:
			numbers[i] = V(hardValues[r.IntN(len(hardValues))])
		case 2:
			copy(bytesOf(numbers[i : i+1])[unsafe.Sizeof(numbers[0])-2:], []byte{0xf0 | byte(r.Uint32()), 0x7f | byte(r.Uint32())})
		default:
			numbers[i] = V(r.NormFloat64())
		}
	}
	return numbers
}

// mixing is a field, and samples of it whose rows have a gap.
type mixing[V Float] struct {
	cells          []Cell
	corners        []uint8
	field, samples []V
	width, stride  int
	gradient       bool
}

const mixedRows = 8

// run returns the field and the samples after a Sample or a Splat, with one of them before a guard page.
func (m mixing[V]) run(t *testing.T, p *Path, splat, guardField bool) []byte {
	cells, field, samples, size := slices.Clone(m.cells), slices.Clone(m.field), slices.Clone(m.samples), int(unsafe.Sizeof(V(0)))
	if guardField {
		field = guardedCopy(t, field)
	} else {
		samples = guardedCopy(t, samples)
	}
	for i, row := range m.corners {
		cells[i/8].Corners[i%8] = unsafe.Pointer(&field[int(row%mixedRows)*m.width])
	}
	mixer, s := p.Mixer(size == 8, m.gradient), &Samples{Rows: unsafe.Pointer(&samples[0]), Pitch: m.stride * size, Width: m.width}
	s.SetInverse(&testMaps[2].F64.Inverse)
	if !splat {
		mixer.Sample(cells, s)
	}
	for i := 0; splat && i < len(cells); {
		const shift = 7
		before, stripe := cells[i], uintptr(cells[i].Corners[bits.TrailingZeros8(cells[i].Active)%8])>>shift
		s.Rows = unsafe.Pointer(&samples[i*m.stride])
		done := mixer.Splat(cells[i:], s, stripe, shift)
		if before.claim(stripe, shift); cells[i].Active != before.Active {
			t.Fatalf("a splat leaves the corners %#x, want %#x", cells[i].Active, before.Active)
		}
		i += done
	}
	return bytesOf(slices.Concat(field, samples))
}

func checkMixers[V Float](t *testing.T, p *Path, r *rand.Rand, n int) {
	for parts := 1; parts <= 3; parts += 2 {
		m := mixing[V]{cells: randomCells(r, 1+n%7, new(Block), false), width: 1 + n%41, gradient: parts == 3}
		m.stride, m.corners = parts*m.width+n%2, junk[uint8](r, 8*len(m.cells))
		m.field, m.samples = wildNumbers[V](r, mixedRows*m.width), wildNumbers[V](r, len(m.cells)*m.stride-n%2)
		for i := range m.cells {
			m.cells[i].Active = uint8(r.Uint32() >> r.IntN(32))
		}
		for k := range 4 {
			wantEqual(t, "bytes", m.run(t, p, k < 2, k%2 == 0), m.run(t, &portable, k < 2, k%2 == 0))
		}
	}
}

func TestMixersAgreeBitForBit(t *testing.T) {
	eachPath(t, checkMixers[float32])
	eachPath(t, checkMixers[float64])
}
