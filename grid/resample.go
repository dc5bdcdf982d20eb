package grid

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/voxtree/voxtree/internal/backend"
)

// Extent is a number of voxels along x, y and z: a factor, a kernel or a stride.
type Extent [3]int

// Cube returns the extent of n voxels on each axis.
func Cube(n int) Extent { return Extent{n, n, n} }

func (x Extent) check(role string) error {
	if min(x[0], x[1], x[2]) < 1 {
		return fmt.Errorf("the %s %v is below 1; give at least 1 on each axis", role, x)
	}
	if max(x[0], x[1], x[2]) > math.MaxInt32 {
		return fmt.Errorf("the %s %v does not fit int32; give at most %d on each axis", role, x, math.MaxInt32)
	}
	return nil
}

func checkKernel(kernel, stride Extent) error {
	return backend.First(kernel.check("kernel"), stride.check("stride"))
}

// tapsOf returns the taps of a kernel. An even one has its extra tap on the positive side.
func tapsOf(kernel, stride Extent) (taps backend.Taps) {
	for axis, k := range kernel {
		taps.Stride[axis], taps.Low[axis], taps.High[axis] = int64(stride[axis]), -int64((k-1)/2), int64(k/2)
	}
	return taps
}

// blockTaps returns the fine voxels that make up a coarse one, as taps.
func blockTaps(factor Extent) (taps backend.Taps) {
	for axis, f := range factor {
		taps.Stride[axis], taps.High[axis] = int64(f), int64(f)-1
	}
	return taps
}

// upRules gives each coarse voxel c the fine voxels stride·c + tap.
func upRules(taps backend.Taps) (rules [3]backend.Rule) {
	for axis := range rules {
		rules[axis] = backend.Rule{Up: taps.Stride[axis], Down: 1, Low: taps.Low[axis], High: taps.High[axis]}
	}
	return rules
}

// downRules is upRules the other way round.
func downRules(taps backend.Taps) (rules [3]backend.Rule) {
	for axis := range rules {
		rules[axis] = backend.Rule{Up: 1, Down: taps.Stride[axis], Low: -taps.High[axis], High: -taps.Low[axis]}
	}
	return rules
}

// Refine splits each voxel v into the voxels factor·v + [0, factor-1]. The voxel
// size is divided by factor, and the origin moves so that the shape stays in place.
func (e *Engine) Refine(ctx context.Context, g *Grid, factor Extent) (*Grid, error) {
	return e.transform(ctx, "refine", g, factor.check("factor"), func(c *chain) {
		c.derive(lattice{times: Cube(1), over: factor, halves: Extent{1 - factor[0], 1 - factor[1], 1 - factor[2]}})
		c.spread(upRules(blockTaps(factor)))
	})
}

// Coarsen returns the voxels floor(v / factor). The voxel size is multiplied by
// factor, and the origin moves so that the shape stays in place.
func (e *Engine) Coarsen(ctx context.Context, g *Grid, factor Extent) (*Grid, error) {
	return e.transform(ctx, "coarsen", g, factor.check("factor"), func(c *chain) {
		c.derive(lattice{times: factor, over: Cube(1), halves: Extent{factor[0] - 1, factor[1] - 1, factor[2] - 1}})
		c.spread(downRules(blockTaps(factor)))
	})
}

// ConvGrid returns the output voxels of a sparse convolution: each c for which g
// has stride·c + tap for some tap. On an axis with kernel K, the taps run from
// -((K-1)/2) to K/2. The voxel size is multiplied by stride, and the origin stays.
func (e *Engine) ConvGrid(ctx context.Context, g *Grid, kernel, stride Extent) (*Grid, error) {
	return e.transform(ctx, "convolution grid", g, checkKernel(kernel, stride), func(c *chain) {
		c.derive(lattice{times: stride, over: Cube(1)})
		c.spread(downRules(tapsOf(kernel, stride)))
	})
}

// ConvTransposeGrid returns the output voxels of a transposed convolution:
// stride·v + tap for each v in g and each tap of ConvGrid. The voxel size is
// divided by stride, and the origin stays.
func (e *Engine) ConvTransposeGrid(ctx context.Context, g *Grid, kernel, stride Extent) (*Grid, error) {
	return e.transform(ctx, "transposed convolution grid", g, checkKernel(kernel, stride), func(c *chain) {
		c.derive(lattice{times: Cube(1), over: stride})
		c.spread(upRules(tapsOf(kernel, stride)))
	})
}

// wideWindow is the most voxels that one pass gives a voxel along an axis. The
// work of a pass grows with the product of its three windows.
const wideWindow = 17

// windowOf returns how many coordinates a rule gives each one, at least.
func windowOf(r backend.Rule) int64 { return (r.High - r.Low + 1) / r.Down }

// spread applies rules of any size.
func (c *chain) spread(rules [3]backend.Rule) {
	widest, sparsest := int64(0), int64(0)
	for _, rule := range rules {
		widest, sparsest = max(widest, windowOf(rule)), max(sparsest, rule.Up)
	}
	if widest > wideWindow {
		// Nothing can be foreseen of voxels that another axis may yet drop.
		dropping := sameRules
		for axis, rule := range rules {
			if windowOf(rule) == 0 {
				dropping[axis], rules[axis] = rule, backend.Same
			}
		}
		c.spreadIfNeeded(dropping)
	}
	if max(widest, sparsest) > wideWindow {
		c.foresee(rules, spreadNodes(rules))
	}
	if widest <= wideWindow {
		c.spreadIfNeeded(rules)
		return
	}
	// The axes that grow least go first, which keeps the grids in between small.
	axes := []int{0, 1, 2}
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(growthOf(rules[a]), growthOf(rules[b])) })
	for _, axis := range axes {
		single := sameRules
		single[axis] = rules[axis]
		c.spreadIfNeeded(single)
	}
}

// growthOf ranks rules by how much they enlarge a grid. One that divides comes first.
func growthOf(r backend.Rule) int64 {
	if r.Down > 1 {
		return 0
	}
	return max(r.Up, windowOf(r))
}

func (c *chain) spreadIfNeeded(rules [3]backend.Rule) {
	if rules != sameRules && !c.isSpent() {
		c.spreadOnce(rules)
	}
}
