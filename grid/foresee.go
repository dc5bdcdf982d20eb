package grid

import (
	"errors"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/layout"
)

// nodeBound returns at least how many nodes of a given edge a result has, from
// its input's number of voxels, which is not 0. Floats cannot overflow here.
type nodeBound func(voxels, edge float64) float64

// nodeEstimate holds numbers of leaves, lower nodes and upper nodes.
type nodeEstimate [3]float64

var (
	nodeShifts = [3]int{layout.LeafShift, layout.LowerShift, layout.UpperShift}
	nodeSizes  = [3]int{layout.LeafSize, layout.LowerSize, layout.UpperSize}
)

// foresee fails the chain before any work if its result must leave int32 or
// cannot fit. It waits for the input, so it is for large parameters only. The
// rules give the result's bounds, and none of them drops a voxel.
func (c *chain) foresee(rules [3]backend.Rule, bound nodeBound) {
	if c.isSpent() {
		return
	}
	summaries, err := c.op.describe(c.input())
	if c.err = err; err != nil {
		return
	}
	var least nodeEstimate
	for i := range summaries {
		s := &summaries[i]
		if s.Voxels == 0 {
			continue
		}
		if c.err = inMember(i, len(summaries), checkReach(s.Box, rules)); c.err != nil {
			return
		}
		for level, shift := range nodeShifts {
			least[level] += max(1, math.Floor(bound(float64(s.Voxels), float64(int(1)<<shift))))
		}
	}
	c.err = c.op.checkRoom(least)
}

func checkReach(box layout.Box, rules [3]backend.Rule) error {
	for axis, r := range rules {
		// A rule that divides by 2 or more stays inside, so rounding does not matter.
		for _, end := range []int64{(r.Up*int64(box.Min[axis]) + r.Low) / r.Down, (r.Up*int64(box.Max[axis]) + r.High) / r.Down} {
			if end != int64(int32(end)) {
				return fmt.Errorf("%w along %c, where the input spans [%d, %d]", ErrOutOfRange, "xyz"[axis], box.Min[axis], box.Max[axis])
			}
		}
	}
	return nil
}

// spreadNodes bounds a spread in two ways: by the window of a single voxel, and
// by the part of its window that each voxel has to itself.
func spreadNodes(rules [3]backend.Rule) nodeBound {
	return func(voxels, edge float64) float64 {
		single, all := 1.0, voxels
		for _, r := range rules {
			single *= math.Ceil(float64(windowOf(r)) / edge)
			own, up := float64(min(windowOf(r), r.Up)), float64(r.Up)
			sharing := math.Ceil((edge + own - 1) / up) // the most inputs whose own parts meet one node
			all *= max(own/edge, 1/sharing) / float64(r.Down)
		}
		return max(single, all)
	}
}

// ballNodes bounds a dilation by the volume that one voxel grows to: an
// octahedron for Face, and a cuboctahedron for Edge.
func ballNodes(n Neighborhood, steps int) nodeBound {
	unitVolume := 4.0 / 3
	if n == Edge {
		unitVolume = 20.0 / 3
	}
	return func(_, edge float64) float64 { return unitVolume * math.Pow(float64(steps)/edge, 3) }
}

// checkRoom fails if a result of at least so many nodes cannot be had.
func (op *operation) checkRoom(least nodeEstimate) error {
	// A smaller result is found out soon enough by making it.
	const worthAsking = 256 << 20
	size := 0.0
	for level, nodes := range least {
		size += nodes * float64(nodeSizes[level])
	}
	if least[layout.LeafLevel] > backend.MaxLeaves || least[layout.LowerLevel] > backend.MaxLowers {
		return fmt.Errorf("the result does not fit: it takes at least %s (%.3g leaves and %.3g lower nodes, with limits of %d and %d); %s: %w",
			formatHuge(size), least[layout.LeafLevel], least[layout.LowerLevel], backend.MaxLeaves, backend.MaxLowers, sizeAdvice, alloc.ErrOutOfMemory)
	}
	if size < worthAsking {
		return nil
	}
	block, err := op.Alloc(int(size))
	if errors.Is(err, alloc.ErrOutOfMemory) {
		return fmt.Errorf("the result does not fit: it takes at least %s; %s or allow more memory: %w", formatHuge(size), sizeAdvice, err)
	}
	op.Release(block)
	return err
}

func formatHuge(bytes float64) string {
	if bytes < 1<<62 {
		return bytesize.Format(int(bytes))
	}
	return fmt.Sprintf("%.3g bytes", bytes)
}
