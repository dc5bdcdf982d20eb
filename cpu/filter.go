package cpu

import (
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// subset is the source of a filter. It works each mask out twice, to mark and
// to fill, and so needs no scratch that grows with the input.
type subset struct {
	operands
	backend.Filter
	sieves []sieve // by worker

	firstRows []int // of each grid in Rows
	flags     pointReader
	masks     []uint64
	mirrored  *kernel.Stencil
}

// sieve is what a worker knows of the node that it is filtering.
type sieve struct {
	other    *layout.Lower // at the same place in Others
	vicinity vicinity
	missing  []layout.Mask // the vicinity's masks, inverted
	picks    kernel.Picks
	kept     layout.Mask
	_        [64]byte // keeps the next off this cache line
}

func (h *host) Filter(call *backend.Call, in []backend.Grid, filter backend.Filter, headers []layout.Header) (backend.Grids, error) {
	j := h.begin(call)
	defer j.end()
	s := &subset{operands: j.newOperands(in), Filter: filter}
	s.sieves = make([]sieve, s.workersFor(s.lowers, s.grain))
	switch filter.Kind {
	case backend.KeepFlagged:
		s.firstRows, s.flags = offsetsOf(in, voxelCount), j.newPointReader(backend.Points{Mask: filter.Rows})
	case backend.KeepMasked:
		s.firstRows, s.masks = offsetsOf(in, leafCount), backend.Elements[uint64](filter.Rows)
	case backend.KeepInterior:
		vicinities, err := j.newVicinities(len(s.sieves), in)
		if err != nil {
			return backend.Grids{}, err
		}
		for i, w := range vicinities {
			s.sieves[i].vicinity = w
		}
		s.threads, s.mirrored = len(vicinities), kernel.NewStencil(kernel.Mirrored(uint32(filter.Stencil)))
	}
	return j.assemble(s, headers)
}

func (s *subset) mark(t *topology) error {
	return s.eachOperand(func(worker int, n operand) error {
		v := &s.sieves[worker]
		if !s.enter(v, &n) {
			return nil
		}
		var survivors kernel.ChildMask
		i := 0
		for slot := range layout.SetSlots(n.ChildMask[:]) {
			if s.survives(v, &n, slot, i) {
				survivors[slot/64] |= 1 << (slot % 64)
			}
			i++
		}
		c := t.cursor(n.grid)
		return c.markNode(n.origin, &survivors)
	})
}

func (*subset) storesWholeMasks() {}

func (s *subset) fill(a *assembly) error {
	return s.eachOperand(func(worker int, n operand) error {
		v, c := &s.sieves[worker], a.topology.cursor(n.grid)
		node := c.find(n.origin[0], n.origin[1], n.origin[2])
		if node == 0 || !s.enter(v, &n) {
			return nil
		}
		l := &a.lowers[node-1]
		survivors, leaves, i := a.topology.masks.at(l.mask), a.leavesOf(l), 0
		for slot := range layout.SetSlots(n.ChildMask[:]) {
			if layout.IsSet(survivors[:], slot) {
				s.sift(v, &n, slot, i, &leaves[0].Mask)
				leaves = leaves[1:]
			}
			i++
		}
		return nil
	})
}

// enter prepares v for a node, and reports whether any of its voxels may stay.
func (s *subset) enter(v *sieve, n *operand) bool {
	switch s.Kind {
	case backend.KeepShared, backend.KeepUnshared:
		t := newTree(s.Others[n.grid])
		v.other = t.lowerAt(n.origin[0], n.origin[1], n.origin[2])
		return v.other != nil || s.Kind == backend.KeepUnshared
	case backend.KeepInBox:
		return !intersection(n.Box, s.Box).IsEmpty()
	case backend.KeepInterior:
		v.missing = v.vicinity.load(s.grids[n.grid], n.origin)
		for i := range v.missing {
			m := &v.missing[i]
			m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7] = ^m[0], ^m[1], ^m[2], ^m[3], ^m[4], ^m[5], ^m[6], ^m[7]
		}
	}
	return true
}

// survives reports whether leaf i of a node, which is in a slot, keeps a voxel.
func (s *subset) survives(v *sieve, n *operand, slot, i int) bool {
	if s.Kind != backend.KeepFlagged {
		s.sift(v, n, slot, i, &v.kept)
		return !kernel.IsEmpty(&v.kept)
	}
	for from, to := s.flagsOf(n, i); from < to; from += 8 {
		if s.flags.wanted(from, min(8, to-from)) != 0 {
			return true
		}
	}
	return false
}

// sift sets kept to the voxels of that leaf that stay.
func (s *subset) sift(v *sieve, n *operand, slot, i int, kept *layout.Mask) {
	leaf := &n.leaves[i]
	var invert uint64
	switch s.Kind {
	case backend.KeepUnshared:
		invert = ^invert
		fallthrough
	case backend.KeepShared:
		*kept = layout.Mask{}
		if v.other != nil {
			if other := childOf(v.other, uint32(slot)); other != nil {
				*kept = other.Mask
			}
		}
	case backend.KeepFlagged:
		from, to := s.flagsOf(n, i)
		for word := 0; from < to; word, from = word+1, from+64 {
			v.picks[word] = s.flags.wanted(from, min(64, to-from))
		}
		s.path.Pick(kept, &leaf.Mask, &v.picks)
		return
	case backend.KeepMasked:
		*kept = layout.Mask(s.masks[(s.firstRows[n.grid]+n.firstLeaf+i)*s.Rows.Stride:])
	case backend.KeepInBox:
		origin := originOf(leaf)
		kernel.BoxMask(kept, &origin, &s.Box)
	case backend.KeepInterior:
		// A voxel goes if the mirrored stencil takes an inactive one to it.
		invert = ^invert
		s.path.Gather(kept, slot, v.vicinity.cells, v.missing, s.mirrored)
	}
	for x := range kept {
		kept[x] = (kept[x] ^ invert) & leaf.Mask[x]
	}
}

// flagsOf returns the rows of the voxels of leaf i of a node.
func (s *subset) flagsOf(n *operand, i int) (from, to int) {
	leaf := &n.leaves[i]
	from = s.firstRows[n.grid] + int(leaf.First) - 1
	return from, from + int(leaf.Counts>>54&511) + layout.CountBits(leaf.Mask[7:])
}
