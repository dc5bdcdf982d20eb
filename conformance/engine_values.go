package conformance

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

var allScalars = []grid.Scalar{
	grid.Uint8, grid.Float32, grid.Float64, grid.Int16, grid.Bool, grid.Int8, grid.Uint16, grid.Int32, grid.Uint32, grid.Int64, grid.Uint64,
}

func numberOf(s grid.Scalar) model.Number {
	n := model.Number{Size: s.Size()}
	switch s {
	case grid.Float32, grid.Float64:
		n.Class = model.Float
	case grid.Int8, grid.Int16, grid.Int32, grid.Int64:
		n.Class = model.Signed
	}
	return n
}

// scalarOf never gives Bool.
func scalarOf(n model.Number) (found grid.Scalar) {
	for _, s := range allScalars {
		if s != grid.Bool && numberOf(s) == n {
			found = s
		}
	}
	return found
}

// tableOf lays out the low bytes of some values, with the layout's Gap and Lead.
func tableOf[T int | int32 | uint64](scalar grid.Scalar, width int, values []T, l layout) table {
	tb := newTable(grid.Shape{Scalar: scalar, Rows: len(values) / width, Width: width, Stride: width + l.Gap}, l.Lead)
	var word [8]byte
	for i, value := range values {
		binary.LittleEndian.PutUint64(word[:], uint64(value))
		copy(tb.element(i), word[:])
	}
	return tb
}

// element returns the bytes of the ith element, not counting gaps.
func (tb table) element(i int) []byte {
	size := tb.shape.Scalar.Size()
	return tb.memory[tb.start(i/tb.shape.Width)+i%tb.shape.Width*size:][:size]
}

func bitsOf(element []byte) uint64 {
	var word [8]byte
	copy(word[:], element)
	return binary.LittleEndian.Uint64(word[:])
}

func flatten(voxels []model.Voxel) (coordinates []int32) {
	for _, v := range voxels {
		coordinates = append(coordinates, v[:]...)
	}
	return coordinates
}

// greatestFloat bounds the finite floats of randomValues.
const greatestFloat = 1000

// randomValues has integers that wrap when added, and floats among which are
// infinities, both zeros, the least above zero, and NaNs of both signs.
func randomValues(r *rand.Rand, scalar grid.Scalar, rows, width int) model.Values {
	values := model.Values{Number: numberOf(scalar), Width: width, Bits: make([]uint64, rows*width)}
	sign, nan := uint64(1)<<(8*scalar.Size()-1), values.Round(math.NaN())
	special := []uint64{0, 1, sign, sign - 1, math.MaxUint64}
	if values.Class == model.Float {
		special = []uint64{0, 0, 0, sign, sign, sign, 1, nan | 5, nan | sign, values.Round(math.Inf(1)), values.Round(math.Inf(-1))}
	}
	for i := range values.Bits {
		switch {
		case scalar == grid.Bool:
			values.Bits[i] = r.Uint64N(2)
		case r.IntN(4) == 0:
			values.Bits[i] = special[r.IntN(len(special))]
		case values.Class == model.Float:
			values.Bits[i] = values.Round(greatestFloat * (2*r.Float64() - 1))
		default:
			values.Bits[i] = r.Uint64()
		}
	}
	return values
}

// likeness says when a float of a result is as good as the model's, though its
// bits differ. The zero likeness accepts none.
type likeness struct {
	anyNaN bool
	// slack is the error allowed beyond the last places, if it is not 0.
	slack float64
}

func (l likeness) accepts(n model.Number, wantBits, gotBits uint64) bool {
	if n.Class != model.Float {
		return false
	}
	want, got := n.Float(wantBits), n.Float(gotBits)
	if math.IsNaN(want) {
		return l.anyNaN && math.IsNaN(got)
	}
	lastPlaces := map[int]float64{4: 0x1p-22, 8: 0x1p-51}[n.Size]
	return l.slack > 0 && !math.IsInf(want, 0) && math.Abs(want-got) <= l.slack+lastPlaces*math.Abs(want)
}

// judge compares memory with the table's: gaps exactly, and elements by likeness.
func (tb table) judge(memory []byte, like likeness) error {
	if len(memory) != len(tb.memory) {
		return fmt.Errorf("the array has %d bytes, want %d", len(memory), len(tb.memory))
	}
	n := numberOf(tb.shape.Scalar)
	for at := model.FirstDifference(tb.memory, memory, 0); at < len(memory); at = model.FirstDifference(tb.memory, memory, at+n.Size) {
		at -= at % n.Size
		row, column := (at-tb.lead)/n.Size/tb.shape.Stride, (at-tb.lead)/n.Size%tb.shape.Stride
		want, got := bitsOf(tb.memory[at:at+n.Size]), bitsOf(memory[at:at+n.Size])
		if at < tb.lead || column >= tb.shape.Width {
			return fmt.Errorf("byte %d lies outside the rows of %+v, which start at %d, but it was written: %#x", at, tb.shape, tb.lead, got)
		}
		if !like.accepts(n, want, got) {
			return fmt.Errorf("row %d, column %d of %+v is %v (%#x), want %v (%#x)", row, column, tb.shape, n.Float(got), got, n.Float(want), want)
		}
	}
	return nil
}
