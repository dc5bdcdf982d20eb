package vdb_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/layout"
)

var codecs = []vdb.Codec{vdb.None, vdb.Zip, vdb.Blosc}

// failer is what both testing and rapid give a test.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// kept returns g, unless making it failed, and closes it after the test.
func kept(t failer, g *grid.Grid, err error) *grid.Grid {
	t.Helper()
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	return g
}

func engineFor(t *testing.T) *grid.Engine {
	engine, err := cpu.New(cpu.WithResource(alloc.Heap()))
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	return engine
}

// dirty returns a resource of memory with junk in it, which must be all free after the test.
func dirty(t failer) alloc.Resource {
	tracker := alloc.NewTracker(alloctest.Poison(alloc.Heap(), nil))
	t.Cleanup(func() { must(t, tracker.Leaks()) })
	return tracker
}

// asPipe hides all of a reader but Read.
func asPipe(file []byte) io.Reader { return io.MultiReader(bytes.NewReader(file)) }

func written(t failer, options []vdb.WriteOption, grids ...*grid.Grid) []byte {
	t.Helper()
	var file bytes.Buffer
	must(t, vdb.NewWriter(&file, options...).Write(context.Background(), grids...))
	return file.Bytes()
}

func with(options ...vdb.WriteOption) []vdb.WriteOption { return options }

func read(t failer, r io.Reader, options ...vdb.ReadOption) []*grid.Grid {
	t.Helper()
	grids, err := vdb.Read(context.Background(), r, append([]vdb.ReadOption{vdb.WithResource(dirty(t))}, options...)...)
	must(t, err)
	for _, g := range grids {
		kept(t, g, nil)
	}
	return grids
}

// instances returns maps.vdb as testdata/peer.cc writes it: one tree under seven transforms.
func instances(t failer) []byte {
	file, err := os.ReadFile("testdata/maps.vdb")
	must(t, err)
	return file
}

// withoutOffsets turns a file into what a writer that cannot seek makes.
func withoutOffsets(file []byte) []byte {
	const hasOffsets = 20
	file = slices.Clone(file)
	file[hasOffsets] = 0
	return file
}

func bufferOf(t failer, g *grid.Grid) []byte {
	block, err := g.Block()
	must(t, err)
	return block.Bytes()
}

func namesOf(grids []*grid.Grid) string {
	var names []string
	for _, g := range grids {
		names = append(names, g.Name())
	}
	return strings.Join(names, " ")
}

// listingOf describes grids as testdata/peer.cc does.
func listingOf(t failer, grids ...*grid.Grid) (lines []string) {
	types := map[string]string{"Boolean": "bool", "Vec3f": "vec3s"}
	classes := map[uint32]string{0: "unknown", 1: "level set", 2: "fog volume", 3: "staggered", 6: "unknown"}
	for _, g := range grids {
		buffer := bufferOf(t, g)
		h, tree, box := layout.At[layout.Header](buffer, 0), layout.NewTree(buffer), layout.RootBox(buffer)
		matrix := "map"
		for i := range 12 {
			v := h.Map.F64.Translation[i%3]
			if i < 9 {
				v = h.Map.F64.Matrix[i%3*3+i/3]
			}
			if v == 0 {
				v = 0 // and not -0
			}
			matrix += fmt.Sprintf(" %x", binary.LittleEndian.AppendUint64(nil, math.Float64bits(v)))
		}
		typeName := layout.TypeName(h.Type)
		corner := func(c layout.Coord) string { return fmt.Sprintf("[%d, %d, %d]", c[0], c[1], c[2]) }
		lines = append(lines, "grid "+g.Name(), cmp.Or(types[typeName], strings.ToLower(typeName))+", "+classes[h.Class], matrix,
			fmt.Sprintf("%d voxels in %s %s", h.Voxels, corner(box.Min), corner(box.Max)), fmt.Sprintf("background %x", tree.Background()))
		lines = append(lines, valuesOf(&tree)...)
	}
	return lines
}

// valuesOf lists each tile and voxel that is active or differs from the background.
func valuesOf(tree *layout.Tree) (lines []string) {
	add := func(level int, c layout.Coord, active bool, value []byte) {
		state := "0"
		if active {
			state = "1"
		}
		lines = append(lines, fmt.Sprintf("level %d at %d %d %d active %s %x", level, c[0], c[1], c[2], state, value))
	}
	levels := map[int]int{layout.LeafShift: 1, layout.LowerShift: 2, layout.UpperShift: 3}
	for tile := range tree.Tiles(true) {
		add(levels[tile.Shift], tile.Origin, tile.Active, tile.Value)
	}
	background := tree.Background()
	for origin := range tree.Leaves() {
		for slot := range layout.LeafSlots {
			c := layout.VoxelAt(origin, slot)
			if value, active := tree.Value(c); active || !bytes.Equal(value, background) {
				add(0, c, active, value)
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// wantOnly wants one grid, with the bytes of want.
func wantOnly(t failer, got []*grid.Grid, want *grid.Grid) {
	t.Helper()
	if len(got) != 1 || !bytes.Equal(bufferOf(t, got[0]), bufferOf(t, want)) {
		wantLines(t, listingOf(t, got...), listingOf(t, want))
		t.Fatalf("the grid lists as it should, but has other bytes")
	}
}

func wantLines(t failer, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d is %q, want %q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}

// wantFailure wants an error of one line that matches kind, if that is not nil, and holds the phrases.
func wantFailure(t failer, err, kind error, phrases ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got the error %q, want one line that matches %v", err, kind)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Fatalf("the error %q lacks %q", err, phrase)
		}
	}
}
