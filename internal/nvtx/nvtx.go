// Package nvtx marks spans of time for NVIDIA's profilers, in the domain
// "voxtree". It does so in the GPU build, in a process that a profiler started.
// Anywhere else a call costs a branch.
package nvtx

import "github.com/voxtree/voxtree/alloc"

// Range is a span that has started. The zero Range marks nothing.
type Range struct {
	id   uint64
	open bool
}

// Start opens a range. Ranges need not nest, and belong to no thread.
func Start(name string) Range {
	if !Enabled() {
		return Range{}
	}
	return Range{id: startRange(name), open: true}
}

// End closes r. Call it once, from any goroutine.
func (r Range) End() {
	if r.open {
		endRange(r.id)
	}
}

// Resource returns a resource that marks each call of r with a range named
// "allocate" or "free". With no profiler attached it returns r.
func Resource(r alloc.Resource) alloc.Resource {
	if !Enabled() {
		return r
	}
	return &marked{r}
}

type marked struct{ alloc.Resource }

func (m *marked) Allocate(r alloc.Request) (alloc.Block, error) {
	if r.Size != 0 {
		defer Start("allocate").End()
	}
	return m.Resource.Allocate(r)
}

func (m *marked) Free(b alloc.Block, s alloc.Stream) error {
	if b.IsNull() {
		return nil
	}
	defer Start("free").End()
	return m.Resource.Free(b, s)
}
