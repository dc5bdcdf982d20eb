package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/model"
)

// worker is an engine of a shared build, with the resource under it.
type worker struct {
	engine   *grid.Engine
	resource alloc.Resource
}

// workers returns the subject on each of its streams, and then a CPU engine.
func (s *engineSuite) workers(t tester) []worker {
	all := []worker{{s.Engine, s.Resource}}
	for _, stream := range s.Streams {
		all = append(all, worker{s.Engine.On(stream), s.Resource})
	}
	return append(all, worker{newReference(t), alloc.Heap()})
}

// tracked returns a view for each worker, which must have given all its memory back when the test ends.
func tracked(t tester, workers []worker, wrap func(i int, r alloc.Resource) alloc.Resource) (views []*grid.Engine) {
	for i, w := range workers {
		tracker := alloc.NewTracker(wrap(i, w.resource))
		t.Cleanup(func() { require(t, tracker.Leaks()) })
		views = append(views, w.engine.Using(tracker))
	}
	return views
}

func unwrapped(_ int, r alloc.Resource) alloc.Resource { return r }

func (s *engineSuite) testSharedBuilds(t *testing.T, e *grid.Engine) {
	workers := s.workers(t)
	s.checkProperty(t, "any split gives the model's grid", func(t *rapid.T, _ *grid.Engine) {
		team := tracked(t, rapid.SliceOfN(rapid.SampledFrom(workers), 2, 5).Draw(t, "workers"), unwrapped)
		j := drawJob(t)
		j.others = team[1:]
		j.check(t, team[0], drawLayout(t, len(j.Rows)), j.answer())
	})

	workers = append(workers, workers[0])
	for name, voxels := range map[string][]model.Voxel{
		"no points":                nil,
		"more engines than points": {{-1, 0, 5}},
		"all points in one leaf":   lattice(model.Voxel{}, 1, 8),
	} {
		t.Run(name, func(t *testing.T) {
			team, j := tracked(t, workers, unwrapped), voxelJob(voxels)
			j.others = team[1:]
			s.checkEveryWay(t, team[0], j, nil)
		})
	}
	t.Run("many pieces", func(t *testing.T) { s.testManyPieces(t, workers) })
	t.Run("grids of values", func(t *testing.T) { testSharedValues(t, tracked(t, workers, unwrapped)) })
	t.Run("only builds from points", func(t *testing.T) {
		_, err := e.FromBox(t.Context(), grid.Box{}, unitFrame.transform, grid.SharedWith(e))
		requireMessage(t, err, "SharedWith is only for")
		_, err = e.NewBuilder(unitFrame.transform, grid.SharedWith(e, nil))
		requireMessage(t, err, "engine 2: the engine is nil")
	})
	for _, uploaded := range s.sides() {
		staged := voxelJob(sampleVoxels(3)).stage(t, e, layout{Uploaded: uploaded})
		for failing := range workers {
			t.Run(fmt.Sprintf("engine %d fails%s", failing, sideName(uploaded)), func(t *testing.T) { trySharedFailures(t, workers, staged, failing) })
		}
	}
}

// testManyPieces gives each engine several turns.
func (s *engineSuite) testManyPieces(t *testing.T, workers []worker) {
	j := jobAt(model.Float32, unitFrame, sampleVoxels(4))
	for few := j.Rows; len(j.Rows) < 400_000; {
		j.Rows = append(j.Rows, few...)
	}
	last := len(j.Rows) - 1
	j.Rows[last] = [3]float64{9000, 1, 1}
	stats := make([]*alloc.Stats, len(workers))
	team := tracked(t, workers, func(i int, r alloc.Resource) alloc.Resource {
		stats[i] = alloc.NewStats(r)
		return stats[i]
	})
	j.others = team[1:]
	j.check(t, team[0], layout{}, j.answer())
	for i := 1; i < len(stats); i++ {
		if usage := stats[i].Usage(); usage.TotalBytes == 0 || usage.Bytes != 0 {
			t.Errorf("engine %d must take its own scratch and keep none: %+v", i, usage)
		}
	}
	// An engine may come to a later bad point first.
	j.Rows[64<<10-1][0], j.Rows[64<<10][0], j.Rows[last][0] = math.NaN(), math.NaN(), math.NaN()
	j.check(t, team[0], layout{Uploaded: true}, j.answer())
}

func testSharedValues(t *testing.T, team []*grid.Engine) {
	voxels := voxelJob(sampleVoxels(5)).stage(t, team[0], layout{}).points.all(t)
	var built [2][]byte
	for i, others := range [][]*grid.Engine{nil, team[1:]} {
		g, err := team[0].FromVoxels(t.Context(), voxels, unitFrame.transform, grid.SharedWith(others...),
			grid.WithBackground(grid.Rows([]float32{3}, 1)), grid.WithStatistics(grid.MinMax), grid.WithChecksum())
		require(t, err)
		built[i] = bytesOf(t, team[0], g)
		require(t, g.Close())
	}
	require(t, judgeBytes(built[0], built[1]))
}

// trySharedFailures makes each allocation of one engine fail, and then cancel the build.
func trySharedFailures(t *testing.T, workers []worker, staged stagedJob, failing int) {
	build := func(ctx context.Context, r alloc.Resource) error {
		team := tracked(t, workers, func(i int, own alloc.Resource) alloc.Resource {
			return map[bool]alloc.Resource{true: r, false: own}[i == failing]
		})
		staged.others = team[1:]
		g, err := staged.build(ctx, t, team[0], &skipCounts{})
		return errors.Join(err, g.Close())
	}
	for n := 1; ; n++ {
		refuser := alloctest.RefuseNth(workers[failing].resource, n)
		err := build(t.Context(), refuser)
		if _, refused := refuser.Refused(); !refused {
			require(t, err)
			return
		}
		if !errors.Is(err, alloc.ErrOutOfMemory) {
			t.Fatalf("allocation %d was refused; got %v", n, err)
		}
		requireMessage(t, err, fmt.Sprintf("engine %d (%s", failing, workers[failing].engine.DeviceName()))

		ctx, cancel := context.WithCancel(t.Context())
		var calls atomic.Int64
		err = build(ctx, alloc.Observe(workers[failing].resource, func(alloc.Call) {
			if calls.Add(1) == int64(n) {
				cancel()
			}
		}))
		cancel()
		if (err != nil || n == 1) && !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled at call %d of the resource; got %v", n, err)
		}
	}
}
