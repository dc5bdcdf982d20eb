//go:build cuda

package cuda_test

import (
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/conformance"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/internal/gputest"
)

func conform(t *testing.T, device *cuda.Device, resource alloc.Resource) {
	conformance.TestEngine(t, conformance.Subject{
		Engine:   kept(cuda.New(device, cuda.WithResource(resource)))(t),
		Resource: resource,
		Fill:     device.Fill,
		Streams:  []alloc.Stream{kept(device.NewStream())(t), kept(device.NewStream())(t)},
	})
}

func TestConformanceOnDriverPool(t *testing.T) {
	device := gputest.Device(t)
	conform(t, device, kept(device.NewPool())(t))
}

func TestConformanceOnOwnPool(t *testing.T) {
	device := gputest.Device(t)
	conform(t, device, kept(alloc.NewPool(plainMemory(device)))(t))
}

// TestSanitized is the one to run under compute-sanitizer: a pool would hide overruns.
func TestSanitized(t *testing.T) {
	device := gputest.Device(t)
	conform(t, device, plainMemory(device))
	t.Run("chunks and growth", func(t *testing.T) { checkSmallSteps(t, device) })
	t.Run("millions of shuffled points", func(t *testing.T) { checkShuffledPoints(t, device) })
}
