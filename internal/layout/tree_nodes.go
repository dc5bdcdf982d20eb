package layout

import (
	"iter"
	"slices"
)

// Inner is an upper or a lower node of a Tree, for those who need the tree's shape.
type Inner struct {
	branch
	tree *Tree
}

// RootEntries yields the root's entries in the order of CompareCoords: each an
// upper node, or if that is nil a constant tile.
func (t *Tree) RootEntries() iter.Seq2[Tile, *Inner] {
	return func(yield func(Tile, *Inner) bool) {
		var order []int // Validate bounds its length
		if !t.isSorted() {
			for i := range t.tiles.count {
				order = append(order, i)
			}
			slices.SortFunc(order, func(a, b int) int { return CompareCoords(t.tiles.at(a).Origin(), t.tiles.at(b).Origin()) })
		}
		for i := range t.tiles.count {
			if order != nil {
				i = order[i]
			}
			stored := t.tiles.at(i)
			tile, upper := Tile{Origin: stored.Origin(), Shift: UpperShift, Active: stored.Active != 0}, (*Inner)(nil)
			if stored.Child != 0 {
				upper = &Inner{branchAt(t.buffer, t.format, UpperLevel, t.root+int(stored.Child), tile.Origin), t}
			} else {
				tile.Value = t.storedValue(t.tiles.offset(i)+int(t.format.TileValue), &t.decoded)
			}
			if !yield(tile, upper) {
				return
			}
		}
	}
}

// Level returns UpperLevel or LowerLevel.
func (n *Inner) Level() int { return n.level }

// Masks returns the slots that are active tiles, and those that are children.
func (n *Inner) Masks() (active, children []uint64) { return n.valueMask, n.childMask }

// Value returns the value of a slot that is no child. It holds until the tree's next call.
func (n *Inner) Value(slot int) []byte {
	return n.tree.storedValue(n.tableOffset+8*n.stride*slot, &n.tree.decoded)
}

// Lower returns a child of an upper node.
func (n *Inner) Lower(slot int) *Inner {
	return &Inner{branchAt(n.tree.buffer, n.tree.format, LowerLevel, n.child(slot), n.originOf(slot)), n.tree}
}

// Leaf returns a child of a lower node, and its origin.
func (n *Inner) Leaf(slot int) (*Leaf, Coord) {
	return At[Leaf](n.tree.buffer, n.child(slot)), n.originOf(slot)
}
