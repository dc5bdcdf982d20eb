package cpu

import (
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a goroutine spins before it sleeps or ends. Waking a
// thread takes about as long, and a small build has many loops shorter than that.
const patience = 100 * time.Microsecond

// spinUntil reports whether done came true in time.
func spinUntil(done func() bool) bool {
	for start := time.Now(); !done(); {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}

// crew is the goroutines that assist one call with its loops. They start when a
// loop wants them, and stay for the next if that follows soon.
type crew struct {
	current atomic.Pointer[loop] // nil once dismissed
	size    atomic.Int64
	running sync.WaitGroup
}

// run returns when the loop is done. It does not wait for latecomers.
func (c *crew) run(l *loop) {
	if l.workers > 1 {
		c.current.Store(l)
		for range int64(l.workers-1) - c.size.Load() {
			c.size.Add(1)
			c.running.Go(c.assist)
		}
	}
	l.work(0)
	if !spinUntil(l.open.TryLock) {
		l.open.Lock()
	}
}

func (c *crew) assist() {
	var last *loop
	changed := func() bool { return c.current.Load() != last }
	for last = c.current.Load(); last != nil; last = c.current.Load() {
		if worker := int(last.joined.Add(1)); worker < last.workers && last.open.TryRLock() {
			last.work(worker)
			last.open.RUnlock()
		}
		if spinUntil(changed) {
			continue
		}
		// A loop that starts just now may have counted on this goroutine.
		if c.size.Add(-1); !changed() {
			return
		}
		c.size.Add(1)
	}
	c.size.Add(-1)
}

// dismiss ends the goroutines.
func (c *crew) dismiss() {
	c.current.Store(nil)
	spinUntil(func() bool { return c.size.Load() == 0 })
	c.running.Wait()
}
