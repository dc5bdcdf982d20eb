package cpu

import (
	"fmt"
	"iter"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu/internal/kernel"
)

const maxSlab = 1 << kernel.SlabBits

// slabs is a growing set of Ts that never move. One goroutine at a time may
// extend it, while others use the elements that they already know of. There
// is no slab 0, so no element has the id 0.
type slabs[T any] struct {
	scratch *scratch
	// A new slab has at least least elements, and adds 1/slack to the total.
	least, slack int

	starts       []*T  // by slab; never reallocated
	sizes        []int // of slabs 1 and up
	total, spare int   // elements in all slabs, and unused ones in the last
}

func newSlabs[T any](s *scratch, idBits, least, slack int) slabs[T] {
	return slabs[T]{scratch: s, least: least, slack: slack, starts: make([]*T, 1<<(idBits-kernel.SlabBits))}
}

func (s *slabs[T]) at(id uint32) *T { return kernel.InSlabs(s.starts, id) }

// extend returns the ids [first, end) of between 1 and want zeroed elements.
func (s *slabs[T]) extend(want int) (first, end uint32, err error) {
	if s.spare == 0 {
		if len(s.sizes)+2 == len(s.starts) {
			return 0, 0, fmt.Errorf("the result does not fit: it has more than %d nodes; use a larger voxel size: %w",
				s.total, alloc.ErrOutOfMemory)
		}
		slab, err := takeZeroed[T](s.scratch, min(max(s.least, s.total/s.slack), maxSlab))
		if err != nil {
			return 0, 0, err
		}
		s.sizes = append(s.sizes, len(slab))
		s.starts[len(s.sizes)] = &slab[0]
		s.total, s.spare = s.total+len(slab), len(slab)
	}
	last, got := len(s.sizes), min(want, s.spare)
	first = uint32(last<<kernel.SlabBits + s.sizes[last-1] - s.spare)
	s.spare -= got
	return first, first + uint32(got), nil
}

// between yields elements [from, to) of the total, handed out or not.
func (s *slabs[T]) between(from, to int) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		before := 0
		for i, size := range s.sizes {
			slab := unsafe.Slice(s.starts[i+1], size)
			for k := max(from-before, 0); k < min(to-before, size); k++ {
				if !yield(&slab[k]) {
					return
				}
			}
			before += size
		}
	}
}
