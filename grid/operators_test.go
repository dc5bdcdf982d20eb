package grid_test

import (
	"math"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
)

func TestAnAbsurdResultFailsBeforeAnyWork(t *testing.T) {
	unlimited, stats := newEngine(t)
	e, ctx := unlimited.Using(alloc.Limit(stats, 64<<20)), t.Context()
	g, far := build(t, e, someVoxels), build(t, e, []grid.Coord{{Y: math.MaxInt32 - 20}})
	dense := must(e.FromBox(ctx, grid.Box{Max: grid.Coord{X: 99, Y: 99, Z: 99}}, unit))(t)
	before := stats.Usage().TotalBlocks
	for _, err := range []error{
		errorOf(e.Pad(ctx, g, -1e6, 1e6)), errorOf(e.Pad(ctx, g, 0, 2000)), errorOf(e.Refine(ctx, g, grid.Cube(1e5))),
		errorOf(e.Refine(ctx, dense, grid.Cube(20))), errorOf(e.ConvGrid(ctx, g, grid.Cube(1e9), grid.Cube(3))),
		errorOf(e.ConvTransposeGrid(ctx, dense, one, grid.Cube(5000))),
		errorOf(e.Dilate(ctx, g, grid.Face, 1e9)), errorOf(e.Dilate(ctx, g, grid.Edge, 1e9)), errorOf(e.Dilate(ctx, g, grid.Vertex, 1e9)),
	} {
		wantIs(t, err, alloc.ErrOutOfMemory, "takes at least", "less growth")
	}
	for _, err := range []error{
		errorOf(e.Pad(ctx, g, math.MinInt, math.MaxInt)), errorOf(e.Dilate(ctx, g, grid.Face, math.MaxInt)),
		errorOf(e.Dilate(ctx, far, grid.Edge, 21)), errorOf(e.Refine(ctx, g, grid.Extent{1, 1, 1 << 28})),
	} {
		wantIs(t, err, grid.ErrOutOfRange, "outside int32 along", "clip the grid")
	}
	if blocks := stats.Usage().TotalBlocks - before; blocks != 0 {
		t.Errorf("the refused calls allocated %d blocks", blocks)
	}
	if top := must(must(e.Dilate(ctx, far, grid.Edge, 20))(t).Info(ctx))(t).Bounds.Max.Y; top != math.MaxInt32 {
		t.Errorf("a result that just fits ends at %d", top)
	}
}

func TestHugeParametersAreFineWhereNothingGrows(t *testing.T) {
	e, _ := newEngine(t)
	ctx, empty, g := t.Context(), build(t, e, nil), build(t, e, someVoxels)
	wantSameBytes(t, must(e.Pad(ctx, empty, math.MinInt, math.MaxInt))(t), empty)
	wantSameBytes(t, must(e.Dilate(ctx, empty, grid.Face, math.MaxInt))(t), empty)
	wantSameBytes(t, must(e.Erode(ctx, g, grid.Edge, math.MaxInt))(t), empty)
	wantSameBytes(t, must(e.Shrink(ctx, g, math.MinInt, math.MaxInt))(t), empty)
	// The stride drops the only voxel, which the kernel would have carried out of int32.
	odd := build(t, e, []grid.Coord{{X: math.MaxInt32, Z: 1}})
	if got := listVoxels(t, must(e.ConvGrid(ctx, odd, grid.Extent{1e9, 1e9, 1}, grid.Extent{1, 1, 2}))(t)); got != nil {
		t.Errorf("got %v, want no voxels", got)
	}
}

func TestAWideWindowEqualsNarrowOnesInARow(t *testing.T) {
	e, _ := newEngine(t)
	ctx, g := t.Context(), build(t, e, append(slices.Clone(someVoxels), grid.Coord{X: 90, Y: -41, Z: 7}))
	wantSameBytes(t, must(e.Pad(ctx, g, -9, 12))(t), must(e.Pad(ctx, must(e.Pad(ctx, g, -4, 6))(t), -5, 6))(t))
	wantSameBytes(t, must(e.Refine(ctx, g, grid.Extent{32, 2, 4}))(t),
		must(e.Refine(ctx, must(e.Refine(ctx, g, grid.Extent{8, 2, 1}))(t), grid.Extent{4, 1, 4}))(t))
	wantSameBytes(t, must(e.ConvGrid(ctx, g, grid.Extent{21, 3, 1}, grid.Extent{1, 2, 2}))(t),
		must(e.ConvGrid(ctx, must(e.ConvGrid(ctx, g, grid.Extent{11, 3, 1}, grid.Extent{1, 2, 2}))(t), grid.Extent{11, 1, 1}, one))(t))
}

func TestManyStepsHoldOneGridInBetween(t *testing.T) {
	e, stats := newEngine(t)
	ctx, g := t.Context(), build(t, e, []grid.Coord{{X: 60, Y: 60, Z: 60}})
	wide := must(e.Dilate(ctx, g, grid.Face, 20))(t)
	wantLive(t, stats, 2)

	oneStep := alloc.NewStats(stats)
	must(e.Using(oneStep).Dilate(ctx, wide, grid.Face, 1))(t)
	within := func(budget int) error {
		result, err := must(cpu.New(cpu.WithBudget(budget)))(t).Dilate(ctx, g, grid.Face, 20)
		require(t, result.Close())
		return err
	}
	require(t, within(oneStep.Usage().PeakBytes+wide.Size()+4096))
	wantIs(t, within(2*g.Size()-1), alloc.ErrOutOfMemory, "budget")
}

func TestTheIdentityPoseChangesNoByte(t *testing.T) {
	e, _ := newEngine(t)
	// 1/float32(0.06) is not float32(1/0.06), and these points lie on the faces of voxels.
	transform := grid.Uniform(0.06).WithOrigin(grid.Vec3{1.3, 0, 0})
	var wide []float64
	var narrow []float32
	for i := range 3000 {
		wide = append(wide, 1.3+0.03*float64(i-1500), 0.03*float64(i), 0.45)
		narrow = append(narrow, float32(wide[3*i]), float32(wide[3*i+1]), 0.45)
	}
	for _, points := range []*grid.Array{grid.Rows(wide, 3), grid.Rows(narrow, 3)} {
		wantSameBytes(t, must(e.FromPoints(t.Context(), points, transform, grid.WithPose(still)))(t), must(e.FromPoints(t.Context(), points, transform))(t))
	}
}

func TestAPoseMovesPointsIntoTheWorld(t *testing.T) {
	e, _ := newEngine(t)
	ctx, transform := t.Context(), grid.PerAxis(grid.Vec3{0.5, 1, 2}).WithOrigin(grid.Vec3{6e6, 0, 0})
	turned := grid.WithPose(grid.Pose{{0, -1, 0, 6e6 + 10}, {1, 0, 0, 20}, {0, 0, 2, 30}})
	want := must(e.FromVoxels(ctx, grid.Coords([]grid.Coord{{X: 16, Y: 21, Z: 18}}), transform))(t)
	for _, points := range []*grid.Array{grid.Rows([]float32{1, 2, 3}, 3), grid.Rows([]float64{1, 2, 3}, 3)} {
		wantSameBytes(t, must(e.FromPoints(ctx, points, transform, turned))(t), want)
		builder, rebuilder := must(e.NewBuilder(transform))(t), must(e.NewRebuilder(ctx, transform, roomy))(t)
		require(t, builder.AddPoints(ctx, points, turned))
		wantSameBytes(t, must(builder.Build(ctx))(t), want)
		require(t, rebuilder.FromPoints(ctx, points, turned))
		wantSameBytes(t, must(rebuilder.Grid(ctx))(t), want)
	}
}
