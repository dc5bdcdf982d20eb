package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
)

// halfRoom holds copies of the cells in use, and some of their columns, which
// are packed so that one call converts them all.
type halfRoom struct {
	cells  [cellsInUse]kernel.Cell
	packed [cellsInUse * 8 * columnsAtOnce]uint16
	wide   [cellsInUse * 8 * columnsAtOnce]float32
	mixed  [cellsInUse * 3 * columnsAtOnce]float32
}

// eachColumns passes on a copy of the cells, and Samples in the room's mixed,
// for each run of a field's columns from first on.
func (s *sampler) eachColumns(cells []kernel.Cell, width int, use func(room *halfRoom, cells []kernel.Cell, mixed *kernel.Samples, first int)) {
	if s.halves == nil {
		s.halves = new(halfRoom)
	}
	for room, first := s.halves, 0; first < width; first += columnsAtOnce {
		n := min(columnsAtOnce, width-first)
		use(room, room.cells[:copy(room.cells[:], cells)], s.over(unsafe.Pointer(&room.mixed), partsOf(s.how)*n*sizeOf[float32](), n), first)
	}
}

func (s *sampler) sampleHalves(cells []kernel.Cell, result backend.Array) {
	format, rows, parts := result.Scalar.Half(), tableOf[uint16](result), partsOf(s.how)
	s.eachColumns(cells, result.Width/parts, func(room *halfRoom, cells []kernel.Cell, mixed *kernel.Samples, first int) {
		end, n := 0, mixed.Width
		for i := range cells {
			for k, corner := range &cells[i].Corners {
				cells[i].Corners[k] = unsafe.Pointer(&room.wide[end])
				end += copy(room.packed[end:], unsafe.Slice((*uint16)(corner), first+n)[first:])
			}
		}
		format.Widen(room.wide[:], room.packed[:end])
		s.mixer.Sample(cells, mixed)
		format.Narrow(room.packed[:len(cells)*parts*n], room.mixed[:])
		for i := range cells {
			copy(rows.row(i, result.Width)[parts*first:], room.packed[i*parts*n:][:parts*n])
		}
	})
}

// splatHalves adds to sums of float32.
func (s *sampler) splatHalves(cells []kernel.Cell, guard *rowGuard, values backend.Array) {
	format, rows, parts := values.Scalar.Half(), tableOf[uint16](values), partsOf(s.how)
	s.eachColumns(cells, values.Width/parts, func(room *halfRoom, cells []kernel.Cell, mixed *kernel.Samples, first int) {
		end := 0
		for i := range cells {
			end += copy(room.packed[end:], rows.row(i, values.Width)[parts*first:][:parts*mixed.Width])
			for rest := cells[i].Active; rest != 0 && first != 0; rest &= rest - 1 {
				corner := &cells[i].Corners[bits.TrailingZeros8(rest)%8]
				*corner = unsafe.Add(*corner, first*sizeOf[float32]())
			}
		}
		format.Widen(room.mixed[:], room.packed[:end])
		s.splat(cells, guard, mixed)
	})
}
