package alloc

import "fmt"

const MaxLists = maxLists

// Machine is a made-up computer with little memory, for the host resources.
type Machine struct{ ledger *ledger }

// NewMachine returns one with limit bytes, of which the Go heap takes goHeap.
func NewMachine(limit, goHeap int) Machine {
	l := newLedger(limit, nil)
	l.goHeap = func() int { return goHeap + int(l.fromHeap.Load()) }
	return Machine{l}
}

func (m Machine) Heap() Resource     { return newHeap(m.ledger) }
func (m Machine) NewMapped() *Mapped { return newMapped(m.ledger) }
func (m Machine) Held() int          { return int(m.ledger.held.Load()) }

// CheckBooks returns an error unless the segments tile the chunks, are joined
// where they can be, and agree with the lists and the totals.
func (p *Pool) CheckBooks() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	listed := make(map[*segment]*freeList)
	for _, l := range append([]*freeList{&p.idle}, p.lists...) {
		inOrder := l.root.appendTo(nil)
		for i, s := range inOrder {
			if listed[s] = l; i > 0 && !inOrder[i-1].before(s) {
				return fmt.Errorf("the list is out of order at %#x", s.address)
			}
		}
	}
	held, inUse, free := 0, 0, 0
	for _, c := range p.chunks {
		size, live := 0, 0
		for s := c.first; s != nil; size, s = size+s.size, s.next {
			joinable := s.next != nil && s.list != nil && s.list == s.next.list
			if s.address != c.block.Address()+uintptr(size) || listed[s] != s.list || (p.live.find(s.address) == s) == (s.list != nil) || joinable {
				return fmt.Errorf("the segment at %#x is misplaced, mislisted or not joined", s.address)
			}
			if s.list == nil {
				live, inUse = live+1, inUse+s.size
			} else {
				free++
			}
		}
		if held += size; size != c.block.Size || live != c.live {
			return fmt.Errorf("the chunk at %#x does not add up", c.block.Address())
		}
	}
	if held != p.held || inUse != p.inUse || free != len(listed) || held > p.maxSize {
		return fmt.Errorf("found %d bytes held and %d in use; the books say %d and %d", held, inUse, p.held, p.inUse)
	}
	return nil
}

func (s *segment) appendTo(all []*segment) []*segment {
	if s == nil {
		return all
	}
	return s.right.appendTo(append(s.left.appendTo(all), s))
}
