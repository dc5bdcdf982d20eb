package alloc

import (
	"sync"
	"unsafe"

	"github.com/voxtree/voxtree/alloc/internal/system"
)

// Blocks from this size up are first tried as a mapping. See heap.take.
const probedSize = 32 << 20

// Heap returns the host resource that draws on the Go heap. The race detector
// sees its memory, which it cannot with [Mapped]; otherwise prefer that one,
// since every block here is cleared and later collected.
//
// Like Mapped, it refuses what would exceed physical or cgroup memory. A Free
// on a stream first waits for that stream to drain.
func Heap() Resource { return processHeap() }

var processHeap = sync.OnceValue(func() Resource { return newHeap(processLedger()) })

type heap struct {
	ledger *ledger
	mu     sync.Mutex
	live   map[uintptr]Block // keeps a block alive while only its address is known
}

func newHeap(l *ledger) Resource {
	return StreamOrdered(&heap{ledger: l, live: make(map[uintptr]Block)})
}

func (h *heap) Space() Space { return Host() }

// paddedSize leaves room to align a block.
func paddedSize(size, align int) int { return size + max(align, MinAlign) - 1 }

func (h *heap) AllocateSync(size, align int) (Block, error) {
	padded := paddedSize(size, align)
	err := h.take(padded)
	if err != nil && h.ledger.makeRoom(padded) {
		err = h.take(padded)
	}
	if err != nil {
		return Block{}, restated(err, Host(), size)
	}
	start := unsafe.Pointer(unsafe.SliceData(make([]byte, padded)))
	h.ledger.fromHeap.Add(int64(padded))
	b := Block{Host: unsafe.Add(start, padding(uintptr(start), max(align, MinAlign))), Size: size, Align: align}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.live[b.Address()] = b
	return b, nil
}

// take enters size bytes in the ledger. The runtime dies if the system denies
// it pages, as under ulimit -v or a commit limit, so large sizes are tried first.
func (h *heap) take(size int) error {
	if size < probedSize {
		return h.ledger.take(size)
	}
	probe, err := mapPages(h.ledger, size, system.HugePage)
	if err != nil {
		return err
	}
	if err = probe.Unmap(); err != nil {
		h.ledger.give(size)
	}
	return err
}

func (h *heap) FreeSync(b Block) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	made, ok := h.live[b.Address()]
	if !ok {
		return errNotLive(b)
	}
	if err := checkShape(b, made.Size, made.Align); err != nil {
		return err
	}
	delete(h.live, b.Address())
	padded := paddedSize(b.Size, b.Align)
	h.ledger.fromHeap.Add(-int64(padded))
	h.ledger.give(padded)
	return nil
}
