package grid_test

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
)

func testElement[T grid.Element](t *testing.T, scalar grid.Scalar, name string, values ...T) {
	t.Helper()
	a := grid.Rows(values, 2)
	if want := (grid.Shape{Scalar: scalar, Rows: 1, Width: 2, Stride: 2}); a.Shape() != want || !a.Space().IsHost() {
		t.Errorf("rows of %T have the shape %+v in %v memory, want %+v", values, a.Shape(), a.Space(), want)
	}
	if scalar.String() != name || scalar.Size() != int(unsafe.Sizeof(values[0])) {
		t.Errorf("%s is called %v and has %d bytes", name, scalar, scalar.Size())
	}
	if got := must(grid.Values[T](a))(t); !slices.Equal(got, values) || &got[0] == &values[0] {
		t.Errorf("Values gave %v, want a copy of %v", got, values)
	}
}

func TestEveryElementTypeHasItsScalar(t *testing.T) {
	type metres float32
	testElement(t, grid.Bool, "bool", true, false)
	testElement[int8](t, grid.Int8, "int8", -1, 2)
	testElement[uint8](t, grid.Uint8, "uint8", 1, 2)
	testElement[int16](t, grid.Int16, "int16", -1, 2)
	testElement[uint16](t, grid.Uint16, "uint16", 1, 2)
	testElement[int32](t, grid.Int32, "int32", -1, 2)
	testElement[uint32](t, grid.Uint32, "uint32", 1, 2)
	testElement[int64](t, grid.Int64, "int64", -1, 2)
	testElement[uint64](t, grid.Uint64, "uint64", 1, 2)
	testElement[metres](t, grid.Float32, "float32", 0.5, 2)
	testElement[float64](t, grid.Float64, "float64", 0.1, 2)
}

func blockOf(values []int32) alloc.Block {
	return alloc.Block{Host: unsafe.Pointer(&values[0]), Size: 4 * len(values)}
}

func TestValuesDropsTheGapsOfABorrowedArray(t *testing.T) {
	block := blockOf([]int32{1, 2, -1, 3, 4}) // the last row has no gap
	a := must(grid.BorrowArray(alloc.Host(), block, grid.Shape{Scalar: grid.Int32, Rows: 2, Width: 2, Stride: 3}))(t)
	if got := must(grid.Values[int32](a))(t); !slices.Equal(got, []int32{1, 2, 3, 4}) {
		t.Errorf("got %v", got)
	}
	if got := must(a.Block())(t); got != block {
		t.Errorf("the array has the block %+v, want the borrowed %+v", got, block)
	}
	wantError(t, errorOf(grid.Values[float32](a)), "holds int32, not float32", "Values[int32]")
	wantError(t, errorOf(grid.Values[float32](nil)), "the array is nil")
}

func TestBorrowArrayChecksItsShapeAndBlock(t *testing.T) {
	host, device := blockOf(make([]int32, 7)), alloc.Block{Device: 0x1000, Size: 28}
	shape := func(rows, width, stride int) grid.Shape {
		return grid.Shape{Scalar: grid.Int32, Rows: rows, Width: width, Stride: stride}
	}
	for _, c := range []struct {
		space alloc.Space
		block alloc.Block
		shape grid.Shape
		want  string // nothing for a good array
	}{
		{alloc.Host(), host, shape(2, 3, 4), ""},
		{alloc.Device(0), device, shape(2, 3, 0), ""},
		{alloc.Device(0), alloc.Block{}, shape(0, 3, 0), ""},
		{alloc.Host(), host, shape(2, 3, 5), "spans 32 bytes, and the block has 28"},
		{alloc.Host(), host, grid.Shape{Rows: 1, Width: 3}, "give a scalar type"},
		{alloc.Host(), host, grid.Shape{Scalar: 200, Rows: 1, Width: 3}, "give a scalar type"},
		{alloc.Host(), host, shape(-1, 3, 3), "rows >= 0"},
		{alloc.Host(), host, shape(1, 0, 0), "width >= 1"},
		{alloc.Host(), host, shape(2, 3, 2), "stride >= width"},
		{alloc.Host(), host, shape(2, 3, -3), "stride >= width"},
		{alloc.Host(), host, shape(1<<62, 4, 4), "the limit"},
		{alloc.Host(), host, shape(0, 1<<61, 0), "the limit"},
		{alloc.Host(), device, shape(2, 3, 3), "no address in host memory"},
		{alloc.Device(2), host, shape(2, 3, 3), "no address in device 2 memory"},
		{alloc.Device(0), alloc.Block{Size: 28}, shape(2, 3, 3), "no address"},
		{alloc.Device(0), alloc.Block{Device: 0x1002, Size: 28}, shape(2, 3, 3), "0x1002 is not aligned for int32"},
	} {
		a, err := grid.BorrowArray(c.space, c.block, c.shape)
		if c.want != "" {
			wantError(t, err, c.want)
		} else if err != nil || a.Space() != c.space || a.Shape().Stride != max(c.shape.Stride, c.shape.Width) {
			t.Errorf("%+v gave %+v in %v memory, and the error %v", c.shape, a.Shape(), a.Space(), err)
		}
	}
}
