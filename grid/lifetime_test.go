package grid_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
)

func TestClosedThingsSaySo(t *testing.T) {
	e, stats := newEngine(t)
	ctx, voxels := t.Context(), grid.Coords(someVoxels)

	g := build(t, e, someVoxels, grid.WithName("gone"))
	require(t, g.Close())
	wantClosed(t, "the grid", errorOf(g.Info(ctx)), errorOf(g.Block()), errorOf(g.Accessor()), g.UseOn(nil),
		errorOf(e.Upload(ctx, g)), errorOf(e.Download(ctx, g)))
	if g.Name() != "gone" || g.Transform() != unit {
		t.Error("a closed grid has lost its name or its transform")
	}

	for _, a := range []*grid.Array{must(e.UploadArray(ctx, voxels))(t), grid.Coords(someVoxels)} {
		require(t, a.Close())
		wantClosed(t, "the array", errorOf(a.Block()), a.UseOn(nil), errorOf(grid.Values[int32](a)),
			errorOf(e.FromVoxels(ctx, a, unit)), errorOf(e.DownloadArray(ctx, a)))
	}

	builder := must(e.NewBuilder(unit))(t)
	require(t, errors.Join(builder.AddVoxels(ctx, voxels), builder.Close()))
	wantClosed(t, "the builder", builder.AddVoxels(ctx, voxels), errorOf(builder.Build(ctx)))
	wantLive(t, stats, 0)

	early := e.On(nil)
	require(t, e.Close())
	for _, closed := range []*grid.Engine{e, early, e.Using(alloc.Heap())} {
		wantClosed(t, "the engine", errorOf(closed.FromVoxels(ctx, voxels, unit)), errorOf(closed.NewBuilder(unit)),
			errorOf(closed.UploadArray(ctx, voxels)), closed.Synchronize(ctx))
	}
}

// The default engine owns its resource, which has to wait for these too.
func TestResultsOutliveTheirEngineAndBuilder(t *testing.T) {
	e, ctx := must(cpu.New())(t), t.Context()
	direct, array, builder := build(t, e, someVoxels), must(e.UploadArray(ctx, grid.Coords(someVoxels)))(t), must(e.NewBuilder(unit))(t)
	require(t, e.Close())
	require(t, builder.AddVoxels(ctx, array))
	chunked := must(builder.Build(ctx))(t)
	require(t, builder.Close())

	other, _ := newEngine(t)
	for _, g := range []*grid.Grid{direct, chunked, must(other.Upload(ctx, direct))(t), must(other.FromVoxels(ctx, array, unit))(t)} {
		if got := listVoxels(t, g); !slices.Equal(got, someVoxels) {
			t.Errorf("got %v, want %v", got, someVoxels)
		}
	}
}

func TestAViewChangesOnlyItself(t *testing.T) {
	e, own := newEngine(t)
	lent := alloc.NewStats(alloc.Heap())
	view := e.Using(lent).On(nil)
	g := build(t, view, someVoxels)
	if usage := lent.Usage(); usage.Bytes != g.Size() || own.Usage().TotalBlocks != 0 {
		t.Errorf("the view's resource has %+v, and the engine's %+v", usage, own.Usage())
	}
	if view.Backend() != "cpu" || view.DeviceName() != e.DeviceName() || view.Space() != alloc.Host() || view.Stream() != nil {
		t.Errorf("the view is %s on %s, in %v memory, on the stream %v", view.Backend(), view.DeviceName(), view.Space(), view.Stream())
	}
	require(t, errors.Join(view.Close(), g.Close()))
	build(t, e, someVoxels)
	wantLive(t, own, 1)
	wantLive(t, lent, 0)
}

func TestAnAccessorKeepsAClosedGridAlive(t *testing.T) {
	e, stats := newEngine(t)
	g := build(t, e, someVoxels)
	accessor := must(g.Accessor())(t)
	require(t, g.Close())
	wantLive(t, stats, 1)
	if index := accessor.Index(someVoxels[3]); index != 3 || accessor.Err() != nil {
		t.Errorf("the index is %d, and the error %v", index, accessor.Err())
	}
	require(t, accessor.Close())
	wantLive(t, stats, 0)
	if accessor.Index(someVoxels[3]) != -1 || accessor.IsActive(someVoxels[3]) || slices.Collect(accessor.Leaves()) != nil {
		t.Error("a closed accessor still finds voxels")
	}
	wantClosed(t, "the accessor", accessor.Err())
}

func TestALoopFinishesThoughItsBodyClosesEverything(t *testing.T) {
	e, stats := newEngine(t)
	g := build(t, e, someVoxels)
	accessor := must(g.Accessor())(t)
	var got []grid.Coord
	for c := range accessor.Voxels() {
		require(t, errors.Join(accessor.Close(), g.Close(), e.Close()))
		wantLive(t, stats, 1)
		got = append(got, c)
	}
	wantLive(t, stats, 0)
	if !slices.Equal(got, someVoxels) {
		t.Errorf("got %v, want %v", got, someVoxels)
	}
}

func TestARunningCallFinishesThoughItsInputAndEngineClose(t *testing.T) {
	e, stats := newEngine(t)
	g := build(t, e, someVoxels)
	closing := alloc.Observe(alloc.Heap(), func(call alloc.Call) {
		if call.Action == alloc.Allocated {
			require(t, errors.Join(g.Close(), e.Close()))
			wantLive(t, stats, 1)
		}
	})
	copied := must(e.Using(closing).Upload(t.Context(), g))(t)
	wantLive(t, stats, 0)
	if got := listVoxels(t, copied); !slices.Equal(got, someVoxels) {
		t.Errorf("got %v, want %v", got, someVoxels)
	}
}
