package alloc

import (
	"errors"
	"sync/atomic"

	"github.com/voxtree/voxtree/internal/round"
)

// Limit returns a Resource that draws from r, and refuses with an
// [OutOfMemoryError] whatever would bring its live blocks above bytes. Each
// block counts as its size rounded up to MinAlign.
func Limit(r Resource, bytes int) Resource { return &limiter{upstream: orMissing(r), limit: bytes} }

type limiter struct {
	upstream Resource
	limit    int
	inUse    atomic.Int64
}

var errNoBudget = errors.New("the limit allows no memory at all")

func (l *limiter) Space() Space { return l.upstream.Space() }

func (l *limiter) Allocate(r Request) (Block, error) {
	if ok, err := r.needed(l.Space()); !ok {
		return Block{}, err
	}
	if l.limit <= 0 {
		return Block{}, &OutOfMemoryError{Space: l.Space(), Size: r.Size, Err: errNoBudget}
	}
	cost := round.Up(r.Size, MinAlign)
	if inUse, ok := reserve(&l.inUse, cost, l.limit); !ok {
		return Block{}, &OutOfMemoryError{Space: l.Space(), Size: r.Size, Limit: l.limit, InUse: inUse}
	}
	b, err := l.upstream.Allocate(r)
	if err != nil {
		l.inUse.Add(-int64(cost))
	}
	return b, err
}

func (l *limiter) Free(b Block, s Stream) error {
	if b.IsNull() {
		return nil
	}
	cost := int64(round.Up(b.Size, MinAlign))
	l.inUse.Add(-cost)
	err := l.upstream.Free(b, s)
	if err != nil {
		l.inUse.Add(cost)
	}
	return err
}

// reserve adds cost to count unless that would pass limit. It never overshoots,
// so a request that is too large cannot make another goroutine's fail.
func reserve(count *atomic.Int64, cost, limit int) (before int, ok bool) {
	for {
		old := count.Load()
		if old > int64(limit)-int64(cost) {
			return int(old), false
		}
		if count.CompareAndSwap(old, old+int64(cost)) {
			return int(old), true
		}
	}
}
