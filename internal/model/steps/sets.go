package steps

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// Merge is the step of Engine.Merge, with some grids after the first.
func Merge(others int) Step {
	return Step{
		name: fmt.Sprintf("Merge of %d", others+1), Others: others,
		voxels: func(in model.Set, others []model.Set) (model.Set, bool) { return in.Union(others...), true },
		Run: func(ctx context.Context, e *grid.Engine, in Operands) (*grid.Grid, error) {
			return e.Merge(ctx, append([]*grid.Grid{in.Grid}, in.Others...)...)
		},
	}
}

// Intersect is the step of Engine.Intersect.
func Intersect() Step { return ofTwo("Intersect", model.Set.Intersect, (*grid.Engine).Intersect) }

// Subtract is the step of Engine.Subtract.
func Subtract() Step { return ofTwo("Subtract", model.Set.Subtract, (*grid.Engine).Subtract) }

func ofTwo(name string, formula func(a, b model.Set) model.Set, method func(*grid.Engine, context.Context, *grid.Grid, *grid.Grid) (*grid.Grid, error)) Step {
	return Step{
		name: name, Others: 1,
		voxels: func(in model.Set, others []model.Set) (model.Set, bool) { return formula(in, others[0]), true },
		Run: func(ctx context.Context, e *grid.Engine, in Operands) (*grid.Grid, error) {
			return method(e, ctx, in.Grid, in.Others[0])
		},
	}
}

// Clip is the step of Engine.Clip.
func Clip(b model.Box) Step {
	s := oneParameter("Clip", BoxOf(b), (*grid.Engine).Clip)
	s.voxels = total(func(in model.Set) model.Set { return in.Clip(b) })
	return s
}

// BoxOf returns a box of the model as an engine takes it.
func BoxOf(b model.Box) grid.Box {
	return grid.Box{Min: grid.Coord{X: b.Min[0], Y: b.Min[1], Z: b.Min[2]}, Max: grid.Coord{X: b.Max[0], Y: b.Max[1], Z: b.Max[2]}}
}

// Sieve keeps about Quarters in four of the cubes whose edge is 1 << Shift, so
// that it can empty whole nodes.
type Sieve struct {
	Quarters, Shift int
	Seed            uint64
}

// Keeps reports whether v passes.
func (s Sieve) Keeps(v model.Voxel) bool {
	hash := s.Seed
	for _, c := range v {
		hash = rand.NewPCG(hash, uint64(c>>s.Shift)).Uint64()
	}
	return int(hash%4) < s.Quarters
}

// Prune is the step of Engine.Prune. An odd seed gives flags above 1.
func Prune(sieve Sieve) Step {
	s := sifting("Prune", sieve, (*grid.Engine).Prune)
	s.Flags = func(in model.Set) []uint8 {
		flags := make([]uint8, len(in))
		for i, v := range in.Sorted() {
			if sieve.Keeps(v) {
				flags[i] = 1 << (i % 8 * int(sieve.Seed%2))
			}
		}
		return flags
	}
	return s
}

// PruneLeaves is the step of Engine.PruneLeaves. Its masks cover inactive voxels too.
func PruneLeaves(sieve Sieve) Step {
	s := sifting("PruneLeaves", sieve, (*grid.Engine).PruneLeaves)
	s.Masks = func(in model.Set) (words []uint64) {
		for _, leaf := range in.Leaves() {
			mask := model.LeafWhere(leaf.Origin, sieve.Keeps).Mask
			words = append(words, mask[:]...)
		}
		return words
	}
	return s
}

func sifting(name string, sieve Sieve, method func(*grid.Engine, context.Context, *grid.Grid, *grid.Array) (*grid.Grid, error)) Step {
	return Step{
		name:   fmt.Sprintf("%s(%+v)", name, sieve),
		voxels: total(func(in model.Set) model.Set { return in.Where(sieve.Keeps) }),
		Run: func(ctx context.Context, e *grid.Engine, in Operands) (*grid.Grid, error) {
			return method(e, ctx, in.Grid, in.Rows)
		},
	}
}
