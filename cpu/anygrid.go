package cpu

import (
	"math/bits"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// anySource is the source of the active voxels of grids of any type and layout.
type anySource struct {
	job
	in     []backend.CountedGrid
	lowers []foundLower
}

// foundLower is what Tree.ActiveLowers yields.
type foundLower struct {
	origin layout.Coord
	grid   int32
	offset int
}

func (h *host) Topology(call *backend.Call, in []backend.CountedGrid, headers []layout.Header) (backend.Grids, error) {
	j := h.begin(call)
	defer j.end()
	room, err := take[foundLower](j.scratch, backend.MostLowers(in))
	if err != nil {
		return backend.Grids{}, err
	}
	s := &anySource{job: j, in: in, lowers: room[:0]}
	for grid := range in {
		tree := s.treeOf(grid)
		for origin, offset := range tree.ActiveLowers() {
			s.lowers = append(s.lowers, foundLower{origin, int32(grid), offset})
		}
	}
	return j.assemble(s, headers)
}

func (s *anySource) treeOf(grid int) layout.Tree { return layout.NewTree(s.in[grid].Block.Bytes()) }

func (s *anySource) marks() int { return len(s.lowers) * marksPerLower }

func (s *anySource) mark(t *topology) error {
	return s.eachItem(len(s.lowers), len(s.lowers)*layout.LowerSize, func(i int) error {
		found := &s.lowers[i]
		c, tree := t.cursor(int(found.grid)), s.treeOf(int(found.grid))
		slots := tree.ActiveSlots(found.offset)
		return c.markNode(found.origin, &slots)
	})
}

func (*anySource) storesWholeMasks() {}

func (s *anySource) fill(a *assembly) error {
	return a.eachResult(a.threads, func(_ int, l *lower) error {
		tree, leaves := s.treeOf(int(l.grid)), a.leavesOf(l)
		for slot := range layout.SetSlots(a.topology.masks.at(l.mask)[:]) {
			if leaf := tree.LeafOf(layout.LeafAt(l.origin, slot)); leaf != nil {
				leaves[0].Mask = leaf.Mask
			} else {
				setWholeLeaf(&leaves[0].Mask)
			}
			leaves = leaves[1:]
		}
		return nil
	})
}

// valueReader copies values out of a grid of any type, one leaf's cube at a time.
type valueReader struct {
	tree   layout.Tree
	origin layout.Coord
	plain  []byte // the cube's values, if they need no decoding
	size   int
	to     table[byte]
}

func newValueReader(from backend.AnyGrid, to backend.Array) valueReader {
	return valueReader{tree: layout.NewTree(from.Block.Bytes()), size: from.Format.ReadSize(), to: bytesTable(to)}
}

func bytesTable(a backend.Array) table[byte] {
	return table[byte]{backend.Elements[byte](a), a.Pitch()}
}

func (r *valueReader) enter(origin layout.Coord) {
	r.origin, r.plain = origin, nil
	if leaf := r.tree.LeafOf(origin); leaf != nil {
		r.plain = r.tree.PlainValues(leaf)
	}
}

// read copies the values of n slots in a row to as many rows.
func (r *valueReader) read(row, slot, n int) {
	if r.plain != nil {
		copyRun(r.to, row, table[byte]{r.plain, r.size}, slot, n, r.size)
		return
	}
	for i := range n {
		value, _ := r.tree.Value(layout.VoxelAt(r.origin, slot+i))
		copy(r.to.row(row+i, r.size), value)
	}
}

// copyRun copies n rows of size bytes.
func copyRun(to table[byte], toRow int, from table[byte], fromRow, n, size int) {
	if to.stride == size && from.stride == size {
		copy(to.row(toRow, n*size), from.row(fromRow, n*size))
		return
	}
	for i := range n {
		copy(to.row(toRow+i, size), from.row(fromRow+i, size))
	}
}

// eachRun passes on the first bit and the length of each run of set bits.
func eachRun(word uint64, visit func(first, n int)) {
	for word != 0 {
		first := bits.TrailingZeros64(word)
		visit(first, bits.TrailingZeros64(^(word >> first)))
		word &= word + 1<<first
	}
}

func (h *host) ReadValues(call *backend.Call, at []backend.Grid, from []backend.AnyGrid, values backend.Array) error {
	j := h.begin(call)
	defer j.end()
	offsets := offsetsOf(at, voxelCount)
	return j.eachLeafRun(at, leafGrain(at, 2*values.Pitch()), func(_, grid, _ int, leaves []layout.Leaf) error {
		r, row := newValueReader(from[grid], values), offsets[grid]+int(leaves[0].First)-1
		for i := range leaves {
			r.enter(originOf(&leaves[i]))
			for x, word := range &leaves[i].Mask {
				eachRun(word, func(first, n int) {
					r.read(row, 64*x+first, n)
					row += n
				})
			}
		}
		return nil
	})
}
