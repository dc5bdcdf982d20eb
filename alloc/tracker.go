package alloc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// leaksListed is how many blocks a leak report describes.
const leaksListed = 10

// Tracker is a Resource that remembers each live block and the line that asked
// for it. A double free, a foreign block or a wrong size is an error, and does
// not reach upstream. Each allocation costs a walk of the stack.
type Tracker struct {
	upstream Resource
	mu       sync.Mutex
	live     map[uintptr]*tracked
	count    uint64
}

type tracked struct {
	block  Block
	op     string
	serial uint64
	stack  callStack
}

// NewTracker returns a Tracker that draws from r.
func NewTracker(r Resource) *Tracker {
	return &Tracker{upstream: r, live: make(map[uintptr]*tracked)}
}

func (t *Tracker) resource() Resource { return orMissing(orZero(t).upstream) }

// Space says where the blocks live.
func (t *Tracker) Space() Space { return t.resource().Space() }

// Allocate implements [Resource].
func (t *Tracker) Allocate(r Request) (Block, error) {
	if ok, err := r.needed(t.Space()); !ok {
		return Block{}, err
	}
	b, err := t.resource().Allocate(r)
	if err != nil {
		return Block{}, err
	}
	entry := &tracked{block: b, op: r.Op}
	entry.stack.capture()
	if holder := t.add(entry); holder != nil {
		return Block{}, fmt.Errorf("alloc: the resource under the Tracker is broken: it handed out %#x, "+
			"which is still live as %v", b.Address(), holder)
	}
	return b, nil
}

// add puts entry on the books, or returns the one that has its address.
func (t *Tracker) add(entry *tracked) *tracked {
	t.mu.Lock()
	defer t.mu.Unlock()
	if holder := t.live[entry.block.Address()]; holder != nil {
		return holder
	}
	t.count++
	entry.serial = t.count
	t.live[entry.block.Address()] = entry
	return nil
}

// Free implements [Resource]. A block that upstream fails to take stays live.
func (t *Tracker) Free(b Block, s Stream) error {
	if b.IsNull() {
		return nil
	}
	entry, err := orZero(t).remove(b)
	if err != nil {
		return err
	}
	if err = t.upstream.Free(b, s); err != nil {
		t.add(entry)
	}
	return err
}

func (t *Tracker) remove(b Block) (*tracked, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry := t.live[b.Address()]
	if entry == nil {
		return nil, errNotLive(b)
	}
	if err := checkShape(b, entry.block.Size, entry.block.Align); err != nil {
		return nil, fmt.Errorf("%w (%v)", err, entry)
	}
	delete(t.live, b.Address())
	return entry, nil
}

// Leaks returns nil if no block is live. Otherwise the error has a line for
// each of the oldest ten, with its size, its Op, the line that allocated it
// and, if that is inside voxtree, the line that called voxtree.
func (t *Tracker) Leaks() error {
	t = orZero(t)
	t.mu.Lock()
	leaks := slices.SortedFunc(maps.Values(t.live), func(a, b *tracked) int { return cmp.Compare(a.serial, b.serial) })
	t.mu.Unlock()
	if len(leaks) == 0 {
		return nil
	}
	var lines strings.Builder
	bytes := 0
	for i, leak := range leaks {
		bytes += leak.block.Size
		if i < leaksListed {
			fmt.Fprintf(&lines, "\n\t%v", leak)
		}
	}
	if len(leaks) > leaksListed {
		fmt.Fprintf(&lines, "\n\tand %d more", len(leaks)-leaksListed)
	}
	return fmt.Errorf("alloc: %d bytes of %v memory in %d block(s) not freed:%s", bytes, t.Space(), len(leaks), lines.String())
}

func (e *tracked) String() string {
	text := fmt.Sprintf("%d bytes", e.block.Size)
	if e.op != "" {
		text += " for " + e.op
	}
	return text + e.stack.describe()
}
