package alloc

// Stream is a queue of work that runs in order, later than it is queued.
// A nil Stream stands for the host, whose work is done when a call returns.
// Streams are safe for concurrent use.
type Stream interface {
	// ID tells this stream from every other, for the life of the process.
	ID() uint64
	// Handle is the native handle, such as a CUstream. It may be reused once
	// the stream is destroyed.
	Handle() uintptr
	// Synchronize returns when all work queued so far has run.
	Synchronize() error
	// NewEvent returns an event that counts as complete until it is recorded.
	NewEvent() (Event, error)
	// Record sets e to complete when all work queued so far has run.
	Record(e Event) error
	// Wait holds later work on this stream back until e's latest record is
	// complete. It does not block the caller, and later records don't move it.
	Wait(e Event) error
}

// Event marks a point in a Stream. It outlives the stream that made it.
type Event interface {
	// Synchronize returns when the latest record is complete.
	Synchronize() error
	// Close releases the event. Waits already queued are unaffected.
	Close() error
}
