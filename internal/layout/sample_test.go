package layout

import "strings"

var sampleName = strings.Repeat("long name ", 30)

// sample is a valid grid with one of everything that writers make: a gap, an
// active tile on each level, statistics, a leaf without active voxels, blind
// data, a long name, and a size that is no multiple of 32.
type sample struct {
	buffer []byte
	*Header
	root   *Root
	tiles  []RootTile
	upper  *Upper
	lowers []Lower
	leaves []Leaf
	blind  []blindEntry
}

// sampleValues are the lookups that hit something in a sample; all are active.
var sampleValues = map[Coord]uint64{
	{-1, 4095, 0}: 1, {0, 0, 300}: 2, {7, 0, 23}: 3, // root, upper and lower tile
	{1, 2, 3}: 4, {6, 2, 1}: 5, {0, 7, 135}: 6,
}

func newSample() *sample {
	const (
		upper  = HeaderSize + RootSize + 3*TileSize
		lowers = upper + UpperSize + 64
		leaves = lowers + 2*LowerSize
		blind  = leaves + 3*LeafSize
		values = 11
	)
	channel := blind + 2*blindEntrySize
	name := channel + 4*values
	b := append(make([]byte, name), sampleName+"\x00"...)
	s := &sample{
		b, At[Header](b, 0), At[Root](b, HeaderSize), Run[RootTile](b, HeaderSize+RootSize, 3), At[Upper](b, upper),
		Run[Lower](b, lowers, 2), Run[Leaf](b, leaves, 3), Run[blindEntry](b, blind, 2),
	}
	*s.Header = NewHeader(sampleName, ScaleMap([3]float64{0.5, 0.5, 2}, [3]float64{1, 2, 3}))
	s.root.Box, s.root.TileCount = Box{Coord{-4096, 0, 0}, Coord{127, 4095, 4095}}, 3
	s.Complete(1<<36+1<<21+1<<9+3, s.root.Box)
	s.Flags |= FlagLongName
	s.Size, s.ValueCount, s.BlindOffset, s.BlindCount = uint64(len(b)), values, int64(blind), 2
	s.NodeCount = [3]uint32{3, 2, 1}
	for level, offset := range []int{leaves, lowers, upper, HeaderSize} {
		s.NodeOffset[level] = int64(offset - TreeOffset)
	}

	s.tiles[0] = RootTile{Key: RootKey(Coord{-1, 0, 0}), Active: 1, Value: 1}
	s.tiles[1] = RootTile{Child: int64(upper - HeaderSize)}
	s.tiles[2] = RootTile{Key: RootKey(Coord{0, 0, 4096})}

	s.upper.Box, s.upper.Flags = Box{Coord{0, 0, 1}, Coord{127, 127, 383}}, NodeHasBox
	s.upper.ChildMask[0], s.upper.ValueMask[0] = 0b011, 0b100
	copy(s.upper.Table[:], []int64{int64(lowers - upper), int64(lowers + LowerSize - upper), 2})

	first, second := &s.lowers[0], &s.lowers[1]
	first.Box, first.Flags = Box{Coord{0, 0, 1}, Coord{7, 7, 23}}, NodeHasBox
	first.ChildMask[0], first.ValueMask[0] = 0b011, 0b100
	copy(first.Table[:], []int64{int64(leaves - lowers), int64(leaves + LeafSize - lowers), 3})
	second.ChildMask[0], second.Table[0] = 1, int64(leaves+2*LeafSize-lowers-LowerSize)

	const oneInEach = 1 | 1<<9 | 1<<18 | 1<<27 | 1<<36 | 1<<45 | 1<<54
	s.leaves[0] = Leaf{
		Min: Coord{1, 2, 1}, Extent: [3]uint8{5, 0, 2}, Flags: NodeHasBox,
		Mask: Mask{1: 1 << 19, 6: 1 << 17}, First: 4, Counts: oneInEach - 1 + 1<<54,
	}
	s.leaves[1] = Leaf{Min: Coord{0, 0, 8}, First: 6}
	s.leaves[2] = Leaf{Min: Coord{0, 0, 128}, Flags: leafHasStatistics, Mask: Mask{1 << 63}, First: 6, Counts: oneInEach}

	s.blind[0] = blindEntry{Offset: int64(channel - blind), Count: values, ElementSize: 4, Class: 4, Type: 1}
	s.blind[1] = blindEntry{Offset: int64(name - blind - blindEntrySize), Count: uint64(len(sampleName) + 1), ElementSize: 1, Class: BlindClassName}
	return s
}

// swapLowers exchanges the places of the two lower nodes, and keeps the tree.
func (s *sample) swapLowers() {
	s.lowers[0], s.lowers[1] = s.lowers[1], s.lowers[0]
	s.upper.Table[0], s.upper.Table[1] = s.upper.Table[1], s.upper.Table[0]
	s.lowers[0].Table[0] += int64(LowerSize)
	s.lowers[1].Table[0] -= int64(LowerSize)
	s.lowers[1].Table[1] -= int64(LowerSize)
}

// rootOnly returns a valid grid of inactive root tiles along z, in order.
func rootOnly(count int) (buffer []byte, tiles []RootTile) {
	buffer = make([]byte, HeaderSize+RootSize+count*TileSize)
	h := At[Header](buffer, 0)
	*h = NewHeader("", ScaleMap([3]float64{1, 1, 1}, [3]float64{}))
	h.Place(Counts{}, 0, 1)
	h.Complete(0, EmptyBox())
	h.Size = uint64(len(buffer))
	*At[Root](buffer, HeaderSize) = Root{Box: EmptyBox(), TileCount: uint32(count)}
	tiles = Run[RootTile](buffer, HeaderSize+RootSize, count)
	for i := range tiles {
		tiles[i].Key = uint64(i)
	}
	return buffer, tiles
}
