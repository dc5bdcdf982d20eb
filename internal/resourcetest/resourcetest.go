// Package resourcetest is the suite behind conformance.TestResource. Tests of alloc
// call it here, since conformance and all below it would be compiled anew for them.
package resourcetest

import (
	"testing"

	"github.com/voxtree/voxtree/alloc"
)

// Run checks r against the contract of [alloc.Resource], on the nil stream and those given.
func Run(t *testing.T, r alloc.Resource, streams ...alloc.Stream) {
	t.Helper()
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) {
			if err := rule.check(subject{r, streams}); err != nil {
				t.Error(err)
			}
		})
	}
}

// RunSync checks r against the contract of [alloc.SyncResource].
func RunSync(t *testing.T, r alloc.SyncResource) {
	t.Helper()
	Run(t, resourceOfSync{r})
}

// resourceOfSync passes on every call as it is. alloc.StreamOrdered would answer
// empty and invalid requests itself, and hide what r does with them.
type resourceOfSync struct{ alloc.SyncResource }

func (r resourceOfSync) Allocate(request alloc.Request) (alloc.Block, error) {
	return r.AllocateSync(request.Size, request.Align)
}

func (r resourceOfSync) Free(b alloc.Block, _ alloc.Stream) error { return r.FreeSync(b) }
