// Package alloctest has test doubles for code that uses package alloc: streams
// that run their work late, made-up device memory, and adaptors that poison or
// refuse.
package alloctest

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/voxtree/voxtree/alloc"
)

// world guards every stream and event, since one stream's wait runs another's work.
var world sync.Mutex

var lastID atomic.Uint64

// ErrDestroyed is the error of any call on a destroyed Stream.
var ErrDestroyed = errors.New("alloctest: the stream is destroyed")

// Stream is a simulated alloc.Stream that runs its work as late as it may: only
// when something waits for it, or on Advance. A missing wait therefore shows
// every time, and not by chance.
type Stream struct {
	id        uint64
	durable   bool
	queue     []func()
	done      int // items run; queue holds those after them
	destroyed bool
	counts    Counts
}

// Counts says what was asked of a Stream.
type Counts struct {
	// Synchronizes, Records and Waits count calls of those methods.
	Synchronizes, Records, Waits int
	// OpenEvents is the events made and not yet closed.
	OpenEvents int
}

// NewStream returns an empty stream.
func NewStream() *Stream { return &Stream{id: lastID.Add(1)} }

// NewDurableStream returns an empty stream whose Durable method is true.
func NewDurableStream() *Stream { return &Stream{id: lastID.Add(1), durable: true} }

// Durable tells a pool whether it may put off recording. See [alloc.Pool].
func (s *Stream) Durable() bool { return s.durable }

// ID implements alloc.Stream.
func (s *Stream) ID() uint64 { return s.id }

// Handle implements alloc.Stream with a made-up value.
func (s *Stream) Handle() uintptr { return uintptr(s.id) << 4 }

// Enqueue adds work, which must not call any stream or event.
func (s *Stream) Enqueue(work func()) {
	world.Lock()
	defer world.Unlock()
	s.queue = append(s.queue, work)
}

// Advance runs up to n queued items, and what they wait for on other streams.
func (s *Stream) Advance(n int) {
	world.Lock()
	defer world.Unlock()
	s.runTo(s.done + min(n, len(s.queue)))
}

// Destroy makes later calls fail. As on a GPU, queued work still runs, and the
// stream's events still work.
func (s *Stream) Destroy() {
	world.Lock()
	defer world.Unlock()
	s.destroyed = true
}

// Counts returns what was asked of s so far.
func (s *Stream) Counts() Counts {
	world.Lock()
	defer world.Unlock()
	return s.counts
}

func (s *Stream) runTo(position int) {
	for s.done < position && len(s.queue) > 0 {
		work := s.queue[0]
		s.queue[0], s.queue = nil, s.queue[1:]
		work()
		s.done++
	}
}

// Synchronize implements alloc.Stream, by running all queued work.
func (s *Stream) Synchronize() error {
	world.Lock()
	defer world.Unlock()
	if s.destroyed {
		return ErrDestroyed
	}
	s.counts.Synchronizes++
	s.runTo(math.MaxInt)
	return nil
}

// NewEvent implements alloc.Stream.
func (s *Stream) NewEvent() (alloc.Event, error) {
	world.Lock()
	defer world.Unlock()
	if s.destroyed {
		return nil, ErrDestroyed
	}
	s.counts.OpenEvents++
	return &event{maker: s, stream: s}, nil
}

// Record implements alloc.Stream.
func (s *Stream) Record(e alloc.Event) error {
	world.Lock()
	defer world.Unlock()
	own, err := s.accept(e)
	if err != nil {
		return err
	}
	s.counts.Records++
	own.stream, own.position = s, s.done+len(s.queue)
	return nil
}

// Wait implements alloc.Stream.
func (s *Stream) Wait(e alloc.Event) error {
	world.Lock()
	defer world.Unlock()
	own, err := s.accept(e)
	if err != nil {
		return err
	}
	s.counts.Waits++
	if other, position := own.stream, own.position; other.done < position {
		s.queue = append(s.queue, func() { other.runTo(position) })
	}
	return nil
}

func (s *Stream) accept(e alloc.Event) (*event, error) {
	own, ok := e.(*event)
	switch {
	case s.destroyed:
		return nil, ErrDestroyed
	case !ok:
		return nil, fmt.Errorf("alloctest: a %T is not an event of a simulated stream", e)
	case own.closed:
		return nil, errEventClosed
	}
	return own, nil
}

var errEventClosed = errors.New("alloctest: the event is closed")

// event is complete when stream has run position items.
type event struct {
	maker, stream *Stream
	position      int
	closed        bool
}

func (e *event) Synchronize() error {
	world.Lock()
	defer world.Unlock()
	if e.closed {
		return errEventClosed
	}
	e.stream.runTo(e.position)
	return nil
}

func (e *event) Close() error {
	world.Lock()
	defer world.Unlock()
	if e.closed {
		return errEventClosed
	}
	e.closed = true
	e.maker.counts.OpenEvents--
	return nil
}
