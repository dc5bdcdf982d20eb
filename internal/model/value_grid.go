package model

import (
	"encoding/binary"
	"slices"
)

// Type is a type of grid, with the offsets within its nodes. In each node the
// maximum follows the minimum, and the deviation the average.
type Type struct {
	Name string
	Code uint32
	Number
	Width int

	background, rootAverage, rootSize, tileSize int
	upperAverage, upperTable, entrySize         int // a lower node's lie lowerIsShorter before
	leafAverage, leafValues                     int
}

const (
	upperMin       = 8224
	lowerIsShorter = 7168
	leafMin        = 80
)

// Types lists all but OnIndex that can be built.
var Types = []Type{
	{"Float", 1, Number{Float, 4}, 1, 28, 40, 64, 32, 8232, 8256, 8, 88, 96},
	{"Double", 2, Number{Float, 8}, 1, 32, 56, 96, 32, 8240, 8256, 8, 96, 128},
	{"Int16", 3, Number{Signed, 2}, 1, 28, 36, 64, 32, 8228, 8256, 8, 84, 96},
	{"Int32", 4, Number{Signed, 4}, 1, 28, 40, 64, 32, 8232, 8256, 8, 88, 96},
	{"Int64", 5, Number{Signed, 8}, 1, 32, 56, 96, 32, 8240, 8256, 8, 96, 128},
	{"Vec3f", 6, Number{Float, 4}, 3, 28, 64, 96, 32, 8248, 8256, 16, 104, 128},
	{"Vec3d", 7, Number{Float, 8}, 3, 32, 104, 128, 64, 8272, 8288, 24, 128, 160},
	{"Mask", 8, Number{Unsigned, 1}, 1, 28, 0, 64, 32, 0, 8256, 8, 0, 0},
	{"UInt32", 10, Number{Unsigned, 4}, 1, 28, 40, 64, 32, 8232, 8256, 8, 88, 96},
	{"Boolean", 11, Number{Unsigned, 1}, 1, 28, 0, 64, 32, 0, 8256, 8, 0, 80},
	{"RGBA8", 12, Number{Unsigned, 1}, 4, 28, 0, 64, 32, 0, 8256, 8, 0, 96},
	{"Vec4f", 17, Number{Float, 4}, 4, 28, 76, 96, 64, 8256, 8288, 16, 112, 128},
	{"Vec4d", 18, Number{Float, 8}, 4, 32, 128, 160, 64, 8288, 8320, 32, 144, 160},
	{"Index", 19, Number{Unsigned, 8}, 1, 32, 0, 96, 32, 0, 8256, 8, 0, 0},
	{"UInt8", 26, Number{Unsigned, 1}, 1, 28, 32, 64, 32, 8228, 8256, 8, 84, 96},
}

// TypeNamed returns one of Types.
func TypeNamed(name string) Type {
	return Types[slices.IndexFunc(Types, func(t Type) bool { return t.Name == name })]
}

// TakesValues reports whether a voxel can be given a value.
func (t Type) TakesValues() bool { return t.leafValues != 0 }

// HasStatistics reports whether the nodes can have statistics.
func (t Type) HasStatistics() bool { return t.leafAverage != 0 }

// ValueSize returns the bytes of a value.
func (t Type) ValueSize() int { return t.Size * t.Width }

func (t Type) leafSize() int {
	switch {
	case !t.TakesValues():
		return leafSize
	case t.Name == "Boolean":
		return leafSize + 64
	}
	return t.leafValues + 512*t.ValueSize()
}

// ValueGrid is all that decides the bytes of a grid of any Type, or of an OnIndex
// grid if that is zero.
type ValueGrid struct {
	Grid
	Type      Type
	GridClass uint32
	// Values has the bytes of each voxel's value, in order, if the type takes any.
	// Then Background has those of one value.
	Values, Background []byte
	MinMax, Moments    bool
	Blind              []Blind
}

// tree returns the grid up to the end of its leaves, and where it has estimates.
func (g ValueGrid) tree() ([]byte, []estimate) {
	index := Grid{Voxels: g.Voxels, Map: g.Map, Name: g.Name[:min(len(g.Name), longestShortName)]}.Bytes()
	h, f := HeaderOf(index), g.Type
	if h.Class = g.GridClass; f.Name == "" {
		encode(index, 0, &h)
		return index, nil
	}
	t, firstTile := treeOf(g.Voxels), rootStart+f.rootSize
	uppers := firstTile + len(t.uppers)*f.tileSize
	lowers := place(t.uppers, uppers, f.upperTable+32768*f.entrySize)
	leaves := place(t.lowers, lowers, f.upperTable-lowerIsShorter+4096*f.entrySize)
	grid := make([]byte, place(t.leaves, leaves, f.leafSize()))

	for i, n := range t.leaves {
		copy(grid[n.offset:][:leafMin], index[treeStart+int(h.LeafOffset)+i*leafSize:])
	}
	g.writeValues(grid, t.leaves)
	g.writeBranches(grid, lowerLevel, f.upperTable-lowerIsShorter, t.lowers)
	g.writeBranches(grid, upperLevel, f.upperTable, t.uppers)
	for i, upper := range t.uppers {
		tile := decode[rootTile](index, headerSize+i*tileSize)
		encode(grid, firstTile+i*f.tileSize, [2]uint64{tile.Key, uint64(upper.offset - rootStart)})
	}

	h.Type, h.ValueCount = f.Code, 0
	if f.Name == "Index" {
		h.ValueCount = 1 + 512*uint64(len(t.leaves))
	}
	if len(t.leaves) > 0 {
		h.UpperOffset, h.LowerOffset, h.LeafOffset = uint64(uppers-treeStart), uint64(lowers-treeStart), uint64(leaves-treeStart)
	}
	start, _ := binary.Append(nil, binary.LittleEndian, &h)
	copy(grid, start[:rootStart+28]) // the rest of the root differs by type
	copy(grid[rootStart+f.background:], g.Background)
	return grid, g.writeStatistics(grid, t)
}

func (g ValueGrid) writeValues(grid []byte, leaves []*node) {
	size, next := g.Type.ValueSize(), g.Values
	for i, n := range leaves {
		if g.Type.Name == "Index" {
			encode(grid, n.offset+leafMin, uint64(1+512*i))
		}
		values := grid[n.offset+g.Type.leafValues:]
		for slot := 0; slot < 512 && g.Type.TakesValues(); slot++ {
			value := g.Background
			if n.mask[slot/64]>>(slot%64)&1 == 1 {
				value, next = next[:size], next[size:]
			}
			if g.Type.Name == "Boolean" {
				values[slot/8] |= value[0] << (slot % 8)
			} else {
				copy(values[slot*size:], value)
			}
		}
	}
}

func (g ValueGrid) writeBranches(grid []byte, l level, table int, nodes []*node) {
	side, entrySize := int(l.edge/l.childEdge), g.Type.entrySize
	for _, n := range nodes {
		encode(grid, n.offset, branch{n.bounds, hasVoxels})
		for slot := range side * side * side {
			copy(grid[n.offset+table+slot*entrySize:], g.Background)
		}
		for _, child := range n.children {
			slot := slotOf(child.origin, l.edge, l.childEdge)
			grid[n.offset+l.childMask+slot/8] |= 1 << (slot % 8)
			entry := grid[n.offset+table+slot*entrySize:][:entrySize]
			clear(entry)
			binary.LittleEndian.PutUint64(entry, uint64(child.offset-n.offset))
		}
	}
}
