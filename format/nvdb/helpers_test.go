package nvdb_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/layout"
)

// Where things lie in a file of one grid without a name.
const (
	metadataAt = 16
	payloadAt  = metadataAt + 176 + 1
)

// fewVoxels share one lower node, and so make the smallest grid that has any.
var fewVoxels = []grid.Coord{{X: 1, Y: 2, Z: 3}, {X: 1, Y: 2, Z: 4}, {X: 100, Y: 9}}

// scatteredVoxels make a grid of a few megabytes.
func scatteredVoxels() (voxels []grid.Coord) {
	for i := range int32(10) {
		voxels = append(voxels, grid.Coord{X: (i - 5) * 5000, Y: i})
	}
	return voxels
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// closeLater returns c, unless making it failed, and closes it after the test.
func closeLater[T io.Closer](t testing.TB, c T, err error) T {
	t.Helper()
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func newEngine(t testing.TB) *grid.Engine {
	t.Helper()
	engine, err := cpu.New()
	return closeLater(t, engine, err)
}

func build(t testing.TB, voxels []grid.Coord, options ...grid.BuildOption) *grid.Grid {
	t.Helper()
	g, err := newEngine(t).FromVoxels(t.Context(), grid.Coords(voxels), grid.Uniform(0.5), options...)
	return closeLater(t, g, err)
}

func bytesOf(t testing.TB, g *grid.Grid) []byte {
	t.Helper()
	block, err := g.Block()
	must(t, err)
	return block.Bytes()
}

func fileOf(t testing.TB, grids ...*grid.Grid) []byte {
	t.Helper()
	return packedFileOf(t, nvdb.None, grids...)
}

var codecs = []nvdb.Codec{nvdb.None, nvdb.Zip, nvdb.Blosc}

func packedFileOf(t testing.TB, codec nvdb.Codec, grids ...*grid.Grid) []byte {
	t.Helper()
	var file bytes.Buffer
	must(t, nvdb.NewWriter(&file, nvdb.WithCodec(codec)).Write(t.Context(), grids...))
	return file.Bytes()
}

// rawOf returns the grids as one NanoVDB buffer.
func rawOf(t testing.TB, grids ...*grid.Grid) (raw []byte) {
	t.Helper()
	for i, g := range grids {
		buffer := bytesOf(t, g)
		raw = append(append(raw, layout.Renumbered(buffer, i, len(grids))...), buffer[layout.HeaderSize:]...)
	}
	return raw
}

// tracked returns a resource of dirty memory that must be all free after the test.
func tracked(t testing.TB) alloc.Resource {
	tracker := alloc.NewTracker(alloctest.Poison(alloc.Heap(), nil))
	t.Cleanup(func() { must(t, tracker.Leaks()) })
	return tracker
}

// sources makes the two kinds of reader: one that can tell its length, and one that cannot.
var sources = map[string]func([]byte) io.Reader{
	"file": func(data []byte) io.Reader { return bytes.NewReader(data) },
	"pipe": func(data []byte) io.Reader { return struct{ io.Reader }{bytes.NewReader(data)} },
}

func read(t testing.TB, r io.Reader, options ...nvdb.ReadOption) []*grid.Grid {
	t.Helper()
	grids, err := nvdb.Read(t.Context(), r, options...)
	must(t, err)
	for _, g := range grids {
		closeLater(t, g, nil)
	}
	return grids
}

func wantSameGrids(t testing.TB, got []*grid.Grid, want ...*grid.Grid) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d grids, want %d", len(got), len(want))
	}
	for i := range got {
		if !bytes.Equal(bytesOf(t, got[i]), bytesOf(t, want[i])) || got[i].Name() != want[i].Name() {
			t.Errorf("grid %d, %q, differs from %q", i, got[i].Name(), want[i].Name())
		}
	}
}

// wantError wants one line that holds text and, unless kind is nil, matches kind.
func wantError(t testing.TB, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got the error %q, want one line with %q that matches %v", err, text, kind)
	}
}
