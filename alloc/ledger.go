package alloc

import (
	"maps"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/voxtree/voxtree/alloc/internal/system"
)

// Requests from this size up are also weighed against the rest of the Go heap,
// which takes a microsecond to learn.
const weighedSize = 1 << 20

// ledger counts the host memory that Heap and every Mapped hold. The system
// grants more pages than it has and kills the process that touches them, so
// the refusal has to come from here.
type ledger struct {
	limit    int
	goHeap   func() int   // bytes that the Go runtime holds, garbage included
	held     atomic.Int64 // live and idle
	fromHeap atomic.Int64 // the part of held that goHeap also counts

	mu       sync.Mutex
	hoarders map[*Mapped]struct{} // those that may hold idle memory
}

// processLedger leaves a sixteenth for code, C libraries, page tables and the system.
var processLedger = sync.OnceValue(func() *ledger {
	memory := system.Memory()
	return newLedger(memory-memory/16, goHeapBytes)
})

func newLedger(limit int, goHeap func() int) *ledger {
	return &ledger{limit: limit, goHeap: goHeap, hoarders: make(map[*Mapped]struct{})}
}

func goHeapBytes() int {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// take enters size bytes, or refuses them.
func (l *ledger) take(size int) error {
	others := 0
	if size >= weighedSize {
		others = max(0, l.goHeap()-int(l.fromHeap.Load()))
	}
	if held, ok := reserve(&l.held, size, l.limit-others); !ok {
		return &OutOfMemoryError{Size: size, Limit: l.limit, InUse: held + others}
	}
	return nil
}

func (l *ledger) give(size int) { l.held.Add(-int64(size)) }

// makeRoom drops idle memory after a refusal of size bytes, and reports whether
// another try is worth it. The caller must hold no lock of a resource.
func (l *ledger) makeRoom(size int) bool {
	if size > l.limit {
		return false
	}
	l.mu.Lock()
	hoarders := slices.Collect(maps.Keys(l.hoarders))
	l.mu.Unlock()
	for _, m := range hoarders {
		_ = m.Trim() // what cannot be unmapped stays on the books
	}
	// A collection is slow, so run one only if garbage may be what is in the way.
	room := l.limit - int(l.held.Load())
	if size <= room && size > room-l.goHeap()+int(l.fromHeap.Load())-system.HugePage {
		debug.FreeOSMemory()
	}
	return true
}

func (l *ledger) join(m *Mapped) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hoarders[m] = struct{}{}
}

func (l *ledger) leave(m *Mapped) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.hoarders, m)
}
