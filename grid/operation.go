package grid

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/nvtx"
)

// operation is one call of an engine: what it reads, and what it has made.
type operation struct {
	backend.Call
	engine  *Engine
	core    *engineCore
	backend backend.Backend
	inputs  []*storage
	written []*storage // those of the inputs that the call changes
	results []*storage
	// longNames are for the resulting grid: see nameAs.
	longNames longNames
	isNamed   bool
}

func (e *Engine) newMemory(op string) *backend.Memory {
	return &backend.Memory{Resource: e.resource, Stream: e.stream, Op: op, Budget: e.core.Budget}
}

// run calls body and then frees its scratch. If anything fails, the results
// that body made are freed too.
func (e *Engine) run(ctx context.Context, name string, body func(*operation) error) error {
	e = e.orUnusable()
	if err := e.core.hold(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	memory := e.newMemory(name)
	err := e.runIn(ctx, name, memory, func(op *operation) error { return backend.First(body(op), memory.FreeAll()) })
	return backend.First(err, e.core.release())
}

// produce is run for a body with a result.
func produce[T any](ctx context.Context, e *Engine, name string, body func(*operation) (*T, error)) (*T, error) {
	var result *T
	err := e.run(ctx, name, func(op *operation) (err error) {
		result, err = body(op)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// runIn is run for a caller that holds the engine and keeps the memory.
func (e *Engine) runIn(ctx context.Context, name string, memory *backend.Memory, body func(*operation) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	if err := backend.First(e.err, ctx.Err()); err != nil {
		return err
	}
	leave, err := e.core.Backend.Enter(e.stream)
	if err != nil {
		return err
	}
	defer leave()
	defer nvtx.Start(name).End()

	op := &operation{Call: backend.Call{Context: ctx, Memory: memory}, engine: e, core: e.core, backend: e.core.Backend}
	err = body(op)
	op.EndStage()
	for _, output := range op.written {
		err = backend.First(err, output.endWrite(e.stream))
	}
	for _, input := range op.inputs {
		err = backend.First(err, input.endUse(e.stream), input.release())
	}
	if err != nil {
		for _, result := range op.results {
			_ = result.close() // the first failure is the one to report
		}
	}
	return err
}

// read keeps s alive, and ordered on the stream, for the rest of the call.
// It may be on the host or in the engine's space.
func (op *operation) read(s *storage) error {
	if !s.space.IsHost() && s.space != op.core.space {
		return fmt.Errorf("%s is in the memory of %v, and this engine works in %v memory; "+
			"use an engine of that device, or download it with one", s.what, s.space, op.core.space)
	}
	if err := s.hold(); err != nil {
		return err
	}
	op.inputs = append(op.inputs, s)
	return s.beginUse(op.Stream)
}

// write orders the rest of the call behind every earlier use of s, which it has
// read, and every later use behind the call.
func (op *operation) write(s *storage) error {
	op.written = append(op.written, s)
	return s.beginWrite(op.Stream)
}

// keep makes a result of a block of memory.
func (op *operation) keep(what string, memory *backend.Memory, block alloc.Block) *storage {
	core, buffer := op.core, memory.Detach(block)
	core.extend()
	result := ownedStorage(what, memory.Resource.Space(), buffer, func() error {
		return backend.First(core.within(func() error { return buffer.Free(buffer.Stream()) }), core.release())
	})
	op.results = append(op.results, result)
	return result
}

// within runs a cleanup where the backend's resources expect to be called. It
// runs it even on a device that has failed, so that the books still balance.
func (c *engineCore) within(cleanup func() error) error {
	leave, err := c.Backend.Enter(nil)
	if err == nil {
		defer leave()
	}
	return backend.First(err, cleanup())
}
