package driver

import "unsafe"

var (
	cuStreamCreate      = declare("cuStreamCreate")
	cuStreamDestroy     = declare("cuStreamDestroy_v2")
	cuStreamGetID       = declare("cuStreamGetId")
	cuStreamGetCtx      = declare("cuStreamGetCtx")
	cuStreamQuery       = declare("cuStreamQuery")
	cuStreamSynchronize = declare("cuStreamSynchronize")
	cuStreamIsCapturing = declare("cuStreamIsCapturing")
	cuStreamWaitEvent   = declare("cuStreamWaitEvent")
	cuEventCreate       = declare("cuEventCreate")
	cuEventDestroy      = declare("cuEventDestroy_v2")
	cuEventRecord       = declare("cuEventRecord")
	cuEventQuery        = declare("cuEventQuery")
	cuEventSynchronize  = declare("cuEventSynchronize")
)

// Stream is a CUstream.
type Stream uintptr

// Event is a CUevent.
type Event uintptr

// The special stream handles.
const (
	NullStream      Stream = 0
	LegacyStream    Stream = 1
	PerThreadStream Stream = 2
)

// NewStream creates a stream that does not order against the legacy one.
func (c *Context) NewStream() (stream Stream, err error) {
	const nonBlocking = 1
	err = c.create(cuStreamCreate, uintptr(unsafe.Pointer(&stream)), nonBlocking)
	return stream, err
}

// DestroyStream undoes NewStream.
func (c *Context) DestroyStream(stream Stream) error {
	return c.destroy(cuStreamDestroy, uintptr(stream))
}

// StreamID returns a number that no other stream of this process has or will have.
func (c *Context) StreamID(stream Stream) (id uint64, err error) {
	err = c.call(cuStreamGetID, uintptr(stream), uintptr(unsafe.Pointer(&id)))
	return id, err
}

// Owns reports whether a stream belongs to this context.
func (c *Context) Owns(stream Stream) (bool, error) {
	var owner uintptr
	err := c.call(cuStreamGetCtx, uintptr(stream), uintptr(unsafe.Pointer(&owner)))
	return owner == c.handle, err
}

// IsCapturing reports whether work on a stream goes into a graph.
func (c *Context) IsCapturing(stream Stream) (bool, error) {
	var status int32
	err := c.call(cuStreamIsCapturing, uintptr(stream), uintptr(unsafe.Pointer(&status)))
	return status != 0, err
}

// StreamIsIdle reports whether all work on a stream has run.
func (c *Context) StreamIsIdle(stream Stream) (bool, error) {
	return c.query(cuStreamQuery, uintptr(stream))
}

// SynchronizeStream waits until all work on a stream has run.
func (c *Context) SynchronizeStream(stream Stream) error {
	return c.call(cuStreamSynchronize, uintptr(stream))
}

// NewEvent creates an event without timing.
func (c *Context) NewEvent() (event Event, err error) {
	const disableTiming = 2
	err = c.create(cuEventCreate, uintptr(unsafe.Pointer(&event)), disableTiming)
	return event, err
}

// DestroyEvent undoes NewEvent.
func (c *Context) DestroyEvent(event Event) error { return c.destroy(cuEventDestroy, uintptr(event)) }

// Record sets an event to the work now on a stream.
func (c *Context) Record(event Event, stream Stream) error {
	return c.call(cuEventRecord, uintptr(event), uintptr(stream))
}

// Wait holds a stream back until an event is complete.
func (c *Context) Wait(stream Stream, event Event) error {
	return c.call(cuStreamWaitEvent, uintptr(stream), uintptr(event), 0)
}

// EventIsComplete reports whether an event's latest record has been reached.
func (c *Context) EventIsComplete(event Event) (bool, error) {
	return c.query(cuEventQuery, uintptr(event))
}

// SynchronizeEvent waits until an event is complete.
func (c *Context) SynchronizeEvent(event Event) error {
	return c.call(cuEventSynchronize, uintptr(event))
}

func (c *Context) query(function symbol, handle uintptr) (bool, error) {
	if err := c.Err(); err != nil {
		return false, err
	}
	code := c.library.invoke(function, c.handle, []uintptr{handle})
	if code == notReady {
		return false, nil
	}
	return code == success, c.errorOf(function, code)
}
