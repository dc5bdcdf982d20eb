package cpu

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/parallel"
)

const (
	// maxThreads bounds the scratch that goes by thread.
	maxThreads = 1024
	// A grain is the work between two looks at the context, and the least that
	// pays for a goroutine: about this many points, or bytes of memory traffic.
	grainPoints = 8 << 10
	grainBytes  = 512 << 10
)

// grainFor returns the grain of n items that together move so many bytes.
func grainFor(n, bytes int) int { return max(1, n/max(1, bytes/grainBytes)) }

// workersFor returns how many workers each would use.
func (j job) workersFor(n, grain int) int { return max(1, min(j.threads, n/grain)) }

// each calls body for pieces of [0, n), at most grain long, on up to
// workersFor goroutines. Calls with one worker number never overlap.
//
// A failure stops the loop. After a BadPointError the pieces before it still
// run, so that the error returned is that of the lowest row.
func (j job) each(n, grain int, body func(worker, from, to int) error) error {
	l := &loop{ctx: j.Context, n: n, grain: grain, workers: j.workersFor(n, grain), body: body}
	l.end.Store(int64(n))
	j.crew.Run(l.workers, l.work)
	return parallel.Resume(l.err)
}

type loop struct {
	ctx               context.Context
	n, grain, workers int
	body              func(worker, from, to int) error

	next atomic.Int64 // the first item that nobody has claimed
	end  atomic.Int64 // no piece may start here or later
	mu   sync.Mutex
	err  error
}

func (l *loop) work(worker int) {
	defer parallel.Catch(func(err error) { l.fail(0, err) })
	for from, to := l.claim(); from < to; from, to = l.claim() {
		for ; from < to; from += l.grain {
			if int64(from) >= l.end.Load() {
				return
			}
			err := l.ctx.Err()
			if err == nil {
				err = l.body(worker, from, min(from+l.grain, to))
			}
			if err != nil {
				l.fail(from, err)
				return
			}
		}
	}
}

// claim takes a share of what is left. Early claims are long, which keeps the
// workers in different nodes of ordered input; late ones even out the finish.
// Very short ones would have all workers write to the same leaves.
func (l *loop) claim() (from, to int) {
	const finestShare = 16
	for {
		from = int(l.next.Load())
		grains := max(1, max(l.n-from, l.n/finestShare)/l.grain/(2*l.workers))
		to = min(l.n, from+grains*l.grain)
		if l.next.CompareAndSwap(int64(from), int64(to)) {
			return from, to
		}
	}
}

func (l *loop) fail(at int, err error) {
	if _, ordered := errors.AsType[*backend.BadPointError](err); !ordered {
		at = -1
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if int64(at) < l.end.Load() {
		l.end.Store(int64(at))
		l.err = err
	}
}

// eachItem runs body for each of n items, which together move so many bytes.
func (j job) eachItem(n, bytes int, body func(i int) error) error {
	return j.each(n, grainFor(n, bytes), func(_, from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			err = body(i)
		}
		return err
	})
}
