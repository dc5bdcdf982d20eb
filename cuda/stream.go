package cuda

import (
	"errors"
	"fmt"
	"sync"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

type streamKind int

const (
	defaultStream streamKind = iota
	ownedStream
	borrowedStream
)

// Stream is a CUDA stream, as an [alloc.Stream].
type Stream struct {
	device *Device
	handle driver.Stream
	id     uint64
	kind   streamKind

	mu     sync.RWMutex
	closed bool
}

// DefaultStream returns the legacy default stream, which engines use unless
// they are given another.
func (d *Device) DefaultStream() *Stream {
	if d.isMissing() {
		return nil
	}
	return d.defaultStream
}

// NewStream creates a non-blocking stream, which must be closed.
func (d *Device) NewStream() (*Stream, error) {
	if d.isMissing() {
		return nil, errNoDevice
	}
	handle, err := d.context.NewStream()
	if err != nil {
		return nil, err
	}
	stream, err := d.newStream(handle, ownedStream)
	if err != nil {
		return nil, backend.First(err, d.context.DestroyStream(handle))
	}
	return stream, nil
}

// BorrowStream wraps a CUstream or cudaStream_t of this device, which must
// outlive all that is built on it. Handles 0 and 1 are the default stream.
func (d *Device) BorrowStream(handle uintptr) (*Stream, error) {
	if d.isMissing() {
		return nil, errNoDevice
	}
	switch driver.Stream(handle) {
	case driver.NullStream, driver.LegacyStream:
		return d.defaultStream, nil
	case driver.PerThreadStream:
		return nil, errors.New("the per-thread default stream changes as a goroutine moves between threads; pass a stream of its own")
	}
	owned, err := d.context.Owns(driver.Stream(handle))
	if err != nil {
		return nil, err
	}
	if !owned {
		return nil, fmt.Errorf("stream %#x does not belong to the primary context of %v; open the device that made it", handle, d)
	}
	return d.newStream(driver.Stream(handle), borrowedStream)
}

func (d *Device) newStream(handle driver.Stream, kind streamKind) (*Stream, error) {
	id, err := d.context.StreamID(handle)
	if err != nil {
		return nil, err
	}
	return &Stream{device: d, handle: handle, id: id, kind: kind}, nil
}

// streamOf returns an alloc.Stream as one of this device's.
func (d *Device) streamOf(stream alloc.Stream) (*Stream, error) {
	s, ok := stream.(*Stream)
	if !ok || s.isMissing() || s.device.info.Index != d.info.Index {
		return nil, fmt.Errorf("the stream is not one of %v; get one from its NewStream or BorrowStream", d)
	}
	return s, nil
}

var errNoStream = errors.New("cuda: the stream is nil; get one from a Device")

func (s *Stream) isMissing() bool { return s == nil || s.device == nil }

// ID implements [alloc.Stream].
func (s *Stream) ID() uint64 {
	if s.isMissing() {
		return 0
	}
	return s.id
}

// Handle returns the CUstream.
func (s *Stream) Handle() uintptr {
	if s.isMissing() {
		return 0
	}
	return uintptr(s.handle)
}

// Durable tells an [alloc.Pool] that Record stays safe for good, so that the
// pool need not record an event at each free. A borrowed stream is not durable.
func (s *Stream) Durable() bool { return !s.isMissing() && s.kind != borrowedStream }

// ifOpen runs call, unless Close has already drained and destroyed the stream.
func (s *Stream) ifOpen(call func() error) (open bool, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.closed {
		return false, nil
	}
	return true, call()
}

// Synchronize implements [alloc.Stream].
func (s *Stream) Synchronize() error {
	if s.isMissing() {
		return errNoStream
	}
	_, err := s.ifOpen(func() error { return s.device.context.SynchronizeStream(s.handle) })
	return err
}

// NewEvent implements [alloc.Stream].
func (s *Stream) NewEvent() (alloc.Event, error) {
	if s.isMissing() {
		return nil, errNoStream
	}
	context := s.device.context
	handle, err := context.NewEvent()
	if err != nil {
		return nil, err
	}
	return &event{context, handle, sync.OnceValue(func() error { return context.DestroyEvent(handle) })}, nil
}

// Record implements [alloc.Stream].
func (s *Stream) Record(e alloc.Event) error {
	if s.isMissing() {
		return errNoStream
	}
	native, err := eventOf(e)
	if err == nil {
		_, err = s.ifOpen(func() error { return s.device.context.Record(native.handle, s.handle) })
	}
	return err
}

// Wait implements [alloc.Stream]. A closed stream waits on the host, so that
// what follows on it, such as a late free, is still in order.
func (s *Stream) Wait(e alloc.Event) error {
	if s.isMissing() {
		return errNoStream
	}
	native, err := eventOf(e)
	if err != nil {
		return err
	}
	open, err := s.ifOpen(func() error { return s.device.context.Wait(s.handle, native.handle) })
	if !open {
		return e.Synchronize()
	}
	return err
}

// Close waits for the work on a stream from NewStream, and destroys it. What
// was built on it stays valid. For other streams it does nothing.
func (s *Stream) Close() error {
	if s.isMissing() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kind != ownedStream || s.closed {
		return nil
	}
	s.closed = true
	return backend.First(s.device.context.SynchronizeStream(s.handle), s.device.context.DestroyStream(s.handle))
}

var errStreamClosed = fmt.Errorf("the stream is %w", grid.ErrClosed)

type event struct {
	context *driver.Context
	handle  driver.Event
	destroy func() error
}

func eventOf(e alloc.Event) (*event, error) {
	native, ok := e.(*event)
	if !ok {
		return nil, fmt.Errorf("the event is a %T; get one from a CUDA stream's NewEvent", e)
	}
	return native, nil
}

func (e *event) Synchronize() error { return e.context.SynchronizeEvent(e.handle) }
func (e *event) Close() error       { return e.destroy() }
