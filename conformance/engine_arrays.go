package conformance

import (
	"bytes"
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/model"
)

// gapByte fills what lies between and before rows. Read by mistake, it is a far
// voxel or a point out of range.
const gapByte = 0x7F

// table is the bytes of an array that starts some elements into its memory and
// ends with it, so that a read past the last element is a read out of bounds.
type table struct {
	shape  grid.Shape
	lead   int // bytes before the first row
	memory []byte
}

func newTable(shape grid.Shape, leadElements int) table {
	tb := table{shape: shape, lead: leadElements * shape.Scalar.Size()}
	size := tb.lead + tb.span(shape.Rows)
	words := make([]uint64, (size+7)/8) // aligned for every scalar
	for i := range words {
		words[i] = gapByte * 0x0101010101010101
	}
	tb.memory = unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), size)
	return tb
}

func (tb table) span(rows int) int {
	if rows == 0 {
		return 0
	}
	return ((rows-1)*tb.shape.Stride + tb.shape.Width) * tb.shape.Scalar.Size()
}

func (tb table) start(row int) int { return tb.lead + row*tb.shape.Stride*tb.shape.Scalar.Size() }

// packed returns the rows without their gaps.
func (tb table) packed() (rows []byte) {
	for row := range tb.shape.Rows {
		rows = append(rows, tb.memory[tb.start(row):][:tb.span(1)]...)
	}
	return rows
}

func pointTable(p model.Points, l layout) table {
	scalar := [...]grid.Scalar{model.Int32: grid.Int32, model.Float32: grid.Float32, model.Float64: grid.Float64}[p.Kind]
	width := 3 + l.ExtraColumns
	tb := newTable(grid.Shape{Scalar: scalar, Rows: len(p.Rows), Width: width, Stride: width + l.Gap}, l.Lead)
	first, pitch := tb.start(0), tb.start(1)-tb.start(0)
	for i, row := range p.Rows {
		to := tb.memory[first+i*pitch:]
		for axis, value := range row {
			switch p.Kind {
			case model.Int32:
				binary.LittleEndian.PutUint32(to[4*axis:], uint32(int32(value)))
			case model.Float32:
				binary.LittleEndian.PutUint32(to[4*axis:], math.Float32bits(float32(value)))
			case model.Float64:
				binary.LittleEndian.PutUint64(to[8*axis:], math.Float64bits(value))
			}
		}
	}
	return tb
}

// maskTable is of type Bool if the flags allow it. Its gaps contradict them.
func maskTable(flags []uint8, l layout) table {
	shape := grid.Shape{Scalar: grid.Bool, Rows: len(flags), Width: 1, Stride: 1 + l.MaskGap}
	tb := newTable(shape, l.MaskLead)
	for i, flag := range flags {
		at := tb.lead + i*shape.Stride
		tb.memory[at] = flag
		if flag != 0 {
			clear(tb.memory[at+1 : min(at+shape.Stride, len(tb.memory))])
		}
		if flag > 1 {
			tb.shape.Scalar = grid.Uint8
		}
	}
	return tb
}

// lentTable is a table in memory that the suite owns and an engine borrows.
type lentTable struct {
	table
	owner *grid.Array
}

// lend copies a table to the engine's space, or to other host memory.
func (tb table) lend(t tester, e *grid.Engine, upload bool) lentTable {
	t.Helper()
	if !upload {
		original := tb
		original.memory = bytes.Clone(tb.memory)
		return lentTable{original, grid.Rows(tb.memory, 1)}
	}
	owner, err := e.UploadArray(t.Context(), grid.Rows(tb.memory, 1))
	require(t, err)
	closeAtEnd(t, owner)
	require(t, e.Synchronize(t.Context())) // borrowed memory must be ready on any stream
	return lentTable{tb, owner}
}

// rows borrows rows [from, to). The zero lentTable gives nil.
func (l lentTable) rows(t tester, from, to int) *grid.Array {
	t.Helper()
	if l.owner == nil {
		return nil
	}
	block, err := l.owner.Block()
	require(t, err)
	shape := l.shape
	shape.Rows = to - from
	array, err := grid.BorrowArray(l.owner.Space(), backend.SubBlock(block, l.start(from), l.span(shape.Rows)), shape)
	require(t, err)
	return array
}

func (l lentTable) all(t tester) *grid.Array { return l.rows(t, 0, l.shape.Rows) }

func (l lentTable) requireIntact(t tester, e *grid.Engine) {
	t.Helper()
	if l.owner == nil {
		return
	}
	if err := judgeArray(t.Context(), e, l.owner, l.memory); err != nil {
		t.Fatalf("an input was changed: %v", err)
	}
}
