package cpu

import (
	"math/bits"
	"sync/atomic"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/layout"
)

// cursor finds the lower nodes of one grid of a topology, and remembers the
// last. It serves sources that go leaf by leaf or node by node, not by blocks.
type cursor struct {
	topology *topology
	hasher   kernel.Hasher
	grid     int

	x, y, z int32 // a voxel in node
	node    uint32
}

func (t *topology) cursor(grid int) cursor {
	return cursor{topology: t, hasher: t.hasherFor(grid), grid: grid}
}

// find returns what the table has for the lower node that holds a voxel, or 0.
func (c *cursor) find(x, y, z int32) uint32 {
	if c.node == 0 || ((c.x^x)|(c.y^y)|(c.z^z))>>layout.LowerShift != 0 {
		c.search(x, y, z)
	}
	return c.node
}

func (c *cursor) search(x, y, z int32) {
	c.x, c.y, c.z = x, y, z
	c.node = c.topology.table.Load().Find(kernel.Key(x, y, z, c.grid), c.hasher.Hash(x, y, z))
}

// add returns the child mask of the lower node that holds a voxel, and adds the
// node if it is new. The caller must then mark a leaf in it.
func (c *cursor) add(x, y, z int32) (children *kernel.ChildMask, err error) {
	t := c.topology
	if c.find(x, y, z) == 0 {
		t.mu.Lock()
		c.node, err = t.insert(kernel.Key(x, y, z, c.grid), c.hasher.Hash(x, y, z))
		t.mu.Unlock()
		if err != nil {
			return nil, err
		}
	}
	return kernel.InSlabs(*t.maskSlabs.Load(), c.node), nil
}

// markLeaf marks the leaf that holds a voxel.
func (c *cursor) markLeaf(x, y, z int32) error {
	children, err := c.add(x, y, z)
	if slot := lowerSlot(x, y, z); err == nil {
		setShared(&children[slot/64], 1<<(slot%64))
	}
	return err
}

// markNode marks leaves, if there are any, in the lower node at origin.
func (c *cursor) markNode(origin layout.Coord, leaves *kernel.ChildMask) error {
	if *leaves == (kernel.ChildMask{}) {
		return nil
	}
	children, err := c.add(origin[0], origin[1], origin[2])
	for i := 0; i < len(leaves) && err == nil; i++ {
		setShared(&children[i], leaves[i])
	}
	return err
}

// markBox marks the leaves that meet a box within one lower node.
func (c *cursor) markBox(box *layout.Box) error {
	children, err := c.add(box.Min[0], box.Min[1], box.Min[2])
	if err != nil {
		return err
	}
	low, high := lowerSlot(box.Min[0], box.Min[1], box.Min[2]), lowerSlot(box.Max[0], box.Max[1], box.Max[2])
	var plane [4]uint64
	for y := low >> 4 & 15; y <= high>>4&15; y++ {
		plane[y/4] |= (2<<(high&15) - 1<<(low&15)) << (y % 4 * 16)
	}
	for word := low >> 8 * 4; word < (high>>8+1)*4; word++ {
		setShared(&children[word], plane[word%4])
	}
	return nil
}

// setShared sets bits in a word that other goroutines may be setting bits in.
func setShared(word *uint64, set uint64) {
	if set&^atomic.LoadUint64(word) != 0 {
		atomic.OrUint64(word, set)
	}
}

// addShared is setShared for a mask.
func addShared(to, from *layout.Mask) {
	for x := range to {
		setShared(&to[x], from[x])
	}
}

// leafCursor finds the leaves of one grid of an assembly.
type leafCursor struct {
	cursor
	ranks  []kernel.Ranks
	leaves []layout.Leaf
}

func (a *assembly) leafCursor(grid int) leafCursor {
	return leafCursor{cursor: a.topology.cursor(grid), ranks: a.ranks, leaves: a.leaves(grid)}
}

// leafAt returns the leaf that holds a voxel, or nil if that was not marked.
func (c *leafCursor) leafAt(x, y, z int32) *layout.Leaf {
	node, slot := c.find(x, y, z), lowerSlot(x, y, z)
	if node == 0 {
		return nil
	}
	rank := c.ranks[node-1][slot/32]
	if rank.Children>>(slot%32)&1 == 0 {
		return nil
	}
	return &c.leaves[rank.First+uint32(bits.OnesCount32(rank.Children&(1<<(slot%32)-1)))]
}
