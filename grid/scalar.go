package grid

import (
	"reflect"

	"github.com/voxtree/voxtree/internal/backend"
)

// Scalar is the type of an Array's elements.
type Scalar uint8

// The scalar types. A Bool is one byte.
//
// Float16 and BFloat16 are for values, not for points or rays. Arithmetic on them is
// in float32 or better, and each result is rounded once. Go has no such types, so
// their bits travel as uint16: see [Array.As].
const (
	Bool    = Scalar(backend.Bool)
	Int8    = Scalar(backend.Int8)
	Uint8   = Scalar(backend.Uint8)
	Int16   = Scalar(backend.Int16)
	Uint16  = Scalar(backend.Uint16)
	Int32   = Scalar(backend.Int32)
	Uint32  = Scalar(backend.Uint32)
	Int64   = Scalar(backend.Int64)
	Uint64  = Scalar(backend.Uint64)
	Float32 = Scalar(backend.Float32)
	Float64 = Scalar(backend.Float64)

	Float16  = Scalar(backend.Float16)
	BFloat16 = Scalar(backend.BFloat16)
)

// Size returns the bytes of one element.
func (s Scalar) Size() int { return backend.Scalar(s).Size() }

// String returns the name of the Go type, or "float16" or "bfloat16".
func (s Scalar) String() string { return backend.Scalar(s).String() }

// Element is a Go type that an Array can hold.
type Element interface {
	~bool | ~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

var scalarOfKind = map[reflect.Kind]Scalar{
	reflect.Bool: Bool, reflect.Int8: Int8, reflect.Uint8: Uint8, reflect.Int16: Int16, reflect.Uint16: Uint16,
	reflect.Int32: Int32, reflect.Uint32: Uint32, reflect.Int64: Int64, reflect.Uint64: Uint64,
	reflect.Float32: Float32, reflect.Float64: Float64,
}

func scalarOf[T Element]() Scalar { return scalarOfKind[reflect.TypeFor[T]().Kind()] }
