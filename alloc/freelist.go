package alloc

// freeList holds the segments that were freed on one stream. They form a treap
// ordered by size and then address, which gives the best fit in O(log n).
type freeList struct {
	root *segment

	id      uint64 // of the stream
	lastUse uint64
	fence   *fence // nil until first needed, and always for the pool's idle list
	// unrecorded is the stream, if it is durable and has had frees that the
	// fence does not cover yet.
	unrecorded Stream
}

func (s *segment) before(t *segment) bool {
	return s.size < t.size || s.size == t.size && s.address < t.address
}

// priority scrambles the address, so that regular addresses give a bushy tree.
func (s *segment) priority() uint64 {
	x := uint64(s.address) * 0x9E3779B97F4A7C15
	return (x ^ x>>32) * 0x9E3779B97F4A7C15
}

// toward returns the child link of s under which t belongs.
func (s *segment) toward(t *segment) **segment {
	if t.before(s) {
		return &s.left
	}
	return &s.right
}

func (l *freeList) insert(s *segment) {
	link, priority := &l.root, s.priority()
	for *link != nil && (*link).priority() > priority {
		link = (*link).toward(s)
	}
	// s takes this place, and what was here is dealt to its two sides.
	left, right := &s.left, &s.right
	for t := *link; t != nil; {
		if t.before(s) {
			*left, left, t = t, &t.right, t.right
		} else {
			*right, right, t = t, &t.left, t.left
		}
	}
	*left, *right = nil, nil
	*link, s.list = s, l
}

func (l *freeList) remove(s *segment) {
	link := &l.root
	for *link != s {
		link = (*link).toward(s)
	}
	left, right := s.left, s.right
	for left != nil && right != nil {
		if left.priority() > right.priority() {
			*link, link, left = left, &left.right, left.right
		} else {
			*link, link, right = right, &right.left, right.left
		}
	}
	if *link = left; left == nil {
		*link = right
	}
	s.list, s.left, s.right = nil, nil, nil
}

// bestFit returns the smallest segment under s that holds the request, or nil.
func (s *segment) bestFit(size, align int) *segment {
	for ; s != nil; s = s.right {
		if s.size < size {
			continue
		}
		if smaller := s.left.bestFit(size, align); smaller != nil {
			return smaller
		}
		if s.fits(size, align) {
			return s
		}
	}
	return nil
}
