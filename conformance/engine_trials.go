package conformance

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
)

func (s *engineSuite) tryAll(t *testing.T, operations []operation) {
	checks := []struct {
		name string
		run  func(*testing.T, trial)
	}{
		{"dirty memory", s.tryDirtyMemory},
		{"guard bytes", s.tryGuardBytes},
		{"streams", s.tryStreams},
		{"refusals", s.tryRefusals},
		{"cancellation", s.tryCancellation},
	}
	for _, op := range operations {
		for _, check := range checks {
			s.run(t, op.name+"/"+check.name, func(t *testing.T, e *grid.Engine) { check.run(t, op.prepare(t, e)) })
		}
	}
}

// attempt runs a trial on a view that draws from r, and returns the trial's
// error. A wrong result or a leak fails the test.
func attempt(ctx context.Context, t tester, e *grid.Engine, r alloc.Resource, try trial) error {
	t.Helper()
	tracker := alloc.NewTracker(r)
	result, err := try(ctx, e.Using(tracker))
	if err == nil {
		require(t, errors.Join(result.judge(t.Context()), result.Close()))
	}
	if leaks := tracker.Leaks(); leaks != nil {
		t.Fatalf("after a call that returned %v: %v", err, leaks)
	}
	return err
}

// tryDirtyMemory requires that old contents of memory never reach a result.
func (s *engineSuite) tryDirtyMemory(t *testing.T, try trial) {
	for _, value := range []byte{0xFF, 0} {
		require(t, attempt(t.Context(), t, s.Engine, s.dirtied(s.Resource, value), try))
	}
}

// dirtied returns a resource whose blocks come filled with a value.
func (s *engineSuite) dirtied(r alloc.Resource, value byte) alloc.Resource {
	return alloctest.Poison(r, func(b alloc.Block, stream alloc.Stream) error { return s.Fill(b, stream, value) })
}

// tryGuardBytes requires that nothing writes outside a block, or to a freed one.
func (s *engineSuite) tryGuardBytes(t *testing.T, try trial) {
	guarded := &guardedResource{suite: s}
	err := attempt(t.Context(), t, s.Engine, guarded, try)
	require(t, errors.Join(err, guarded.inspect(t.Context())))
}

// tryStreams requires that a view allocates and frees on its own stream alone.
func (s *engineSuite) tryStreams(t *testing.T, try trial) {
	name := func(stream alloc.Stream) string {
		if stream == nil {
			return "no stream"
		}
		return fmt.Sprintf("stream %d", stream.ID())
	}
	for _, stream := range append([]alloc.Stream{s.Engine.Stream()}, s.Streams...) {
		watched := alloc.Observe(s.Resource, func(call alloc.Call) {
			if name(call.Stream) != name(stream) {
				t.Errorf("a view on %s allocated or freed %d bytes on %s", name(stream), call.Block.Size, name(call.Stream))
			}
		})
		require(t, attempt(t.Context(), t, s.Engine.On(stream), watched, try))
	}
}

// tryRefusals refuses the nth allocation, for every n. The last attempt, in
// which none is refused, shows that the engine is none the worse.
func (s *engineSuite) tryRefusals(t *testing.T, try trial) {
	for n := 1; ; n++ {
		refuser := alloctest.RefuseNth(s.Resource, n)
		err := attempt(t.Context(), t, s.Engine, refuser, func(ctx context.Context, e *grid.Engine) (outcome, error) {
			defer refuser.Disarm() // judging a batch on a device takes scratch too
			return try(ctx, e)
		})
		size, refused := refuser.Refused()
		if !refused {
			require(t, err)
			return
		}
		if refusal, ok := errors.AsType[*alloc.OutOfMemoryError](err); !ok || refusal.Size != size || !errors.Is(err, alloc.ErrOutOfMemory) {
			t.Fatalf("allocation %d, of %d bytes, was refused; want an OutOfMemoryError with that size, got %v", n, size, err)
		}
		requireMessage(t, err, fmt.Sprint(size))
	}
}

// tryCancellation cancels at the nth look at the context, for every n.
func (s *engineSuite) tryCancellation(t *testing.T, try trial) {
	for n := 1; ; n++ {
		ctx := &trippingContext{Context: context.Background(), left: n, done: make(chan struct{})}
		err := attempt(ctx, t, s.Engine, s.Resource, try)
		switch tripped, told := ctx.state(); {
		case !tripped && n == 1:
			t.Fatal("the call never looked at its context")
		case !tripped:
			require(t, err)
			return
		case err == nil && !told:
			// A select may find the work done as soon as the context.
		case !errors.Is(err, context.Canceled):
			t.Fatalf("cancelled at look %d; want context.Canceled, got %v", n, err)
		}
	}
}

// trippingContext is cancelled by a set number of calls of Err and Done.
type trippingContext struct {
	context.Context
	done chan struct{}

	mu   sync.Mutex
	left int
	told bool // whether Err has reported it
}

func (c *trippingContext) look() {
	if c.left--; c.left == 0 {
		close(c.done)
	}
}

func (c *trippingContext) Done() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.look()
	return c.done
}

func (c *trippingContext) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.look(); c.left > 0 {
		return nil
	}
	c.told = true
	return context.Canceled
}

func (c *trippingContext) state() (tripped, told bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.left <= 0, c.told
}
