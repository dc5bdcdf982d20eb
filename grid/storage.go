package grid

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
)

// storage is the memory of a Grid or an Array, and the order of its use
// across streams.
type storage struct {
	lifetime
	space alloc.Space
	block alloc.Block
	// home is the stream that wrote the memory and will free it. It is nil for
	// host memory and for borrowed memory, which its owner orders.
	home alloc.Stream

	orderMu sync.Mutex
	written alloc.Event            // recorded on home once another stream asks
	lastUse map[uint64]alloc.Event // by stream, after our own work on it
	named   map[uint64]alloc.Stream
}

// borrowedStorage describes memory that the caller owns.
func borrowedStorage(what string, space alloc.Space, block alloc.Block) *storage {
	return &storage{lifetime: lifetime{what: what, end: func() error { return nil }}, space: space, block: block}
}

// ownedStorage takes over a buffer. It calls free after ordering the buffer's
// stream behind every other use.
func ownedStorage(what string, space alloc.Space, buffer *alloc.Buffer, free func() error) *storage {
	s := &storage{space: space, block: buffer.Block(), home: buffer.Stream()}
	s.what = what
	s.end = func() error { return backend.First(s.gatherUses(), free()) }
	return s
}

func (s *storage) isForeign(stream alloc.Stream) bool {
	return s.home != nil && stream != nil && stream.ID() != s.home.ID()
}

// beginUse makes stream wait until the memory is written.
func (s *storage) beginUse(stream alloc.Stream) error {
	if !s.isForeign(stream) {
		return nil
	}
	s.orderMu.Lock()
	defer s.orderMu.Unlock()
	if s.written == nil {
		event, err := s.home.NewEvent()
		if err != nil {
			return err
		}
		if err := s.home.Record(event); err != nil {
			return backend.First(err, event.Close())
		}
		s.written = event
	}
	return stream.Wait(s.written)
}

// endUse notes that the free must wait for the work now queued on stream.
// An event does that even if the stream is destroyed in the meantime.
func (s *storage) endUse(stream alloc.Stream) error {
	if !s.isForeign(stream) {
		return nil
	}
	s.orderMu.Lock()
	defer s.orderMu.Unlock()
	event := s.lastUse[stream.ID()]
	if event == nil {
		var err error
		if event, err = stream.NewEvent(); err != nil {
			return backend.First(err, stream.Synchronize())
		}
		if s.lastUse == nil {
			s.lastUse = map[uint64]alloc.Event{}
		}
		s.lastUse[stream.ID()] = event
	}
	return stream.Record(event)
}

// beginWrite makes stream wait for all work so far that uses the memory, by way of home.
func (s *storage) beginWrite(stream alloc.Stream) error {
	if s.home == nil {
		return nil
	}
	return backend.First(s.gatherUses(), s.beginUse(stream))
}

// endWrite makes home, and so every later use, wait for the work now queued on stream.
func (s *storage) endWrite(stream alloc.Stream) error {
	if s.home == nil {
		return nil
	}
	err := backend.First(s.endUse(stream), s.gatherUses())
	for _, named := range s.namedStreams() {
		err = backend.First(err, s.beginUse(named))
	}
	return err
}

// useOn prepares the memory for the caller's own work on stream.
func (s *storage) useOn(stream alloc.Stream) (err error) {
	if err := s.hold(); err != nil {
		return err
	}
	defer func() { err = backend.First(err, s.release()) }()
	if err := s.beginUse(stream); err != nil || !s.isForeign(stream) {
		return err
	}
	s.orderMu.Lock()
	defer s.orderMu.Unlock()
	if s.named == nil {
		s.named = map[uint64]alloc.Stream{}
	}
	s.named[stream.ID()] = stream
	return nil
}

func (s *storage) namedStreams() []alloc.Stream {
	s.orderMu.Lock()
	defer s.orderMu.Unlock()
	if len(s.named) == 0 {
		return nil
	}
	return slices.Collect(maps.Values(s.named))
}

// gatherUses makes home wait for every other stream that used the memory, and
// closes all events, so that the next such stream waits for home afresh.
func (s *storage) gatherUses() (err error) {
	for _, stream := range s.namedStreams() {
		err = backend.First(err, s.endUse(stream))
	}
	s.orderMu.Lock()
	defer s.orderMu.Unlock()
	for _, event := range s.lastUse {
		err = backend.First(err, s.home.Wait(event), event.Close())
	}
	if s.written != nil {
		err = backend.First(err, s.written.Close())
	}
	s.lastUse, s.written = nil, nil
	return err
}

// liveBlock returns the memory, unless it is closed.
func (s *storage) liveBlock() (alloc.Block, error) {
	if err := s.hold(); err != nil {
		return alloc.Block{}, err
	}
	return s.block, s.release()
}

// holdOnHost is hold for the CPU's own access; download names the remedy.
func (s *storage) holdOnHost(download string) error {
	if !s.space.IsHost() {
		return fmt.Errorf("%s is in the memory of %v; copy it to the host with Engine.%s", s.what, s.space, download)
	}
	return s.hold()
}
