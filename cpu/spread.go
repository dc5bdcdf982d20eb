package cpu

import (
	"math"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// spread is the source for rules. Three stretches of an input leaf, one for each
// axis, make a stamp.
type spread struct {
	job
	grids   []backend.Grid
	targets []int
	rules   [3]backend.Rule

	// An item of work is one of so many parts of an input leaf's stamps.
	parts, grain int
	offsets      []int // of each grid's items
	estimate     int   // of marks
	// exclusive says that no leaf of the result is in two stamps.
	exclusive bool

	// By worker.
	stretchers [][3]stretcher
	stamps     []stamp
}

// stamp is a box of leaves that all get the same mask from one leaf of the input.
type stamp struct {
	in        *layout.Mask
	relations [3]*kernel.Relation
	// The numbers of its first and last leaf.
	first, last [3]int64
	// The parts see the same stamps, each with its own remainder of turn.
	turn int
	mask layout.Mask
	_    [64]byte // keeps the next off this cache line
}

func (p *stamp) set(axis int, s *stretch, shift int64) {
	p.relations[axis], p.first[axis], p.last[axis] = &s.Relation, s.first+shift, s.last+shift
}

func (p *stamp) corner() (x, y, z int32) {
	return int32(p.first[0] << layout.LeafShift), int32(p.first[1] << layout.LeafShift), int32(p.first[2] << layout.LeafShift)
}

func (h *host) Spread(call *backend.Call, in []backend.Grid, targets []int, rules [3]backend.Rule, headers []layout.Header) (backend.Grids, error) {
	j := h.begin(call)
	defer j.end()
	if rules == [3]backend.Rule{backend.Same, backend.Same, backend.Same} {
		return j.assemble(&union{operands: j.newOperands(in), targets: targets}, headers)
	}
	s := &spread{job: j, grids: in, targets: targets, rules: rules}
	if err := s.plan(); err != nil {
		return backend.Grids{}, err
	}
	return j.assemble(s, headers)
}

func (s *spread) plan() (err error) {
	s.exclusive = true
	for i := 1; i < len(s.targets); i++ {
		s.exclusive = s.exclusive && s.targets[i] != s.targets[i-1]
	}
	fanout := 1.0 // about the leaves that a full leaf reaches
	for _, r := range s.rules {
		s.exclusive = s.exclusive && r.Down == 1 && r.Low >= 0 && r.High < r.Up
		fanout *= float64(min((7*r.Up+r.High-r.Low)/r.Down/8+1, (r.High-r.Low)/r.Down+8))
	}
	var total layout.Counts
	for _, g := range s.grids {
		total.Lowers, total.Leaves = total.Lowers+g.Counts.Lowers, total.Leaves+g.Counts.Leaves
	}
	s.estimate = total.Lowers * marksPerLower
	s.parts = max(1, int(min(fanout/grainLeaves, float64(8*s.threads/max(1, total.Leaves)))))
	s.grain = max(1, int(grainLeaves/fanout))
	s.offsets = offsetsOf(s.grids, func(g backend.Grid) int { return g.Counts.Leaves * s.parts })

	s.threads = s.afford(s.workersFor(total.Leaves*s.parts, s.grain), sizeOf[[3]stretcher]())
	s.stamps = make([]stamp, s.threads)
	s.stretchers, err = take[[3]stretcher](s.scratch, s.threads)
	for i := range s.stretchers {
		for axis, rule := range s.rules {
			s.stretchers[i][axis].reset(rule)
		}
	}
	return err
}

func (s *spread) marks() int { return s.estimate }

func (s *spread) mark(t *topology) error {
	if err := s.checkRange(); err != nil {
		return err
	}
	return s.eachSpan(s.offsets, s.grain, func(worker, grid, from, to int) error {
		c := t.cursor(s.targets[grid])
		return s.eachStamp(worker, grid, from, to, func(p *stamp) error {
			if s.isOneLeaf(p) {
				return c.markLeaf(p.corner())
			}
			return s.eachPiece(p, func(piece layout.Box) error { return c.markBox(&piece) })
		})
	})
}

func (s *spread) fill(a *assembly) error {
	return s.eachSpan(s.offsets, s.grain, func(worker, grid, from, to int) error {
		c := a.leafCursor(s.targets[grid])
		return s.eachStamp(worker, grid, from, to, func(p *stamp) error {
			s.path.Relate(&p.mask, p.in, p.relations[0], p.relations[1], p.relations[2])
			if s.isOneLeaf(p) {
				return s.press(c.leafAt(p.corner()), &p.mask)
			}
			return s.eachPiece(p, func(piece layout.Box) error {
				for origin := range leavesIn(&piece) {
					if err := s.press(c.leafAt(origin[0], origin[1], origin[2]), &p.mask); err != nil {
						return err
					}
				}
				return nil
			})
		})
	})
}

func (s *spread) press(leaf *layout.Leaf, mask *layout.Mask) error {
	switch {
	case leaf == nil:
		return errInputChanged
	case s.exclusive:
		leaf.Mask = *mask
	default:
		addShared(&leaf.Mask, mask)
	}
	return nil
}

// checkRange comes first, so that its error does not race with a lack of memory.
// A grid's box alone can clear it, but not condemn it: a rule may drop voxels.
func (s *spread) checkRange() error {
	return s.eachSpan(s.offsets, max(s.grain, 64), func(worker, grid, from, to int) error {
		box, inside := &layout.At[layout.Root](s.grids[grid].Block.Bytes(), layout.HeaderSize).Box, true
		for axis, rule := range s.rules {
			least, greatest := imageOf(rule, int64(box.Min[axis]), int64(box.Max[axis]))
			inside = inside && least >= math.MinInt32 && greatest <= math.MaxInt32
		}
		if inside {
			return nil
		}
		return s.eachStamp(worker, grid, from, to, func(p *stamp) error {
			if min(p.first[0], p.first[1], p.first[2]) < math.MinInt32>>layout.LeafShift ||
				max(p.last[0], p.last[1], p.last[2]) > math.MaxInt32>>layout.LeafShift {
				return backend.ErrOutOfRange
			}
			return nil
		})
	})
}

// isOneLeaf reports whether there is nothing to cut or to deal out, as for most rules.
func (s *spread) isOneLeaf(p *stamp) bool {
	return s.parts == 1 && (p.first[0]^p.last[0])|(p.first[1]^p.last[1])|(p.first[2]^p.last[2]) == 0
}

// eachPiece cuts a stamp along lower nodes, and passes on this part's share. A
// piece runs from one leaf's origin to another's.
func (s *spread) eachPiece(p *stamp, use func(layout.Box) error) error {
	var box layout.Box
	for axis := range box.Min {
		box.Min[axis], box.Max[axis] = int32(p.first[axis]<<layout.LeafShift), int32(p.last[axis]<<layout.LeafShift)
	}
	whole := cut(box)
	if whole.pieces > backend.MaxLowers {
		return backend.ErrTooManyLowers
	}
	for i := p.turn % s.parts; i < whole.pieces; i += s.parts {
		if err := backend.First(s.Context.Err(), use(whole.piece(i))); err != nil {
			return err
		}
	}
	return nil
}

// eachStamp passes on the stamps of items [from, to) whose mask is not empty.
func (s *spread) eachStamp(worker, grid, from, to int, use func(*stamp) error) error {
	p, axes, leaves := &s.stamps[worker], &s.stretchers[worker], leavesOf(s.grids[grid])
	for item := from - s.offsets[grid]; item < to-s.offsets[grid]; item++ {
		leaf := &leaves[item/s.parts]
		p.in, p.turn = &leaf.Mask, item
		xs, xShift := axes[0].of(leaf.Min[0])
		ys, yShift := axes[1].of(leaf.Min[1])
		zs, zShift := axes[2].of(leaf.Min[2])
		for x := range xs {
			plane := xs[x].Union(p.in)
			p.set(0, &xs[x], xShift)
			for y := 0; y < len(ys) && plane != 0; y++ {
				rows := plane & ys[y].Ys
				p.set(1, &ys[y], yShift)
				for z := 0; z < len(zs) && rows != 0; z++ {
					if rows&zs[z].Zs == 0 {
						continue
					}
					p.set(2, &zs[z], zShift)
					if err := use(p); err != nil {
						return err
					}
					p.turn++
				}
			}
		}
	}
	return nil
}
