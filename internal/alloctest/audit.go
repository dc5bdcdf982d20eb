package alloctest

import (
	"fmt"
	"slices"
	"sync"

	"github.com/voxtree/voxtree/alloc"
)

// queue is a stream that can run a Go function in its order.
type queue interface{ Enqueue(work func()) }

// audit knows which memory is in use, by its holder or by queued work, and
// keeps the first breach of the contract that it sees.
type audit struct {
	mu     sync.Mutex
	uses   []*use
	serial byte
	err    error
}

// use is one block from its allocation until the work before its free has run.
type use struct {
	block           alloc.Block
	stream          alloc.Stream
	stamp           byte
	stamped         bool
	freed, finished bool
}

func (u *use) String() string {
	return fmt.Sprintf("%d bytes at %#x", u.block.Size, u.block.Address())
}

func (u *use) overlaps(v *use) bool {
	a, b := u.block.Address(), v.block.Address()
	return a < b+uintptr(v.block.Size) && b < a+uintptr(u.block.Size)
}

// fail needs mu held.
func (a *audit) fail(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

// inOrder runs work under mu at the place that s has reached. If s cannot run
// Go functions, work runs now and is told so.
func (a *audit) inOrder(s alloc.Stream, work func(ordered bool)) {
	run := func(ordered bool) {
		a.mu.Lock()
		defer a.mu.Unlock()
		work(ordered)
	}
	if q, ok := s.(queue); ok {
		q.Enqueue(func() { run(true) })
	} else {
		run(s == nil)
	}
}

// begin notes that b was just allocated on s, and queues work that uses it.
func (a *audit) begin(b alloc.Block, s alloc.Stream) *use {
	u := &use{block: b, stream: s}
	var earlier []*use
	a.mu.Lock()
	a.serial++
	u.stamp = a.serial | 0x80
	for _, other := range a.uses {
		if other.overlaps(u) {
			earlier = append(earlier, other)
			if !other.freed {
				a.fail("two live blocks overlap: %v and %v", other, u)
			}
		}
	}
	a.uses = append(a.uses, u)
	a.mu.Unlock()

	a.inOrder(s, func(ordered bool) {
		if !ordered {
			return
		}
		if i := slices.IndexFunc(earlier, func(other *use) bool { return !other.finished }); i >= 0 {
			a.fail("%v were usable before the work queued ahead of the free of %v had run", u, earlier[i])
		}
		if bytes := b.Bytes(); bytes != nil && a.err == nil {
			bytes[0], bytes[len(bytes)-1], u.stamped = u.stamp, u.stamp, true
		}
	})
	return u
}

// end queues the last work that uses u, which is about to be freed on s.
func (a *audit) end(u *use, s alloc.Stream) {
	a.mu.Lock()
	u.freed = true
	a.mu.Unlock()
	a.inOrder(s, func(ordered bool) {
		if bytes := u.block.Bytes(); ordered && u.stamped && (bytes[0] != u.stamp || bytes[len(bytes)-1] != u.stamp) {
			a.fail("%v were overwritten while in use", u)
		}
		u.finished = true
		a.uses = slices.DeleteFunc(a.uses, func(other *use) bool { return other == u })
	})
}
