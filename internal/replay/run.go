package replay

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/streamorder"
)

// Result is the outcome of a replay.
type Result struct {
	Summary
	// Elapsed is the time of the logged calls. It leaves out making the streams,
	// freeing what the log leaked, and draining the streams at the end.
	Elapsed time.Duration
}

// Run makes the log's calls on r, in file order and on one goroutine: the
// Thread column is ignored, since goroutines move between threads.
//
// streamFor is called once for each logged handle, 0 included, and may return a
// nil Stream for the host. A nil streamFor puts every call there. A log has no
// waits, so Run adds one when a block is freed on another stream than its own.
//
// Whatever the outcome, r gets everything back and the streams are drained.
func (l *Log) Run(ctx context.Context, r alloc.Resource, streamFor func(handle uintptr) (alloc.Stream, error)) (Result, error) {
	run := runner{resource: r, streams: make([]alloc.Stream, len(l.handles)), blocks: make([]held, l.Allocations)}
	if streamFor != nil {
		for i, handle := range l.handles {
			var err error
			if run.streams[i], err = streamFor(handle); err != nil {
				return Result{}, fmt.Errorf("making a stream for the log's %#x: %w", handle, err)
			}
		}
	}
	start := time.Now()
	err := run.play(ctx, l.calls)
	elapsed := time.Since(start)
	if err = cmp.Or(err, run.cleanUp()); err != nil {
		return Result{}, err
	}
	return Result{l.Summary, elapsed}, nil
}

type runner struct {
	resource alloc.Resource
	streams  []alloc.Stream
	blocks   []held
}

type held struct {
	block  alloc.Block
	stream alloc.Stream
}

func (r *runner) play(ctx context.Context, calls []call) error {
	for i, c := range calls {
		if i%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := r.step(c); err != nil {
			return fmt.Errorf("replaying line %d of the allocation log: %w", c.line, err)
		}
	}
	return nil
}

func (r *runner) step(c call) (err error) {
	slot, s := &r.blocks[c.block], r.streams[c.stream]
	if !c.free {
		slot.stream = s
		slot.block, err = r.resource.Allocate(alloc.Request{Size: c.size, Stream: s, Op: "replay"})
		return err
	}
	if err := streamorder.Chain(slot.stream, s); err != nil {
		return err
	}
	b := slot.block
	*slot = held{}
	return r.resource.Free(b, s)
}

// cleanUp goes on past a failure, and returns the first.
func (r *runner) cleanUp() (err error) {
	for _, slot := range r.blocks {
		if !slot.block.IsNull() {
			err = cmp.Or(err, r.resource.Free(slot.block, slot.stream))
		}
	}
	for _, s := range r.streams {
		err = cmp.Or(err, streamorder.Chain(s, nil))
	}
	return err
}
