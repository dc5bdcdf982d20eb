// Package steps pairs each operator of an engine with its formula in the model,
// so that a test can draw one, run both and compare.
package steps

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// Step is an operator with its parameters.
type Step struct {
	// Others is the number of grids that it takes after the first.
	Others int
	// Flags and Masks are set for a step that takes such rows, and give a member's.
	Flags func(model.Set) []uint8
	Masks func(model.Set) []uint64
	// Run calls the engine.
	Run func(ctx context.Context, e *grid.Engine, in Operands) (*grid.Grid, error)

	name   string
	voxels func(in model.Set, others []model.Set) (model.Set, bool)
	place  func(model.Map) model.Map // nil keeps the map
	// A voxel becomes a box of at most width, and neighbours lie stride apart.
	width, stride model.Extent
}

// Operands is what a step reads.
type Operands struct {
	Grid   *grid.Grid
	Others []*grid.Grid
	Rows   *grid.Array
}

func (s Step) String() string { return s.name }

// GoString is how rapid prints a step.
func (s Step) GoString() string { return s.name }

// Apply returns the model's result, or false if it would leave int32.
func (s Step) Apply(in model.Batch, others ...model.Batch) (model.Batch, bool) {
	out := make(model.Batch, len(in))
	for i, g := range in {
		var sets []model.Set
		for _, other := range others {
			sets = append(sets, other[i].Voxels)
		}
		voxels, ok := s.voxels(g.Voxels, sets)
		if !ok {
			return nil, false
		}
		if out[i] = (model.Grid{Voxels: voxels, Map: g.Map, Name: g.Name}); s.place != nil {
			out[i].Map = s.place(g.Map)
		}
	}
	return out, true
}

// Bound returns a number of voxels that the image of a set cannot pass.
func (s Step) Bound(in model.Set) float64 {
	_, _, leaves := in.Nodes()
	byVoxel, byLeaf := float64(len(in)), float64(leaves)
	for axis, width := range s.width {
		byVoxel *= float64(max(width, 1))
		byLeaf *= float64(7*max(s.stride[axis], 1) + max(width, 1))
	}
	return min(byVoxel, byLeaf)
}

// fallible and total adapt the two kinds of formula over one set.
func fallible(f func(model.Set) (model.Set, bool)) func(model.Set, []model.Set) (model.Set, bool) {
	return func(in model.Set, _ []model.Set) (model.Set, bool) { return f(in) }
}

func total(f func(model.Set) model.Set) func(model.Set, []model.Set) (model.Set, bool) {
	return func(in model.Set, _ []model.Set) (model.Set, bool) { return f(in), true }
}

// twoParameters is the step of an Engine method that takes a grid, a and b.
func twoParameters[A, B any](name string, a A, b B, method func(*grid.Engine, context.Context, *grid.Grid, A, B) (*grid.Grid, error)) Step {
	return Step{
		name: fmt.Sprintf("%s(%v, %v)", name, a, b),
		Run: func(ctx context.Context, e *grid.Engine, in Operands) (*grid.Grid, error) {
			return method(e, ctx, in.Grid, a, b)
		},
	}
}

func oneParameter[A any](name string, a A, method func(*grid.Engine, context.Context, *grid.Grid, A) (*grid.Grid, error)) Step {
	return Step{
		name: fmt.Sprintf("%s(%v)", name, a),
		Run: func(ctx context.Context, e *grid.Engine, in Operands) (*grid.Grid, error) {
			return method(e, ctx, in.Grid, a)
		},
	}
}

// Dilate is the step of Engine.Dilate.
func Dilate(neighbors grid.Neighborhood, times int) Step {
	s := twoParameters("Dilate", neighbors, times, (*grid.Engine).Dilate)
	s.voxels = fallible(func(in model.Set) (model.Set, bool) { return in.Dilate(int(neighbors), times) })
	s.width = grid.Cube(2*times + 1)
	return s
}

// Erode is the step of Engine.Erode.
func Erode(neighbors grid.Neighborhood, times int) Step {
	s := twoParameters("Erode", neighbors, times, (*grid.Engine).Erode)
	s.voxels = total(func(in model.Set) model.Set { return in.Erode(int(neighbors), times) })
	return s
}

// Pad is the step of Engine.Pad.
func Pad(low, high int) Step {
	s := twoParameters("Pad", low, high, (*grid.Engine).Pad)
	s.voxels = fallible(func(in model.Set) (model.Set, bool) { return in.Pad(low, high) })
	s.width = grid.Cube(high - low + 1)
	return s
}

// Shrink is the step of Engine.Shrink.
func Shrink(low, high int) Step {
	s := twoParameters("Shrink", low, high, (*grid.Engine).Shrink)
	s.voxels = total(func(in model.Set) model.Set { return in.Shrink(low, high) })
	return s
}

// Dual is the step of Engine.Dual.
func Dual() Step { return onCorners("Dual", Pad(0, 1), (*grid.Engine).Dual) }

// InnerDual is the step of Engine.InnerDual.
func InnerDual() Step { return onCorners("InnerDual", Shrink(0, 1), (*grid.Engine).InnerDual) }

func onCorners(name string, s Step, method func(*grid.Engine, context.Context, *grid.Grid) (*grid.Grid, error)) Step {
	s.name = name
	s.Run = func(ctx context.Context, e *grid.Engine, in Operands) (*grid.Grid, error) {
		return method(e, ctx, in.Grid)
	}
	s.place = func(m model.Map) model.Map { return m.Shifted([3]float64{-0.5, -0.5, -0.5}) }
	return s
}

// Refine is the step of Engine.Refine.
func Refine(f grid.Extent) Step {
	s := oneParameter("Refine", f, (*grid.Engine).Refine)
	s.voxels = fallible(func(in model.Set) (model.Set, bool) { return in.Refine(f) })
	s.place = func(m model.Map) model.Map { return m.Refined(f) }
	s.width, s.stride = f, f
	return s
}

// Coarsen is the step of Engine.Coarsen.
func Coarsen(f grid.Extent) Step {
	s := oneParameter("Coarsen", f, (*grid.Engine).Coarsen)
	s.voxels = fallible(func(in model.Set) (model.Set, bool) { return in.Coarsen(f) })
	s.place = func(m model.Map) model.Map { return m.Coarsened(f) }
	return s
}

// Conv is the step of Engine.ConvGrid.
func Conv(kernel, stride grid.Extent) Step {
	s := twoParameters("ConvGrid", kernel, stride, (*grid.Engine).ConvGrid)
	s.voxels = fallible(func(in model.Set) (model.Set, bool) { return in.Conv(kernel, stride) })
	s.place = func(m model.Map) model.Map { return m.Scaled(stride, model.One) }
	for axis, k := range kernel {
		s.width[axis] = (k-1)/max(stride[axis], 1) + 1
	}
	return s
}

// ConvTranspose is the step of Engine.ConvTransposeGrid.
func ConvTranspose(kernel, stride grid.Extent) Step {
	s := twoParameters("ConvTransposeGrid", kernel, stride, (*grid.Engine).ConvTransposeGrid)
	s.voxels = fallible(func(in model.Set) (model.Set, bool) { return in.ConvTranspose(kernel, stride) })
	s.place = func(m model.Map) model.Map { return m.Scaled(model.One, stride) }
	s.width, s.stride = kernel, stride
	return s
}
