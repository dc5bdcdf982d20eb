package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// operands is the input of an operator, as a list of lower nodes.
type operands struct {
	job
	grids   []backend.Grid
	offsets []int // of each grid's lower nodes in the list
	lowers  int
	// grain is the nodes in a piece of work. It goes by their size, as writing the result does.
	grain int
}

func (j job) newOperands(grids []backend.Grid) operands {
	o := operands{job: j, grids: grids, offsets: offsetsOf(grids, func(g backend.Grid) int { return g.Counts.Lowers })}
	o.lowers = o.offsets[len(grids)]
	bytes := o.lowers * layout.LowerSize
	for _, g := range grids {
		bytes += g.Counts.Leaves * layout.LeafSize
	}
	o.grain = grainFor(o.lowers, bytes)
	return o
}

func (o *operands) marks() int { return o.lowers * marksPerLower }

// operand is a lower node of an input grid.
type operand struct {
	*layout.Lower
	grid      int
	origin    layout.Coord
	leaves    []layout.Leaf
	firstLeaf int // within its grid
}

// eachOperand runs body for each node, in parallel.
func (o *operands) eachOperand(body func(worker int, n operand) error) error {
	return o.eachSpan(o.offsets, o.grain, func(worker, grid, from, to int) (err error) {
		t, before := newTree(o.grids[grid]), o.offsets[grid]
		end := t.leavesBefore(from - before)
		for i := from - before; i < to-before && err == nil; i++ {
			l, first := &t.lowers[i], end
			end = t.leavesBefore(i + 1)
			err = body(worker, operand{l, grid, layout.Origin(l.Box.Min, layout.LowerShift), t.leaves[first:end], first})
		}
		return err
	})
}

// leavesBefore returns the number of leaves in the first i lower nodes.
func (t *tree) leavesBefore(i int) int {
	if i == len(t.lowers) {
		return len(t.leaves)
	}
	l, word := &t.lowers[i], 0
	for l.ChildMask[word] == 0 {
		word++
	}
	first := childOf(l, uint32(64*word+bits.TrailingZeros64(l.ChildMask[word])))
	return int(uintptr(unsafe.Pointer(first))-uintptr(unsafe.Pointer(&t.leaves[0]))) / layout.LeafSize
}

// eachResult runs body for each lower node of the result, on at most so many threads.
func (a *assembly) eachResult(threads int, body func(worker int, l *lower) error) error {
	j := a.job
	j.threads = threads
	return j.each(len(a.lowers), a.resultGrain(), func(worker, from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			err = body(worker, &a.lowers[i])
		}
		return err
	})
}

func (a *assembly) resultGrain() int { return grainFor(len(a.lowers), a.result.Block.Size) }
