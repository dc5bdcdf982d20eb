package layout

import (
	"errors"
	"fmt"
)

// HasPoints reports whether the leaves of a valid grid refer to points, of which
// blind array 0 has an element each: it is a PointIndex grid, or the older form
// of one, a UInt32 grid of class PointIndex or PointData.
func HasPoints(grid []byte) bool {
	h := At[Header](grid, 0)
	const classPointIndex, classPointData = 4, 5
	isOld := h.Type == TypeUInt32 && (h.Class == classPointIndex || h.Class == classPointData)
	return (h.Type == TypePointIndex || isOld) && h.BlindCount > 0 && At[blindEntry](grid, int(h.BlindOffset)).Class != BlindClassName
}

// Points returns which elements of blind array 0, [from, to), belong to a voxel.
// There are none unless the grid HasPoints.
func (t *Tree) Points(c Coord) (from, to int) {
	offset, _, _ := t.locate(c)
	if offset == 0 || !HasPoints(t.buffer) {
		return 0, 0
	}
	f, slot := t.format, LeafSlot(c)
	if f.Type == TypePointIndex {
		return pointsOfSlot(At[Leaf](t.buffer, offset).First, Run[uint16](t.buffer, offset+int(f.Leaf.Values), LeafSlots), slot)
	}
	return pointsOfSlot(uint64(*At[uint32](t.buffer, offset+int(f.Leaf.Min))), Run[uint32](t.buffer, offset+int(f.Leaf.Values), LeafSlots), slot)
}

func pointsOfSlot[T uint16 | uint32](first uint64, running []T, slot int) (from, to int) {
	if from = int(first); slot > 0 {
		from += int(running[slot-1])
	}
	return from, int(first) + int(running[slot])
}

// countPoints finds how many points the leaves may refer to, once the blind data is checked.
func (c *treeChecker) countPoints() error {
	h := c.header
	if !HasPoints(c.grid) {
		c.points, c.hasPoints = h.ValueCount, h.Type == TypePointIndex
		return nil
	}
	c.points, c.hasPoints = At[blindEntry](c.grid, int(h.BlindOffset)).Count, true
	if h.Type == TypePointIndex && h.ValueCount > c.points {
		return fmt.Errorf("the point count is %d, but blind array 0 has %d elements", h.ValueCount, c.points)
	}
	return nil
}

func (c *treeChecker) checkPoints(offset int) error {
	f := c.format
	if f.Type == TypePointIndex {
		leaf := At[Leaf](c.grid, offset)
		return checkRunningCounts(leaf.First, leaf.Counts, c.points, At[[LeafSlots]uint16](c.grid, offset+int(f.Leaf.Values)))
	}
	first, count := *At[uint32](c.grid, offset+int(f.Leaf.Min)), *At[uint32](c.grid, offset+int(f.Leaf.Max))
	return checkRunningCounts(uint64(first), uint64(count), c.points, At[[LeafSlots]uint32](c.grid, offset+int(f.Leaf.Values)))
}

func checkRunningCounts[T uint16 | uint32](first, count, points uint64, running *[LeafSlots]T) error {
	if first > points || count > points-first {
		return fmt.Errorf("has %d points from %d on, but the grid has %d", count, first, points)
	}
	if last := running[LeafSlots-1]; uint64(last) != count {
		return fmt.Errorf("has %d points, but its voxels have %d", count, last)
	}
	if !neverFalls(running) {
		return errors.New("has running counts of points that fall")
	}
	return nil
}

func neverFalls[T uint16 | uint32](running *[LeafSlots]T) bool {
	if narrow, isNarrow := any(running).(*[LeafSlots]uint16); isNarrow && vector != nil && vector.neverFalls(narrow) {
		return true
	}
	var steps int64
	for i := 1; i < LeafSlots; i++ {
		steps |= int64(running[i]) - int64(running[i-1])
	}
	return steps >= 0
}
