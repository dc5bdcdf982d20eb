package cpu

import (
	"bytes"
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// frameLoop is a rebuilder whose call refuses any further allocation.
type frameLoop struct {
	backend.Rebuilder
	t    *testing.T
	call *backend.Call
}

func newFrameLoop(t *testing.T, capacity layout.Counts) frameLoop {
	r, err := newHost(3).NewRebuilder(newCall(t), capacity, unitHeader, nil)
	check(t, err)
	call := newCall(t)
	call.Resource, call.Budget = alloc.Limit(alloc.Heap(), 1), 1
	return frameLoop{r, t, call}
}

func (f frameLoop) outcome() backend.Outcome {
	outcome, err := f.Outcome(f.call)
	check(f.t, err)
	return outcome
}

func (f frameLoop) rebuild(points backend.Points) backend.Outcome {
	f.t.Helper()
	check(f.t, f.Rebuild(f.call, points))
	return f.outcome()
}

func (f frameLoop) holds(xyz []int32) bool {
	return bytes.HasPrefix(f.Block().Bytes(), inputOf(f.t, newHost(1), newCall(f.t), xyz).Block.Bytes())
}

func TestRebuildsEqualBuilds(t *testing.T) {
	large := blob(1, 40_000, 140)
	capacity := inputOf(t, newHost(1), newCall(t), large).Counts
	f := newFrameLoop(t, capacity)
	if f.outcome() != (backend.Outcome{BadRow: -1}) || !f.holds(nil) || f.Block().Size != capacity.Size() {
		t.Fatalf("a new rebuilder has %d bytes and outcome %+v", f.Block().Size, f.outcome())
	}
	for i, xyz := range [][]int32{large, extremeVoxels, nil, blob(2, 30_000, 20), large} {
		want := backend.Outcome{Needed: inputOf(t, newHost(1), newCall(t), xyz).Counts, BadRow: -1}
		if got := f.rebuild(voxelsOf(xyz)); got != want || !f.holds(xyz) {
			t.Errorf("frame %d: outcome %+v, want %+v and a plain build's bytes", i, got, want)
		}
	}
}

// voxelRow returns n voxels, each step further along z, and each many times.
func voxelRow(n, step, times int) (xyz []int32) {
	for i := range n * times {
		xyz = append(xyz, 0, 0, int32(i%n*step))
	}
	return xyz
}

func TestOverflowKeepsTheOldGrid(t *testing.T) {
	capacity, old := layout.Counts{Uppers: 1, Lowers: 2, Leaves: 3}, []int32{1, 2, 3}
	f, slack := newFrameLoop(t, capacity), backend.RebuildSlack(capacity)
	f.rebuild(voxelsOf(old))
	for needed, xyz := range map[layout.Counts][]int32{
		{Uppers: 1, Lowers: 1, Leaves: 4}:             voxelRow(4, 8, 1),
		{Uppers: 1, Lowers: 3, Leaves: 3}:             voxelRow(3, 128, 1),
		{Uppers: 2, Lowers: 2, Leaves: 2}:             voxelRow(2, 4096, 1),
		{Uppers: slack, Lowers: slack, Leaves: slack}: voxelRow(slack, 4096, 1),
	} {
		if got := f.rebuild(voxelsOf(xyz)); got != (backend.Outcome{Needed: needed, BadRow: -1}) || !f.holds(old) {
			t.Errorf("got %+v, want %+v and the old grid", got, needed)
		}
	}
	// The number of points decides how the tables grow, and the arena must suit them all.
	for _, times := range []int{1, 2, 5, 17, 60, 150} {
		if got := f.rebuild(voxelsOf(voxelRow(slack, 4096, times))); got.AtLeast || got.Needed.Uppers != slack {
			t.Errorf("as many nodes as can be counted: got %+v", got)
		}
	}
	if got := f.rebuild(voxelsOf(voxelRow(slack+1, 128, 9))); !got.AtLeast || got.Needed.Lowers <= slack || !f.holds(old) {
		t.Errorf("one node more: got %+v", got)
	}
}

func TestABadPointKeepsTheOldGrid(t *testing.T) {
	f, old := newFrameLoop(t, layout.Counts{Uppers: 2, Lowers: 2, Leaves: 2}), []int32{1, 2, 3}
	f.rebuild(voxelsOf(old))
	xyz := []float32{0, 0, 0, 1e20, 0, 0, float32(math.NaN()), 0, 0, 8, 0, 0, 0, 1e20, 0}
	points := backend.Points{XYZ: arrayOf(xyz, backend.Float32, 3), SkipOutOfRange: true}
	want := backend.Outcome{Needed: layout.Counts{Uppers: 1, Lowers: 1, Leaves: 2}, BadRow: 2, Skipped: backend.Skipped{OutOfRange: 2}}
	if got := f.rebuild(points); got != want || !f.holds(old) {
		t.Errorf("got %+v, want %+v and the old grid", got, want)
	}
	points.SkipNonFinite, want.BadRow, want.Skipped.NonFinite = true, -1, 1
	if got := f.rebuild(points); got != want || !f.holds([]int32{0, 0, 0, 8, 0, 0}) {
		t.Errorf("got %+v, want %+v and the new grid", got, want)
	}
}

// polledContext asks a function whether it is cancelled, with the number of the poll.
type polledContext struct {
	context.Context
	polls     atomic.Int64
	cancelled func(poll int64) bool
}

func (c *polledContext) Err() error {
	if c.cancelled(c.polls.Add(1)) {
		return context.Canceled
	}
	return nil
}

func TestACancelledRebuildLeavesAWholeGrid(t *testing.T) {
	old, xyz := []int32{1, 2, 3}, blob(1, 20_000, 30)
	f := newFrameLoop(t, layout.Counts{Uppers: 8, Lowers: 8, Leaves: 512})
	before := f.rebuild(voxelsOf(old))
	for last := int64(0); ; last++ {
		f.call.Context = &polledContext{Context: t.Context(), cancelled: func(poll int64) bool { return poll > last }}
		err := f.Rebuild(f.call, voxelsOf(xyz))
		if err == nil && last > 0 && f.holds(xyz) {
			return
		}
		if !errors.Is(err, context.Canceled) || !f.holds(old) || f.outcome() != before {
			t.Fatalf("cancelled after %d polls: got %v, and want the old grid and outcome", last, err)
		}
	}
}

func TestPointsThatChangeDuringARebuildLeaveAnEmptyGrid(t *testing.T) {
	f, xyz := newFrameLoop(t, layout.Counts{Uppers: 1, Lowers: 1, Leaves: 1}), []int32{0, 0, 0}
	f.rebuild(voxelsOf(xyz))
	f.call.Context = &polledContext{Context: t.Context(), cancelled: func(int64) bool { xyz[0] += 8; return false }}
	if err := f.Rebuild(f.call, voxelsOf(xyz)); !errors.Is(err, errInputChanged) || !f.holds(nil) {
		t.Errorf("got %v", err)
	}
}
