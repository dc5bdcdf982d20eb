package cpu

import (
	"sync"

	"github.com/voxtree/voxtree/internal/layout"
)

// union is the source of a spread that moves nothing, and so can go node by node.
type union struct {
	operands
	targets []int
	// A lock guards the masks of every so many nodes of the result.
	locks [256]sync.Mutex
}

func (u *union) mark(t *topology) error {
	return u.eachOperand(func(_ int, n operand) error {
		c := t.cursor(u.targets[n.grid])
		return c.markNode(n.origin, &n.ChildMask)
	})
}

func (u *union) fill(a *assembly) error {
	return u.eachOperand(func(_ int, n operand) error {
		c := a.leafCursor(u.targets[n.grid])
		lock := &u.locks[int(c.find(n.origin[0], n.origin[1], n.origin[2]))%len(u.locks)]
		lock.Lock()
		defer lock.Unlock()
		for i := range n.leaves {
			from := &n.leaves[i]
			to := c.leafAt(from.Min[0], from.Min[1], from.Min[2])
			if to == nil {
				return errInputChanged
			}
			for x := range layout.LeafSlots / 64 {
				to.Mask[x] |= from.Mask[x]
			}
		}
		return nil
	})
}
