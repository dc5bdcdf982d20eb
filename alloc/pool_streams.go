package alloc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// maxLists bounds a pool's per-stream state. Nothing tells it that a stream is
// gone, so a new stream beyond this number inherits the least recent list.
const maxLists = 64

// durable is the optional method that Pool's documentation describes.
type durable interface{ Durable() bool }

// fence is a list's event. Host waits use it outside the pool's lock, so it may
// outlive the list, and the last holder closes it.
type fence struct {
	event   Event
	holders atomic.Int32
}

func (f *fence) drop() error {
	if f == nil || f.holders.Add(-1) > 0 {
		return nil
	}
	return f.event.Close()
}

// hostWaits are fences to wait for once the pool's lock is released.
type hostWaits []*fence

func (w *hostWaits) add(f *fence) {
	if !slices.Contains(*w, f) {
		f.holders.Add(1)
		*w = append(*w, f)
	}
}

func (w *hostWaits) finish() (err error) {
	for _, f := range *w {
		if failed := errors.Join(f.event.Synchronize(), f.drop()); failed != nil && err == nil {
			err = fmt.Errorf("alloc: waiting for work that uses the pool's memory: %w", failed)
		}
	}
	return err
}

// record makes l's fence cover all that is queued on s, which is l's stream.
func (l *freeList) record(s Stream) error {
	if l.fence == nil {
		event, err := s.NewEvent()
		if err != nil {
			return fmt.Errorf("alloc: making an event for stream %#x: %w", s.Handle(), err)
		}
		l.fence = &fence{event: event}
		l.fence.holders.Store(1)
	}
	if err := s.Record(l.fence.event); err != nil {
		return fmt.Errorf("alloc: recording a free on stream %#x: %w", s.Handle(), err)
	}
	l.unrecorded = nil
	return nil
}

// order puts later work on s behind every free on l. For the host, which a nil
// s stands for, it only adds to waits.
func (l *freeList) order(s Stream, waits *hostWaits) error {
	if l.unrecorded != nil {
		if err := l.record(l.unrecorded); err != nil {
			return err
		}
	}
	if s == nil {
		waits.add(l.fence)
	} else if err := s.Wait(l.fence.event); err != nil {
		return fmt.Errorf("alloc: making stream %#x wait for a freed block: %w", s.Handle(), err)
	}
	return nil
}

// orderRun puts stream behind the frees of the size bytes that start with s.
func (p *Pool) orderRun(s *segment, size int, stream Stream, waits *hostWaits) error {
	done := append(make([]*freeList, 0, 8), &p.idle, p.findList(stream))
	for ; size > 0; size, s = size-s.size, s.next {
		if slices.Contains(done, s.list) {
			continue
		}
		if err := s.list.order(stream, waits); err != nil {
			return err
		}
		done = append(done, s.list)
	}
	return nil
}

// findList returns the list of s, or nil if it has none.
func (p *Pool) findList(s Stream) *freeList {
	if s == nil {
		return &p.idle
	}
	id := s.ID()
	for _, l := range p.lists {
		if l.id == id {
			return l
		}
	}
	return nil
}

// listAfter returns the list for memory that is free once the work now queued
// on s has run.
func (p *Pool) listAfter(s Stream) (l *freeList, err error) {
	if s == nil {
		return &p.idle, nil
	}
	if l = p.findList(s); l == nil {
		if l, err = p.addList(s); err != nil {
			return nil, err
		}
	}
	p.clock++
	l.lastUse = p.clock
	if d, ok := s.(durable); ok && d.Durable() {
		l.unrecorded = s
		return l, nil
	}
	return l, l.record(s)
}

func (p *Pool) addList(s Stream) (*freeList, error) {
	if len(p.lists) == maxLists {
		if err := p.dropEmptyLists(); err != nil {
			return nil, err
		}
	}
	if len(p.lists) < maxLists {
		l := &freeList{id: s.ID()}
		p.lists = append(p.lists, l)
		return l, nil
	}
	// The heir's own fence is recorded before the old one goes, so that a
	// failure leaves the inherited memory covered.
	l := slices.MinFunc(p.lists, func(a, b *freeList) int { return cmp.Compare(a.lastUse, b.lastUse) })
	if err := l.order(s, nil); err != nil {
		return nil, err
	}
	var heir freeList
	if err := heir.record(s); err != nil {
		return nil, errors.Join(err, heir.fence.drop())
	}
	old := l.fence
	l.id, l.fence = s.ID(), heir.fence
	return l, old.drop()
}

func (p *Pool) dropEmptyLists() (err error) {
	p.lists = slices.DeleteFunc(p.lists, func(l *freeList) bool {
		if l.root == nil {
			err = errors.Join(err, l.fence.drop())
		}
		return l.root == nil
	})
	return err
}
