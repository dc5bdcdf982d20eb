package grid_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
)

var (
	unit = grid.Uniform(1)
	// someVoxels are in the order of their indexes, in three leaves.
	someVoxels = []grid.Coord{{X: -1}, {Z: 1}, {X: 1}, {Z: 8}}
)

func require(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must returns a value that is closed at the end of the test, if it can be.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require(t, err)
		if closer, ok := any(value).(io.Closer); ok {
			t.Cleanup(func() { require(t, closer.Close()) })
		}
		return value
	}
}

func errorOf[T any](_ T, err error) error { return err }

// wantError wants an error of one line with all the words.
func wantError(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got the error %v, want one line with %q", err, word)
		}
	}
}

// wantClosed wants ErrClosed from each call, said of the named thing.
func wantClosed(t testing.TB, what string, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if !errors.Is(err, grid.ErrClosed) || !strings.Contains(err.Error(), what) {
			t.Errorf("call %d returned %v, want ErrClosed for %s", i, err, what)
		}
	}
}

// newEngine returns a CPU engine that must not leak, and its statistics.
func newEngine(t testing.TB) (*grid.Engine, *alloc.Stats) {
	tracker := alloc.NewTracker(alloc.Heap())
	t.Cleanup(func() { require(t, tracker.Leaks()) })
	stats := alloc.NewStats(tracker)
	return must(cpu.New(cpu.WithResource(stats)))(t), stats
}

func wantLive(t testing.TB, stats *alloc.Stats, blocks int) {
	t.Helper()
	if live := stats.Usage().Blocks; live != blocks {
		t.Errorf("%d blocks are live, want %d", live, blocks)
	}
}

func build(t testing.TB, e *grid.Engine, voxels []grid.Coord, options ...grid.BuildOption) *grid.Grid {
	t.Helper()
	return must(e.FromVoxels(t.Context(), grid.Coords(voxels), unit, options...))(t)
}

func listVoxels(t testing.TB, g *grid.Grid) (voxels []grid.Coord) {
	t.Helper()
	accessor := must(g.Accessor())(t)
	for c := range accessor.Voxels() {
		voxels = append(voxels, c)
	}
	require(t, accessor.Close())
	return voxels
}

// aligned copies a buffer to memory that Borrow accepts.
func aligned(t testing.TB, buffer []byte) []byte {
	block := must(alloc.Heap().Allocate(alloc.Request{Size: len(buffer)}))(t)
	t.Cleanup(func() { require(t, alloc.Heap().Free(block, nil)) })
	copy(block.Bytes(), buffer)
	return block.Bytes()
}

// bytesOf returns the buffer of a host grid.
func bytesOf(t testing.TB, g *grid.Grid) []byte {
	t.Helper()
	return must(g.Block())(t).Bytes()
}

func wantSameBytes(t testing.TB, got, want *grid.Grid) {
	t.Helper()
	if !bytes.Equal(bytesOf(t, got), bytesOf(t, want)) {
		t.Errorf("the bytes differ: got the grid %q with %+v, want %q with %+v",
			got.Name(), must(got.Info(t.Context()))(t), want.Name(), must(want.Info(t.Context()))(t))
	}
}

func wantValues[T grid.Element](t testing.TB, a *grid.Array, want ...T) {
	t.Helper()
	if got := must(grid.Values[T](a))(t); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantIs(t testing.TB, err, target error, words ...string) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want one that matches %q", err, target)
	}
	wantError(t, err, words...)
}

func secondErrorOf[T any](_, _ T, err error) error { return err }

// refusal is an error, and words of its cause and of its remedy.
type refusal struct {
	err           error
	cause, remedy string
}

func wantRefusals(t testing.TB, refusals []refusal) {
	t.Helper()
	for _, r := range refusals {
		wantError(t, r.err, r.cause, r.remedy)
	}
}

// buildBatch splits someVoxels into members of 1, 0 and 3 voxels, of sizes 1, 2 and 4.
func buildBatch(t testing.TB, e *grid.Engine, options ...grid.BuildOption) *grid.Grid {
	t.Helper()
	return must(e.FromVoxelBatch(t.Context(), grid.Coords(someVoxels), batchOffsets, batchTransforms, options...))(t)
}

var (
	batchOffsets    = []int{0, 1, 1, 4}
	batchTransforms = []grid.Transform{unit, grid.Uniform(2), grid.Uniform(4)}
)
