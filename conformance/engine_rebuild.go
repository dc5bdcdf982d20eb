package conformance

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

func capacityFor(voxels model.Set) (c grid.Capacity) {
	c.UpperNodes, c.LowerNodes, c.Leaves = voxels.Nodes()
	return c
}

func fits(needed, capacity grid.Capacity) bool {
	return needed.Leaves <= capacity.Leaves && needed.LowerNodes <= capacity.LowerNodes && needed.UpperNodes <= capacity.UpperNodes
}

func (s stagedJob) rebuild(ctx context.Context, t tester, r *grid.Rebuilder) error {
	if s.Kind == model.Int32 {
		return r.FromVoxels(ctx, s.points.all(t), s.chunkOptions(s.mask.all(t))...)
	}
	return r.FromPoints(ctx, s.points.all(t), s.chunkOptions(s.mask.all(t))...)
}

func rebuildTrial(t tester, e *grid.Engine, j job) trial {
	staged, want := j.stage(t, e, layout{Uploaded: true}), j.answer()
	return func(ctx context.Context, e *grid.Engine) (outcome, error) {
		r, err := e.NewRebuilder(ctx, j.transform, capacityFor(want.Voxels), j.options(new(skipCounts))...)
		if err != nil {
			return outcome{}, err
		}
		var g *grid.Grid
		if err = staged.rebuild(ctx, t, r); err == nil {
			g, err = r.Grid(ctx)
		}
		if err != nil {
			require(t, r.Close())
		}
		return outcome{r, func(ctx context.Context) error { return judgeGrid(ctx, e, g, want.buffer) }}, err
	}
}

// rebuilding is a Rebuilder, and the buffer that it must hold.
type rebuilding struct {
	*grid.Rebuilder
	t        tester
	e        *grid.Engine
	capacity grid.Capacity
	block    alloc.Block
	want     []byte
	// calls counts its allocations and frees.
	calls *atomic.Int64
}

// newRebuilding takes the frame and options of a job, which later jobs must share.
func (s *engineSuite) newRebuilding(t tester, e *grid.Engine, j job, capacity grid.Capacity) *rebuilding {
	t.Helper()
	r := &rebuilding{t: t, e: e, capacity: capacity, want: j.bufferOf(nil), calls: new(atomic.Int64)}
	dirty := s.dirtied(alloc.Observe(s.Resource, func(alloc.Call) { r.calls.Add(1) }), 0xFF)
	var err error
	r.Rebuilder, err = e.Using(dirty).NewRebuilder(t.Context(), j.transform, capacity, j.options(new(skipCounts))...)
	require(t, err)
	closeAtEnd(t, r)
	r.block, err = r.Block()
	require(t, err)
	r.requireGrid()
	return r
}

func (r *rebuilding) requireGrid() *grid.Grid {
	r.t.Helper()
	g, err := r.Grid(r.t.Context())
	require(r.t, err)
	require(r.t, judgeGrid(r.t.Context(), r.e, g, r.want))
	lent, err := g.Block()
	require(r.t, err)
	if own, err := r.Block(); err != nil || own != r.block || lent.Address() != own.Address() {
		r.t.Fatalf("the block was %+v and is %+v (%v), and the grid is at %#x", r.block, own, err, lent.Address())
	}
	return g
}

// status rebuilds, which may neither allocate nor free.
func (r *rebuilding) status(j job, l layout) grid.RebuildStatus {
	r.t.Helper()
	l.Uploaded = true
	staged, before := j.stage(r.t, r.e, l), r.calls.Load()
	require(r.t, staged.rebuild(r.t.Context(), r.t, r.Rebuilder))
	if calls := r.calls.Load() - before; calls != 0 {
		r.t.Fatalf("a rebuild allocated or freed %d times", calls)
	}
	status, err := r.Status(r.t.Context())
	require(r.t, err)
	staged.points.requireIntact(r.t, r.e)
	return status
}

// check rebuilds, and requires the exact status, and the new grid or else the old.
func (r *rebuilding) check(j job, l layout) {
	r.t.Helper()
	got, binned := r.status(j, l), j.Bin(j.model)
	want := grid.RebuildStatus{Needed: capacityFor(binned.Voxels), BadPoint: binned.BadRow, NonFinite: binned.NonFinite, OutOfRange: binned.OutOfRange}
	if want.Overflow = !fits(want.Needed, r.capacity); binned.BadRow >= 0 {
		want = got // the model has stopped counting
		want.BadPoint = binned.BadRow
	} else if !want.Overflow {
		r.want = j.bufferOf(binned.Voxels)
	}
	if got != want {
		r.t.Fatalf("with room for %+v, %d rows give the status %+v, want %+v", r.capacity, len(j.Rows), got, want)
	}
	r.requireGrid()
}

func (s *engineSuite) testRebuilder(t *testing.T, _ *grid.Engine) {
	lone := voxelJob([]model.Voxel{home})
	s.run(t, "growing and shrinking in turn", func(t *testing.T, e *grid.Engine) {
		r := s.newRebuilding(t, e, lone, grid.Capacity{Leaves: 600, LowerNodes: 16, UpperNodes: 2})
		for _, voxels := range [][]model.Voxel{blot(home, 5), leavesAt(home, 513), nil, {{-1, 5, 5}, {0, 5, 5}}, {home}, blot(home, 9)} {
			r.check(voxelJob(voxels), layout{})
		}
	})
	for name, step := range map[string]int32{"leaves": leafEdge, "lower nodes": lowerEdge, "upper nodes": upperEdge} {
		s.run(t, "one too many "+name, func(t *testing.T, e *grid.Engine) {
			voxels := lattice(model.Voxel{}, step, 3)
			capacity := map[int32]grid.Capacity{
				leafEdge: {Leaves: 2, LowerNodes: 2, UpperNodes: 1}, lowerEdge: {Leaves: 9, LowerNodes: 2, UpperNodes: 1},
				upperEdge: {Leaves: 9, LowerNodes: 9, UpperNodes: 2},
			}[step]
			r := s.newRebuilding(t, e, lone, capacity)
			for _, some := range [][]model.Voxel{voxels, voxels[:2], voxels, voxels[2:]} {
				r.check(voxelJob(some), layout{})
			}
		})
	}
	s.run(t, "far beyond the capacity", func(t *testing.T, e *grid.Engine) {
		r := s.newRebuilding(t, e, lone, grid.Capacity{Leaves: 1, LowerNodes: 1, UpperNodes: 1})
		r.check(lone, layout{})
		r.check(voxelJob(lattice(model.Voxel{}, leafEdge, s.scaled(1000, 50_000))), layout{})
		r.check(voxelJob(lattice(model.Voxel{}, upperEdge, s.scaled(30, 3000))), layout{})
		for _, step := range []int32{lowerEdge, upperEdge}[:s.scaled(1, 2)] {
			voxels := lattice(model.Voxel{}, step, s.scaled(5000, 50_000))
			status := r.status(voxelJob(voxels), layout{})
			truth := capacityFor(model.SetOf(voxels...))
			if !status.Overflow || fits(status.Needed, r.capacity) || !fits(status.Needed, truth) || !status.NeededAtLeast && status.Needed != truth {
				t.Fatalf("points that need %+v give the status %+v", truth, status)
			}
			r.requireGrid()
		}
		r.check(voxelJob([]model.Voxel{{-7, 8, 9}}), layout{})
	})
	s.run(t, "a bad point keeps the old grid", func(t *testing.T, e *grid.Engine) {
		r := s.newRebuilding(t, e, lone, grid.Capacity{Leaves: 99, LowerNodes: 9, UpperNodes: 1})
		for _, bad := range []float64{float64(home[1]), math.NaN(), 1e20, 5} {
			j := jobAt(model.Float32, unitFrame, blot(home, 7))
			j.Rows[300][1], j.Rows[71][1] = bad, bad
			r.check(j, layout{})
		}
	})
	s.run(t, "the grid is lent until the next rebuild", func(t *testing.T, e *grid.Engine) { s.testLending(t, e, lone) })
	s.checkSome(t, "random frames", 2, 30, func(t *rapid.T, e *grid.Engine) {
		jobs := s.drawBatchJob(t, true)
		for i := range jobs {
			jobs[i].checksum = false
		}
		// One of the frames fits exactly, or nearly.
		capacity := capacityFor(jobs[int(drawSeed(t))%len(jobs)].Bin(jobs[0].model).Voxels)
		capacity = grid.Capacity{Leaves: max(capacity.Leaves, 1), LowerNodes: max(capacity.LowerNodes, 1), UpperNodes: max(capacity.UpperNodes, 1)}
		r := s.newRebuilding(t, e, jobs[0], capacity)
		for _, j := range append(jobs, jobs[0]) {
			r.check(j, drawLayout(t, 0))
		}
	})
}

func (s *engineSuite) testLending(t *testing.T, e *grid.Engine, first job) {
	r, next := s.newRebuilding(t, e, first, grid.Capacity{Leaves: 8, LowerNodes: 8, UpperNodes: 1}), voxelJob(cubeAround(home, 2))
	r.check(first, layout{})
	lent := r.requireGrid()
	if e.Space().IsHost() {
		accessor, err := lent.Accessor()
		require(t, err)
		if next.stage(t, e, layout{}).rebuild(t.Context(), t, r.Rebuilder) == nil {
			t.Error("a rebuild ran under an open accessor")
		}
		require(t, errors.Join(judgeAccessor(accessor, []model.Voxel{home}), accessor.Close(), judgeGrid(t.Context(), e, lent, r.want)))
	}
	// Work on other streams is still queued when the rebuild begins.
	var copies []*grid.Grid
	for n := range len(s.Streams) + 1 {
		copies = append(copies, calculator{t: t, e: e}.kept(s.onAnyStream(e, n).Merge(t.Context(), lent, lent)))
	}
	old := r.want
	r.check(next, layout{})
	for _, g := range copies {
		require(t, judgeGrid(t.Context(), e, g, old))
	}
	if _, err := lent.Block(); !errors.Is(err, grid.ErrClosed) {
		t.Errorf("after a rebuild, want ErrClosed from the grid lent before it, got %v", err)
	}
	require(t, r.Close())
	if _, err := r.Grid(t.Context()); !errors.Is(err, grid.ErrClosed) {
		t.Errorf("want ErrClosed from a closed Rebuilder, got %v", err)
	}
}
