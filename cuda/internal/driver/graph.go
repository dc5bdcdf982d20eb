package driver

import (
	"errors"
	"runtime"
	"unsafe"
)

var (
	cuStreamBeginCapture = declare("cuStreamBeginCapture_v2")
	cuStreamEndCapture   = declare("cuStreamEndCapture")
	cuGraphInstantiate   = declare("cuGraphInstantiateWithFlags")
	cuGraphLaunch        = declare("cuGraphLaunch")
	cuGraphDestroy       = declare("cuGraphDestroy")
	cuGraphExecDestroy   = declare("cuGraphExecDestroy")
)

// Graph is a CUgraphExec. Tests use graphs as a caller's own CUDA code would.
type Graph uintptr

// Capture returns a graph of what queue puts on a stream, in the strictest
// mode: any call that a graph could not replay fails the capture.
func (c *Context) Capture(stream Stream, queue func() error) (Graph, error) {
	const global = 0
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.call(cuStreamBeginCapture, uintptr(stream), global); err != nil {
		return 0, err
	}
	var (
		captured uintptr
		graph    Graph
	)
	if err := errors.Join(queue(), c.call(cuStreamEndCapture, uintptr(stream), uintptr(unsafe.Pointer(&captured)))); err != nil {
		return 0, err
	}
	err := c.create(cuGraphInstantiate, uintptr(unsafe.Pointer(&graph)), captured, 0)
	return graph, errors.Join(err, c.call(cuGraphDestroy, captured))
}

// LaunchGraph queues a graph.
func (c *Context) LaunchGraph(graph Graph, stream Stream) error {
	return c.call(cuGraphLaunch, uintptr(graph), uintptr(stream))
}

// DestroyGraph undoes Capture.
func (c *Context) DestroyGraph(graph Graph) error {
	return c.destroy(cuGraphExecDestroy, uintptr(graph))
}
