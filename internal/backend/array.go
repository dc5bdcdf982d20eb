package backend

import (
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/half"
)

// Scalar is the type of an array's elements.
type Scalar uint8

// The scalar types.
const (
	Bool Scalar = iota + 1
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
	Float16
	BFloat16
)

var scalars = [...]struct {
	name string
	size int
}{
	Bool: {"bool", 1}, Int8: {"int8", 1}, Uint8: {"uint8", 1}, Int16: {"int16", 2}, Uint16: {"uint16", 2},
	Int32: {"int32", 4}, Uint32: {"uint32", 4}, Int64: {"int64", 8}, Uint64: {"uint64", 8},
	Float32: {"float32", 4}, Float64: {"float64", 8}, Float16: {"float16", 2}, BFloat16: {"bfloat16", 2},
}

// Size returns the bytes of one element, or 0 if s is no scalar type.
func (s Scalar) Size() int {
	if int(s) >= len(scalars) {
		return 0
	}
	return scalars[s].size
}

// IsHalf reports whether s is a float of 16 bits.
func (s Scalar) IsHalf() bool { return s == Float16 || s == BFloat16 }

// Half returns the format of a float of 16 bits.
func (s Scalar) Half() half.Format {
	if s == BFloat16 {
		return half.BFloat16
	}
	return half.Float16
}

func (s Scalar) String() string {
	if s.Size() == 0 {
		return "unknown"
	}
	return scalars[s].name
}

// Array is a table in host or device memory. Element c of row r is element
// r·Stride + c from the start. The zero Array is empty.
type Array struct {
	Host                unsafe.Pointer
	Device              uintptr
	Scalar              Scalar
	Rows, Width, Stride int
}

// Packed returns the array without gaps that starts at block.
func Packed(block alloc.Block, scalar Scalar, rows, width int) Array {
	return Array{Host: block.Host, Device: block.Device, Scalar: scalar, Rows: rows, Width: width, Stride: width}
}

// BytesOf returns a block as one column of bytes.
func BytesOf(block alloc.Block) Array { return Packed(block, Uint8, block.Size, 1) }

// RowSize returns the bytes of a row, without the gap after it.
func (a Array) RowSize() int { return a.Width * a.Scalar.Size() }

// Pitch returns the bytes from one row to the next.
func (a Array) Pitch() int { return a.Stride * a.Scalar.Size() }

// Span returns the bytes from the first element to the end of the last.
// Nothing past it may be read, not even the gap of the last row.
func (a Array) Span() int {
	if a.Rows == 0 {
		return 0
	}
	return (a.Rows-1)*a.Pitch() + a.RowSize()
}

// Slice returns rows [from, to). The zero Array stays empty, so that an absent
// mask can be sliced along with its points.
func (a Array) Slice(from, to int) Array {
	if a.Rows == 0 || from == to {
		a.Rows = 0
		return a
	}
	if a.Host != nil {
		a.Host = unsafe.Add(a.Host, from*a.Pitch())
	} else {
		a.Device += uintptr(from * a.Pitch())
	}
	a.Rows = to - from
	return a
}

// Elements returns the span of a host array as Ts.
func Elements[T any](a Array) []T {
	var element T
	return unsafe.Slice((*T)(a.Host), a.Span()/int(unsafe.Sizeof(element)))
}

// CopyOnHost copies the rows of src to dst, which has the same shape but may
// have another stride.
func CopyOnHost(dst, src Array) {
	to, from := Elements[byte](dst), Elements[byte](src)
	size, toPitch, fromPitch := src.RowSize(), dst.Pitch(), src.Pitch()
	if toPitch == size && fromPitch == size {
		copy(to, from)
		return
	}
	for row := range src.Rows {
		copy(to[row*toPitch:][:size], from[row*fromPitch:])
	}
}

// SubBlock returns size bytes of a block, from offset on.
func SubBlock(block alloc.Block, offset, size int) alloc.Block {
	switch {
	case size == 0:
		return alloc.Block{}
	case block.Host != nil:
		return alloc.Block{Host: unsafe.Add(block.Host, offset), Size: size}
	}
	return alloc.Block{Device: block.Device + uintptr(offset), Size: size}
}
