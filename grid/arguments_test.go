package grid_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
)

func TestBadArgumentsAreExplainedBeforeAnyWork(t *testing.T) {
	e, stats := newEngine(t)
	ctx, points, voxels := t.Context(), grid.Rows(make([]float32, 6), 3), grid.Coords(someVoxels)
	fromPoints := func(a *grid.Array, options ...grid.BuildOption) error {
		return errorOf(e.FromPoints(ctx, a, unit, options...))
	}
	masked := func(mask *grid.Array) error { return fromPoints(points, grid.WithMask(mask)) }
	onDevice := must(grid.BorrowArray(alloc.Device(1), alloc.Block{Device: 256, Size: 24}, points.Shape()))(t)
	builder := must(e.NewBuilder(unit))(t)
	wantRefusals(t, []refusal{
		{fromPoints(nil), "the input array is nil", "grid.Rows"},
		{fromPoints(voxels), "not int32", "as voxels"},
		{errorOf(e.FromVoxels(ctx, points, unit)), "not float32", "as points"},
		{errorOf(e.FromVoxels(ctx, grid.Rows(make([]int64, 3), 3), unit)), "must be int32, not int64", "convert"},
		{fromPoints(grid.Rows(make([]float64, 4), 2)), "2 columns", "x, y and z"},
		{fromPoints(grid.Rows(make([]float64, 7), 3)), "7 values do not make whole rows of 3", "width"},
		{fromPoints(grid.Rows(make([]float64, 6), 0)), "rows of 0", "width"},
		{fromPoints(onDevice), "in the memory of device 1", "use an engine of that device"},
		{masked(grid.Rows([]bool{true}, 1)), "the mask has 1 rows", "give 2 rows"},
		{masked(grid.Rows([]int32{1, 1}, 1)), "int32", "bool or uint8"},
		{masked(grid.Rows(make([]bool, 4), 2)), "2 rows of 2 bool", "one for each point"},
		{masked(&grid.Array{}), "the mask is nil", "grid.Rows"},
		{fromPoints(points, grid.WithName("a\x00b")), "NUL", "remove"},
		{errorOf(e.FromPoints(ctx, points, grid.Transform{})), "voxel size [0 0 0]", "above 0"},
		{errorOf(e.NewBuilder(grid.Uniform(math.NaN()))), "voxel size [NaN NaN NaN]", "finite"},
		{errorOf(e.NewBuilder(unit, grid.WithMask(grid.Rows([]bool{true}, 1)))), "no WithMask", "with that chunk"},
		{builder.AddPoints(ctx, voxels), "not int32", "as voxels"},
		{builder.AddVoxels(ctx, voxels, grid.WithMask(grid.Rows([]bool{true}, 1))), "the mask has 1 rows", "give 4 rows"},
		{errorOf(e.Upload(ctx, nil)), "upload: the grid is nil", "build one"},
		{errorOf(e.Download(ctx, &grid.Grid{})), "download: the grid is nil", "build one"},
		{errorOf(e.UploadArray(ctx, nil)), "upload: the array is nil", "grid.Rows"},
		{errorOf(e.DownloadArray(ctx, onDevice)), "in the memory of device 1", "download it with one"},
		{e.Using(nil).Synchronize(ctx), "the resource is nil", "Engine.Using"},
		{errorOf(e.Using(alloctest.NewDevice(0, 1<<20)).NewBuilder(unit)), "gives device 0 memory", "one that gives host memory"},
	})
	if usage := stats.Usage(); usage.TotalBlocks != 0 {
		t.Errorf("the refused calls allocated %+v", usage)
	}
	// A refused argument does not break a Builder.
	require(t, builder.AddVoxels(ctx, voxels))
}

func TestANilOptionIsIgnored(t *testing.T) {
	e, _ := newEngine(t)
	if g := build(t, e, nil, nil, grid.WithName("kept"), grid.WithMask(nil), grid.SkipNonFinite(nil)); g.Name() != "kept" {
		t.Errorf("the name is %q", g.Name())
	}
}

func TestOneCounterCanServeBothKindsOfSkip(t *testing.T) {
	e, _ := newEngine(t)
	points := grid.Rows([]float64{math.NaN(), 0, 0, 1e30, 0, 0, 0, -1e30, 0, 1, 1, 1}, 3)
	skipped := 99
	options := []grid.BuildOption{grid.SkipNonFinite(&skipped), grid.SkipOutOfRange(&skipped)}
	must(e.FromPoints(t.Context(), points, unit, options...))(t)
	counts := []int{skipped}
	builder := must(e.NewBuilder(unit, options...))(t)
	for range 2 {
		counts = append(counts, skipped)
		require(t, builder.AddPoints(t.Context(), points))
	}
	if counts = append(counts, skipped); !reflect.DeepEqual(counts, []int{3, 0, 3, 6}) {
		t.Errorf("after a build, a new builder and two chunks the counts were %v, want 3, 0, 3 and 6", counts)
	}
}

func TestAFailedChunkBreaksItsBuilder(t *testing.T) {
	e, stats := newEngine(t)
	ctx := t.Context()
	builder := must(e.NewBuilder(unit))(t)
	require(t, builder.AddVoxels(ctx, grid.Coords(someVoxels)))

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if err := builder.AddVoxels(cancelled, grid.Coords(someVoxels)); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled chunk gave %v", err)
	}
	// That chunk was never read, so it neither breaks the builder nor counts.
	first := builder.AddPoints(ctx, grid.Rows([]float32{0, 0, 0, 1, 2, 3e9}, 3))
	wantLive(t, stats, 0)
	for _, err := range []error{first, builder.AddVoxels(ctx, grid.Coords(nil)), errorOf(builder.Build(ctx))} {
		bad, ok := errors.AsType[*grid.PointError](err)
		if !ok || *bad != (grid.PointError{Row: 5, Position: grid.Vec3{1, 2, 3e9}}) || !bad.IsFinite() {
			t.Errorf("got %v, want a PointError for point 5", err)
		}
	}
	wantError(t, errorOf(builder.Build(ctx)), "start a new builder")
}

func TestAResourceThatBreaksItsContractIsNamed(t *testing.T) {
	e, _ := newEngine(t)
	heap := alloc.NewTracker(alloc.Heap())
	short := func(r alloc.Request) (alloc.Block, error) {
		r.Size--
		return heap.Allocate(r)
	}
	view := e.Using(brokenResource{heap, short})
	wantError(t, errorOf(view.UploadArray(t.Context(), grid.Coords(someVoxels))), "broke its contract", "conformance.TestResource")
	require(t, heap.Leaks())
}

type brokenResource struct {
	alloc.Resource
	allocate func(alloc.Request) (alloc.Block, error)
}

func (r brokenResource) Allocate(request alloc.Request) (alloc.Block, error) {
	return r.allocate(request)
}
