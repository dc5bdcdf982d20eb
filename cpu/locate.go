package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// locator is one goroutine's means to find the voxels of a block in a grid. It
// holds no pointers.
//
// It takes the whole block down the tree a level at a time, in short loops that
// do not branch on what they load, so that the cache misses of shuffled voxels
// overlap. Of a run of voxels in one leaf only the first makes the trip.
type locator struct {
	kernel.Block
	// index is the result: each voxel's index, or -1.
	index [kernel.BlockSize]int64

	firsts [kernel.BlockSize]uint8 // the first voxel of each run
	runs   [kernel.BlockSize]uint8 // the run of each voxel
	nodes  [kernel.BlockSize]link  // by run
	tiles  [knownTiles]knownTile
}

// link is one more than a node's offset from the first node of its level, or 0
// for none. Offsets are even, and following no link leads to that first node.
type link int64

func (l link) exists() int64 { return int64(l & 1) }

func follow[Node any](first *Node, l link) *Node {
	return (*Node)(unsafe.Add(unsafe.Pointer(first), l&^1))
}

// child returns the link in a slot of l's node, given the slot's word of the
// child mask, its table entry, and the bytes from this level to the next.
func (l link) child(children uint64, slot uint32, entry, gap int64) link {
	return link((int64(l) + entry - gap) & -(int64(children>>(slot%64)) & l.exists()))
}

const knownTiles = 1024

// knownTile remembers a search among root tiles.
type knownTile struct {
	key   uint64
	grid  uint32 // from 1
	upper uint32 // from 1, or 0 for none
}

// hireLocators returns the locators for n rows, and limits j to that many threads.
func (j *job) hireLocators(n, grain int) ([]locator, error) {
	j.threads = j.afford(j.workersFor(n, grain), sizeOf[locator]())
	return takeZeroed[locator](j.scratch, j.threads)
}

// eachBlockOf shares out positions, and passes on each block of them with its
// first row. A position that has no voxel is not flagged, and has some other voxel.
func (j job) eachBlockOf(p backend.Positions, grain int, locators []locator, use func(worker, grid, row int) error) error {
	reader := j.newPointReader(backend.Points{XYZ: p.XYZ})
	return j.eachSpan(p.Offsets, grain, func(worker, grid, from, to int) (err error) {
		var m *layout.Map
		if p.XYZ.Scalar != backend.Int32 {
			m = &p.Maps[grid]
		}
		for ; from < to && err == nil; from += kernel.BlockSize {
			reader.bin(&locators[worker].Block, from, min(to-from, kernel.BlockSize), m)
			err = use(worker, grid, from)
		}
		return err
	})
}

// locate sets index for the voxels of the block. The grid's first has index base.
func (l *locator) locate(in []backend.Grid, grid, base int) {
	t := newTree(in[grid])
	if len(t.leaves) == 0 {
		fill(l.index[:l.N], -1)
		return
	}
	l.findLeaves(&t, grid)
	l.number(&t.leaves[0], int64(base))
	l.eachUnflagged(func(i int) { l.index[i] = -1 })
}

func (l *locator) eachUnflagged(visit func(i int)) {
	for word := 0; 64*word < l.N; word++ {
		for rest := ^l.Flags[word] & (1<<(l.N-64*word) - 1); rest != 0; rest &= rest - 1 {
			visit(64*word + bits.TrailingZeros64(rest))
		}
	}
}

// findRuns sets firsts and runs, and returns the number of runs.
func (l *locator) findRuns() int {
	x, y, z, n := ^l.X[0], l.Y[0], l.Z[0], 0
	for i := range l.X[:l.N] {
		moved := uint32((l.X[i]^x)|(l.Y[i]^y)|(l.Z[i]^z)) >> layout.LeafShift
		x, y, z = l.X[i], l.Y[i], l.Z[i]
		l.firsts[uint8(n)] = uint8(i)
		n += int(-moved >> 31)
		l.runs[i] = uint8(n - 1)
	}
	return n
}

// findLeaves links each run to its leaf, in a grid that has some.
func (l *locator) findLeaves(t *tree, grid int) {
	nodes := l.nodes[:l.findRuns()]
	uppers, lowers := &t.uppers[0], &t.lowers[0]
	gap := int64(len(t.uppers) * layout.UpperSize)
	for run := range nodes {
		i := l.firsts[run]
		x, y, z := l.X[i], l.Y[i], l.Z[i]
		l.Slot[run], l.Node[run] = lowerSlot(x, y, z), upperSlot(x, y, z)
		// Tiles that are near one another, or in a line, get different places.
		tx, ty, tz := uint32(x)>>layout.UpperShift, uint32(y)>>layout.UpperShift, uint32(z)>>layout.UpperShift
		known, key := &l.tiles[(tx+33*ty+297*tz)%knownTiles], uint64(tx)<<42|uint64(ty)<<21|uint64(tz)
		if known.key != key || known.grid != uint32(grid+1) {
			*known = knownTile{key: key, grid: uint32(grid + 1), upper: uint32(t.findTile(key) + 1)}
		}
		upper := int64(known.upper)
		nodes[run] = link(((upper-1)*int64(layout.UpperSize) + 1) & (-upper >> 63))
	}
	for run, at := range nodes {
		node, slot := follow(uppers, at), l.Node[run]%layout.UpperSlots
		nodes[run] = at.child(node.ChildMask[slot/64], slot, node.Table[slot], gap)
	}
	gap = int64(len(t.lowers) * layout.LowerSize)
	for run, at := range nodes {
		node, slot := follow(lowers, at), l.Slot[run]%layout.LowerSlots
		nodes[run] = at.child(node.ChildMask[slot/64], slot, node.Table[slot], gap)
	}
	prefetchLeaves(&t.leaves[0], nodes)
}

func prefetchLeaves(leaves *layout.Leaf, links []link) {
	var lines [64]unsafe.Pointer
	for len(links) > 0 {
		n := min(len(links), len(lines)/2)
		for i, at := range links[:n] {
			// A leaf is aligned to half a cache line, and so lies in two.
			leaf := unsafe.Pointer(follow(leaves, at))
			lines[2*i], lines[2*i+1] = leaf, unsafe.Add(leaf, layout.LeafSize-1)
		}
		kernel.Prefetch(lines[:2*n])
		links = links[n:]
	}
}

func (l *locator) number(leaves *layout.Leaf, base int64) {
	for i, run := range l.runs[:l.N] {
		at, x := l.nodes[run], l.X[i]&7
		leaf := follow(leaves, at)
		upToVoxel := leaf.Mask[x] << (^(l.Y[i]&7<<3 | l.Z[i]&7) & 63)
		index := base + int64(wordStart(leaf, x)+bits.OnesCount64(upToVoxel)) - 1
		l.index[i] = index | (int64(upToVoxel>>63)&at.exists() - 1)
	}
}

// wordStart returns the index, within its grid, of the first voxel from word x of a leaf on.
func wordStart(leaf *layout.Leaf, x int32) int {
	// Word 0 gets the top bit of the counts, which is never set.
	return int(leaf.First + leaf.Counts>>(9*((x-1)&7)&63)&511 - 1)
}

func fill[T any](elements []T, value T) {
	done := min(len(elements), 8)
	for i := range elements[:done] {
		elements[i] = value
	}
	for done < len(elements) {
		done += copy(elements[done:], elements[:done])
	}
}
