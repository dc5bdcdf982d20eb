package layout

import (
	"iter"
	"slices"
)

// Tree walks a valid OnIndex grid in host memory by its stored offsets. It
// caches the path of its last lookup, so each goroutine needs its own copy.
type Tree struct {
	buffer []byte
	root   int
	tiles  []RootTile
	// Whether the tiles are sorted is found out at the first miss.
	orderKnown, sorted bool
	// The nodes last visited at each level. An offset of 0 is none.
	cachedOffset [3]int
	cachedOrigin [3]Coord
}

// NewTree returns the tree of the grid at the start of buffer.
func NewTree(buffer []byte) Tree {
	root := At[Header](buffer, 0).Offset(RootLevel)
	return Tree{buffer: buffer, root: root, tiles: Run[RootTile](buffer, root+RootSize, int(At[Root](buffer, root).TileCount))}
}

// Lookup returns the stored value of a voxel, and whether it is active.
func (t *Tree) Lookup(c Coord) (value uint64, active bool) {
	if !t.isCached(LeafLevel, c, LeafShift) {
		if !t.isCached(LowerLevel, c, LowerShift) {
			if !t.isCached(UpperLevel, c, UpperShift) {
				tile := t.findTile(c)
				if tile == nil {
					return At[Root](t.buffer, t.root).Background, false
				}
				if tile.Child == 0 {
					return tile.Value, tile.Active != 0
				}
				t.cache(UpperLevel, Origin(c, UpperShift), t.root+int(tile.Child))
			}
			upper, slot := At[Upper](t.buffer, t.cachedOffset[UpperLevel]), UpperSlot(c)
			if !IsSet(upper.ChildMask[:], slot) {
				return uint64(upper.Table[slot]), IsSet(upper.ValueMask[:], slot)
			}
			t.cache(LowerLevel, Origin(c, LowerShift), t.cachedOffset[UpperLevel]+int(upper.Table[slot]))
		}
		lower, slot := At[Lower](t.buffer, t.cachedOffset[LowerLevel]), LowerSlot(c)
		if !IsSet(lower.ChildMask[:], slot) {
			return uint64(lower.Table[slot]), IsSet(lower.ValueMask[:], slot)
		}
		t.cache(LeafLevel, Origin(c, LeafShift), t.cachedOffset[LowerLevel]+int(lower.Table[slot]))
	}
	leaf, slot := At[Leaf](t.buffer, t.cachedOffset[LeafLevel]), LeafSlot(c)
	return leaf.Index(slot), IsSet(leaf.Mask[:], slot)
}

func (t *Tree) isCached(level int, c Coord, shift int) bool {
	origin := &t.cachedOrigin[level]
	return t.cachedOffset[level] != 0 && ((c[0]^origin[0])|(c[1]^origin[1])|(c[2]^origin[2]))>>shift == 0
}

func (t *Tree) cache(level int, origin Coord, offset int) {
	t.cachedOrigin[level], t.cachedOffset[level] = origin, offset
}

// findTile searches by halves, since every known writer sorts its tiles. The
// format promises no order, so a miss is checked the slow way unless they are sorted.
func (t *Tree) findTile(c Coord) *RootTile {
	origin := Origin(c, UpperShift)
	i, found := slices.BinarySearchFunc(t.tiles, origin, func(tile RootTile, origin Coord) int {
		return CompareCoords(tile.Origin(), origin)
	})
	if !found && !t.isSorted() {
		i = slices.IndexFunc(t.tiles, func(tile RootTile) bool { return tile.Origin() == origin })
		found = i >= 0
	}
	if !found {
		return nil
	}
	return &t.tiles[i]
}

func (t *Tree) isSorted() bool {
	if !t.orderKnown {
		t.orderKnown = true
		t.sorted = slices.IsSortedFunc(t.tiles, func(a, b RootTile) int { return CompareCoords(a.Origin(), b.Origin()) })
	}
	return t.sorted
}

// CompareCoords orders by signed x, then y, then z: the order of root tiles.
func CompareCoords(a, b Coord) int { return slices.Compare(a[:], b[:]) }

// Leaves yields each leaf with its origin, in tree order.
func (t *Tree) Leaves() iter.Seq2[Coord, *Leaf] {
	return func(yield func(Coord, *Leaf) bool) {
		for i := range t.tiles {
			tile := &t.tiles[i]
			if tile.Child == 0 {
				continue
			}
			upperOffset := t.root + int(tile.Child)
			upper := At[Upper](t.buffer, upperOffset)
			for upperSlot := range SetSlots(upper.ChildMask[:]) {
				lowerOffset, lowerOrigin := upperOffset+int(upper.Table[upperSlot]), LowerAt(tile.Origin(), upperSlot)
				lower := At[Lower](t.buffer, lowerOffset)
				for slot := range SetSlots(lower.ChildMask[:]) {
					if !yield(LeafAt(lowerOrigin, slot), At[Leaf](t.buffer, lowerOffset+int(lower.Table[slot]))) {
						return
					}
				}
			}
		}
	}
}
