package grid

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// operate is produce for an operator, whose failures have remedies of their own.
func (e *Engine) operate(ctx context.Context, name string, body func(*operation) (*Grid, error)) (*Grid, error) {
	g, err := produce(ctx, e, name, body)
	switch {
	case errors.Is(err, ErrOutOfRange):
		err = fmt.Errorf("%w; clip the grid first, or build it with an origin nearer to its voxels", err)
	case errors.Is(err, alloc.ErrOutOfMemory):
		err = operatorMemoryError{err}
	}
	return g, err
}

// sizeAdvice is how a backend ends an error about a result that is too large.
const sizeAdvice = "use a larger voxel size"

// operatorMemoryError rewords that advice, since an operator has no voxel size to choose.
type operatorMemoryError struct{ error }

func (e operatorMemoryError) Error() string {
	return strings.Replace(e.error.Error(), sizeAdvice, "use a smaller input or less growth", 1)
}

func (e operatorMemoryError) Unwrap() error { return e.error }

// chain takes a batch through any number of backend calls, and holds only the
// input and the output of the current one. After a failure it does nothing more.
type chain struct {
	op      *operation
	parts   []backend.Grid // the input of the next step; nil until somebody needs those of built
	built   backend.Grids  // the latest step's result
	headers []layout.Header
	err     error
}

func (op *operation) newChain(parts []backend.Grid, headers []layout.Header) *chain {
	return &chain{op: op, parts: parts, headers: headers}
}

// transform runs an operator on one grid. Its arguments have been checked, with
// the outcome invalid, and steps says what it does.
func (e *Engine) transform(ctx context.Context, name string, g *Grid, invalid error, steps func(*chain)) (*Grid, error) {
	return e.operate(ctx, name, func(op *operation) (*Grid, error) {
		if invalid != nil {
			return nil, invalid
		}
		parts, err := op.readGrid(g)
		if err != nil {
			return nil, err
		}
		c := op.newChain(parts, g.headers)
		steps(c)
		return c.finish()
	})
}

func (c *chain) input() []backend.Grid {
	if c.parts == nil {
		c.parts = partsOf(c.built)
	}
	return c.parts
}

// isSpent reports whether further steps would change nothing.
func (c *chain) isSpent() bool { return c.err != nil || leavesIn(c.input()) == 0 }

func (c *chain) apply(call func(in []backend.Grid) (backend.Grids, error)) {
	if c.err = backend.First(c.err, c.op.Context.Err()); c.err != nil {
		return
	}
	built, err := c.op.step(func() (backend.Grids, error) { return call(c.input()) })
	if c.err = err; err == nil {
		c.op.Release(c.built.Block)
		c.built, c.parts = built, nil
	}
}

func (c *chain) dilate(stencil backend.Stencil) {
	c.apply(func(in []backend.Grid) (backend.Grids, error) {
		return c.op.backend.Dilate(&c.op.Call, in, stencil, c.headers)
	})
}

func (c *chain) filter(filter backend.Filter) {
	c.apply(func(in []backend.Grid) (backend.Grids, error) {
		return c.op.backend.Filter(&c.op.Call, in, filter, c.headers)
	})
}

var sameRules = [3]backend.Rule{backend.Same, backend.Same, backend.Same}

// spreadOnce shares its input evenly among the members of the result, in order.
func (c *chain) spreadOnce(rules [3]backend.Rule) {
	c.apply(func(in []backend.Grid) (backend.Grids, error) {
		targets, each := make([]int, len(in)), len(in)/len(c.headers)
		for i := range targets {
			targets[i] = i / each
		}
		return c.op.backend.Spread(&c.op.Call, in, targets, rules, c.headers)
	})
}

// finish returns the last step's result, or a copy if there was no step.
func (c *chain) finish() (*Grid, error) {
	if c.built.Block.IsNull() {
		c.spreadOnce(sameRules)
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.op.keepGrid(c.built, c.headers, false)
}
