package alloc

import "unsafe"

// chunk is one block from a pool's upstream, tiled by segments.
type chunk struct {
	block Block
	first *segment
	live  int // segments handed out, or claimed and about to be
}

// segment is a range of a chunk: free if it has a list, and live otherwise.
type segment struct {
	chunk      *chunk
	address    uintptr
	size       int
	prev, next *segment // neighbours in the chunk

	list        *freeList
	left, right *segment // children in the list's tree; left also chains the liveSet

	askedSize, askedAlign int // of a live segment's request
}

func (s *segment) fits(size, align int) bool { return s.size-padding(s.address, align) >= size }

func (s *segment) block() Block {
	b := Block{Size: s.askedSize, Align: s.askedAlign}
	if whole := s.chunk.block; whole.Host != nil {
		b.Host = unsafe.Add(whole.Host, s.address-uintptr(whole.Host))
	} else {
		b.Device = s.address
	}
	return b
}

// segmentStore recycles segments, so that a warm pool makes no garbage.
type segmentStore struct{ spare *segment }

// split cuts s after size bytes and returns the rest. Neither is on a list.
func (store *segmentStore) split(s *segment, size int) *segment {
	rest := store.spare
	if rest == nil {
		rest = new(segment)
	}
	store.spare = rest.next
	rest.chunk, rest.address, rest.size = s.chunk, s.address+uintptr(size), s.size-size
	rest.prev, rest.next = s, s.next
	if s.next != nil {
		s.next.prev = rest
	}
	s.next, s.size = rest, size
	return rest
}

// absorbNext extends s over its successor. Neither is on a list.
func (store *segmentStore) absorbNext(s *segment) {
	gone := s.next
	s.size += gone.size
	s.next = gone.next
	if s.next != nil {
		s.next.prev = s
	}
	gone.chunk, gone.prev, gone.next = nil, nil, store.spare
	store.spare = gone
}

// put makes s free on l, joined with its neighbours on the same list.
func (store *segmentStore) put(s *segment, l *freeList) {
	if s.next != nil && s.next.list == l {
		l.remove(s.next)
		store.absorbNext(s)
	}
	if s.prev != nil && s.prev.list == l {
		s = s.prev
		l.remove(s)
		store.absorbNext(s)
	}
	l.insert(s)
}

// carve takes size bytes at the first multiple of align in the free segments
// from s on, which must reach that far. What is left stays on its own list.
func (store *segmentStore) carve(s *segment, size, align int) *segment {
	list := s.list
	list.remove(s)
	if skip := padding(s.address, align); skip > 0 {
		head := s
		s = store.split(head, skip)
		list.insert(head)
	}
	for s.size < size {
		list = s.next.list
		list.remove(s.next)
		store.absorbNext(s)
	}
	if s.size > size {
		list.insert(store.split(s, size))
	}
	return s
}

// findRun returns the start of the first run of free segments, on any lists,
// that holds size bytes at a multiple of align within its first segment.
func (c *chunk) findRun(size, align int) *segment {
	var start *segment
	room := 0
	for s := c.first; s != nil; s = s.next {
		switch skip := padding(s.address, align); {
		case s.list == nil:
			start = nil
		case start != nil:
			room += s.size
		case skip < s.size:
			start, room = s, s.size-skip
		}
		if start != nil && room >= size {
			return start
		}
	}
	return nil
}
