package model

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"math"
	"math/bits"
	"slices"
)

// Grid is all that decides the bytes of an OnIndex grid.
type Grid struct {
	Voxels   Set
	Map      Map
	Name     string
	Checksum bool
}

// node is a leaf, a lower node or an upper node on its way into a buffer.
type node struct {
	origin   Voxel
	bounds   Box
	mask     [8]uint64 // of a leaf
	children []*node
	offset   int
}

// hasVoxels is the flag of a node, and of a grid, whose box is not empty.
const hasVoxels = 2

func emptyBox() Box {
	return Box{Voxel{math.MaxInt32, math.MaxInt32, math.MaxInt32}, Voxel{math.MinInt32, math.MinInt32, math.MinInt32}}
}

func (b *Box) include(other Box) {
	for axis := range 3 {
		b.Min[axis], b.Max[axis] = min(b.Min[axis], other.Min[axis]), max(b.Max[axis], other.Max[axis])
	}
}

// tree holds the nodes of each level, in order.
type tree struct{ uppers, lowers, leaves []*node }

func treeOf(voxels Set) tree {
	byOrigin := map[Voxel]*node{}
	for v := range voxels {
		origin := corner(v, leafEdge)
		n := byOrigin[origin]
		if n == nil {
			n = &node{origin: origin, bounds: emptyBox()}
			byOrigin[origin] = n
		}
		slot := slotOf(v, leafEdge, 1)
		n.mask[slot/64] |= 1 << (slot % 64)
		n.bounds.include(Box{v, v})
	}
	leaves := slices.SortedFunc(maps.Values(byOrigin), func(a, b *node) int { return Compare(a.origin, b.origin) })
	lowers := parentsOf(leaves, lowerEdge)
	return tree{parentsOf(lowers, upperEdge), lowers, leaves}
}

func parentsOf(children []*node, edge int32) (parents []*node) {
	for _, child := range children {
		if origin := corner(child.origin, edge); len(parents) == 0 || parents[len(parents)-1].origin != origin {
			parents = append(parents, &node{origin: origin, bounds: emptyBox()})
		}
		parent := parents[len(parents)-1]
		parent.children = append(parent.children, child)
		parent.bounds.include(child.bounds)
	}
	return parents
}

// Nodes counts the nodes that hold the set.
func (s Set) Nodes() (uppers, lowers, leaves int) {
	t := treeOf(s)
	return len(t.uppers), len(t.lowers), len(t.leaves)
}

// Bytes returns the grid's NanoVDB buffer.
func (g Grid) Bytes() []byte {
	grid, _ := g.withLeavesOf(leafSize)
	if g.Checksum {
		AddChecksum(grid)
	}
	return grid
}

// withLeavesOf lays the grid out with size bytes for each leaf, and no checksum.
func (g Grid) withLeavesOf(size int) (grid []byte, leaves []*node) {
	t := treeOf(g.Voxels)
	end := headerSize + tileSize*len(t.uppers)
	end = place(t.uppers, end, upperSize)
	end = place(t.lowers, end, lowerSize)
	end = place(t.leaves, end, size)

	grid = make([]byte, end)
	encode(grid, 0, g.header(t, end))
	for i, upper := range t.uppers {
		encode(grid, headerSize+i*tileSize, rootTile{Key: rootKey(upper.origin), Child: uint64(upper.offset - rootStart)})
	}
	upperLevel.write(grid, t.uppers)
	lowerLevel.write(grid, t.lowers)
	writeLeaves(grid, t.leaves)
	return grid, t.leaves
}

func rootKey(origin Voxel) (key uint64) {
	for _, c := range origin {
		key = key<<21 | uint64(uint32(c)/upperEdge)
	}
	return key
}

func place(nodes []*node, start, size int) (end int) {
	for i, n := range nodes {
		n.offset = start + i*size
	}
	return start + len(nodes)*size
}

func (g Grid) header(t tree, size int) *Header {
	const breadthFirst, indexGrid, onIndex, far = 32, 8, 20, math.MaxFloat64
	h := &Header{
		Magic: [8]byte([]byte("NanoVDB1")), ChecksumHead: math.MaxUint32, ChecksumTail: math.MaxUint32,
		Version: 32<<21 + 9<<10 + 2, Flags: breadthFirst, GridCount: 1, Size: uint64(size), Map: g.Map,
		WorldMin: [3]float64{far, far, far}, WorldMax: [3]float64{-far, -far, -far},
		Class: indexGrid, Type: onIndex, BlindOffset: uint64(size), ValueCount: uint64(len(g.Voxels)) + 1,
		RootOffset: rootStart - treeStart, Leaves: uint32(len(t.leaves)), Lowers: uint32(len(t.lowers)), Uppers: uint32(len(t.uppers)),
		Voxels: uint64(len(g.Voxels)), Bounds: emptyBox(), RootTiles: uint32(len(t.uppers)),
	}
	copy(h.Name[:], g.Name)
	zero, one := g.Map.F64.ToWorld([3]float64{}), g.Map.F64.ToWorld([3]float64{1, 1, 1})
	h.VoxelSize = [3]float64{one[0] - zero[0], one[1] - zero[1], one[2] - zero[2]}
	if len(g.Voxels) == 0 {
		return h
	}
	h.Flags |= hasVoxels
	h.UpperOffset = uint64(t.uppers[0].offset - treeStart)
	h.LowerOffset = uint64(t.lowers[0].offset - treeStart)
	h.LeafOffset = uint64(t.leaves[0].offset - treeStart)
	for _, upper := range t.uppers {
		h.Bounds.include(upper.bounds)
	}
	// The format adds the 1 in int32, where it can wrap.
	ends := func(axis int) [2]float64 {
		return [2]float64{float64(h.Bounds.Min[axis]), float64(h.Bounds.Max[axis] + 1)}
	}
	for i := range 8 {
		for axis, w := range g.Map.F64.ToWorld([3]float64{ends(0)[i/4], ends(1)[i/2%2], ends(2)[i%2]}) {
			h.WorldMin[axis], h.WorldMax[axis] = min(h.WorldMin[axis], w), max(h.WorldMax[axis], w)
		}
	}
	return h
}

func (l level) write(grid []byte, nodes []*node) {
	for _, n := range nodes {
		encode(grid, n.offset, branch{n.bounds, hasVoxels})
		for _, child := range n.children {
			slot := slotOf(child.origin, l.edge, l.childEdge)
			grid[n.offset+l.childMask+slot/8] |= 1 << (slot % 8)
			binary.LittleEndian.PutUint64(grid[n.offset+l.table+8*slot:], uint64(child.offset-n.offset))
		}
	}
}

func writeLeaves(grid []byte, nodes []*node) {
	next := uint64(1)
	for _, n := range nodes {
		l := leaf{Min: n.bounds.Min, Flags: hasVoxels, Mask: n.mask, First: next}
		for axis := range l.Extent {
			l.Extent[axis] = uint8(n.bounds.Max[axis] - n.bounds.Min[axis])
		}
		for word, mask := range n.mask {
			next += uint64(bits.OnesCount64(mask))
			if word < 7 {
				l.Counts |= (next - l.First) << (9 * word)
			}
		}
		encode(grid, n.offset, &l)
	}
}

// AddChecksum stores the full checksum in a grid's buffer.
func AddChecksum(grid []byte) {
	const piece = 4096
	rest := grid[rootStart:]
	var sums []byte
	for i, pieces := 0, len(rest)/piece; i < pieces; i++ {
		end := (i + 1) * piece
		if i == pieces-1 {
			end = len(rest)
		}
		sums = binary.LittleEndian.AppendUint32(sums, crc32.ChecksumIEEE(rest[i*piece:end]))
	}
	encode(grid, 8, [2]uint32{crc32.ChecksumIEEE(grid[16:rootStart]), crc32.ChecksumIEEE(sums)})
}

// Litter writes a value to each table entry that has no child, as other writers may.
func Litter(grid []byte, value uint64) {
	h := HeaderOf(grid)
	upperLevel.litter(grid[treeStart+h.UpperOffset:treeStart+h.LowerOffset], value)
	lowerLevel.litter(grid[treeStart+h.LowerOffset:treeStart+h.LeafOffset], value)
}

func (l level) litter(nodes []byte, value uint64) {
	for n := range slices.Chunk(nodes, l.size) {
		for entry := range slices.Chunk(n[l.table:], 8) {
			if binary.LittleEndian.Uint64(entry) == 0 {
				binary.LittleEndian.PutUint64(entry, value)
			}
		}
	}
}
