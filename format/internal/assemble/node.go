package assemble

import (
	"encoding/binary"

	"github.com/voxtree/voxtree/internal/layout"
)

// Offsets that are the same for every type.
const (
	rootTileCount         = 24
	tileChild, tileActive = 8, 16
	leafMask              = 16
	innerFlags, innerMask = 24, 32
)

var (
	slots  = [...]int{layout.LeafLevel: layout.LeafSlots, layout.LowerLevel: layout.LowerSlots, layout.UpperLevel: layout.UpperSlots}
	shifts = [...]int{layout.LeafLevel: layout.LeafShift, layout.LowerLevel: layout.LowerShift, layout.UpperLevel: layout.UpperShift}
)

// Node is a leaf, a lower or an upper node in a Writer's buffer.
type Node struct {
	bytes          []byte
	level          int
	values, stride int
}

func (w *Writer) nodeFormat(level int) *layout.NodeFormat {
	f := w.plan.Format
	return [...]*layout.NodeFormat{layout.LeafLevel: &f.Leaf, layout.LowerLevel: &f.Lower, layout.UpperLevel: &f.Upper}[level]
}

func (w *Writer) nodeSize(level int) int { return int(w.nodeFormat(level).Size) }

func (w *Writer) node(level, offset int) Node {
	n := Node{w.buffer[offset:][:w.nodeSize(level)], level, int(w.nodeFormat(level).Values), int(w.plan.Format.EntrySize)}
	if level == layout.LeafLevel {
		n.stride = w.plan.Format.ValueSize()
	}
	return n
}

// Active returns the mask of the node's active voxels or tiles, to be filled in.
func (n Node) Active() []uint64 {
	if n.level == layout.LeafLevel {
		return layout.Run[uint64](n.bytes, leafMask, layout.LeafSlots/64)
	}
	return layout.Run[uint64](n.bytes, innerMask, slots[n.level]/64)
}

// Values returns where the slots' values go, stride bytes apart. For a Boolean
// leaf that is a mask, and a Mask leaf has none.
func (n Node) Values() (values []byte, stride int) { return n.bytes[n.values:], n.stride }

func (n Node) children() []uint64 {
	return layout.Run[uint64](n.bytes, innerMask+slots[n.level]/8, slots[n.level]/64)
}

// corner is the start of the node's box. It holds the origin until Finish.
func (n Node) corner() *layout.Coord { return layout.At[layout.Coord](n.bytes, 0) }

func (n Node) entry(slot int) []byte { return n.bytes[n.values+slot*n.stride:][:n.stride] }

// adopt turns the tile that holds origin into the child at an offset from n.
func (n Node) adopt(origin layout.Coord, offset int) {
	slot := layout.LowerSlot(origin)
	if n.level == layout.UpperLevel {
		slot = layout.UpperSlot(origin)
	}
	n.children()[slot>>6] |= 1 << (slot & 63)
	n.Active()[slot>>6] &^= 1 << (slot & 63)
	clear(n.entry(slot))
	binary.LittleEndian.PutUint64(n.entry(slot), uint64(offset))
}

// rootTable is the root's entries, which sort by origin.
type rootTable struct {
	bytes []byte
	size  int
}

func (w *Writer) rootTable() rootTable {
	f := w.plan.Format
	return rootTable{w.buffer[layout.HeaderSize+int(f.Root.Size) : w.first[layout.UpperLevel]], int(f.TileSize)}
}

func (t rootTable) at(i int) []byte { return t.bytes[i*t.size:][:t.size] }

// tile is right in all but its Value.
func (t rootTable) tile(i int) *layout.RootTile { return layout.At[layout.RootTile](t.at(i), 0) }

func (t rootTable) Len() int { return len(t.bytes) / t.size }

func (t rootTable) Less(i, j int) bool {
	return layout.CompareCoords(t.tile(i).Origin(), t.tile(j).Origin()) < 0
}

func (t rootTable) Swap(i, j int) {
	a, b := t.at(i), t.at(j)
	for k := range a {
		a[k], b[k] = b[k], a[k]
	}
}
