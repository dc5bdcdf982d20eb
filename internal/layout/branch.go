package layout

// branch is an upper or a lower node of any type.
type branch struct {
	level, offset        int
	origin               Coord
	box                  Box
	flags                uint64
	valueMask, childMask []uint64
	// table has stride words for each slot, and starts at byte tableOffset of the grid.
	table               []int64
	stride, tableOffset int
	// A slot's number has axisBits for each axis, and it spans 1<<slotShift voxels a side.
	axisBits, slotShift int
}

func branchAt(grid []byte, f *Format, level, offset int, origin Coord) branch {
	b := branch{level: level, offset: offset, origin: origin, stride: int(f.EntrySize / 8), tableOffset: offset + int(f.Node(level).Values)}
	// No type's nodes are smaller than an index grid's, and all start alike.
	if level == UpperLevel {
		n := At[Upper](grid, offset)
		b.box, b.flags, b.valueMask, b.childMask = n.Box, n.Flags, n.ValueMask[:], n.ChildMask[:]
		b.axisBits, b.slotShift = UpperShift-LowerShift, LowerShift
	} else {
		n := At[Lower](grid, offset)
		b.box, b.flags, b.valueMask, b.childMask = n.Box, n.Flags, n.ValueMask[:], n.ChildMask[:]
		b.axisBits, b.slotShift = LowerShift-LeafShift, LeafShift
	}
	b.table = Run[int64](grid, b.tableOffset, b.stride<<(3*b.axisBits))
	return b
}

// link returns the offset from the node to the child in a slot, and child that from the grid's start.
func (b *branch) link(slot int) int64 { return b.table[slot*b.stride] }
func (b *branch) child(slot int) int  { return b.offset + int(b.link(slot)) }

func (b *branch) originOf(slot int) Coord { return childAt(b.origin, slot, b.axisBits, b.slotShift) }
