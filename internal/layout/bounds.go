package layout

// MaskBox returns the least box of the voxels of a leaf's mask.
func MaskBox(origin Coord, mask *Mask) Box {
	x, y, z := occupiedPlanes(mask)
	if x == 0 {
		return EmptyBox()
	}
	var box Box
	for axis, planes := range [...]uint8{x, y, z} {
		box.Min[axis], box.Max[axis] = origin[axis]+int32(spans[planes].low), origin[axis]+int32(spans[planes].high)
	}
	return box
}

// CubeBox returns the box of a cube of 1<<shift voxels a side.
func CubeBox(origin Coord, shift int) Box {
	last := int32(1)<<shift - 1
	return Box{Min: origin, Max: Coord{origin[0] + last, origin[1] + last, origin[2] + last}}
}

// Bounds finds the least box of the active voxels, which a grid need not store.
func (t *Tree) Bounds() Box {
	box := EmptyBox()
	for tile := range t.Tiles(false) {
		box.Include(CubeBox(tile.Origin, tile.Shift))
	}
	for origin, leaf := range t.Leaves() {
		box.Include(MaskBox(origin, &leaf.Mask))
	}
	return box
}
