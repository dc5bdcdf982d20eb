package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// field reads the values of one grid of a backend.Field, whether a sidecar or
// the grid holds them. Each goroutine needs its own. CUDA twin: csrc/field.cuh.
type field struct {
	grid []byte
	any  layout.Tree
	// own is quicker, and serves where there is a sidecar.
	own        tree
	hasSidecar bool
	// rows is the sidecar from this grid's first row on, which is firstRow.
	rows     unsafe.Pointer
	firstRow int
	// pitch is the bytes from one row, or one value of a leaf, to the next.
	pitch int
	// leafValues is where a leaf has its values, or 0 if they need decoding.
	leafValues int
	background unsafe.Pointer
}

// fields makes the readers of a backend.Field.
type fields struct {
	*backend.Field
	firstRows []int
	// background is a copy that is aligned for any scalar.
	background []uint64
}

func newFields(f *backend.Field) fields {
	all := fields{f, offsetsOf(f.Grids, voxelCount), make([]uint64, len(f.Background)/8+1)}
	copy(asBytes(all.background), f.Background)
	return all
}

func (all fields) open(grid int) *field {
	bytes := all.Grids[grid].Block.Bytes()
	f := &field{grid: bytes, any: layout.NewTree(bytes), hasSidecar: all.HasSidecar()}
	if f.hasSidecar {
		f.own, f.firstRow, f.pitch = newTree(all.Grids[grid]), all.firstRows[grid], all.Values.Pitch()
		f.background = unsafe.Pointer(&all.background[0])
		if all.Values.Rows > 0 {
			f.rows = all.Values.Slice(f.firstRow, all.firstRows[grid+1]).Host
		}
		return f
	}
	f.background, f.pitch = unsafe.Pointer(&f.any.Background()[0]), all.Format.ReadSize()
	if all.Format.Encoding == layout.Plain && all.Format.Type != layout.TypeHalf {
		f.leafValues = int(all.Format.Leaf.Values)
	}
	return f
}

func (f *field) find(x, y, z int32) layout.Spot {
	if !f.hasSidecar {
		return f.any.Find(layout.Coord{x, y, z})
	}
	switch lower := f.own.lowerAt(x, y, z); {
	case lower != nil:
		return layout.Spot{Leaf: childOf(lower, lowerSlot(x, y, z)), Shift: layout.LeafShift}
	case f.own.upper != nil:
		return layout.Spot{Shift: layout.LowerShift}
	}
	return layout.Spot{Shift: layout.UpperShift}
}

func slotInLeaf(x, y, z int32) int { return int(x&7<<6 | y&7<<3 | z&7) }

func isActiveIn(spot layout.Spot, slot int) bool {
	if spot.Leaf == nil {
		return spot.TileIsActive
	}
	return spot.Leaf.Mask[slot>>6&7]>>(slot&63)&1 != 0
}

// indexIn returns the index, within its grid, of the first active voxel from a slot on.
func indexIn(leaf *layout.Leaf, slot int) int {
	x := slot >> 6 & 7
	// Word 0 gets the top bit of the counts, which is never set.
	return int(leaf.First+leaf.Counts>>(9*((x-1)&7)&63)&511) - 1 + bits.OnesCount64(leaf.Mask[x]&(1<<(slot&63)-1))
}

// row returns the address of a voxel's values. One that needs decoding goes to room.
func (f *field) row(spot layout.Spot, slot int, room *uint64) unsafe.Pointer {
	switch {
	case f.hasSidecar && isActiveIn(spot, slot):
		return unsafe.Add(f.rows, indexIn(spot.Leaf, slot)*f.pitch)
	case f.hasSidecar:
		return f.background
	case f.leafValues == 0:
		copy((*[8]byte)(unsafe.Pointer(room))[:], f.any.ValueIn(spot, slot))
		return unsafe.Pointer(room)
	case spot.Leaf != nil:
		return unsafe.Add(unsafe.Pointer(spot.Leaf), f.leafValues+slot*f.pitch)
	}
	return unsafe.Pointer(&f.grid[spot.Stored])
}
