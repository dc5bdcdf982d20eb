package conformance

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

func (s *engineSuite) testLifetimes(t *testing.T, _ *grid.Engine) {
	s.run(t, "grids pass between goroutines and streams", s.testHandOver)
	s.run(t, "goroutines share a builder", testSharedBuilder)
	s.run(t, "memory stays level over many builds", s.testLevelMemory)
	s.run(t, "readers finish on a grid that is closed under them", s.testSwapping)
}

// specimen is a small input that any goroutine can build, with its answer.
type specimen struct {
	input  *grid.Array
	name   string
	voxels []model.Voxel
	buffer []byte
}

func newSpecimen(t tester, e *grid.Engine, seed int) specimen {
	j := voxelJob(scatter(seeded(uint64(seed)), model.Voxel{128, 64, 64}, 12, 100))
	j.name = fmt.Sprint(seed)
	want := j.answer()
	return specimen{j.stage(t, e, layout{Uploaded: seed%2 == 1}).points.all(t), j.name, want.Voxels.Sorted(), want.buffer}
}

func (sp *specimen) build(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
	return e.FromVoxels(ctx, sp.input, unitFrame.transform, grid.WithName(sp.name))
}

// onAnyStream returns the view on the nth of the subject's streams, in a circle.
func (s *engineSuite) onAnyStream(e *grid.Engine, n int) *grid.Engine {
	if n %= len(s.Streams) + 1; n < len(s.Streams) {
		return e.On(s.Streams[n])
	}
	return e
}

// elsewhere runs work on a goroutine of its own, and waits for it.
func elsewhere(work func() error) error {
	done := make(chan error)
	go func() { done <- work() }()
	return <-done
}

func (s *engineSuite) testHandOver(t *testing.T, e *grid.Engine) {
	tracker := alloc.NewTracker(s.spoilOnFree(s.Resource))
	view, ctx := e.Using(tracker), t.Context()
	specimens := make([]specimen, s.scaled(4, 16))
	for i := range specimens {
		specimens[i] = newSpecimen(t, e, i)
	}
	var group errgroup.Group
	for i, sp := range specimens {
		group.Go(func() error {
			for round := range s.scaled(2, 8) {
				g, err := sp.build(ctx, s.onAnyStream(view, i))
				if err != nil {
					return err
				}
				// The copy is still queued on its stream when its source is closed.
				user := s.onAnyStream(view, i+round+1)
				var copied *grid.Grid
				err = elsewhere(func() (err error) {
					copied, err = user.Upload(ctx, g)
					return err
				})
				if err = errors.Join(err, elsewhere(g.Close)); err == nil {
					err = judgeGrid(ctx, view, copied, sp.buffer)
				}
				if err = errors.Join(err, elsewhere(copied.Close)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require(t, errors.Join(group.Wait(), tracker.Leaks()))
}

func testSharedBuilder(t *testing.T, e *grid.Engine) {
	const goroutines, rows = 8, 100
	staged := voxelJob(sampleVoxels(10)).prefix(goroutines*rows).stage(t, e, layout{})
	builder, err := e.NewBuilder(staged.transform)
	require(t, err)
	closeAtEnd(t, builder)
	var group errgroup.Group
	for i := range goroutines {
		chunk := staged.points.rows(t, i*rows, (i+1)*rows)
		group.Go(func() error { return builder.AddVoxels(t.Context(), chunk) })
	}
	require(t, group.Wait())
	requireBuilt(t, e, builder, staged.answer().buffer)
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func (s *engineSuite) testLevelMemory(t *testing.T, e *grid.Engine) {
	sp, stats := newSpecimen(t, e, 1), alloc.NewStats(s.Resource)
	view := e.Using(stats)
	before := liveHeap()
	builds := s.scaled(20, 10_000)
	for i := range builds {
		g, err := sp.build(t.Context(), view)
		require(t, err)
		if i == builds-1 {
			require(t, judgeGrid(t.Context(), view, g, sp.buffer))
		}
		require(t, g.Close())
		if usage := stats.Usage(); usage.Blocks != 0 {
			t.Fatalf("build %d left %d bytes live", i, usage.Bytes)
		}
	}
	if growth := liveHeap() - before; growth > 1<<20 {
		t.Errorf("%d builds left the Go heap %d bytes larger", builds, growth)
	}
}

func (s *engineSuite) testSwapping(t *testing.T, e *grid.Engine) {
	type published struct {
		grid *grid.Grid
		*specimen
	}
	tracker := alloc.NewTracker(s.spoilOnFree(s.Resource))
	view, ctx := e.Using(tracker), t.Context()
	specimens := []specimen{newSpecimen(t, e, 0), newSpecimen(t, e, 1), newSpecimen(t, e, 2)}
	var current atomic.Pointer[published]
	swap := func(n int) error {
		sp := &specimens[n%len(specimens)]
		g, err := sp.build(ctx, view)
		if err != nil {
			return err
		}
		if old := current.Swap(&published{g, sp}); old != nil {
			return old.grid.Close()
		}
		return nil
	}
	require(t, swap(0))

	// The writer swaps after a read has begun, so that the two overlap
	// even on one core.
	began := make(chan struct{}, 1)
	read := func(e *grid.Engine) error {
		p := current.Load()
		host := p.grid
		if !host.Space().IsHost() {
			var err error
			if host, err = e.Download(ctx, host); err != nil {
				return err
			}
			defer host.Close()
		}
		accessor, err := host.Accessor()
		if err != nil {
			return err
		}
		select {
		case began <- struct{}{}:
		default:
		}
		runtime.Gosched()
		return errors.Join(judgeAccessor(accessor, p.voxels), accessor.Close())
	}
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for n := 1; err == nil; n++ {
			if _, more := <-began; !more {
				break
			}
			err = swap(n)
		}
		return err
	})
	var readers sync.WaitGroup
	for i := range s.scaled(8, 64) {
		readers.Go(func() {
			for range s.scaled(4, 30) {
				if err := read(s.onAnyStream(view, i)); err != nil && !errors.Is(err, grid.ErrClosed) {
					t.Error(err)
					return
				}
			}
		})
	}
	readers.Wait()
	close(began)
	require(t, errors.Join(writer.Wait(), current.Load().grid.Close(), tracker.Leaks()))
	if err := read(view); !errors.Is(err, grid.ErrClosed) {
		t.Errorf("a reader that comes late got %v, want ErrClosed", err)
	}
}
