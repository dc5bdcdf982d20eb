package conformance

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func drawSeed(t *rapid.T) uint64 { return rapid.Uint64Range(0, 999).Draw(t, "seed") }

// drawAnchor mostly stays in one root tile, since each takes 300 KB. One axis
// may lie on any border, and in a long run all three may.
func (s *engineSuite) drawAnchor(t *rapid.T) model.Voxel {
	anchor := oneOf(t, "tile", home, model.Voxel{-home[0], home[1], -home[2]})
	for axis := range anchor {
		anchor[axis] += rapid.Int32Range(-4, 4).Draw(t, "offset")
	}
	first := rapid.IntRange(0, 2).Draw(t, "axis")
	for i := range oneOf(t, "axes on far borders", 0, 1, 0, s.scaled(1, 3)) {
		anchor[(first+i)%3] = drawCoordinate.Draw(t, "coordinate")
	}
	return anchor
}

// drawShape returns voxels around an anchor, of which any first few are a fair input too.
func (s *engineSuite) drawShape(t *rapid.T, anchor model.Voxel) []model.Voxel {
	r, size := seeded(drawSeed(t)), rapid.IntRange(1, s.scaled(12, 20)).Draw(t, "size")
	switch shape := oneOf(t, "shape", "blot", "porous block", "many leaves", "full leaves", "blob", "nothing", "scan", "lowers"); shape {
	case "nothing":
		return nil
	case "blot":
		return blot(anchor, int32(size))
	case "porous block":
		return slices.DeleteFunc(cubeAround(anchor, int32(size+3)), func(model.Voxel) bool { return r.IntN(100) == 0 })
	case "many leaves":
		return leavesAt(model.Voxel{anchor[0] & -leafEdge, anchor[1] & -leafEdge, anchor[2] & -leafEdge}, 256*(1+size/8)+r.IntN(3)-1)
	case "lowers":
		return lattice(anchor, lowerEdge, size)
	default:
		return cluster{shape, anchor, size * size, r.Uint64()}.voxels()
	}
}

func (s *engineSuite) drawBatch(t *rapid.T) (b batch) {
	for range oneOf(t, "members", 1, 2, 1, s.scaled(3, 5)) {
		b = append(b, member{drawFrame(t), s.drawShape(t, s.drawAnchor(t))})
	}
	return b
}

// drawCase draws a step and its input, which it cuts down until the result has
// at most about budget voxels.
func (s *engineSuite) drawCase(t *rapid.T, draw func(*rapid.T, model.Voxel) steps.Step, budget int) stepCase {
	in, near := s.drawBatch(t), home
	if voxels := in[0].voxels; len(voxels) > 0 {
		near = voxels[len(voxels)/2]
	}
	step := draw(t, near)
	t.Logf("step: %v", step)
	c := caseOf(step, in.with(func(_ int, voxels []model.Voxel) []model.Voxel {
		for len(voxels) > 1 && step.Bound(model.SetOf(voxels...)) > float64(budget/len(in)) {
			voxels = voxels[:len(voxels)/2]
		}
		return voxels
	}))
	for i, other := range c.others {
		c.others[i] = other.with(func(m int, voxels []model.Voxel) []model.Voxel {
			switch oneOf(t, "other operand", "nearby", "unrelated", "the same") {
			case "unrelated":
				return s.drawShape(t, s.drawAnchor(t))
			case "the same":
				return c.in[m].voxels
			}
			return voxels
		})
	}
	c.rows = drawLayout(t, 0)
	return c
}

// drawExtent is small on each axis, or the same on all, or large on one.
func drawExtent(t *rapid.T, label string, large ...int) grid.Extent {
	extent := grid.Extent(rapid.SliceOfN(rapid.IntRange(1, 5), 3, 3).Draw(t, label))
	switch form := oneOf(t, label+" form", "per axis", "large", "cube"); {
	case form == "cube":
		return grid.Cube(extent[0])
	case form == "large" && len(large) > 0:
		extent[rapid.IntRange(0, 2).Draw(t, "large axis")] = oneOf(t, "large "+label, large...)
	}
	return extent
}

// Factors that pass a leaf, a lower node and a root tile.
var (
	largeFactors = []int{9, 8, 7, 16, 17, 129, 128, 300}
	hugeFactors  = []int{9, 8, 7, 16, 129, 128, 4096, 5000, 1 << 24, 1 << 30, greatest}
)

func drawNeighbors(t *rapid.T) grid.Neighborhood {
	return oneOf(t, "neighbours", grid.Face, grid.Vertex, grid.Edge)
}

func drawReach(t *rapid.T) (low, high int) {
	return -oneOf(t, "below", 1, 0, 2, 3, 8, 9, 17), oneOf(t, "above", 1, 0, 2, 4, 7, 10)
}

func drawSieve(t *rapid.T) steps.Sieve {
	return steps.Sieve{Quarters: oneOf(t, "quarters", 2, 3, 1, 0, 4), Shift: oneOf(t, "shift", 0, 3, 2, 7), Seed: drawSeed(t)}
}

// stepFamilies draw the parameters of each operator, given a voxel of its input.
var stepFamilies = []struct {
	name string
	draw func(t *rapid.T, near model.Voxel) steps.Step
}{
	{"dilate", func(t *rapid.T, _ model.Voxel) steps.Step {
		return steps.Dilate(drawNeighbors(t), oneOf(t, "steps", 1, 2, 1, 3, 0, 5, 9))
	}},
	{"erode", func(t *rapid.T, _ model.Voxel) steps.Step {
		return steps.Erode(drawNeighbors(t), oneOf(t, "steps", 1, 2, 1, 3, 0, 5))
	}},
	{"pad", func(t *rapid.T, _ model.Voxel) steps.Step { return steps.Pad(drawReach(t)) }},
	{"shrink", func(t *rapid.T, _ model.Voxel) steps.Step { return steps.Shrink(drawReach(t)) }},
	{"dual", func(t *rapid.T, _ model.Voxel) steps.Step { return oneOf(t, "dual", steps.Dual(), steps.InnerDual()) }},
	{"merge", func(t *rapid.T, _ model.Voxel) steps.Step { return steps.Merge(oneOf(t, "others", 1, 2, 0, 4)) }},
	{"intersect", func(*rapid.T, model.Voxel) steps.Step { return steps.Intersect() }},
	{"subtract", func(*rapid.T, model.Voxel) steps.Step { return steps.Subtract() }},
	{"prune", func(t *rapid.T, _ model.Voxel) steps.Step { return steps.Prune(drawSieve(t)) }},
	{"prune leaves", func(t *rapid.T, _ model.Voxel) steps.Step { return steps.PruneLeaves(drawSieve(t)) }},
	{"clip", func(t *rapid.T, near model.Voxel) steps.Step {
		var b model.Box
		for axis, c := range near {
			b.Min[axis] = oneOf(t, "min", c-3, least, c, c&-leafEdge, c-20, c+2)
			b.Max[axis] = oneOf(t, "max", c+2, greatest, c, c|(leafEdge-1), c+17, c-1)
		}
		return steps.Clip(b)
	}},
	{"refine", func(t *rapid.T, _ model.Voxel) steps.Step {
		return steps.Refine(drawExtent(t, "factor", largeFactors...))
	}},
	{"coarsen", func(t *rapid.T, _ model.Voxel) steps.Step {
		return steps.Coarsen(drawExtent(t, "factor", hugeFactors...))
	}},
	{"conv", func(t *rapid.T, _ model.Voxel) steps.Step {
		return steps.Conv(drawExtent(t, "kernel", largeFactors...), drawExtent(t, "stride", hugeFactors...))
	}},
	{"transposed conv", func(t *rapid.T, _ model.Voxel) steps.Step {
		return steps.ConvTranspose(drawExtent(t, "kernel", largeFactors...), drawExtent(t, "stride", largeFactors...))
	}},
}
