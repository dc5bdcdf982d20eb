package cpu

import (
	"slices"
	"unsafe"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// tree reads an input grid. It is cheap to make, and remembers the nodes of its
// last search, so each goroutine needs its own.
type tree struct {
	tiles  []layout.RootTile // tile i leads to uppers[i]
	uppers []layout.Upper
	lowers []layout.Lower
	leaves []layout.Leaf

	// A node is nil where the grid has none at its origin.
	upper                    *layout.Upper
	lower                    *layout.Lower
	upperOrigin, lowerOrigin layout.Coord
}

// nowhere is the origin of no node.
var nowhere = layout.Coord{1}

func newTree(g backend.Grid) tree {
	bytes, c := g.Block.Bytes(), g.Counts
	return tree{
		tiles:       layout.Run[layout.RootTile](bytes, layout.HeaderSize+layout.RootSize, c.Uppers),
		uppers:      layout.Run[layout.Upper](bytes, c.FirstUpper(), c.Uppers),
		lowers:      layout.Run[layout.Lower](bytes, c.FirstLower(), c.Lowers),
		leaves:      leavesOf(g),
		upperOrigin: nowhere, lowerOrigin: nowhere,
	}
}

func leavesOf(g backend.Grid) []layout.Leaf {
	return layout.Run[layout.Leaf](g.Block.Bytes(), g.Counts.FirstLeaf(), g.Counts.Leaves)
}

func originOf(leaf *layout.Leaf) layout.Coord { return layout.Origin(leaf.Min, layout.LeafShift) }

// leafAt returns the leaf that holds a voxel, active or not, or nil.
func (t *tree) leafAt(x, y, z int32) *layout.Leaf {
	if !t.remembersLower(x, y, z) {
		t.findLower(x, y, z)
	}
	if t.lower == nil {
		return nil
	}
	return childOf(t.lower, lowerSlot(x, y, z))
}

// lowerAt is leafAt for lower nodes.
func (t *tree) lowerAt(x, y, z int32) *layout.Lower {
	if !t.remembersLower(x, y, z) {
		t.findLower(x, y, z)
	}
	return t.lower
}

func (t *tree) remembersLower(x, y, z int32) bool {
	const high = -1 << layout.LowerShift
	return (x&high^t.lowerOrigin[0])|(y&high^t.lowerOrigin[1])|(z&high^t.lowerOrigin[2]) == 0
}

func (t *tree) findLower(x, y, z int32) {
	const high = -1 << layout.UpperShift
	if (x&high^t.upperOrigin[0])|(y&high^t.upperOrigin[1])|(z&high^t.upperOrigin[2]) != 0 {
		t.findUpper(x&high, y&high, z&high)
	}
	o := &t.lowerOrigin
	o[0], o[1], o[2] = x>>layout.LowerShift<<layout.LowerShift, y>>layout.LowerShift<<layout.LowerShift, z>>layout.LowerShift<<layout.LowerShift
	t.lower = nil
	if u, slot := t.upper, upperSlot(x, y, z); u != nil && u.ChildMask[slot/64]>>(slot%64)&1 != 0 {
		t.lower = (*layout.Lower)(unsafe.Add(unsafe.Pointer(u), u.Table[slot]))
	}
}

func (t *tree) findUpper(x, y, z int32) {
	t.upperOrigin, t.upper = layout.Coord{x, y, z}, nil
	if i := t.findTile(layout.RootKey(t.upperOrigin)); i >= 0 {
		t.upper = &t.uppers[i]
	}
}

// findTile returns the place of the root tile with a key, or -1.
func (t *tree) findTile(key uint64) int {
	// With their sign bits flipped, the keys ascend.
	const sign = 1 << (31 - layout.UpperShift)
	const signs = sign<<42 | sign<<21 | sign
	low, n := 0, len(t.tiles)
	for ; n > 1; n -= n / 2 {
		notPast := (int64(t.tiles[low+n/2].Key^signs) - int64(key^signs) - 1) >> 63
		low += n / 2 & int(notPast)
	}
	if n == 0 || t.tiles[low].Key != key {
		return -1
	}
	return low
}

// childOf returns the leaf in a slot, or nil.
func childOf(l *layout.Lower, slot uint32) *layout.Leaf {
	slot %= layout.LowerSlots
	if l.ChildMask[slot/64]>>(slot%64)&1 == 0 {
		return nil
	}
	return (*layout.Leaf)(unsafe.Add(unsafe.Pointer(l), l.Table[slot]))
}

// These are package layout's, for coordinates in registers: an array never is.

func lowerSlot(x, y, z int32) uint32 { return uint32(x>>3&15<<8 | y>>3&15<<4 | z>>3&15) }
func upperSlot(x, y, z int32) uint32 { return uint32(x>>7&31<<10 | y>>7&31<<5 | z>>7&31) }

// offsetsOf returns where each grid's share begins in a list of all grids'
// leaves, voxels or the like, and then the total.
func offsetsOf(in []backend.Grid, count func(backend.Grid) int) []int {
	offsets := make([]int, len(in)+1)
	for i, g := range in {
		offsets[i+1] = offsets[i] + count(g)
	}
	return offsets
}

func leafCount(g backend.Grid) int  { return g.Counts.Leaves }
func voxelCount(g backend.Grid) int { return g.Voxels }

// eachSpan is each for rows of which grid i has [offsets[i], offsets[i+1]). It
// shares out rows, not grids, so the sizes of a batch's members do not matter.
// No piece is empty or spans two grids.
func (j job) eachSpan(offsets []int, grain int, body func(worker, grid, from, to int) error) error {
	return j.each(offsets[len(offsets)-1]-offsets[0], grain, func(worker, from, to int) (err error) {
		from, to = from+offsets[0], to+offsets[0]
		next, _ := slices.BinarySearch(offsets, from+1)
		for grid := next - 1; from < to && err == nil; grid++ {
			if end := min(to, offsets[grid+1]); from < end {
				err = body(worker, grid, from, end)
				from = end
			}
		}
		return err
	})
}

// eachLeafRun is eachSpan for the leaves of a batch. The first leaf of a piece
// is at place first in the list of all grids' leaves.
func (j job) eachLeafRun(in []backend.Grid, grain int, body func(worker, grid, first int, leaves []layout.Leaf) error) error {
	offsets := offsetsOf(in, leafCount)
	return j.eachSpan(offsets, grain, func(worker, grid, from, to int) error {
		return body(worker, grid, from, leavesOf(in[grid])[from-offsets[grid]:to-offsets[grid]])
	})
}
