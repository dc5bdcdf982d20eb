package layout

import (
	"math/bits"
	"testing"
)

// asOnIndex gives a breadth-first Float grid the values of an OnIndex grid. Its
// masks, boxes, flags and voxel count stay as their writer made them.
func asOnIndex(float []byte) []byte {
	const floatRootSize, floatLeafSize = 64, 2144
	float = append(float, make([]byte, RootSize)...) // an empty grid ends before our Root would
	from := At[Header](float, 0)
	counts, oldRoot := from.Counts(), At[Root](float, from.Offset(RootLevel))
	oldTiles := Run[RootTile](float, from.Offset(RootLevel)+floatRootSize, int(oldRoot.TileCount))
	// The packed layout has no room for constant root tiles, so the nodes move up.
	shift := (len(oldTiles) - counts.Uppers) * TileSize
	buffer := make([]byte, counts.Size()+shift)
	h := At[Header](buffer, 0)
	*h = NewHeader("", from.Map)
	h.Place(counts, 0, 1)
	h.Size, h.Flags, h.Voxels, h.ValueCount = uint64(len(buffer)), from.Flags&^FlagLongName, from.Voxels, 1
	var next [3]int
	for level := range next {
		h.NodeOffset[level] += int64(shift)
		next[level] = h.Offset(level)
	}
	link := func(level, parent int) int64 {
		next[level] += nodeSizes[level]
		return int64(next[level] - nodeSizes[level] - parent)
	}

	*At[Root](buffer, HeaderSize) = Root{Box: oldRoot.Box, TileCount: oldRoot.TileCount}
	for i, old := range oldTiles {
		tile := At[RootTile](buffer, HeaderSize+RootSize+i*TileSize)
		if tile.Key, tile.Active = old.Key, old.Active; old.Child != 0 {
			tile.Child = link(UpperLevel, HeaderSize)
		}
	}
	for level, slots := range map[int]int{UpperLevel: UpperSlots, LowerLevel: LowerSlots} {
		for i := range int(h.NodeCount[level]) {
			const boxAndFlags = 32
			offset := h.Offset(level) + i*nodeSizes[level]
			copy(buffer[offset:][:boxAndFlags+2*slots/8], float[from.Offset(level)+i*nodeSizes[level]:])
			table := Run[int64](buffer, offset+nodeSizes[level]-8*slots, slots)
			for slot := range SetSlots(Run[uint64](buffer, offset+boxAndFlags+slots/8, slots/64)) {
				table[slot] = link(level-1, offset)
			}
		}
	}
	for i := range counts.Leaves {
		leaf := At[Leaf](buffer, h.Offset(LeafLevel)+i*LeafSize)
		*leaf = *At[Leaf](float, from.Offset(LeafLevel)+i*floatLeafSize)
		leaf.First, leaf.Counts = h.ValueCount, 0
		for word, mask := range leaf.Mask {
			if h.ValueCount += uint64(bits.OnesCount64(mask)); word < 7 {
				leaf.Counts |= (h.ValueCount - leaf.First) << (9 * word)
			}
		}
	}
	return buffer
}

// The corpus has most of its odd trees, and its oldest writers, only as Float grids.
func TestTreesOfGoldenFloatGridsAreValid(t *testing.T) {
	converted := 0
	forGoldenGrids(t, func(t *testing.T, g goldenGrid) {
		if g.Type != "Float" {
			return
		}
		converted++
		if err := Validate(t.Context(), asOnIndex(g.buffer)); err != nil {
			t.Error(err)
		}
	})
	if converted == 0 {
		t.Error("there are no Float grids")
	}
}
