package alloctest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/streamorder"
)

// Verb is what a Step does.
type Verb int

// The verbs of a script.
const (
	Allocate Verb = iota // a block on the stream; running out of memory is allowed
	Free                 // a live block of this script on the stream, if it has one
	Drain                // the stream
)

// Step is one line of a script for Play.
type Step struct {
	Verb Verb
	// Stream counts the streams from 1 and wraps around; 0 is the nil stream.
	Stream int
	// Size and Align are for Allocate.
	Size, Align int
	// Block picks what to Free among the live blocks, oldest first, and wraps around.
	Block int
}

// Play runs each script on its own goroutine as a well-behaved user of r, then
// frees what is left and drains the streams. It returns an error if a call
// fails, a block is malformed, or two live blocks overlap. With streams that
// have Stream's Enqueue method, it also sees memory reused too early.
func Play(r alloc.Resource, streams []alloc.Stream, scripts ...[]Step) error {
	p := player{resource: r, streams: append([]alloc.Stream{nil}, streams...)}
	errs := make([]error, len(scripts))
	var group sync.WaitGroup
	for i, script := range scripts {
		group.Go(func() { errs[i] = p.play(script) })
	}
	group.Wait()
	for _, s := range streams {
		errs = append(errs, streamorder.Chain(s, nil))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.err, cmp.Or(errs...))
}

type player struct {
	audit
	resource alloc.Resource
	streams  []alloc.Stream
}

func (p *player) play(script []Step) (err error) {
	var live []*use
	for _, step := range script {
		switch s := p.streams[step.Stream%len(p.streams)]; {
		case step.Verb == Allocate:
			live, err = p.allocate(live, alloc.Request{Size: step.Size, Align: step.Align, Stream: s, Op: "script"})
		case step.Verb == Free && len(live) > 0:
			i := step.Block % len(live)
			err = p.free(live[i], s)
			live = slices.Delete(live, i, i+1)
		case step.Verb == Drain:
			err = streamorder.Chain(s, nil)
		}
		if err != nil {
			break
		}
	}
	for _, u := range live {
		err = cmp.Or(err, p.free(u, u.stream))
	}
	return err
}

func (p *player) allocate(live []*use, r alloc.Request) ([]*use, error) {
	b, err := p.resource.Allocate(r)
	if errors.Is(err, alloc.ErrOutOfMemory) {
		return live, CheckRefusal(err, p.resource.Space(), r.Size)
	}
	if err == nil {
		err = CheckBlock(b, p.resource.Space(), r)
	}
	if err != nil || b.IsNull() {
		return live, err
	}
	return append(live, p.begin(b, r.Stream)), nil
}

func (p *player) free(u *use, s alloc.Stream) error {
	if err := streamorder.Chain(u.stream, s); err != nil {
		return err
	}
	p.end(u, s)
	return p.resource.Free(u.block, s)
}

// CheckBlock returns an error unless b is a right answer to r in space.
func CheckBlock(b alloc.Block, space alloc.Space, r alloc.Request) error {
	switch align := max(r.Align, alloc.MinAlign); {
	case b.IsNull() != (r.Size == 0):
		return fmt.Errorf("asked for %d bytes and got address %#x; the null block is for 0 bytes, and only that", r.Size, b.Address())
	case r.Size == 0:
		return nil
	case (b.Host != nil) != space.IsHost() || (b.Device != 0) == space.IsHost():
		return fmt.Errorf("a block of %v memory has Host %p and Device %#x", space, b.Host, b.Device)
	case b.Size != r.Size || max(b.Align, alloc.MinAlign) != align:
		return fmt.Errorf("a block says size %d and alignment %d, and should repeat the request's %d and %d", b.Size, b.Align, r.Size, r.Align)
	case b.Address()%uintptr(align) != 0:
		return fmt.Errorf("address %#x is not aligned to %d bytes", b.Address(), align)
	}
	return nil
}

// CheckRefusal returns an error unless err refuses size bytes of space.
func CheckRefusal(err error, space alloc.Space, size int) error {
	refusal, ok := errors.AsType[*alloc.OutOfMemoryError](err)
	if !ok || refusal.Size != size || refusal.Space != space {
		return fmt.Errorf("want an OutOfMemoryError for %d bytes of %v memory, got: %v", size, space, fmt.Sprint(err))
	}
	return nil
}
