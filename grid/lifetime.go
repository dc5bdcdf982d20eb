package grid

import (
	"fmt"
	"sync"
)

// lifetime lets whatever has begun to use a thing finish after its Close.
type lifetime struct {
	what string       // for errors: "the grid"
	end  func() error // runs once, when it is closed and unused

	mu     sync.Mutex
	users  int
	closed bool
}

// hold begins a new use, which release ends.
func (l *lifetime) hold() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return fmt.Errorf("%s is %w", l.what, ErrClosed)
	}
	l.users++
	return nil
}

// extend adds a use on behalf of one that is still held, even after close.
func (l *lifetime) extend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users++
}

func (l *lifetime) release() error {
	l.mu.Lock()
	l.users--
	last := l.closed && l.users == 0
	l.mu.Unlock()
	if last {
		return l.end()
	}
	return nil
}

func (l *lifetime) close() error {
	l.mu.Lock()
	last := !l.closed && l.users == 0
	l.closed = true
	l.mu.Unlock()
	if last {
		return l.end()
	}
	return nil
}

// closeIfIdle marks all as closed, unless one is in use. The caller ends them.
func closeIfIdle(all []*lifetime) bool {
	for _, l := range all {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.users > 0 {
			return false
		}
	}
	for _, l := range all {
		l.closed = true
	}
	return true
}

// isOver reports whether l is closed and unused.
func (l *lifetime) isOver() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed && l.users == 0
}
