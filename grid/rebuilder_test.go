package grid_test

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/voxtree/voxtree/grid"
)

// roomy holds someVoxels exactly.
var roomy = grid.Capacity{Leaves: 3, LowerNodes: 2, UpperNodes: 2}

func TestARebuildThatFailsKeepsTheOldGrid(t *testing.T) {
	e, stats := newEngine(t)
	ctx, want, skipped := t.Context(), build(t, e, someVoxels), -1
	r := must(e.NewRebuilder(ctx, unit, roomy, grid.SkipNonFinite(&skipped)))(t)
	wantStatus := func(want grid.RebuildStatus) {
		t.Helper()
		if got := must(r.Status(ctx))(t); got != want || skipped != want.NonFinite {
			t.Errorf("got %+v and a count of %d, want %+v", got, skipped, want)
		}
	}
	wantSameBytes(t, must(r.Grid(ctx))(t), build(t, e, nil))
	wantStatus(grid.RebuildStatus{BadPoint: -1})
	before, block := stats.Usage().TotalBlocks, must(r.Block())(t)

	require(t, r.FromVoxels(ctx, grid.Coords(someVoxels)))
	wantStatus(grid.RebuildStatus{Needed: roomy, BadPoint: -1})
	require(t, r.FromPoints(ctx, grid.Rows([]float64{0, 0, 0, 8, 0, 0, math.NaN(), 0, 0, 16, 0, 0, 24, 0, 0}, 3)))
	wantStatus(grid.RebuildStatus{Overflow: true, Needed: grid.Capacity{Leaves: 4, LowerNodes: 1, UpperNodes: 1}, BadPoint: -1, NonFinite: 1})
	require(t, r.FromPoints(ctx, grid.Rows([]float64{0, 0, 0, 1e30, 0, 0}, 3)))
	if status := must(r.Status(ctx))(t); status.BadPoint != 1 {
		t.Errorf("got %+v, want the bad point 1", status)
	}

	lent := must(r.Grid(ctx))(t)
	wantSameBytes(t, lent, want)
	if must(lent.Block())(t).Host != block.Host || stats.Usage().TotalBlocks != before {
		t.Error("the grid has moved, or a rebuild allocated")
	}
}

func TestARebuildEndsTheLoanUnlessTheGridIsInUse(t *testing.T) {
	e, _ := newEngine(t)
	ctx, r := t.Context(), must(e.NewRebuilder(t.Context(), unit, roomy))(t)
	require(t, r.FromVoxels(ctx, grid.Coords(someVoxels)))
	first, second := must(r.Grid(ctx))(t), must(r.Grid(ctx))(t)
	kept, accessor := must(e.Upload(ctx, first))(t), must(second.Accessor())(t)

	require(t, second.Close()) // its accessor still reads the memory
	wantError(t, r.FromVoxels(ctx, grid.Coords(nil)), "still in use", "close its accessors")
	require(t, accessor.Close())
	wantError(t, r.FromVoxels(ctx, nil), "is nil")
	wantSameBytes(t, first, kept)

	require(t, r.FromVoxels(ctx, grid.Coords(nil)))
	wantClosed(t, "the lent grid", errorOf(first.Info(ctx)), errorOf(e.Dual(ctx, first)))
	wantSameBytes(t, kept, build(t, e, someVoxels))
}

func TestAnAccessorOutlivesItsRebuilder(t *testing.T) {
	e, stats := newEngine(t)
	ctx, r := t.Context(), must(e.NewRebuilder(t.Context(), unit, roomy))(t)
	require(t, r.FromVoxels(ctx, grid.Coords(someVoxels)))
	lent := must(r.Grid(ctx))(t)
	accessor := must(lent.Accessor())(t)
	require(t, errors.Join(r.Close(), e.Close()))
	wantClosed(t, "the rebuilder", r.FromVoxels(ctx, grid.Coords(nil)), errorOf(r.Grid(ctx)), errorOf(r.Status(ctx)), errorOf(r.Block()))
	wantClosed(t, "the lent grid", errorOf(lent.Block()))
	if index := accessor.Index(someVoxels[3]); index != 3 || stats.Usage().Blocks == 0 {
		t.Errorf("the accessor found the index %d, with %+v in use", index, stats.Usage())
	}
	require(t, accessor.Close())
	wantLive(t, stats, 0)
}

func TestAReaderNeverSeesHalfARebuild(t *testing.T) {
	e, _ := newEngine(t)
	ctx, r := t.Context(), must(e.NewRebuilder(t.Context(), unit, roomy))(t)
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for range 100 {
				lent, _ := r.Grid(ctx)
				accessor, err := lent.Accessor()
				var seen []grid.Coord
				for c := range accessor.Voxels() {
					seen = append(seen, c)
				}
				if err != nil && !errors.Is(err, grid.ErrClosed) || !slices.Equal(seen, someVoxels[:len(seen)]) {
					t.Errorf("a reader saw %v and the error %v", seen, err)
				}
				if err := errors.Join(accessor.Close(), lent.Close()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for i := range 100 {
		if err := r.FromVoxels(ctx, grid.Coords(someVoxels[:i%5])); err != nil {
			wantError(t, err, "still in use")
		}
	}
	readers.Wait()
}
