package alloc

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/voxtree/voxtree/internal/round"
)

// Pool is a Resource that carves blocks out of large chunks from another, by
// best fit, and joins them again when they are freed. It never touches the
// memory, so it serves any space.
//
// A block freed on a stream is reused on that stream at once. Another stream
// is first made to wait for the free, without blocking the caller; a request
// with a nil stream waits for it on the host. A request looks at its own
// stream's blocks, then those that need no wait, then other streams', then runs
// of neighbours from several streams, and only then grows the pool.
//
// Growth doubles the pool, in steps of 2 to 256 MiB or the size of the request.
// If upstream refuses, the step is halved down to the request; then idle chunks
// are given back and the exact size is tried once more.
//
// Each Free records an event on its stream, since the stream may be destroyed
// before the block is reused. A stream spares that cost with the method
//
//	Durable() bool
//
// by returning true, which promises that Record stays safe and correct for the
// life of the process. The pool then records only when the block changes stream.
type Pool struct {
	upstream         Resource
	space            Space
	maxSize          int
	minStep, maxStep int
	maxIdle          int // free bytes beyond which empty chunks go back unasked

	// resize is held while the pool grows or shrinks, and taken before mu.
	// Upstream calls and host waits happen outside mu, so they stall no reuse.
	resize sync.Mutex

	mu          sync.Mutex
	chunks      []*chunk
	live        liveSet
	idle        freeList    // memory that no queued work uses
	lists       []*freeList // one for each recent stream
	clock       uint64      // orders the lists by last use
	store       segmentStore
	held, inUse int
	closed      bool
}

// PoolOption configures [NewPool].
type PoolOption func(*poolConfig)

type poolConfig struct{ initial, max int }

// WithInitialSize makes the pool take one chunk of the given size, rounded down to
// MinAlign, when it is made. Without it the pool starts empty.
func WithInitialSize(bytes int) PoolOption { return func(c *poolConfig) { c.initial = bytes } }

// WithMaxSize caps the bytes that the pool holds from upstream, live or free.
func WithMaxSize(bytes int) PoolOption { return func(c *poolConfig) { c.max = bytes } }

// NewPool returns a Pool that draws from upstream, which must outlive it.
// Close it when done.
func NewPool(upstream Resource, options ...PoolOption) (*Pool, error) {
	config := poolConfig{max: math.MaxInt}
	for _, option := range options {
		if option != nil {
			option(&config)
		}
	}
	switch {
	case upstream == nil:
		return nil, errors.New("alloc: NewPool needs an upstream resource, and got nil")
	case config.max < MinAlign:
		return nil, fmt.Errorf("alloc: a pool of at most %d bytes holds no block; allow at least %d bytes", config.max, MinAlign)
	case config.initial < 0 || config.initial > config.max:
		return nil, fmt.Errorf("alloc: WithInitialSize is %d; it must lie between 0 and that of WithMaxSize", config.initial)
	}
	p := newPool(upstream)
	p.maxSize = config.max
	if size := config.initial &^ (MinAlign - 1); size > 0 {
		b, err := upstream.Allocate(Request{Size: size, Op: "pool"})
		if err != nil {
			return nil, fmt.Errorf("alloc: taking the pool's initial memory: %w", err)
		}
		p.addChunk(b, &p.idle)
	}
	return p, nil
}

func newPool(upstream Resource) *Pool {
	return &Pool{
		upstream: upstream, space: upstream.Space(),
		maxSize: math.MaxInt, minStep: 2 << 20, maxStep: 256 << 20, maxIdle: math.MaxInt,
	}
}

func (p *Pool) isMissing() bool { return p == nil || p.upstream == nil }

// Space says where the blocks live.
func (p *Pool) Space() Space { return orZero(p).space }

// Allocate implements [Resource].
func (p *Pool) Allocate(r Request) (Block, error) {
	if p.isMissing() {
		return Block{}, errMissing
	}
	if ok, err := r.needed(p.space); !ok {
		return Block{}, err
	}
	var waits hostWaits
	b, err := p.reuse(&r, &waits)
	if b.IsNull() && err == nil {
		b, err = p.grow(&r, &waits)
	}
	if len(waits) == 0 {
		return b, err
	}
	// If a wait fails, nothing says when the memory is idle: it stays claimed.
	if err = errors.Join(err, waits.finish()); err != nil {
		return Block{}, err
	}
	return b, nil
}

// reuse serves r from free memory, or returns the null Block.
func (p *Pool) reuse(r *Request, waits *hostWaits) (Block, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return Block{}, errClosed
	}
	size, align := round.Up(r.Size, MinAlign), r.alignment()
	own := p.findList(r.Stream)
	var s *segment
	if own != nil {
		s = own.root.bestFit(size, align)
	}
	if s == nil && own != &p.idle {
		s = p.idle.root.bestFit(size, align)
	}
	if s == nil {
		if s = p.findElsewhere(size, align); s == nil {
			return Block{}, nil
		}
		if err := p.orderRun(s, padding(s.address, align)+size, r.Stream, waits); err != nil {
			return Block{}, err
		}
	}
	return p.handOut(s, r), nil
}

// findElsewhere looks in every stream's list, and then across lists.
func (p *Pool) findElsewhere(size, align int) (best *segment) {
	for _, l := range p.lists {
		if s := l.root.bestFit(size, align); s != nil && (best == nil || s.before(best)) {
			best = s
		}
	}
	if best != nil || len(p.lists) == 0 || p.held-p.inUse < size {
		return best
	}
	for _, c := range p.chunks {
		if s := c.findRun(size, align); s != nil {
			return s
		}
	}
	return nil
}

// handOut makes a live block of the free memory from s on.
func (p *Pool) handOut(s *segment, r *Request) Block {
	s = p.store.carve(s, round.Up(r.Size, MinAlign), r.alignment())
	s.askedSize, s.askedAlign = r.Size, r.Align
	s.chunk.live++
	p.inUse += s.size
	p.live.add(s)
	return s.block()
}

// Free implements [Resource]. A double free, a foreign block or a wrong size
// is an error. If s fails, the block stays live.
func (p *Pool) Free(b Block, s Stream) error {
	if p.isMissing() {
		return errMissing
	}
	if b.IsNull() {
		return nil
	}
	surplus, err := p.takeBack(b, s)
	if !surplus {
		return err
	}
	p.resize.Lock()
	defer p.resize.Unlock()
	return p.release(s, p.maxIdle)
}

// takeBack frees b, and reports whether a chunk should now go upstream.
func (p *Pool) takeBack(b Block, stream Stream) (surplus bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.live.find(b.Address())
	if s == nil {
		return false, errNotLive(b)
	}
	if err := checkShape(b, s.askedSize, s.askedAlign); err != nil {
		return false, err
	}
	list, err := p.listAfter(stream)
	if err != nil {
		return false, err
	}
	p.live.remove(s)
	c := s.chunk
	c.live--
	p.inUse -= s.size
	p.store.put(s, list)
	return c.live == 0 && (p.closed || p.held-p.inUse > p.maxIdle), nil
}

// Trim gives every chunk without a live block back to upstream, the initial
// one included. It waits for queued work that still uses those chunks.
func (p *Pool) Trim() error {
	if p.isMissing() {
		return errMissing
	}
	p.resize.Lock()
	defer p.resize.Unlock()
	return p.release(nil, 0)
}

// Close trims p and makes later allocations fail. Blocks that are still live
// stay valid, and each chunk goes upstream when its last block is freed.
func (p *Pool) Close() error {
	if p.isMissing() {
		return nil
	}
	p.resize.Lock()
	defer p.resize.Unlock()
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	return p.release(nil, 0)
}
