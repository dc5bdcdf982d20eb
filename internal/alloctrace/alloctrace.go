// Package alloctrace prints allocations when VOXTREE_TRACE_ALLOCS asks for it:
// 1 for those from 256 KiB up, 2 for all. Failures are printed at any size.
package alloctrace

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/bytesize"
)

const variable = "VOXTREE_TRACE_ALLOCS"

var processTracer = sync.OnceValue(func() *tracer { return newTracer(os.Getenv(variable), os.Stderr) })

// Wrap returns a resource that prints r's calls to standard error, or r itself
// if tracing is off or r is traced already. The variable is read once.
func Wrap(r alloc.Resource) alloc.Resource { return processTracer().wrap(r) }

// tracer is the output and the totals that all traced resources share.
type tracer struct {
	out     io.Writer
	minSize int
	mu      sync.Mutex
	live    map[alloc.Space]int
}

// newTracer returns nil if level turns tracing off.
func newTracer(level string, out io.Writer) *tracer {
	t := &tracer{out: out, live: make(map[alloc.Space]int)}
	switch level {
	case "", "0":
		return nil
	case "1":
		t.minSize = 256 << 10
	case "2":
	default:
		fmt.Fprintf(out, "voxtree: ignoring %s=%q; use 1 to trace blocks from 256 KiB up, or 2 for all\n", variable, level)
		return nil
	}
	return t
}

// traced marks a resource, so that wrapping it again does not count twice.
type traced struct{ alloc.Resource }

func (t *tracer) wrap(r alloc.Resource) alloc.Resource {
	if _, already := r.(*traced); t == nil || r == nil || already {
		return r
	}
	ops := make(map[uintptr]string) // a free does not say who had asked
	return &traced{alloc.Observe(r, func(c alloc.Call) { t.note(c, r.Space(), ops) })}
}

func (t *tracer) note(c alloc.Call, space alloc.Space, ops map[uintptr]string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	address, size := c.Block.Address(), c.Block.Size
	var verb string
	switch c.Action {
	case alloc.Allocated:
		verb, ops[address] = "allocate", c.Op
		t.live[space] += size
	case alloc.AllocateFailed:
		verb = "allocate failure"
	case alloc.Freeing:
		verb, c.Op = "free", ops[address]
		delete(ops, address)
		t.live[space] -= size
	case alloc.FreeFailed:
		verb = "free failure"
		t.live[space] += size
	}
	if size >= t.minSize || c.Err != nil {
		fmt.Fprintf(t.out, "voxtree: %v: %s %s\n", space, verb, describe(c, t.live[space]))
	}
}

func describe(c alloc.Call, live int) string {
	text := bytesize.Exact(c.Block.Size)
	if !c.Block.IsNull() {
		text += fmt.Sprintf(" at %#x", c.Block.Address())
	}
	if c.Op != "" {
		text += " for " + c.Op
	}
	stream := "none"
	if c.Stream != nil {
		stream = fmt.Sprintf("%#x", c.Stream.Handle())
	}
	text += fmt.Sprintf(", stream %s, live %s", stream, bytesize.Format(live))
	if c.Err != nil {
		text += ": " + c.Err.Error()
	}
	return text
}
