package cpu_test

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/conformance"
	"github.com/voxtree/voxtree/cpu"
)

// The first configuration gets the whole suite, and the others its short form.
func TestConformance(t *testing.T) {
	mapped := alloc.NewMapped()
	defer mapped.Close()
	resources := map[string]alloc.Resource{"mapped": mapped, "heap": alloc.Heap()}
	configurations := []struct {
		resource string
		threads  int
	}{{"mapped", 5}, {"mapped", 1}, {"heap", 3}, {"heap", 1}}
	for i, c := range configurations {
		if c.resource == "mapped" && raceDetectorIsOn() {
			continue // it cannot see mapped memory
		}
		t.Run(fmt.Sprintf("%s memory, %d threads", c.resource, c.threads), func(t *testing.T) {
			if i > 0 {
				beShort(t)
			}
			r := resources[c.resource]
			engine := openEngine(t, cpu.WithResource(r), cpu.WithThreads(c.threads))
			conformance.TestEngine(t, conformance.Subject{Engine: engine, Resource: r})
		})
	}
}

func raceDetectorIsOn() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// beShort turns -short on until the end of the test.
func beShort(t *testing.T) {
	set := func(short bool) {
		if err := flag.Set("test.short", fmt.Sprint(short)); err != nil {
			t.Fatal(err)
		}
	}
	before := testing.Short()
	t.Cleanup(func() { set(before) })
	set(true)
}
