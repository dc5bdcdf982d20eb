package layout

import (
	"bytes"
	"math"
)

// Values of Header fields.
const (
	GridMagic    = 0x314244566f6e614e // "NanoVDB1"
	OldMagic     = 0x304244566f6e614e // "NanoVDB0", for grids and files up to 32.7
	Version      = 32<<21 | 9<<10 | 2
	NoChecksum   = 0xFFFFFFFF
	ClassIndex   = 8
	FlagLongName = 1
	FlagHasBoxes = 2
	// These say which statistics the nodes hold.
	FlagHasMinMax    = 4
	FlagHasAverage   = 8
	FlagHasDeviation = 16
	// FlagBreadthFirst says that each level's nodes are packed in tree order.
	FlagBreadthFirst = 32
)

// MaxName is the length in bytes of the longest name that a Header holds.
const MaxName = 255

// TreeOffset is where TreeData starts, from which Header.NodeOffset counts.
const TreeOffset = 672

// Levels, as they index Header.NodeOffset and Header.NodeCount.
const (
	LeafLevel = iota
	LowerLevel
	UpperLevel
	RootLevel
)

// Header is GridData and TreeData, the fixed start of every grid.
type Header struct {
	Magic        uint64            // 0
	ChecksumHead uint32            // 8
	ChecksumTail uint32            // 12
	Version      uint32            // 16
	Flags        uint32            // 20
	GridIndex    uint32            // 24: position in a buffer of several grids
	GridCount    uint32            // 28
	Size         uint64            // 32
	Name         [MaxName + 1]byte // 40
	Map          Map               // 296
	WorldBox     [2][3]float64     // 560
	VoxelSize    [3]float64        // 608: carries rounding; the Map is exact
	Class        uint32            // 632
	Type         uint32            // 636
	BlindOffset  int64             // 640
	BlindCount   uint32            // 648
	_            uint32            // 652
	ValueCount   uint64            // 656: NanoVDB's data1
	_            uint64            // 664
	NodeOffset   [4]int64          // 672: from TreeOffset; 0 for a level without nodes
	NodeCount    [3]uint32         // 704
	TileCount    [3]uint32         // 716
	Voxels       uint64            // 728
}

// NewHeader returns the header of an OnIndex grid, less what Place and
// Complete add. The name must be at most MaxName bytes long.
func NewHeader(name string, m Map) Header {
	h := Header{
		Magic: GridMagic, ChecksumHead: NoChecksum, ChecksumTail: NoChecksum, Version: Version,
		GridCount: 1, Map: m, Class: ClassIndex, Type: TypeOnIndex,
	}
	copy(h.Name[:MaxName], name)
	one, zero := m.ToWorld([3]float64{1, 1, 1}), m.ToWorld([3]float64{})
	for axis := range h.VoxelSize {
		h.VoxelSize[axis] = one[axis] - zero[axis]
	}
	return h
}

// ShortName returns the name, cut to MaxName bytes.
func (h *Header) ShortName() string {
	name, _, _ := bytes.Cut(h.Name[:MaxName], []byte{0})
	return string(name)
}

// Offset returns where a level's first node lies from the start of the grid.
func (h *Header) Offset(level int) int { return TreeOffset + int(h.NodeOffset[level]) }

// Counts returns the numbers of nodes.
func (h *Header) Counts() Counts {
	return Counts{Uppers: int(h.NodeCount[UpperLevel]), Lowers: int(h.NodeCount[LowerLevel]), Leaves: int(h.NodeCount[LeafLevel])}
}

// Place records the packed layout of c, for grid index of count in a buffer.
func (h *Header) Place(c Counts, index, count int) {
	h.GridIndex, h.GridCount = uint32(index), uint32(count)
	h.Size, h.BlindOffset = uint64(c.Size()), int64(c.Size())
	h.NodeCount = [3]uint32{uint32(c.Leaves), uint32(c.Lowers), uint32(c.Uppers)}
	h.NodeOffset = [4]int64{RootLevel: int64(HeaderSize - TreeOffset)}
	if c.Uppers > 0 {
		h.NodeOffset[UpperLevel] = int64(c.FirstUpper() - TreeOffset)
		h.NodeOffset[LowerLevel] = int64(c.FirstLower() - TreeOffset)
		h.NodeOffset[LeafLevel] = int64(c.FirstLeaf() - TreeOffset)
	}
}

// Complete records the active voxels: their number, and their box.
func (h *Header) Complete(voxels int, box Box) {
	h.Voxels, h.ValueCount = uint64(voxels), uint64(voxels)+1
	h.Flags = FlagBreadthFirst
	const far = math.MaxFloat64
	h.WorldBox = [2][3]float64{{far, far, far}, {-far, -far, -far}}
	if box.IsEmpty() {
		return
	}
	h.Flags |= FlagHasBoxes
	for corner := range 8 {
		var index [3]float64
		for axis := range index {
			index[axis] = float64(box.Min[axis])
			if corner>>axis&1 != 0 {
				index[axis] = float64(box.Max[axis] + 1) // wraps at the end of int32, as in NanoVDB
			}
		}
		for axis, v := range h.Map.ToWorld(index) {
			if v < h.WorldBox[0][axis] {
				h.WorldBox[0][axis] = v
			}
			if v > h.WorldBox[1][axis] {
				h.WorldBox[1][axis] = v
			}
		}
	}
}

// Counts holds the numbers of nodes of a grid. They fix its packed layout:
// header, root, a root tile for each upper node, uppers, lowers, leaves.
type Counts struct{ Uppers, Lowers, Leaves int }

// FirstUpper returns the offset of the upper nodes in a packed grid.
func (c Counts) FirstUpper() int { return HeaderSize + RootSize + c.Uppers*TileSize }

// FirstLower returns the offset of the lower nodes in a packed grid.
func (c Counts) FirstLower() int { return c.FirstUpper() + c.Uppers*UpperSize }

// FirstLeaf returns the offset of the leaves in a packed grid.
func (c Counts) FirstLeaf() int { return c.FirstLower() + c.Lowers*LowerSize }

// Size returns the bytes of a packed grid.
func (c Counts) Size() int { return c.FirstLeaf() + c.Leaves*LeafSize }

// Total returns the sum of the counts of several grids.
func Total(counts []Counts) (total Counts) {
	for _, c := range counts {
		total = Counts{total.Uppers + c.Uppers, total.Lowers + c.Lowers, total.Leaves + c.Leaves}
	}
	return total
}
