package alloc

import (
	"errors"

	"github.com/voxtree/voxtree/alloc/internal/system"
)

const (
	// Blocks below largeSize share slabs. The others have a mapping each, so
	// that a small result cannot pin the gigabytes that scratch once took.
	largeSize = system.HugePage
	slabSize  = 8 << 20
	// Beyond idleSlabBytes, empty slabs become idle mappings like any other.
	idleSlabBytes = 4 * slabSize
)

// Mapped is the default host resource. It maps pages from the system and keeps
// freed ones, so that work which repeats with similar sizes takes no system
// call and no page fault. Blocks of 2 MiB and more are aligned to 2 MiB and ask
// for huge pages on Linux.
//
// Idle mappings are kept up to 64 MiB plus three times the most that was live
// at once, and never beyond half of the machine's memory; the oldest go first.
//
// A request is refused if, with what every Mapped and the Go heap hold, it
// would pass 15/16 of physical memory or of the cgroup's limit. Idle memory of
// every Mapped is dropped before that. Other processes are not counted.
//
// A Free on a stream first waits for that stream to drain. The race detector
// does not see mapped memory: use [Heap] under it.
type Mapped struct {
	ledger *ledger
	large  *mappings
	small  *Pool
}

// NewMapped returns a Mapped that holds nothing yet. Close it when done.
func NewMapped() *Mapped { return newMapped(processLedger()) }

func newMapped(l *ledger) *Mapped {
	m := &Mapped{ledger: l, large: newMappings(l)}
	m.small = newPool(StreamOrdered(m.large))
	m.small.minStep, m.small.maxStep, m.small.maxIdle = slabSize, slabSize, idleSlabBytes
	l.join(m)
	return m
}

func (m *Mapped) isMissing() bool { return m == nil || m.ledger == nil }

// Space returns the host.
func (m *Mapped) Space() Space { return Host() }

func isLarge(size, align int) bool { return max(size, align) >= largeSize }

// Allocate implements [Resource]. The block is usable everywhere at once.
func (m *Mapped) Allocate(r Request) (Block, error) {
	if m.isMissing() {
		return Block{}, errMissing
	}
	if ok, err := r.needed(Host()); !ok {
		return Block{}, err
	}
	b, err := m.allocate(r.Size, r.Align)
	if err != nil && errors.Is(err, ErrOutOfMemory) && m.ledger.makeRoom(r.Size) {
		return m.allocate(r.Size, r.Align)
	}
	return b, err
}

func (m *Mapped) allocate(size, align int) (Block, error) {
	if isLarge(size, align) {
		return m.large.AllocateSync(size, align)
	}
	return m.small.Allocate(Request{Size: size, Align: align})
}

// Free implements [Resource]. A double free, a foreign block or a wrong size
// is an error.
func (m *Mapped) Free(b Block, s Stream) error {
	if m.isMissing() {
		return errMissing
	}
	if b.IsNull() {
		return nil
	}
	if err := drain(s); err != nil {
		return err
	}
	// A slab is a live mapping too, and must not pass for its first block.
	if isLarge(b.Size, b.Align) && !m.small.holdsChunkAt(b.Address()) {
		return m.large.FreeSync(b)
	}
	return m.small.Free(b, nil)
}

// Trim gives idle memory back to the system, except slabs that are partly live.
func (m *Mapped) Trim() error {
	if m.isMissing() {
		return errMissing
	}
	return errors.Join(m.small.Trim(), m.large.trim())
}

// Close trims m and makes later allocations fail. Blocks that are still live
// stay valid, and go back to the system as they are freed.
func (m *Mapped) Close() error {
	if m.isMissing() {
		return nil
	}
	m.ledger.leave(m)
	return errors.Join(m.small.Close(), m.large.close())
}
