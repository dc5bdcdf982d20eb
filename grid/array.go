package grid

import (
	"errors"
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
)

// Shape describes a table: element c of row r is element r·Stride + c from the start.
type Shape struct {
	Scalar      Scalar
	Rows, Width int
	// Stride is at least Width. In an argument, 0 means Width.
	Stride int
}

// checked fills in the stride, and returns the bytes that the table spans.
func (s Shape) checked() (Shape, int, error) {
	if s.Stride == 0 {
		s.Stride = s.Width
	}
	if s.Scalar.Size() == 0 || s.Rows < 0 || s.Width < 1 || s.Stride < s.Width {
		return s, 0, fmt.Errorf("no array has the shape %+v; give a scalar type, rows >= 0, width >= 1 and stride >= width", s)
	}
	const most = 1 << 56
	if high, elements := bits.Mul64(uint64(max(s.Rows, 1)), uint64(s.Stride)); high != 0 || elements > most {
		return s, 0, fmt.Errorf("the shape %+v spans more than 2^56 elements, the limit; split the array", s)
	}
	return s, s.over(alloc.Block{}).Span(), nil
}

func (s Shape) describe() string { return fmt.Sprintf("%d rows of %d %v", s.Rows, s.Width, s.Scalar) }

func (s Shape) over(block alloc.Block) backend.Array {
	array := backend.Packed(block, backend.Scalar(s.Scalar), s.Rows, s.Width)
	array.Stride = s.Stride
	return array
}

// Array is a table of numbers on the host or on a device: points, a mask, or
// values for each voxel. One that an Engine made owns its memory and must be
// closed. One that borrows memory needs no Close. It is safe for concurrent use.
type Array struct {
	storage *storage
	shape   Shape
	err     error // from Rows or Slice, which report it at the first use
	// A view starts offset bytes into the storage, which it does not own.
	isView bool
	offset int
}

// Rows borrows a slice as rows of width elements. A builder reads the first
// three of each row, so x, y, z, intensity is Rows(xyzi, 4). Values must not
// change while a call reads them. If they don't make whole rows, that call fails.
func Rows[T Element](values []T, width int) *Array {
	scalar := scalarOf[T]()
	block := alloc.Block{Host: unsafe.Pointer(unsafe.SliceData(values)), Size: len(values) * scalar.Size()}
	array := &Array{storage: borrowedStorage("the array", alloc.Host(), block)}
	if width < 1 || len(values)%width != 0 {
		array.err = fmt.Errorf("%d values do not make whole rows of %d; check the width given to grid.Rows", len(values), width)
		return array
	}
	array.shape = Shape{Scalar: scalar, Rows: len(values) / width, Width: width, Stride: width}
	return array
}

// Coords borrows a slice of voxels as rows of three Int32.
func Coords(voxels []Coord) *Array {
	return Rows(unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(voxels))), 3*len(voxels)), 3)
}

// BorrowArray describes memory that the caller owns, such as a tensor on a
// device. Only the block's address and Size count, and the address needs no
// more than the alignment of one element.
func BorrowArray(space alloc.Space, block alloc.Block, shape Shape) (*Array, error) {
	shape, span, err := shape.checked()
	switch {
	case err != nil:
		return nil, err
	case span > block.Size:
		return nil, fmt.Errorf("the shape %+v spans %d bytes, and the block has %d; correct one of them", shape, span, block.Size)
	case span > 0 && (block.IsNull() || space.IsHost() != (block.Host != nil)):
		return nil, fmt.Errorf("the block has no address in %v memory; set Host for the host, and Device for a device", space)
	case block.Address()%uintptr(shape.Scalar.Size()) != 0:
		return nil, fmt.Errorf("the address %#x is not aligned for %v; copy the data to a multiple of %d", block.Address(), shape.Scalar, shape.Scalar.Size())
	}
	return &Array{storage: borrowedStorage("the array", space, block), shape: shape}, nil
}

// Values returns a copy of a host array's elements, row after row, without
// gaps. T must be its scalar type.
func Values[T Element](a *Array) (values []T, err error) {
	if err := a.check("the array"); err != nil {
		return nil, err
	}
	if backend.Scalar(a.shape.Scalar).IsHalf() {
		return nil, fmt.Errorf("the array holds %v, which Go has no type for; call Values[uint16] on its As(Uint16)", a.shape.Scalar)
	}
	if want := scalarOf[T](); want != a.shape.Scalar {
		return nil, fmt.Errorf("the array holds %v, not %v; call Values[%v]", a.shape.Scalar, want, a.shape.Scalar)
	}
	if err := a.storage.holdOnHost("DownloadArray"); err != nil {
		return nil, err
	}
	values = make([]T, a.shape.Rows*a.shape.Width)
	backend.CopyOnHost(Rows(values, a.shape.Width).plain(), a.plain())
	return values, a.storage.release()
}

// Slice returns a view of rows [from, to), which shares the array's memory. It
// needs no Close, and ends when the array is closed. If the array lacks those
// rows, the first call that uses the view fails.
func (a *Array) Slice(from, to int) *Array {
	err := a.check("the sliced array")
	if err == nil && (from < 0 || from > to || to > a.shape.Rows) {
		err = fmt.Errorf("an array of %d rows has no rows [%d, %d); give Slice 0 <= from <= to <= %[1]d", a.shape.Rows, from, to)
	}
	if err != nil {
		return a.failedView(err)
	}
	view := *a
	view.isView, view.offset, view.shape.Rows = true, a.offset+from*a.plain().Pitch(), to-from
	return &view
}

// As returns a view, like Slice's, that takes the same bits for another scalar type
// of the same size: Rows(bits, 3).As(Float16), or Values[uint16](a.As(Uint16)).
func (a *Array) As(scalar Scalar) *Array {
	err := a.check("the array given to As")
	if err == nil && (scalar.Size() != a.shape.Scalar.Size() || scalar == Bool && a.shape.Scalar != Bool) {
		err = fmt.Errorf("an array of %v cannot be viewed as %v; give As a type of number with the same size", a.shape.Scalar, scalar)
	}
	if err != nil {
		return a.failedView(err)
	}
	view := *a
	view.isView, view.shape.Scalar = true, scalar
	return &view
}

func (a *Array) failedView(err error) *Array {
	return &Array{storage: borrowedStorage("the array", a.Space(), alloc.Block{}), err: err}
}

// Shape returns the array's scalar type and dimensions.
func (a *Array) Shape() Shape {
	if a == nil {
		return Shape{}
	}
	return a.shape
}

// Space returns where the array lives.
func (a *Array) Space() alloc.Space {
	if a == nil || a.storage == nil {
		return alloc.Host()
	}
	return a.storage.space
}

// Block returns the array's memory, as [Grid.Block] does.
func (a *Array) Block() (alloc.Block, error) {
	if err := a.check("the array"); err != nil {
		return alloc.Block{}, err
	}
	if _, err := a.storage.liveBlock(); err != nil {
		return alloc.Block{}, err
	}
	return a.block(), nil
}

// UseOn prepares the array for the caller's own work on stream, as [Grid.UseOn] does.
func (a *Array) UseOn(stream alloc.Stream) error {
	if err := a.check("the array"); err != nil {
		return err
	}
	return a.storage.useOn(stream)
}

// Close frees an owned array once the calls that read it are done, and refuses
// further use. Closing twice, or closing a view from Slice, does nothing.
func (a *Array) Close() error {
	if a == nil || a.storage == nil || a.isView {
		return nil
	}
	return a.storage.close()
}

func (a *Array) check(role string) error {
	if a == nil || a.storage == nil {
		return errors.New(role + " is nil; make one with grid.Rows or grid.BorrowArray")
	}
	return a.err
}

func (a *Array) block() alloc.Block {
	if !a.isView {
		return a.storage.block
	}
	return backend.SubBlock(a.storage.block, a.offset, a.shape.over(alloc.Block{}).Span())
}

func (a *Array) plain() backend.Array { return a.shape.over(a.block()) }

// readArray is read for an Array; role names it in errors.
func (op *operation) readArray(role string, a *Array) (backend.Array, error) {
	if err := a.check(role); err != nil {
		return backend.Array{}, err
	}
	return a.plain(), op.read(a.storage)
}
