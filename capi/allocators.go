//go:build cgo && unix

package main

// #include "voxtree.h"
import "C"

import (
	"errors"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda"
)

// allocator is a resource that counts what it is asked for.
type allocator struct {
	*alloc.Stats
	trim, end func() error
}

func nothing() error { return nil }

func newAllocator(r alloc.Resource, limit C.int64_t, trim, end func() error) *allocator {
	if limit > 0 {
		r = alloc.Limit(r, int(limit))
	}
	return &allocator{alloc.NewStats(r), trim, end}
}

type pool interface {
	alloc.Resource
	Trim() error
	Close() error
}

func (c *session) poolAllocatorCreate(device C.int32_t, options *C.voxtree_pool_allocator_options, result *C.voxtree_allocator) error {
	need(result, "the pointer for the allocator")
	a := c.newPool(spaceOf(device), optional(options, "the pool's options"))
	*result = c.open(allocatorKind, a, a.end)
	return nil
}

func (c *session) newPool(space alloc.Space, o *C.voxtree_pool_allocator_options) *allocator {
	checkPoolOptions(space, o)
	var p pool
	switch {
	case o.kind == C.VOXTREE_POOL_NONE:
		return newAllocator(alloc.StreamOrdered(deviceOf(space).Malloc()), o.limit, nothing, nothing)
	case o.kind == C.VOXTREE_POOL_PINNED:
		p = bestFit(alloc.StreamOrdered(deviceOf(space).Pinned()), o)
	case o.kind == C.VOXTREE_POOL_BEST_FIT:
		p = bestFit(c.upstreamOf(space, o.upstream), o)
	case space.IsHost():
		p = alloc.NewMapped()
	default:
		p = driverPool(deviceOf(space), o)
	}
	return newAllocator(p, o.limit, p.Trim, p.Close)
}

func checkPoolOptions(space alloc.Space, o *C.voxtree_pool_allocator_options) {
	enumOf[int](o.kind, C.VOXTREE_POOL_NONE, "voxtree_pool_kind")
	isBestFit, isPinned := o.kind == C.VOXTREE_POOL_BEST_FIT, o.kind == C.VOXTREE_POOL_PINNED
	isDriverPool := o.kind == C.VOXTREE_POOL_DEFAULT && !space.IsHost()
	isBorrowed := addressIn(&o.driver_pool) != 0
	switch {
	case min(o.limit, o.initial_size, o.max_size, o.release_threshold) < 0:
		refuse("a size in the pool's options is negative; give bytes, or 0")
	case space.IsHost() && (isPinned || o.kind == C.VOXTREE_POOL_NONE):
		refuse("VOXTREE_POOL_PINNED and VOXTREE_POOL_NONE take their memory from a GPU's driver; give the index of one")
	case o.upstream != 0 && !isBestFit, o.initial_size|o.max_size != 0 && !isBestFit && !isPinned,
		isBorrowed && !isDriverPool, o.release_threshold != 0 && (!isDriverPool || isBorrowed):
		refuse("the pool's options set a field that is for another kind of pool; leave it 0")
	}
}

// upstreamOf returns what a best-fit pool draws on.
func (c *session) upstreamOf(space alloc.Space, handle C.voxtree_allocator) alloc.Resource {
	upstream := c.resourceOf(handle)
	switch {
	case upstream == nil && space.IsHost():
		return freshPages
	case upstream == nil:
		return alloc.StreamOrdered(deviceOf(space).Malloc())
	case upstream.Space() != space:
		refuse("the upstream allocator gives %v memory; give one of %v memory", upstream.Space(), space)
	}
	return upstream
}

// freshPages serves host pools, which keep idle memory themselves.
var freshPages = trimming{alloc.NewMapped()}

type trimming struct{ *alloc.Mapped }

func (t trimming) Free(b alloc.Block, s alloc.Stream) error {
	return errors.Join(t.Mapped.Free(b, s), t.Trim())
}

func bestFit(upstream alloc.Resource, o *C.voxtree_pool_allocator_options) pool {
	options := []alloc.PoolOption{alloc.WithInitialSize(int(o.initial_size))}
	if o.max_size > 0 {
		options = append(options, alloc.WithMaxSize(int(o.max_size)))
	}
	return sure(alloc.NewPool(upstream, options...))
}

func driverPool(device *cuda.Device, o *C.voxtree_pool_allocator_options) pool {
	switch borrowed := addressIn(&o.driver_pool); {
	case !device.Info().HasMemoryPools:
		refuse("%v has no memory pools; give the engine an allocator of yours, or a pool of the kind VOXTREE_POOL_BEST_FIT: %w",
			device, errors.ErrUnsupported)
	case borrowed != 0:
		return sure(device.BorrowPool(borrowed))
	case o.release_threshold > 0:
		return sure(device.NewPool(cuda.WithReleaseThreshold(int(o.release_threshold))))
	}
	return sure(device.NewPool())
}

// allocatorOf also takes an engine.
func (c *session) allocatorOf(handle C.voxtree_handle) *allocator {
	value := c.use(handle, allocatorKind, engineKind).value
	if e, ok := value.(*engine); ok {
		return e.allocator
	}
	return value.(*allocator)
}

func (c *session) allocatorGetUsage(handle C.voxtree_allocator, usage *C.voxtree_usage) error {
	u := c.allocatorOf(handle).Usage()
	fill(usage, &C.voxtree_usage{
		bytes: C.int64_t(u.Bytes), peak_bytes: C.int64_t(u.PeakBytes), total_bytes: C.int64_t(u.TotalBytes),
		blocks: C.int64_t(u.Blocks), peak_blocks: C.int64_t(u.PeakBlocks), total_blocks: C.int64_t(u.TotalBlocks),
	})
	return nil
}

func (c *session) allocatorResetPeaks(handle C.voxtree_allocator) error {
	c.allocatorOf(handle).ResetPeaks()
	return nil
}

func (c *session) allocatorTrim(handle C.voxtree_allocator) error {
	return c.allocatorOf(handle).trim()
}
