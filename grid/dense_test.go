package grid_test

import (
	"math"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
)

var threeAlongZ = grid.Box{Max: grid.Coord{Z: 2}}

func TestSkipBackgroundComparesBits(t *testing.T) {
	e, _ := newEngine(t)
	values := grid.Rows([]float64{0, math.Copysign(0, -1), math.NaN()}, 1)
	for background, want := range map[*grid.Array][]int32{values.Slice(0, 1): {0, 0, 1, 0, 0, 2}, values.Slice(2, 3): {0, 0, 0, 0, 0, 1}} {
		g := must(e.FromDense(t.Context(), values, threeAlongZ, unit, grid.SkipBackground(), grid.WithBackground(background)))(t)
		wantValues(t, must(e.ListVoxels(t.Context(), g))(t), want...)
	}
}

func TestFromDenseTakesTheOptionsOfValueGrids(t *testing.T) {
	e, _ := newEngine(t)
	g := must(e.FromDense(t.Context(), grid.Rows([]float32{3, 0, 5}, 1), threeAlongZ, unit,
		grid.SkipBackground(), grid.WithClass(grid.ClassFogVolume), grid.WithStatistics(grid.MinMax), grid.WithChecksum()))(t)
	info := must(must(grid.Borrow(t.Context(), aligned(t, bytesOf(t, g))))(t).Info(t.Context()))(t)
	if info.Class != grid.ClassFogVolume || info.Statistics.Min[0] != 3 || info.Statistics.Max[0] != 5 {
		t.Errorf("the grid is %+v", info)
	}
}

func TestToDenseKeepsTheOtherRowsOfItsTarget(t *testing.T) {
	e, _ := newEngine(t)
	target := grid.Rows([]int8{-1, -2, -3, -4, -5, -6}, 2)
	sidecar := grid.Rows([]int8{0, 1, 2, 3, 4, 5, 6, 7}, 2)
	wantValues[int8](t, must(e.ToDense(t.Context(), build(t, e, someVoxels), sidecar, threeAlongZ, grid.Into(target)))(t), -1, -2, 2, 3, -5, -6)
}

func TestDenseArraysRefuseBadArguments(t *testing.T) {
	e, _ := newEngine(t)
	ctx, g, values := t.Context(), build(t, e, someVoxels), grid.Rows([]float32{1, 2, 3}, 1)
	everything := grid.Box{Min: grid.Coord{X: math.MinInt32, Y: math.MinInt32}, Max: grid.Coord{X: math.MaxInt32, Y: math.MaxInt32}}
	wantError(t, errorOf(e.FromDense(ctx, nil, threeAlongZ, unit)), "is nil")
	wantError(t, errorOf(e.FromDense(ctx, values, everything, unit)), "3 rows", "18446744073709551616")
	wantError(t, errorOf(e.FromDense(ctx, grid.Rows(make([]float32, 6), 2), threeAlongZ, unit)), "no type of grid")
	wantError(t, errorOf(e.FromDense(ctx, values, threeAlongZ, unit, grid.WithMask(grid.Rows([]bool{true}, 1)))), "give 3 rows")
	wantError(t, errorOf(e.FromDense(ctx, values, threeAlongZ, unit, grid.WholeLeaves())), "leave out")
	wantError(t, errorOf(e.FromBox(ctx, threeAlongZ, unit, grid.SkipBackground())), "for FromDense")
	wantError(t, errorOf(e.ToDense(ctx, nil, nil, threeAlongZ)), "the grid is nil")
	wantError(t, errorOf(e.ToDense(ctx, g, values, threeAlongZ)), "give 4")
	wantError(t, errorOf(e.ToDense(ctx, g, nil, threeAlongZ, grid.WithFill(values))), "takes no WithFill")
	wantError(t, errorOf(e.ToDense(ctx, must(e.Stack(ctx, g, g))(t), nil, threeAlongZ)), "Engine.Member")
	wantIs(t, errorOf(e.ToDense(ctx, g, nil, everything)), alloc.ErrOutOfMemory, "smaller box")
	_, _, err := e.ToIndexGrid(ctx, nil)
	wantError(t, err, "the grid is nil")
}
