package cpu

import (
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/layout"
)

// A result of streamedSize and up would not stay in the cache anyway.
const streamedSize = 16 << 20

// write turns leaves that have only their masks into whole grids, from the bottom up.
func (a *assembly) write(headers []layout.Header) error {
	if err := a.numberVoxels(); err != nil {
		return err
	}
	if err := a.eachLower(layout.LowerSize, a.writeLower); err != nil {
		return err
	}
	uppers := len(a.uppers) - 1
	if err := a.eachItem(uppers, uppers*layout.UpperSize, a.writeUpper); err != nil {
		return err
	}
	return a.eachItem(len(headers), len(headers)*layout.HeaderSize, func(grid int) error {
		a.writeRoot(grid, &headers[grid])
		return nil
	})
}

func (a *assembly) numberVoxels() error {
	err := a.eachLower(0, func(_ int, l *lower) error {
		l.voxels = a.path.CountVoxels(a.leavesOf(l))
		return nil
	})
	for i := 1; i < len(a.lowers); i++ {
		if l, before := &a.lowers[i], &a.lowers[i-1]; l.grid == before.grid {
			l.firstVoxel = before.firstVoxel + before.voxels
		}
	}
	return err
}

func (a *assembly) writeLower(i int, l *lower) error {
	children := a.topology.masks.at(l.mask)
	// Index 0 is the background's.
	if !a.path.FinishLeaves(a.leavesOf(l), children, &l.origin, uint64(l.firstVoxel)+1, &l.box) {
		return errInputChanged
	}
	grid := int(l.grid)
	counts := a.result.Counts[grid]
	offset := counts.FirstLower() + (i-a.members[grid].firstLower)*layout.LowerSize
	node := layout.At[layout.Lower](gridBytes(a.result, grid), offset)
	node.Box, node.Flags, node.ChildMask = l.box, layout.NodeHasBox, *children
	clear(node.ValueMask[:])
	clear(node.Statistics[:])
	a.writeTable(node.Table[:], children[:], counts.FirstLeaf()+l.firstLeaf*layout.LeafSize-offset, layout.LeafSize)
	return nil
}

func (a *assembly) writeUpper(i int) error {
	u := &a.uppers[i]
	lowers := a.lowers[u.firstLower:a.uppers[i+1].firstLower]
	bytes, counts, m := gridBytes(a.result, u.grid), a.result.Counts[u.grid], a.members[u.grid]
	offset := counts.FirstUpper() + (i-m.firstUpper)*layout.UpperSize
	node := layout.At[layout.Upper](bytes, offset)

	u.box = layout.EmptyBox()
	clear(node.ChildMask[:])
	for k := range lowers {
		slot := layout.UpperSlot(lowers[k].origin)
		node.ChildMask[slot/64] |= 1 << (slot % 64)
		u.box.Include(lowers[k].box)
	}
	node.Box, node.Flags = u.box, layout.NodeHasBox
	clear(node.ValueMask[:])
	clear(node.Statistics[:])
	firstChild := counts.FirstLower() + (u.firstLower-m.firstLower)*layout.LowerSize
	a.writeTable(node.Table[:], node.ChildMask[:], firstChild-offset, layout.LowerSize)

	tile := layout.At[layout.RootTile](bytes, layout.HeaderSize+layout.RootSize+(i-m.firstUpper)*layout.TileSize)
	*tile = layout.RootTile{Key: layout.RootKey(lowers[0].origin), Child: int64(offset - layout.HeaderSize)}
	return nil
}

func (a *assembly) writeTable(table []int64, children []uint64, first, step int) {
	if a.result.Block.Size >= streamedSize {
		a.path.StreamTable(table, children, int64(first), int64(step))
	} else {
		kernel.WriteTable(table, children, int64(first), int64(step))
	}
}

func (a *assembly) writeRoot(grid int, given *layout.Header) {
	bytes, counts, m := gridBytes(a.result, grid), a.result.Counts[grid], a.members[grid]
	box, voxels := layout.EmptyBox(), 0
	for _, u := range a.uppers[m.firstUpper:][:counts.Uppers] {
		box.Include(u.box)
	}
	if counts.Lowers > 0 {
		last := &a.lowers[m.firstLower+counts.Lowers-1]
		voxels = last.firstVoxel + last.voxels
	}
	*layout.At[layout.Root](bytes, layout.HeaderSize) = layout.Root{Box: box, TileCount: uint32(counts.Uppers)}
	header := layout.At[layout.Header](bytes, 0)
	*header = *given
	header.Place(counts, grid, len(a.members))
	header.Complete(voxels, box)
}
