package grid

import (
	"context"
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctrace"
	"github.com/voxtree/voxtree/internal/backend"
)

// Engine builds grids on one processor, with memory from one resource. Get one
// from package cpu or cuda. It is safe for concurrent use, and accepts the
// grids and arrays of any engine of its memory space.
type Engine struct {
	core     *engineCore
	resource alloc.Resource
	stream   alloc.Stream
	isView   bool
	err      error // why this view is unusable
}

// engineCore is what an engine shares with its views. Results hold it, so that
// resources it owns outlive them.
type engineCore struct {
	lifetime
	backend.Config
	space alloc.Space
}

func init() {
	backend.NewEngine = func(config backend.Config) any {
		config.HostResource = alloctrace.Wrap(config.HostResource)
		core := &engineCore{Config: config, space: config.Resource.Space()}
		core.what, core.end = "the engine", config.Backend.Close
		return &Engine{core: core, resource: alloctrace.Wrap(config.Resource), stream: config.Stream}
	}
}

// orUnusable turns a nil or zero Engine into a view whose every call fails.
func (e *Engine) orUnusable() *Engine {
	if e == nil || e.core == nil {
		return &Engine{core: &engineCore{}, isView: true, err: errors.New("the engine is nil; get one from cpu.New or cuda.New")}
	}
	return e
}

// Backend returns "cpu" or "cuda".
func (e *Engine) Backend() string { return e.orUnusable().core.Name }

// DeviceName returns the model of the CPU or the GPU.
func (e *Engine) DeviceName() string { return e.orUnusable().core.Device }

// Space returns where the engine's results live.
func (e *Engine) Space() alloc.Space { return e.orUnusable().core.space }

// Stream returns the stream that the engine queues its work on: nil on the CPU.
func (e *Engine) Stream() alloc.Stream { return e.orUnusable().stream }

// On returns a view of e that queues its work, allocations and frees on stream,
// which must outlive the view's results. A nil stream is the engine's own.
// A view is cheap, needs no Close, and ends with its engine.
func (e *Engine) On(stream alloc.Stream) *Engine {
	view := *e.orUnusable()
	view.stream, view.isView = stream, true
	if stream == nil {
		view.stream = view.core.Stream
	}
	return &view
}

// Using returns a view of e that takes scratch and results from resource,
// which must be of e's space and outlive the view's results.
func (e *Engine) Using(resource alloc.Resource) *Engine {
	view := *e.orUnusable()
	view.isView = true
	switch {
	case resource == nil:
		view.err = errors.New("the resource is nil; pass one to Engine.Using")
	case resource.Space() != e.Space():
		view.err = fmt.Errorf("the resource gives %v memory; pass one that gives %v memory", resource.Space(), e.Space())
	default:
		view.resource = alloctrace.Wrap(resource)
	}
	return &view
}

// Synchronize returns when all work queued on the engine's stream has run.
func (e *Engine) Synchronize(ctx context.Context) error {
	return e.run(ctx, "synchronize", func(op *operation) error { return op.backend.Synchronize(&op.Call) })
}

// Close refuses further calls. Those that are running finish, and results stay
// valid until their own Close. Closing twice, or closing a view, does nothing.
func (e *Engine) Close() error {
	if e.orUnusable().isView {
		return nil
	}
	return e.core.close()
}
