package conformance_test

import (
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/conformance"
	"github.com/voxtree/voxtree/cpu"
)

// The suites need a *testing.T, so these are the bodies of your own test functions.
var t *testing.T

// In a test function, with your own resource in place of the pool.
func ExampleTestResource() {
	pool, err := alloc.NewPool(alloc.Heap())
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	conformance.TestResource(t, pool, conformance.NewLateStream(), conformance.NewLateStream())
}

// In a test function, with an engine that is set up as your program's is.
func ExampleTestEngine() {
	engine, err := cpu.New(cpu.WithThreads(2))
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	conformance.TestEngine(t, conformance.Subject{Engine: engine, Resource: alloc.Heap()})
}
