package grid_test

import (
	"math"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
)

var (
	one   = grid.Cube(1)
	still = grid.Pose{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}
)

// wantRefusedEarly wants refusals that allocate nothing.
func wantRefusedEarly(t *testing.T, stats *alloc.Stats, calls func() []refusal) {
	t.Helper()
	before := stats.Usage().TotalBlocks
	wantRefusals(t, calls())
	if blocks := stats.Usage().TotalBlocks - before; blocks != 0 {
		t.Errorf("the refused calls allocated %d blocks", blocks)
	}
}

func TestBuildersRefuseBadArguments(t *testing.T) {
	e, stats := newEngine(t)
	ctx, points, voxels := t.Context(), grid.Rows(make([]float32, 12), 3), grid.Coords(someVoxels)
	batch := func(offsets []int, transforms []grid.Transform, options ...grid.BuildOption) error {
		return errorOf(e.FromPointBatch(ctx, points, offsets, transforms, options...))
	}
	posed := func(poses ...grid.Pose) error { return batch(batchOffsets, batchTransforms, grid.WithPose(poses...)) }
	box, flag, masks := grid.Box{Max: grid.Coord{X: 1, Y: 2}}, grid.WithMask(grid.Rows([]bool{true}, 1)), grid.Rows(make([]uint64, 32), 8)
	everything := grid.Box{Min: grid.Coord{X: math.MinInt32, Y: math.MinInt32}, Max: grid.Coord{X: math.MaxInt32, Y: math.MaxInt32}}
	builder := must(e.NewBuilder(unit))(t)
	wantRefusedEarly(t, stats, func() []refusal {
		return []refusal{
			{batch(nil, batchTransforms), "0 offsets describe no member", "one more offset"},
			{batch([]int{1, 4}, batchTransforms[:1]), "from 1 to 4", "start them at 0"},
			{batch([]int{0, 3}, batchTransforms[:1]), "from 0 to 3", "end them at 4"},
			{batch([]int{0, 3, 2, 4}, batchTransforms), "offset 2 is 2, below the 3", "never fall"},
			{batch(make([]int, 1<<19+2), batchTransforms[:1]), "524289 members", "split it"},
			{batch(batchOffsets, batchTransforms[:2]), "2 transforms for 3 members", "one for each"},
			{batch(batchOffsets, []grid.Transform{unit, unit, {}}), "member 2: the voxel size", "above 0"},
			{posed(), "0 poses for 3 members", "one for each"},
			{posed(still, still), "2 poses for 3 members", "one for each"},
			{posed(still, grid.Pose{}, still), "member 1: the pose", "give a rotation"},
			{posed(grid.Pose{{0.1, 0.2, 0.3}, {0.4, 0.5, 0.6}, {0.7, 0.8, 0.9}}), "is singular", "give a rotation"},
			{posed(grid.Pose{{1, 0, 0, math.NaN()}, {0, 1}, {0, 0, 1}}), "is not finite", "twelve finite numbers"},
			{posed(grid.Pose{{1e-9, 0, 0, 1e300}, {0, 1}, {0, 0, 1}}), "overflows", "smaller scale"},
			{errorOf(e.FromVoxels(ctx, voxels, unit, grid.WithPose(still))), "not voxels", "give points"},
			{errorOf(e.FromVoxels(ctx, voxels, unit, grid.NearestEight())), "not voxels", "give points"},
			{errorOf(e.FromPoints(ctx, points, unit, grid.NearestEight(), grid.WholeLeaves())), "exclude each other", "one of them"},
			{errorOf(e.FromPoints(ctx, points.Slice(3, 5), unit)), "4 rows has no rows [3, 5)", "to <= 4"},
			{errorOf(e.NewBuilder(unit, grid.WithPose(still))), "WithPose", "with that chunk"},
			{builder.AddPoints(ctx, points, grid.WholeLeaves()), "only WithMask and WithPose", "Engine.NewBuilder"},
			{errorOf(e.FromBox(ctx, box, unit, flag)), "the mask has 1 rows", "give 6 rows"},
			{errorOf(e.FromBox(ctx, everything, unit, flag)), "too many for a mask", "smaller box"},
			{errorOf(e.FromBox(ctx, everything, unit)), "does not fit", "larger voxel size"},
			{errorOf(e.FromBox(ctx, box, unit, grid.WholeLeaves())), "for building from points", "leave them out"},
			{errorOf(e.FromBox(ctx, box, grid.FitCenters(grid.Vec3{}, grid.Vec3{1, 1, 1}, one))), "voxel size [+Inf", "finite"},
			{errorOf(e.FromLeaves(ctx, points, masks, unit)), "must be int32", "convert"},
			{errorOf(e.FromLeaves(ctx, voxels, nil, unit)), "the array of masks is nil", "grid.Rows"},
			{errorOf(e.FromLeaves(ctx, voxels, masks.Slice(0, 3), unit)), "3 rows of 8 uint64", "give 4 rows of 8 uint64"},
			{errorOf(e.FromLeaves(ctx, voxels, masks, unit, flag)), "no WithMask", "clear the masks"},
		}
	})
}

func TestOperatorsRefuseBadArguments(t *testing.T) {
	e, stats := newEngine(t)
	ctx, g, batch, closed := t.Context(), build(t, e, someVoxels), buildBatch(t, e), build(t, e, nil)
	require(t, closed.Close())
	sized := func(size float64) *grid.Grid { return must(e.FromVoxels(ctx, grid.Coords(nil), grid.Uniform(size)))(t) }
	half, tiny, huge := sized(0.5), sized(1e-305), sized(1e305)
	units := must(e.Stack(ctx, g, g, g))(t)
	wantRefusedEarly(t, stats, func() []refusal {
		return []refusal{
			{errorOf(e.Dilate(ctx, nil, grid.Face, 1)), "dilate: the grid is nil", "build one"},
			{errorOf(e.Dilate(ctx, g, 8, 1)), "no neighbourhood of 8", "Face (6)"},
			{errorOf(e.Erode(ctx, g, grid.Edge, -1)), "erode: the number of steps is -1", "0 or more"},
			{errorOf(e.Pad(ctx, g, 1, 2)), "[1, 2] leave out 0", "low <= 0 <= high"},
			{errorOf(e.Shrink(ctx, g, -2, -1)), "[-2, -1] leave out 0", "low <= 0 <= high"},
			{errorOf(e.Refine(ctx, g, grid.Extent{2, 0, 2})), "the factor [2 0 2] is below 1", "at least 1"},
			{errorOf(e.Coarsen(ctx, g, grid.Cube(1<<31))), "does not fit int32", "at most 2147483647"},
			{errorOf(e.ConvGrid(ctx, g, grid.Cube(-3), one)), "the kernel [-3 -3 -3] is below 1", "at least 1"},
			{errorOf(e.ConvTransposeGrid(ctx, g, one, grid.Extent{})), "the stride [0 0 0] is below 1", "at least 1"},
			{errorOf(e.Refine(ctx, tiny, grid.Cube(1e6))), "no valid transform", "smaller factor"},
			{errorOf(e.Coarsen(ctx, huge, grid.Cube(1e6))), "no valid transform", "smaller factor"},
			{errorOf(e.Merge(ctx)), "there is no grid", "at least one"},
			{errorOf(e.Merge(ctx, g, g, half)), "grid 2: the transforms differ: voxel size [1 1 1] at origin [0 0 0] against voxel size [0.5", "one transform"},
			{errorOf(e.Merge(ctx, g, closed)), "grid 1", "already closed"},
			{errorOf(e.Intersect(ctx, batch, units)), "member 1: the transforms differ", "one transform"},
			{errorOf(e.Subtract(ctx, g, batch)), "1 members and another has 3", "equal length"},
			{errorOf(e.Subtract(ctx, g, nil)), "the grid is nil", "build one"},
			{errorOf(e.Prune(ctx, g, nil)), "the mask is nil", "grid.Rows"},
			{errorOf(e.Prune(ctx, batch, grid.Rows([]bool{true}, 1))), "the mask has 1 rows", "give 4 rows"},
			{errorOf(e.PruneLeaves(ctx, g, grid.Rows(make([]int64, 24), 8))), "3 rows of 8 int64", "give 3 rows of 8 uint64"},
			{errorOf(e.Stack(ctx)), "there is no grid", "at least one"},
			{errorOf(e.Stack(ctx, g, nil)), "grid 1: the grid is nil", "build one"},
			{errorOf(e.Stack(ctx, slices.Repeat([]*grid.Grid{batch}, 1<<18)...)), "786432 members", "split it"},
			{errorOf(e.Member(ctx, batch, 3)), "no member 3 in a batch of 3", "0 to 2"},
			{errorOf(e.Member(ctx, g, -1)), "no member -1", "0 to 0"},
			{errorOf(batch.Accessor()), "a batch of 3", "Engine.Member"},
		}
	})
}

func TestQueriesRefuseBadArguments(t *testing.T) {
	e, stats := newEngine(t)
	ctx, g, batch, voxels := t.Context(), build(t, e, someVoxels), buildBatch(t, e), grid.Coords(someVoxels)
	values, flags := grid.Rows(make([]float32, 8), 2), grid.Rows(make([]bool, 4), 1)
	inject := func(values *grid.Array, options ...grid.QueryOption) error {
		return errorOf(e.Inject(ctx, g, g, values, options...))
	}
	ownBytes := must(grid.BorrowArray(alloc.Host(), must(g.Block())(t), grid.Shape{Scalar: grid.Int32, Rows: 4, Width: 3}))(t)
	wantRefusedEarly(t, stats, func() []refusal {
		return []refusal{
			{errorOf(e.ListVoxels(ctx, g, grid.GlobalIndexes())), "takes no GlobalIndexes", "leave that option out"},
			{secondErrorOf(e.ListLeaves(ctx, g, grid.Into(values))), "takes no Into", "leave that option out"},
			{errorOf(e.ListVoxels(ctx, g, grid.Into(nil))), "given to Into is nil", "grid.Rows"},
			{errorOf(e.ListVoxels(ctx, g, grid.Into(values))), "has 4 rows of 2 float32", "with 4 rows of 3 int32"},
			{errorOf(e.ListVoxels(ctx, g, grid.Into(ownBytes))), "shares memory", "of its own"},
			{secondErrorOf(e.VoxelBlocks(ctx, g, 32)), "width is 32", "power of two from 64"},
			{secondErrorOf(e.VoxelBlocks(ctx, g, 96)), "width is 96", "power of two from 64"},
			{errorOf(e.IndexPoints(ctx, g, voxels)), "not int32", "as voxels"},
			{errorOf(e.IndexVoxels(ctx, g, grid.Rows([]int32{1, 2}, 2))), "2 columns", "x, y and z"},
			{errorOf(e.IndexVoxels(ctx, batch, voxels)), "a batch of 3", "grid.WithOffsets"},
			{errorOf(e.IndexVoxels(ctx, batch, voxels, grid.WithOffsets([]int{0, 4}))), "2 offsets for 3 members", "give 4"},
			{errorOf(e.IndexVoxels(ctx, g, voxels, grid.WithOffsets([]int{0, 5}))), "from 0 to 5", "end them at 4"},
			{errorOf(e.IndexNeighbors(ctx, g, voxels, -1, 0)), "the radius is -1", "0 to 644"},
			{errorOf(e.IndexNeighbors(ctx, g, voxels, math.MaxInt, 0)), "the radius is", "0 to 644"},
			{errorOf(e.IndexNeighbors(ctx, g, voxels, 1, 31)), "the shift is 31", "0 to 30"},
			{errorOf(e.KernelMap(ctx, g, g, grid.Extent{}, one)), "the kernel [0 0 0] is below 1", "at least 1"},
			{errorOf(e.KernelMap(ctx, g, g, grid.Cube(1<<22), one)), "taps, and the limit is", "smaller one"},
			{errorOf(e.TransposedKernelMap(ctx, batch, g, one, one)), "3 members and another has 1", "equal length"},
			{inject(values.Slice(0, 3)), "the values have 3 rows", "give 4"},
			{inject(values, grid.Into(values)), "shares memory", "of its own"},
			{inject(values, grid.Combine(grid.Mean)), "cannot combine", "Replace, Sum, Min and Max"},
			{inject(flags, grid.Combine(grid.Max)), "bool values", "uint8"},
			{inject(values, grid.WithFill(values)), "the fill has 4 rows", "one row of 2 float32"},
			{inject(values, grid.WithFill(values.Slice(0, 1)), grid.Into(values)), "WithFill is for a new array", "one of them"},
			{errorOf(e.CountPoints(ctx, g, grid.Rows(make([]int64, 3), 3))), "not int64", "convert"},
			{errorOf(e.ReducePoints(ctx, g, voxels, values, grid.Replace)), "cannot reduce", "Sum, Min, Max or Mean"},
			{errorOf(e.ReducePoints(ctx, g, voxels, flags, grid.Sum)), "bool values", "uint8"},
			{errorOf(e.ReducePoints(ctx, g, voxels.Slice(0, 1), values, grid.Sum)), "the values have 4 rows", "give 1, one for each point"},
		}
	})
}

func TestARebuilderRefusesBadArguments(t *testing.T) {
	e, stats := newEngine(t)
	ctx, r := t.Context(), must(e.NewRebuilder(t.Context(), unit, roomy))(t)
	limited := e.Using(alloc.Limit(stats, 1000))
	wantRefusedEarly(t, stats, func() []refusal {
		return []refusal{
			{errorOf(e.NewRebuilder(ctx, unit, grid.Capacity{Leaves: 5})), "no room for a voxel", "at least 1 for each level"},
			{errorOf(e.NewRebuilder(ctx, unit, grid.Capacity{Leaves: math.MaxInt, LowerNodes: 1, UpperNodes: 1})), "passes a limit", "at most"},
			{errorOf(limited.NewRebuilder(ctx, unit, roomy)), "does not fit", "give a smaller one"},
			{errorOf(e.NewRebuilder(ctx, grid.Transform{}, roomy)), "voxel size", "above 0"},
			{errorOf(e.NewRebuilder(ctx, unit, roomy, grid.WithChecksum())), "no WithChecksum", "leave it out"},
			{errorOf(e.NewRebuilder(ctx, unit, roomy, grid.WithPose(still))), "WithPose", "with that rebuild"},
			{r.FromPoints(ctx, grid.Coords(nil)), "not int32", "as voxels"},
			{r.FromVoxels(ctx, grid.Coords(nil), grid.WithName("late")), "only WithMask and WithPose", "Engine.NewRebuilder"},
		}
	})
}

func TestADeviceEngineNamesTheUploadToMake(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	host, _ := newEngine(t)
	e, onHost, g, voxels := r.engine, build(t, host, someVoxels), build(t, r.engine, someVoxels), grid.Coords(someVoxels)
	onDevice := must(e.UploadArray(ctx, voxels))(t)
	wantRefusals(t, []refusal{
		{errorOf(e.Dual(ctx, onHost)), "the grid is in host memory", "Engine.Upload"},
		{errorOf(e.Member(ctx, onHost, 0)), "the grid is in host memory", "Engine.Upload"},
		{errorOf(e.ListVoxels(ctx, onHost)), "the grid is in host memory", "Engine.Upload"},
		{errorOf(e.IndexVoxels(ctx, g, voxels)), "the input array is in host memory", "Engine.UploadArray"},
		{errorOf(e.Prune(ctx, g, grid.Rows(make([]bool, 4), 1))), "the mask is in host memory", "Engine.UploadArray"},
		{errorOf(e.ListVoxels(ctx, g, grid.Into(voxels))), "Into is in host memory", "Engine.UploadArray"},
		{errorOf(e.Inject(ctx, g, g, onDevice, grid.WithFill(onDevice.Slice(0, 1)))), "in device 0 memory", "on the host"},
	})
}
