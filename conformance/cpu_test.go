package conformance_test

import (
	"fmt"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/conformance"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/internal/testrun"
)

// A quick run has the suite's short form, once. A full run has the whole suite, and
// then the short form in other configurations. This test is not in package cpu, where
// the suite would be compiled a second time.
func TestCPU(t *testing.T) {
	mapped := alloc.NewMapped()
	defer mapped.Close()
	resources := map[string]alloc.Resource{"mapped": mapped, "heap": alloc.Heap()}
	configurations := []struct {
		resource string
		threads  int
	}{{"mapped", 5}, {"mapped", 1}, {"heap", 3}, {"heap", 1}}
	for i, c := range configurations {
		if c.resource == "mapped" && testrun.HasRaceDetector() {
			continue // it cannot see mapped memory
		}
		t.Run(fmt.Sprintf("%s memory, %d threads", c.resource, c.threads), func(t *testing.T) {
			if i > 0 || !testrun.IsFull() {
				testrun.Shorten(t)
			}
			r := resources[c.resource]
			engine, err := cpu.New(cpu.WithResource(r), cpu.WithThreads(c.threads))
			if err != nil {
				t.Fatal(err)
			}
			defer engine.Close()
			conformance.TestEngine(t, conformance.Subject{Engine: engine, Resource: r})
		})
		if !testrun.IsFull() {
			return
		}
	}
}

func TestHostResources(t *testing.T) {
	conformance.TestResource(t, alloc.Heap(), conformance.NewLateStream(), conformance.NewLateStream())
	conformance.TestSyncResource(t, alloc.Synchronous(alloc.Heap(), conformance.NewLateStream()))
}
