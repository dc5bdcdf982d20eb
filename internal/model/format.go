package model

import "encoding/binary"

// The structs here are the parts of an OnIndex grid, in the order in which
// encoding/binary reads and writes their fields.

// Sizes in bytes.
const (
	treeStart  = 672
	rootStart  = 736
	headerSize = 832
	tileSize   = 32
	upperSize  = 270400
	lowerSize  = 33856
	leafSize   = 96
)

// Box holds the voxels from Min to Max, both included.
type Box struct{ Min, Max Voxel }

// Header is the grid's data, the tree's and the root's: all of an empty grid.
type Header struct {
	Magic                      [8]byte
	ChecksumHead, ChecksumTail uint32
	Version, Flags             uint32
	Position, GridCount        uint32
	Size                       uint64
	Name                       [256]byte
	Map                        Map
	WorldMin, WorldMax         [3]float64
	VoxelSize                  [3]float64
	Class, Type                uint32
	BlindOffset                uint64
	BlindCount, Data0          uint32
	ValueCount, Data2          uint64

	LeafOffset, LowerOffset, UpperOffset, RootOffset uint64
	Leaves, Lowers, Uppers                           uint32
	ActiveTiles                                      [3]uint32
	Voxels                                           uint64

	Bounds    Box
	RootTiles uint32
	RootRest  [68]byte // background, statistics and padding
}

// HeaderOf decodes the start of a grid. If that is cut short, it returns zeros.
func HeaderOf(grid []byte) Header { return decode[Header](grid, 0) }

// SizeOf returns the bytes of a grid with the given numbers of nodes.
func SizeOf(uppers, lowers, leaves int) int {
	return headerSize + uppers*(tileSize+upperSize) + lowers*lowerSize + leaves*leafSize
}

type rootTile struct {
	Key, Child      uint64
	Active, Padding uint32
	Value           uint64
}

// branch is how an upper or lower node starts. Its value mask, child mask,
// statistics and table follow.
type branch struct {
	Bounds Box
	Flags  uint64
}

// level describes the upper or the lower nodes.
type level struct {
	name             string
	edge, childEdge  int32
	childMask, table int // offsets in the node
	size             int
}

var (
	upperLevel = level{"upper node", upperEdge, lowerEdge, 4128, 8256, upperSize}
	lowerLevel = level{"lower node", lowerEdge, leafEdge, 544, 1088, lowerSize}
)

type leaf struct {
	Min           Voxel
	Extent        [3]uint8
	Flags         uint8
	Mask          [8]uint64
	First, Counts uint64
}

func (l *leaf) has(slot int) bool { return l.Mask[slot/64]>>(slot%64)&1 == 1 }

func decode[T any](grid []byte, offset int) (part T) {
	if offset < len(grid) {
		_, _ = binary.Decode(grid[offset:], binary.LittleEndian, &part) // too few bytes leave zeros
	}
	return part
}

func encode(grid []byte, offset int, part any) {
	if _, err := binary.Encode(grid[offset:], binary.LittleEndian, part); err != nil {
		panic(err) // the model has sized its own buffer wrongly
	}
}
