package gridread

import (
	"sync"

	"github.com/voxtree/voxtree/alloc"
)

const (
	// A block below mappedSize comes from the heap, since it would otherwise keep
	// a whole slab to itself.
	mappedSize = 2 << 20
	// heapAllowance is the most that those take together: running out of heap is fatal.
	heapAllowance = 64 << 20
)

// defaultMemory serves one call of a reader, and the grids that it returns.
type defaultMemory struct {
	mapped *alloc.Mapped

	lock      sync.Mutex
	onHeap    map[uintptr]bool
	heapBytes int
}

func (m *defaultMemory) allocate(r alloc.Request) (alloc.Block, error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if r.Size >= mappedSize || m.heapBytes+r.Size > heapAllowance {
		return m.mapped.Allocate(r)
	}
	block, err := alloc.Heap().Allocate(r)
	if err == nil {
		m.onHeap[block.Address()], m.heapBytes = true, m.heapBytes+block.Size
	}
	return block, err
}

func (m *defaultMemory) free(block alloc.Block, stream alloc.Stream) error {
	m.lock.Lock()
	defer m.lock.Unlock()
	if !m.onHeap[block.Address()] {
		return m.mapped.Free(block, stream)
	}
	delete(m.onHeap, block.Address())
	m.heapBytes -= block.Size
	return alloc.Heap().Free(block, stream)
}
