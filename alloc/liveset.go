package alloc

import "math/bits"

// liveSet finds a pool's live segments by address. It chains them through their
// left links, which only free segments need: a Go map would cost as much as the
// rest of an allocation and its free together.
type liveSet struct {
	buckets []*segment // a power of two of them
	count   int
}

// link returns the link that holds, or would hold, the segment at address.
func (l *liveSet) link(address uintptr) **segment {
	index, _ := bits.Mul64(uint64(address)*0x9E3779B97F4A7C15, uint64(len(l.buckets)))
	link := &l.buckets[index]
	for *link != nil && (*link).address != address {
		link = &(*link).left
	}
	return link
}

func (l *liveSet) find(address uintptr) *segment {
	if l.count == 0 {
		return nil
	}
	return *l.link(address)
}

func (l *liveSet) add(s *segment) {
	if l.count == len(l.buckets) {
		l.grow()
	}
	*l.link(s.address), s.left = s, nil
	l.count++
}

func (l *liveSet) remove(s *segment) {
	*l.link(s.address), s.left = s.left, nil
	l.count--
}

func (l *liveSet) grow() {
	old := l.buckets
	l.buckets, l.count = make([]*segment, max(2*len(old), 64)), 0
	for _, s := range old {
		for s != nil {
			next := s.left
			l.add(s)
			s = next
		}
	}
}
