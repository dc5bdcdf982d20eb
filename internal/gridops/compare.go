package gridops

import (
	"context"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/rig"
)

const mostExamples = 5

// Comparison is how the voxels of two grids differ.
type Comparison struct {
	Shared int      `json:"shared"`
	OnlyA  Leftover `json:"only_in_a"`
	OnlyB  Leftover `json:"only_in_b"`
}

// Leftover is the voxels that one grid has and the other lacks.
type Leftover struct {
	Count int `json:"count"`
	// Examples are the first few, in the order of their indexes.
	Examples [][3]int32 `json:"examples"`
}

// Compare matches voxels by their coordinates, whatever the transforms.
func Compare(ctx context.Context, engine *grid.Engine, a, b *grid.Grid) (c Comparison, err error) {
	if !a.Transform().Agrees(b.Transform()) {
		if b, err = Remake(ctx, engine, b, a.Transform()); err != nil {
			return c, err
		}
		defer func() { err = backend.First(err, b.Close()) }()
	}
	if c.OnlyA, err = leftover(ctx, engine, a, b); err != nil {
		return c, err
	}
	if c.OnlyB, err = leftover(ctx, engine, b, a); err != nil {
		return c, err
	}
	info, err := a.Info(ctx)
	c.Shared = info.Voxels - c.OnlyA.Count
	return c, err
}

func leftover(ctx context.Context, engine *grid.Engine, of, without *grid.Grid) (Leftover, error) {
	left := Leftover{Examples: [][3]int32{}}
	rest, err := engine.Subtract(ctx, of, without)
	if err != nil {
		return left, err
	}
	err = rig.OnHost(ctx, engine, rest, func(host *grid.Grid) error { return left.read(ctx, host) })
	return left, backend.First(err, rest.Close())
}

func (l *Leftover) read(ctx context.Context, host *grid.Grid) error {
	accessor, err := host.Accessor()
	if err != nil {
		return err
	}
	for c := range accessor.Voxels() {
		if l.Examples = append(l.Examples, [3]int32{c.X, c.Y, c.Z}); len(l.Examples) == mostExamples {
			break
		}
	}
	info, err := host.Info(ctx)
	l.Count = info.Voxels
	return backend.First(err, accessor.Close())
}
