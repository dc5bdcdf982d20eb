package grid

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/internal/backend"
)

// Neighborhood says which voxels count as next to one. Its value is their number.
type Neighborhood int

// A voxel's neighbours share with it
const (
	Face   Neighborhood = 6  // a face
	Edge   Neighborhood = 18 // at least an edge
	Vertex Neighborhood = 26 // at least a corner
)

var stencils = map[Neighborhood]backend.Stencil{Face: stencilOf(-1, 1, 1), Edge: stencilOf(-1, 1, 2), Vertex: stencilOf(-1, 1, 3)}

// stencilOf returns the offsets in [low, high]³ that move along at most so many axes.
func stencilOf(low, high, axes int) (stencil backend.Stencil) {
	for x := low; x <= high; x++ {
		for y := low; y <= high; y++ {
			for z := low; z <= high; z++ {
				if x*x+y*y+z*z <= axes {
					stencil |= 1 << (9*(x+1) + 3*(y+1) + z + 1)
				}
			}
		}
	}
	return stencil
}

func checkSteps(n Neighborhood, steps int) error {
	if stencils[n] == 0 {
		return fmt.Errorf("there is no neighbourhood of %d voxels; give Face (6), Edge (18) or Vertex (26)", n)
	}
	if steps < 0 {
		return fmt.Errorf("the number of steps is %d; give 0 or more", steps)
	}
	return nil
}

func checkWindow(low, high int) error {
	if low > 0 || high < 0 {
		return fmt.Errorf("the offsets [%d, %d] leave out 0; give low <= 0 <= high", low, high)
	}
	return nil
}

// Dilate adds the neighbours of every voxel, steps times. No steps give a copy.
func (e *Engine) Dilate(ctx context.Context, g *Grid, n Neighborhood, steps int) (*Grid, error) {
	return e.transform(ctx, "dilate", g, checkSteps(n, steps), func(c *chain) {
		if n == Vertex {
			c.pad(-steps, steps)
			return
		}
		if steps > wideWindow/2 {
			c.foresee(padRules(-steps, steps), ballNodes(n, steps))
		}
		for step := 0; step < steps && !c.isSpent(); step++ {
			c.dilate(stencils[n])
		}
	})
}

// Erode removes every voxel that lacks a neighbour, steps times. No steps give a copy.
func (e *Engine) Erode(ctx context.Context, g *Grid, n Neighborhood, steps int) (*Grid, error) {
	return e.transform(ctx, "erode", g, checkSteps(n, steps), func(c *chain) {
		for step := 0; step < steps && !c.isSpent(); step++ {
			c.filter(backend.Filter{Kind: backend.KeepInterior, Stencil: stencils[n]})
		}
	})
}

// Pad returns the voxels v + d, for v in g and d in [low, high]³, where low <= 0 <= high.
func (e *Engine) Pad(ctx context.Context, g *Grid, low, high int) (*Grid, error) {
	return e.transform(ctx, "pad", g, checkWindow(low, high), func(c *chain) { c.pad(low, high) })
}

// Shrink keeps the voxels v for which g has v + d for every d in [low, high]³,
// where low <= 0 <= high.
func (e *Engine) Shrink(ctx context.Context, g *Grid, low, high int) (*Grid, error) {
	return e.transform(ctx, "shrink", g, checkWindow(low, high), func(c *chain) { c.shrink(low, high) })
}

// Dual returns the grid whose voxels are centred on the corners of g's:
// Pad(0, 1), with the origin half a voxel lower.
func (e *Engine) Dual(ctx context.Context, g *Grid) (*Grid, error) {
	return e.transform(ctx, "dual", g, nil, func(c *chain) {
		c.derive(dualLattice)
		c.pad(0, 1)
	})
}

// InnerDual is Dual without the border: Shrink(0, 1), with the transform of Dual.
func (e *Engine) InnerDual(ctx context.Context, g *Grid) (*Grid, error) {
	return e.transform(ctx, "inner dual", g, nil, func(c *chain) {
		c.derive(dualLattice)
		c.shrink(0, 1)
	})
}

func (c *chain) pad(low, high int) {
	switch {
	case low < -1 || high > 1:
		c.spread(padRules(low, high))
	case low != high:
		c.dilate(stencilOf(low, high, 3))
	}
}

func padRules(low, high int) [3]backend.Rule {
	// Any more leaves int32 just the same, and might overflow on the way to saying so.
	const far = 1 << 33
	rule := backend.Rule{Up: 1, Down: 1, Low: max(int64(low), -far), High: min(int64(high), far)}
	return [3]backend.Rule{rule, rule, rule}
}

func (c *chain) shrink(low, high int) {
	for low != high && !c.isSpent() {
		down, up := max(low, -1), min(high, 1)
		c.filter(backend.Filter{Kind: backend.KeepInterior, Stencil: stencilOf(down, up, 3)})
		low, high = low-down, high-up
	}
}
