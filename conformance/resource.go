package conformance

import (
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/resourcetest"
)

// TestResource checks r, of any memory space, against the contract of
// [alloc.Resource]: empty and invalid requests, sizes, alignment, refusals,
// overlap, stream order and concurrent use. Run it under the race detector.
//
// r must be able to hold 16 MiB, and gets everything back. The checks use the
// nil stream and those given; pass two or more to cover blocks that change
// stream. Device memory is never touched. Reuse ahead of queued work can only
// be seen on streams with the method
//
//	Enqueue(work func())
//
// which runs work in the stream's order. For a resource that uses streams only
// through their interface, [NewLateStream] makes such streams.
func TestResource(t *testing.T, r alloc.Resource, streams ...alloc.Stream) {
	t.Helper()
	resourcetest.Run(t, r, streams...)
}

// TestSyncResource checks r against the contract of [alloc.SyncResource], as
// [TestResource] does without streams.
func TestSyncResource(t *testing.T, r alloc.SyncResource) {
	t.Helper()
	resourcetest.RunSync(t, r)
}

// NewLateStream returns a simulated stream for [TestResource]. It runs its work
// only when something waits for it, so a missing wait shows every time. Its
// handle is made up, and its events work only with others of its kind.
func NewLateStream() alloc.Stream { return alloctest.NewStream() }
