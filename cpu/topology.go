package cpu

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

const (
	// A sparse table costs little beside a lower node, and each collision is a
	// mispredicted branch for every point in that node.
	entriesPerLower = 4
	minEntries      = 32
	maxFirstEntries = 128 << 10
	minMasks        = 8
	// The first table and slab are a guess from the number of marks, which stops
	// where the table would suit the most lower nodes allowed.
	marksPerEntry = 32
	marksPerMask  = 1024
	marksPerLower = marksPerEntry * entriesPerLower
)

// topology is the set of leaves of a batch of grids: a hash table of lower
// nodes, each with its child mask. Any number of goroutines may mark leaves.
type topology struct {
	path    *kernel.Path
	scratch *scratch
	hasher  kernel.Hasher
	// table gives the id of a node's mask. To grow, it is replaced: a reader of
	// the old one misses the newest nodes, and then looks again under the lock.
	table atomic.Pointer[kernel.Table]
	masks slabs[kernel.ChildMask]

	// maskSlabs is masks.starts, stored anew after each insertion's slab. The table
	// orders the two as well, but in memory that a race detector may not see.
	maskSlabs atomic.Pointer[[]*kernel.ChildMask]

	mu        sync.Mutex // for inserting
	maxLowers int
	lowers    int
	outgrown  []kernel.Table
}

// newTopology returns an empty topology, sized for about so many marks.
func (j job) newTopology(marks, maxLowers int) (*topology, error) {
	marks = min(marks, marksPerLower*maxLowers)
	entries := max(minEntries, j.afford(min(marks/marksPerEntry, maxFirstEntries), sizeOf[kernel.Entry]()))
	firstMasks := j.afford(min(minMasks+marks/marksPerMask, 4096), sizeOf[kernel.ChildMask]())
	t := &topology{
		path: j.path, scratch: j.scratch, hasher: kernel.NewHasher(layout.LowerShift), maxLowers: maxLowers,
		masks: newSlabs[kernel.ChildMask](j.scratch, kernel.NodeBits, firstMasks, 2),
	}
	return t, t.resize(1 << (bits.Len(uint(entries)) - 1))
}

// topologySize bounds the bytes that a topology takes, outgrown tables included.
func topologySize(maxLowers int) int {
	entries := max(minEntries, 1<<bits.Len(uint(entriesPerLower*maxLowers-1)))
	// The last slab is as large as the first, or adds half.
	masks := maxLowers + minMasks + maxLowers/2
	return 2*entries*sizeOf[kernel.Entry]() + masks*sizeOf[kernel.ChildMask]()
}

func (t *topology) hasherFor(grid int) kernel.Hasher {
	h := t.hasher
	h.Salt = uint32(grid) * 0x9e3779b1
	return h
}

// findLowers sets each voxel's Slot and Node, and reports whether all have a node.
func (t *topology) findLowers(b *kernel.Block, grid int) bool {
	t.path.Split(b, t.hasherFor(grid))
	return t.path.FindLowers(b, *t.table.Load(), grid)
}

// mark adds the leaves that hold a worker's voxels to a grid.
func (t *topology) mark(w *worker, grid int) error {
	b := &w.Block
	if !t.findLowers(b, grid) {
		if err := t.insertMissing(b, grid); err != nil {
			return err
		}
	}
	w.noteChanges(t.path.MarkLeaves(b, *t.maskSlabs.Load(), w.mostlyNew))
	return nil
}

func (t *topology) insertMissing(b *kernel.Block, grid int) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := 0; i < b.N && err == nil; i++ {
		if b.Node[i] == 0 {
			b.Node[i], err = t.insert(kernel.Key(b.X[i], b.Y[i], b.Z[i], grid), b.Hash[i])
		}
	}
	return err
}

func (t *topology) insert(key kernel.Entry, hash uint32) (uint32, error) {
	table := *t.table.Load()
	if id := table.Find(key, hash); id != 0 {
		return id, nil
	}
	if t.lowers == t.maxLowers {
		return 0, backend.ErrTooManyLowers
	}
	if t.lowers*entriesPerLower >= len(table) {
		if err := t.resize(2 * len(table)); err != nil {
			return 0, err
		}
	}
	id, _, err := t.masks.extend(1)
	if err == nil {
		t.maskSlabs.Store(&t.masks.starts)
		t.table.Load().Insert(key.WithNode(id), hash)
		t.lowers++
	}
	return id, err
}

func (t *topology) resize(entries int) error {
	var table kernel.Table
	table, err := takeZeroed[kernel.Entry](t.scratch, entries)
	if err != nil {
		return err
	}
	if old := t.table.Load(); old != nil {
		for _, e := range *old {
			if e.Node() != 0 {
				origin, hasher := e.Origin(), t.hasherFor(e.Grid())
				table.Insert(e, hasher.Hash(origin[0], origin[1], origin[2]))
			}
		}
		t.outgrown = append(t.outgrown, *old)
	}
	t.table.Store(&table)
	return nil
}

// settle ends the marking, and returns the final table.
func (t *topology) settle() kernel.Table {
	for _, table := range t.outgrown {
		giveBack(t.scratch, table)
	}
	t.outgrown = nil
	return *t.table.Load()
}
