package cpu

import (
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
func (j job) afford(want, size int) int { return max(1, min(want, j.Room()/128/size)) }
