package layout

import (
	"fmt"
	"slices"
	"sync/atomic"
)

// levelArray is the array of one level's nodes. It gives each node to one parent,
// so that a walk sees no byte twice.
type levelArray struct {
	level, first, count, size int
	// starts has the offset of each node and of their end, if they differ in size.
	starts []int
	// seen has a bit for each node. It is nil if they must come in order.
	seen []atomic.Uint64
}

func (l *levelArray) offset(i int) int {
	if l.starts != nil {
		return l.starts[i]
	}
	return l.first + i*l.size
}

// isNext is the quick case of claim: the node whose turn it is in breadth-first order.
func (l *levelArray) isNext(turn, offset int) bool {
	return l.seen == nil && turn < l.count && offset == l.offset(turn)
}

// claim returns where a parent's child lies, if that is a node of the level which
// nothing else has reached. Turn nodes of the level come before it in the tree.
func (l *levelArray) claim(turn, parent int, child int64) (int, error) {
	offset := parent + int(child) // a sum that wraps is negative
	if l.isNext(turn, offset) {
		return offset, nil
	}
	index, _ := slices.BinarySearch(l.starts, offset)
	if l.size != 0 {
		index = (offset - l.first) / l.size
	}
	var problem string
	switch bit := uint64(1) << (index & 63); {
	case offset < l.first || index >= l.count || offset != l.offset(index):
		problem = "is no " + levelNames[l.level]
	case l.seen == nil:
		problem = "breaks the breadth-first order"
	case l.seen[index>>6].Or(bit)&bit != 0:
		problem = "has another parent too"
	default:
		return offset, nil
	}
	return 0, fmt.Errorf("the node at byte %d has a child at offset %d that %s", parent, child, problem)
}

// checkLevels checks that the arrays of nodes follow each other in the grid,
// with gaps or without, and returns where the last one ends.
func (c *treeChecker) checkLevels() (end int, err error) {
	h, size := c.header, len(c.grid)
	end = rootEnd(c.grid)
	for level := UpperLevel; level >= LeafLevel; level-- {
		l := &c.levels[level]
		*l = levelArray{level: level, first: h.Offset(level), count: int(h.NodeCount[level]), size: int(c.format.Node(level).Size)}
		if offset := h.NodeOffset[level]; offset < 0 || offset > int64(size-TreeOffset) {
			return 0, fmt.Errorf("the first %s's offset %d is out of range", levelNames[level], offset)
		}
		if l.count == 0 {
			continue
		}
		if l.first < end || l.first%Align != 0 {
			return 0, fmt.Errorf("the first %s, at byte %d, is misaligned or overlaps the level above", levelNames[level], l.first)
		}
		if !fits(l.first, uint64(l.count), max(l.size, LeafSize), size) {
			return 0, fmt.Errorf("a %s count of %d does not fit in the grid's %d bytes", levelNames[level], l.count, size)
		}
		if l.size == 0 {
			if err := c.measureLeaves(l); err != nil {
				return 0, err
			}
		}
		if h.Flags&FlagBreadthFirst == 0 {
			l.seen = make([]atomic.Uint64, l.count/64+1)
		}
		end = l.offset(l.count)
	}
	return end, nil
}

// measureLeaves finds the leaves of an FpN grid, whose flags give their sizes.
func (c *treeChecker) measureLeaves(l *levelArray) error {
	const widestCode = 16
	l.starts = append(make([]int, 0, l.count+1), l.first)
	for i := range l.count {
		if i%pollInterval == 0 && c.ctx.Err() != nil {
			return c.ctx.Err()
		}
		start, size := l.starts[i], LeafSize
		if fits(start, 1, size, len(c.grid)) {
			leaf := At[Leaf](c.grid, start)
			if width := c.format.codeBits(leaf); width > widestCode {
				return fmt.Errorf("the leaf at byte %d has codes of %d bits", start, width)
			}
			size = c.format.LeafSize(leaf)
		}
		if !fits(start, 1, size, len(c.grid)) {
			return fmt.Errorf("a leaf count of %d does not fit in the grid's %d bytes", l.count, len(c.grid))
		}
		l.starts = append(l.starts, start+size)
	}
	return nil
}
