package model

import (
	"encoding/binary"
	"math"
	"slices"
)

// Cell is a voxel, or a cube of voxels that share one value.
type Cell struct {
	Origin Voxel
	Edge   int32 // 1, or a tile's: 8, 128 or 4096
	Active bool
	Value  float32
}

// Foreign is a Float grid as no builder here would write it. It has tiles, inactive
// values, gaps and no boxes, and its root tiles and nodes are in reverse order.
type Foreign struct {
	// No cell lies within another.
	Cells      []Cell
	Background float32
	Map        Map
}

// Reader returns a function that gives the value of any voxel.
func (f Foreign) Reader() func(Voxel) float32 {
	values := map[Cell]float32{}
	for _, c := range f.Cells {
		values[Cell{Origin: c.Origin, Edge: c.Edge}] = c.Value
	}
	return func(v Voxel) float32 {
		for _, edge := range []int32{1, leafEdge, lowerEdge, upperEdge} {
			if value, found := values[Cell{Origin: corner(v, edge), Edge: edge}]; found {
				return value
			}
		}
		return f.Background
	}
}

// Voxels returns the active voxels, those under tiles included.
func (f Foreign) Voxels() Set {
	s := Set{}
	for _, c := range f.Cells {
		for i := int32(0); c.Active && i < c.Edge*c.Edge*c.Edge; i++ {
			s.Add(Voxel{c.Origin[0] + i/c.Edge/c.Edge, c.Origin[1] + i/c.Edge%c.Edge, c.Origin[2] + i%c.Edge})
		}
	}
	return s
}

// floatLevel describes the nodes of a Float grid.
type floatLevel struct {
	edge, childEdge                 int32
	activeMask, childMask           int
	values, entrySize, size, offset int
	nodes                           []Voxel
}

func (l *floatLevel) nodeOf(v Voxel) int {
	return l.offset + l.size*slices.Index(l.nodes, corner(v, l.edge))
}

// entry returns the place of the value or child that holds v, and sets that slot's bit in a mask.
func (l *floatLevel) entry(grid []byte, v Voxel, mask int, set bool) []byte {
	node, slot := grid[l.nodeOf(v):], slotOf(v, l.edge, l.childEdge)
	if set {
		node[mask+slot/8] |= 1 << (slot % 8)
	}
	return node[l.values+slot*l.entrySize:]
}

// originsOver lists, last first, the nodes that hold cells whose edge is at most a given one.
func (f Foreign) originsOver(nodeEdge, cellEdge int32) []Voxel {
	origins := Set{}
	for _, c := range f.Cells {
		if c.Edge <= cellEdge {
			origins.Add(corner(c.Origin, nodeEdge))
		}
	}
	sorted := origins.Sorted()
	slices.Reverse(sorted)
	return sorted
}

// Bytes returns the grid's NanoVDB buffer.
func (f Foreign) Bytes() []byte {
	const rootSize, gap = 64, 96
	levels := []*floatLevel{
		{edge: upperEdge, childEdge: lowerEdge, activeMask: 32, childMask: upperLevel.childMask, values: upperLevel.table, entrySize: 8, size: upperSize},
		{edge: lowerEdge, childEdge: leafEdge, activeMask: 32, childMask: lowerLevel.childMask, values: lowerLevel.table, entrySize: 8, size: lowerSize},
		{edge: leafEdge, childEdge: 1, activeMask: 16, values: 96, entrySize: 4, size: 2144},
	}
	roots, h := f.originsOver(upperEdge, upperEdge), Grid{Map: f.Map}.header(tree{}, 0)
	end := rootStart + rootSize + len(roots)*tileSize + gap
	for i, l := range levels {
		l.nodes, l.offset = f.originsOver(l.edge, l.childEdge), end
		if end += len(l.nodes)*l.size + gap; len(l.nodes) > 0 {
			*[]*uint64{&h.UpperOffset, &h.LowerOffset, &h.LeafOffset}[i] = uint64(l.offset - treeStart)
			*[]*uint32{&h.Uppers, &h.Lowers, &h.Leaves}[i] = uint32(len(l.nodes))
		}
	}
	for _, c := range f.Cells {
		if edge := uint64(c.Edge); c.Active {
			h.Voxels += edge * edge * edge
		}
	}
	h.Flags, h.Class, h.Type, h.ValueCount, h.RootTiles = 0, 0, 1, 0, uint32(len(roots))
	h.Size, h.BlindOffset = uint64(end), uint64(end)
	putFloat(h.RootRest[:], f.Background)
	grid := make([]byte, end)
	encode(grid, 0, h)

	rootTileOf := func(v Voxel) []byte {
		return grid[rootStart+rootSize+tileSize*slices.Index(roots, corner(v, upperEdge)):]
	}
	for _, origin := range roots {
		binary.LittleEndian.PutUint64(rootTileOf(origin), rootKey(origin))
	}
	for i, l := range levels {
		for _, origin := range l.nodes {
			at := l.nodeOf(origin)
			encode(grid, at, origin)
			for entry := range slices.Chunk(grid[at+l.values:at+l.size], l.entrySize) {
				putFloat(entry, f.Background)
			}
			link, parent := rootTileOf(origin)[8:], rootStart
			if i > 0 {
				link, parent = levels[i-1].entry(grid, origin, levels[i-1].childMask, true), levels[i-1].nodeOf(origin)
			}
			binary.LittleEndian.PutUint64(link, uint64(at-parent))
		}
	}
	for _, c := range f.Cells {
		if i := slices.IndexFunc(levels, func(l *floatLevel) bool { return l.childEdge == c.Edge }); i >= 0 {
			putFloat(levels[i].entry(grid, c.Origin, levels[i].activeMask, c.Active), c.Value)
			continue
		}
		encode(rootTileOf(c.Origin), 16, c.Active)
		putFloat(rootTileOf(c.Origin)[20:], c.Value)
	}
	return grid
}

func putFloat(to []byte, value float32) { binary.LittleEndian.PutUint32(to, math.Float32bits(value)) }
