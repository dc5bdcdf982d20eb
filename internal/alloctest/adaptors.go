package alloctest

import (
	"errors"
	"sync/atomic"

	"github.com/voxtree/voxtree/alloc"
)

// Poison returns a resource that calls fill on each block from r before handing
// it out, with the request's stream. A nil fill drains that stream and writes
// 0xFF, which only works for host memory.
func Poison(r alloc.Resource, fill func(alloc.Block, alloc.Stream) error) alloc.Resource {
	if fill == nil {
		fill = fillHost
	}
	return &poisoner{r, fill}
}

type poisoner struct {
	alloc.Resource
	fill func(alloc.Block, alloc.Stream) error
}

func (p *poisoner) Allocate(r alloc.Request) (alloc.Block, error) {
	b, err := p.Resource.Allocate(r)
	if err != nil || b.IsNull() {
		return b, err
	}
	if err := p.fill(b, r.Stream); err != nil {
		return alloc.Block{}, errors.Join(err, p.Free(b, r.Stream))
	}
	return b, nil
}

func fillHost(b alloc.Block, s alloc.Stream) error {
	if b.Host == nil {
		return errors.New("alloctest: the host cannot write device memory; give Poison a fill function")
	}
	if s != nil {
		if err := s.Synchronize(); err != nil {
			return err
		}
	}
	bytes := b.Bytes()
	bytes[0] = 0xFF
	for n := 1; n < len(bytes); n *= 2 {
		copy(bytes[n:], bytes[:n])
	}
	return nil
}

// Refuser is a resource that refuses one request.
type Refuser struct {
	alloc.Resource
	n             int64
	seen, refused atomic.Int64
}

// RefuseNth returns a resource that passes everything to r but the nth request
// for at least a byte, counted from 1. That one gets an alloc.OutOfMemoryError.
func RefuseNth(r alloc.Resource, n int) *Refuser { return &Refuser{Resource: r, n: int64(n)} }

// Allocate implements alloc.Resource.
func (f *Refuser) Allocate(r alloc.Request) (alloc.Block, error) {
	if r.Size > 0 && f.seen.Add(1) == f.n {
		f.refused.Store(int64(r.Size))
		return alloc.Block{}, &alloc.OutOfMemoryError{Space: f.Space(), Size: r.Size}
	}
	return f.Resource.Allocate(r)
}

// Disarm lets every later request through.
func (f *Refuser) Disarm() { f.seen.Add(f.n) }

// Refused returns the size of the refused request, and whether it has come.
func (f *Refuser) Refused() (size int, ok bool) {
	size = int(f.refused.Load())
	return size, size > 0
}
