// Package cpu builds grids on the host's cores. It is pure Go, with AVX2 and
// AVX-512 assembly where the processor has them; the build tag purego turns that
// off. The bytes of a grid depend on neither that nor the number of threads.
package cpu

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

// Option adjusts an engine.
type Option func(*settings) error

type settings struct {
	resource        alloc.Resource
	threads, budget int
}

// WithResource takes all scratch and results from r, which must give host memory
// and outlive the engine and its results. The default is an [alloc.Mapped] of
// the engine's own.
func WithResource(r alloc.Resource) Option {
	return func(s *settings) error {
		if r == nil {
			return errors.New("the resource is nil; pass one, or leave WithResource out")
		}
		if !r.Space().IsHost() {
			return fmt.Errorf("the resource gives %v memory; pass one that gives host memory", r.Space())
		}
		s.resource = r
		return nil
	}
}

// WithThreads lets each call use at most n threads. The default, and what 0
// means, is GOMAXPROCS.
func WithThreads(n int) Option {
	return func(s *settings) error {
		if s.threads = n; n < 0 {
			return fmt.Errorf("cannot use %d threads; give a positive number, or 0 for all cores", n)
		}
		return nil
	}
}

// WithBudget caps the bytes that one call holds at once, its result included.
// A call plans its scratch to fit, and fails with [alloc.ErrOutOfMemory] if it
// cannot. The default, and what 0 means, is no cap.
func WithBudget(bytes int) Option {
	return func(s *settings) error {
		if s.budget = bytes; bytes < 0 {
			return fmt.Errorf("the budget is %d bytes; give a positive number, or 0 for none", bytes)
		}
		return nil
	}
}

// New returns an engine that works in host memory. Close it when done.
func New(options ...Option) (*grid.Engine, error) {
	var s settings
	for _, option := range options {
		if option == nil {
			continue
		}
		if err := option(&s); err != nil {
			return nil, fmt.Errorf("cpu: %w", err)
		}
	}
	paths := kernel.Paths()
	h := &host{threads: s.threads, path: paths[len(paths)-1]}
	if h.threads == 0 {
		h.threads = runtime.GOMAXPROCS(0)
	}
	if s.resource == nil {
		h.owned = alloc.NewMapped()
		s.resource = h.owned
	}
	return backend.NewEngine(backend.Config{
		Backend: h, Name: "cpu", Device: processorName(),
		Resource: s.resource, HostResource: s.resource, Budget: s.budget,
	}).(*grid.Engine), nil
}

func processorName() string {
	if name := strings.TrimSpace(cpuid.CPU.BrandName); name != "" {
		return name
	}
	return runtime.GOARCH + " processor"
}
