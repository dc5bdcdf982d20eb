package layout

// Spot is where a voxel's value lies: in a leaf, or else in a tile or the
// background. Every voxel of the node of 1<<Shift a side shares it.
// CUDA twin: csrc/anygrid.cuh.
type Spot struct {
	Leaf *Leaf
	// Stored is the offset in the grid of the value that stands in for a leaf.
	Stored       int
	Shift        int
	TileIsActive bool
}

// Find returns the spot of a voxel.
func (t *Tree) Find(c Coord) Spot {
	leaf, value, active := t.locate(c)
	spot := Spot{Stored: value, Shift: LeafShift, TileIsActive: active}
	switch {
	case leaf != 0:
		spot.Leaf = At[Leaf](t.buffer, leaf)
	case t.isCached(LowerLevel, c, LowerShift):
	case t.isCached(UpperLevel, c, UpperShift):
		spot.Shift = LowerShift
	default:
		spot.Shift = UpperShift
	}
	return spot
}

// UpperOf returns the offset of the upper node that holds a voxel, or 0.
func (t *Tree) UpperOf(c Coord) int {
	if i := t.findTile(c); i >= 0 && t.tiles.at(i).Child != 0 {
		return t.root + int(t.tiles.at(i).Child)
	}
	return 0
}

// ValueIn is Value for the voxel that has a slot of LeafSlot in a spot.
func (t *Tree) ValueIn(spot Spot, slot int) []byte {
	if spot.Leaf == nil {
		return t.storedValue(spot.Stored, &t.decoded)
	}
	return t.leafValue(t.OffsetOf(spot.Leaf), slot)
}

// RootTiles returns the number of the root's tiles, constant ones included.
func (t *Tree) RootTiles() int { return t.tiles.count }

// RootTileOrigin returns the least voxel of one of them.
func (t *Tree) RootTileOrigin(i int) Coord { return t.tiles.at(i).Origin() }
