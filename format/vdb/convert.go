package vdb

import (
	"fmt"
	"math"

	"github.com/voxtree/voxtree/internal/layout"
)

// numbers describes the values of a grid, or the elements of a channel.
type numbers struct {
	number      layout.Number
	size, width int
}

// column is a part of each value that makes one OpenVDB grid.
type column struct {
	// suffix follows the grid's name if there are several.
	suffix string
	kind   *kind
	// convert takes the column from a whole value.
	convert     func(dst, src []byte)
	isUnchanged bool
}

// columns returns the grids that hold such values exactly: one for a width of 1
// or 3, and otherwise one for each number.
func (n numbers) columns() []column {
	// OpenVDB has no unsigned or short integers, and few programs take its integer vectors.
	var scalar, vector *kind
	switch {
	case n.number == layout.Truth:
		scalar = boolKind
	case n.number == layout.Float && n.size == 8:
		scalar, vector = doubleKind, vec3dKind
	case n.number == layout.Float:
		scalar, vector = floatKind, vec3sKind
	case n.size < 4:
		scalar, vector = int32Kind, vec3sKind
	case n.size == 4 && n.number == layout.Signed:
		scalar, vector = int32Kind, vec3dKind
	case n.size == 4:
		scalar, vector = int64Kind, vec3dKind
	default:
		scalar = int64Kind
	}
	switch {
	case n.width == 1:
		return []column{n.column(scalar, 0)}
	case n.width == 3 && vector != nil:
		return []column{n.column(vector, 0)}
	}
	split := make([]column, n.width)
	for i := range split {
		split[i] = n.column(scalar, i)
		split[i].suffix = fmt.Sprintf("_%d", i)
	}
	return split
}

// column returns the grid of kind k whose numbers begin with a value's number first.
func (n numbers) column(k *kind, first int) column {
	f, start := k.format(), first*n.size
	size, isFloat := int(f.NumberSize), f.Number == layout.Float
	if n.number == layout.Truth {
		return column{kind: k, convert: func(dst, src []byte) { dst[0] = min(src[start], 1) }}
	}
	if size == n.size && isFloat == (n.number == layout.Float) {
		return column{kind: k, isUnchanged: n.width == int(f.Width), convert: func(dst, src []byte) { copyValue(dst, src[start:], len(dst)) }}
	}
	if n.number == layout.Float {
		return column{kind: k, convert: func(dst, src []byte) { widen(dst, src[start:][:len(dst)/2], size) }}
	}
	return column{kind: k, convert: func(dst, src []byte) {
		for i := range int(f.Width) {
			var b [8]byte
			v := n.integer(src[start+i*n.size:])
			switch {
			case !isFloat:
				little.PutUint64(b[:], uint64(v))
			case size == 4:
				little.PutUint32(b[:], math.Float32bits(float32(v)))
			default:
				little.PutUint64(b[:], math.Float64bits(float64(v)))
			}
			copy(dst[i*size:], b[:size])
		}
	}}
}

func (n numbers) integer(src []byte) int64 {
	var b [8]byte
	copy(b[:], src[:n.size])
	v, spare := int64(little.Uint64(b[:])), 64-8*n.size
	if n.number == layout.Signed {
		return v << spare >> spare
	}
	return v
}

// namelessNumbers has, by size, what Engine.AddChannel stores without a type.
var namelessNumbers = map[int]layout.Number{1: layout.Signed, 2: layout.Unsigned, 8: layout.Unsigned}

// numbersOf describes one element of a channel. Those of an unknown type count as bytes.
func numbersOf(array layout.BlindArray) numbers {
	if f := layout.FormatOf(array.Type); f != nil && (f.Encoding == layout.Plain || f.Encoding == layout.Bits) && f.ValueSize() == array.ElementSize {
		return numbers{f.Number, int(f.NumberSize), int(f.Width)}
	}
	if number, found := namelessNumbers[array.ElementSize]; found && array.Type == 0 {
		return numbers{number, array.ElementSize, 1}
	}
	if array.Type == layout.TypeVec3u16 {
		return numbers{layout.Unsigned, 2, 3}
	}
	return numbers{layout.Unsigned, 1, array.ElementSize}
}
