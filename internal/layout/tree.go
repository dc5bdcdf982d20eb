package layout

import (
	"iter"
	"slices"
	"sort"
	"unsafe"
)

// Tree walks a valid grid of any type in host memory by its stored offsets. It
// caches the path of its last lookup, so each goroutine needs its own copy.
type Tree struct {
	buffer []byte
	format *Format
	root   int
	tiles  rootTiles
	// Whether the tiles are sorted is found out at the first miss.
	orderKnown, sorted bool
	// The nodes last visited at each level. An offset of 0 is none.
	cachedOffset [3]int
	cachedOrigin [3]Coord
	// decoded holds the last value that the buffer does not hold as it reads.
	decoded uint64
}

// NewTree returns the tree of the grid at the start of buffer.
func NewTree(buffer []byte) Tree {
	h := At[Header](buffer, 0)
	return Tree{buffer: buffer, format: FormatOf(h.Type), root: h.Offset(RootLevel), tiles: rootTilesOf(buffer)}
}

// Format returns the format of the grid's type.
func (t *Tree) Format() *Format { return t.format }

// rootTiles are the tiles of a root of any type. RootTile.Value is only right for index grids.
type rootTiles struct {
	grid                 []byte
	first, count, stride int
}

// rootStart is what the roots of all types have in common.
type rootStart struct {
	Box       Box
	TileCount uint32
}

// RootBox returns the stored box of all active voxels of a grid of any type.
func RootBox(grid []byte) Box { return At[rootStart](grid, At[Header](grid, 0).Offset(RootLevel)).Box }

func rootTilesOf(grid []byte) rootTiles {
	h := At[Header](grid, 0)
	f, root := FormatOf(h.Type), h.Offset(RootLevel)
	return rootTiles{grid, root + int(f.Root.Size), int(At[rootStart](grid, root).TileCount), int(f.TileSize)}
}

func (r *rootTiles) offset(i int) int   { return r.first + i*r.stride }
func (r *rootTiles) at(i int) *RootTile { return At[RootTile](r.grid, r.offset(i)) }

// locate returns the offset of the leaf that holds c. If there is none, it
// returns that of the tile's value or of the background, and whether that is active.
func (t *Tree) locate(c Coord) (leaf, value int, active bool) {
	if t.isCached(LeafLevel, c, LeafShift) {
		return t.cachedOffset[LeafLevel], 0, false
	}
	f := t.format
	if !t.isCached(LowerLevel, c, LowerShift) {
		if !t.isCached(UpperLevel, c, UpperShift) {
			i := t.findTile(c)
			if i < 0 {
				return 0, t.root + int(f.Root.Values), false
			}
			tile := t.tiles.at(i)
			if tile.Child == 0 {
				return 0, t.tiles.offset(i) + int(f.TileValue), tile.Active != 0
			}
			t.cache(UpperLevel, Origin(c, UpperShift), t.root+int(tile.Child))
		}
		offset, slot := t.cachedOffset[UpperLevel], UpperSlot(c)
		upper, entry := At[Upper](t.buffer, offset), offset+int(f.Upper.Values)+slot*int(f.EntrySize)
		if !IsSet(upper.ChildMask[:], slot) {
			return 0, entry, IsSet(upper.ValueMask[:], slot)
		}
		t.cache(LowerLevel, Origin(c, LowerShift), offset+int(*At[int64](t.buffer, entry)))
	}
	offset, slot := t.cachedOffset[LowerLevel], LowerSlot(c)
	lower, entry := At[Lower](t.buffer, offset), offset+int(f.Lower.Values)+slot*int(f.EntrySize)
	if !IsSet(lower.ChildMask[:], slot) {
		return 0, entry, IsSet(lower.ValueMask[:], slot)
	}
	leaf = offset + int(*At[int64](t.buffer, entry))
	t.cache(LeafLevel, Origin(c, LeafShift), leaf)
	return leaf, 0, false
}

// Lookup returns the index that an index grid has for a voxel, and whether the
// voxel is active. For any other grid the index is 0.
func (t *Tree) Lookup(c Coord) (index uint64, active bool) {
	offset, value, active := t.locate(c)
	if offset == 0 {
		if t.format.IsIndex() {
			index = *At[uint64](t.buffer, value)
		}
		return index, active
	}
	leaf, slot := At[Leaf](t.buffer, offset), LeafSlot(c)
	switch t.format.Encoding {
	case ActiveIndexed:
		index = leaf.Index(slot)
	case AllIndexed:
		index = leaf.First + uint64(slot)
	default:
	}
	return index, IsSet(leaf.Mask[:], slot)
}

// LeafOf returns the leaf that holds c, or nil. See Leaves for its fields.
func (t *Tree) LeafOf(c Coord) *Leaf {
	if offset, _, _ := t.locate(c); offset != 0 {
		return At[Leaf](t.buffer, offset)
	}
	return nil
}

func (t *Tree) isCached(level int, c Coord, shift int) bool {
	origin := &t.cachedOrigin[level]
	return t.cachedOffset[level] != 0 && ((c[0]^origin[0])|(c[1]^origin[1])|(c[2]^origin[2]))>>shift == 0
}

func (t *Tree) cache(level int, origin Coord, offset int) {
	t.cachedOrigin[level], t.cachedOffset[level] = origin, offset
}

// findTile returns the number of the root tile that holds c, or -1. It searches
// by halves, since every known writer sorts its tiles. The format promises no
// order, so a miss is checked the slow way unless they are sorted.
func (t *Tree) findTile(c Coord) int {
	origin := Origin(c, UpperShift)
	i, found := sort.Find(t.tiles.count, func(i int) int { return CompareCoords(origin, t.tiles.at(i).Origin()) })
	if found {
		return i
	}
	if !t.isSorted() {
		for i := range t.tiles.count {
			if t.tiles.at(i).Origin() == origin {
				return i
			}
		}
	}
	return -1
}

func (t *Tree) isSorted() bool {
	if !t.orderKnown {
		t.orderKnown, t.sorted = true, true
		for i := 1; i < t.tiles.count && t.sorted; i++ {
			t.sorted = CompareCoords(t.tiles.at(i-1).Origin(), t.tiles.at(i).Origin()) < 0
		}
	}
	return t.sorted
}

// CompareCoords orders by signed x, then y, then z: the order of root tiles.
func CompareCoords(a, b Coord) int { return slices.Compare(a[:], b[:]) }

// Leaves yields each leaf with its origin, in tree order. The fields up to Mask
// are those of every type; First and Counts are those of an index grid, and the
// first point and the number of points of a PointIndex grid.
func (t *Tree) Leaves() iter.Seq2[Coord, *Leaf] {
	return func(yield func(Coord, *Leaf) bool) {
		for n := range t.branches() {
			if n.level != LowerLevel {
				continue
			}
			for slot := range SetSlots(n.childMask) {
				if !yield(LeafAt(n.origin, slot), At[Leaf](t.buffer, n.child(slot))) {
					return
				}
			}
		}
	}
}

// OffsetOf returns where a leaf of this tree lies from the start of the grid.
func (t *Tree) OffsetOf(leaf *Leaf) int {
	return int(uintptr(unsafe.Pointer(leaf)) - uintptr(unsafe.Pointer(&t.buffer[0])))
}

// branches yields each upper node, and after it its lower nodes.
func (t *Tree) branches() iter.Seq[*branch] {
	return func(yield func(*branch) bool) {
		for i := range t.tiles.count {
			tile := t.tiles.at(i)
			if tile.Child == 0 {
				continue
			}
			upper := branchAt(t.buffer, t.format, UpperLevel, t.root+int(tile.Child), tile.Origin())
			if !yield(&upper) {
				return
			}
			var lower branch
			for slot := range SetSlots(upper.childMask) {
				if lower = branchAt(t.buffer, t.format, LowerLevel, upper.child(slot), upper.originOf(slot)); !yield(&lower) {
					return
				}
			}
		}
	}
}
