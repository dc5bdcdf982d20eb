package cpu

import (
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
)

// scratch is blocks of a call's memory that are released together. After one
// refusal it asks for nothing more. It is safe for concurrent use.
type scratch struct {
	memory *backend.Memory
	arena  *arena // if not nil, it serves instead of memory

	mu      sync.Mutex
	blocks  []alloc.Block
	refusal error
}

func sizeOf[T any]() int {
	var element *T
	return int(unsafe.Sizeof(*element))
}

// take returns n Ts with unspecified contents. A T must hold no pointers.
func take[T any](s *scratch, n int) ([]T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil || n == 0 {
		return nil, s.refusal
	}
	if s.arena != nil {
		start, err := s.arena.cut(n * sizeOf[T]())
		if s.refusal = err; err != nil {
			return nil, err
		}
		return unsafe.Slice((*T)(start), n), nil
	}
	block, err := s.memory.Alloc(n * sizeOf[T]())
	if s.refusal = err; err != nil {
		return nil, err
	}
	s.blocks = append(s.blocks, block)
	return unsafe.Slice((*T)(block.Host), n), nil
}

// takeZeroed is take with cleared contents.
func takeZeroed[T any](s *scratch, n int) ([]T, error) {
	elements, err := take[T](s, n)
	clear(elements)
	return elements, err
}

// giveBack releases a result of take early.
func giveBack[T any](s *scratch, elements []T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	start := unsafe.Pointer(unsafe.SliceData(elements))
	if i := slices.IndexFunc(s.blocks, func(b alloc.Block) bool { return b.Host == start }); i >= 0 {
		s.memory.Release(s.blocks[i])
		s.blocks = slices.Delete(s.blocks, i, i+1)
	}
}

// release gives everything back, once no other goroutine uses s.
func (s *scratch) release() {
	for _, block := range slices.Backward(s.blocks) {
		s.memory.Release(block)
	}
	s.blocks = nil
}

// afford returns how many of want things, of size bytes each, to take when they
// serve speed alone: at least one, and only a sliver of what a budget leaves.
func (j job) afford(want, size int) int {
	if j.scratch.arena != nil {
		return max(1, want) // planned for when the arena was made
	}
	return max(1, min(want, j.Room()/128/size))
}

// arena is memory taken ahead of need. Nothing returns to it. One scratch at a
// time may use it.
type arena struct{ rest []byte }

// arenaAlign is the alignment of what an arena gives: a cache line.
const arenaAlign = 64

func (a *arena) cut(size int) (unsafe.Pointer, error) {
	if size += -size & (arenaAlign - 1); size > len(a.rest) {
		return nil, fmt.Errorf("a rebuild needs %d bytes more scratch than was planned; please report this bug", size-len(a.rest))
	}
	start := unsafe.Pointer(&a.rest[0])
	a.rest = a.rest[size:]
	return start, nil
}
