package vdb_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/layout"
)

// someVoxels are in the order of their indexes.
var someVoxels = []grid.Coord{{X: -9}, {X: 1, Y: 2, Z: 3}, {X: 1, Y: 2, Z: 4}}

func topology(t *testing.T, name string) *grid.Grid {
	g, err := engineFor(t).FromVoxels(t.Context(), grid.Coords(someVoxels), grid.Uniform(0.5), grid.WithName(name))
	return kept(t, g, err)
}

func TestGridsComeBackByteForByte(t *testing.T) {
	for _, gridType := range storedTypes {
		for seed := range uint64(6) {
			g, codec := generated(t, gridType, seed), codecs[seed/2]
			file := written(t, with(vdb.WithCodec(codec), vdb.WithScratch(dirty(t))), g)
			t.Logf("%s with seed %d and codec %v", layout.TypeName(gridType), seed, codec)
			wantOnly(t, read(t, bytes.NewReader(file)), g)
		}
	}
}

func TestATopologyComesBackAsFogOrMask(t *testing.T) {
	engine := engineFor(t)
	near := rapid.Map(rapid.Int32Range(-20, 20), func(v int32) int32 { return v * 7 })
	coord := rapid.Custom(func(t *rapid.T) grid.Coord {
		return grid.Coord{X: near.Draw(t, "x"), Y: near.Draw(t, "y") & 63, Z: near.Draw(t, "z") & 7}
	})
	rapid.Check(t, func(t *rapid.T) {
		voxels := rapid.SliceOfDistinct(coord, rapid.ID).Draw(t, "voxels")
		options, kind, one := with(), "float, fog volume", "0000803f"
		if rapid.Bool().Draw(t, "mask") {
			options, kind, one = with(vdb.AsMasks()), "mask, unknown", "01"
		}
		var want []string
		for _, c := range voxels {
			want = append(want, fmt.Sprintf("level 0 at %d %d %d active 1 %s", c.X, c.Y, c.Z, one))
		}
		slices.Sort(want)
		g, err := engine.FromVoxels(context.Background(), grid.Coords(voxels), grid.Uniform(0.1).WithOrigin(grid.Vec3{1, 2, 3}))
		back := read(t, bytes.NewReader(written(t, options, kept(t, g, err))))
		lines := listingOf(t, back...)
		wantLines(t, append(lines[5:], lines[1]), append(want, kind))
		if back[0].Transform() != g.Transform() {
			t.Fatalf("the transform %v comes back as %v", g.Transform(), back[0].Transform())
		}
	})
}

// attach returns g with a channel that has a row for each of someVoxels.
func attach(t *testing.T, g *grid.Grid, name string, rows *grid.Array, options ...grid.BuildOption) *grid.Grid {
	g, err := engineFor(t).AddChannel(t.Context(), g, name, rows, options...)
	return kept(t, g, err)
}

// channelCases has channels, and what their first voxel holds in each grid that they make.
var channelCases = []struct {
	name  string
	rows  *grid.Array
	first []any
}{
	{"normal", grid.Rows([]float64{1, 2, 3, 8: 4}, 3), []any{[3]float64{1, 2, 3}}},
	{"seen", grid.Rows([]bool{true, false, true}, 1), []any{true}},
	{"tiny", grid.Rows([]int8{-5, 0, 1}, 1), []any{int32(-5)}},
	{"label", grid.Rows([]int16{-300, 0, 7}, 1), []any{int32(-300)}},
	{"id", grid.Rows([]uint32{math.MaxUint32, 1, 2}, 1), []any{int64(math.MaxUint32)}},
	{"key", grid.Rows([]uint64{math.MaxUint64, 1, 2}, 1), []any{int64(-1)}},
	{"colour", grid.Rows([]uint8{255, 128, 0, 8: 9}, 3), []any{[3]float32{255, 128, 0}}},
	{"cell", grid.Rows([]int32{math.MinInt32, 1<<24 + 1, 0, 8: 9}, 3), []any{[3]float64{math.MinInt32, 1<<24 + 1, 0}}},
	{"pixel", grid.Rows([]uint16{65535, 7, 5: 9}, 2), []any{int32(65535), int32(7)}},
	{"wide", grid.Rows([]int64{1, 2, 3, 8: 4}, 3), []any{int64(1), int64(2), int64(3)}},
	{"turn", grid.Rows([]float32{1, 2, 3, 4, 11: 5}, 4), []any{float32(1), float32(2), float32(3), float32(4)}},
}

func withChannels(t *testing.T) *grid.Grid {
	g := attach(t, topology(t, "scan"), "heat", grid.Rows([]float32{10, 20, 30}, 1), grid.WithBackground(grid.Rows([]float32{-1}, 1)))
	for _, c := range channelCases {
		g = attach(t, g, c.name, c.rows)
	}
	return g
}

func TestEachChannelIsAGrid(t *testing.T) {
	grids := read(t, bytes.NewReader(written(t, nil, withChannels(t))))
	wantLines(t, []string{namesOf(grids)},
		[]string{"density heat normal seen tiny label id key colour cell pixel_0 pixel_1 wide_0 wide_1 wide_2 turn_0 turn_1 turn_2 turn_3"})
	wantLines(t, listingOf(t, grids[1])[4:], []string{
		"background 000080bf", "level 0 at -9 0 0 active 1 00002041", "level 0 at 1 2 3 active 1 0000a041", "level 0 at 1 2 4 active 1 0000f041",
	})
	grids = grids[2:]
	for _, c := range channelCases {
		for _, first := range c.first {
			want, err := binary.Append(nil, binary.LittleEndian, first)
			must(t, err)
			tree := layout.NewTree(bufferOf(t, grids[0]))
			if got, active := tree.Value(layout.Coord{-9, 0, 0}); !active || !bytes.Equal(got, want) {
				t.Errorf("%s has %x in its first voxel, want %x", grids[0].Name(), got, want)
			}
			grids = grids[1:]
		}
	}
}

func TestNamesOfTopologies(t *testing.T) {
	scan, unnamed, dense := topology(t, "scan"), topology(t, ""), grid.Rows(make([]float32, 3), 1)
	batch, err := engineFor(t).FromVoxelBatch(t.Context(), grid.Coords(someVoxels), []int{0, 1, 3}, []grid.Transform{grid.Uniform(1)})
	for _, c := range []struct {
		options []vdb.WriteOption
		grids   []*grid.Grid
		want    string
	}{
		{nil, []*grid.Grid{scan}, "density"},
		{with(vdb.KeepNames()), []*grid.Grid{scan}, "scan"},
		{with(vdb.KeepNames()), []*grid.Grid{unnamed}, "density"},
		{with(vdb.AsMasks()), []*grid.Grid{scan}, "scan"},
		{nil, []*grid.Grid{kept(t, batch, err), scan}, "density density scan"},
		{nil, []*grid.Grid{attach(t, scan, "density", dense)}, "scan density"},
		{nil, []*grid.Grid{attach(t, unnamed, "density", dense)}, "topology density"},
	} {
		if got := namesOf(read(t, bytes.NewReader(written(t, c.options, c.grids...)))); got != c.want {
			t.Errorf("got the grids %q, want %q", got, c.want)
		}
	}
}

func TestBytesAndUUIDFollowFromTheGrids(t *testing.T) {
	const uuidAt, uuidEnd = 21, 57
	for _, codec := range codecs {
		fileOf := func(seed uint64, resource alloc.Resource) []byte {
			return written(t, with(vdb.WithCodec(codec), vdb.WithScratch(resource)), generated(t, layout.TypeFloat, seed))
		}
		file := fileOf(1, alloc.Heap())
		if !bytes.Equal(file, fileOf(1, dirty(t))) {
			t.Errorf("two files of one grid differ with codec %v", codec)
		}
		if bytes.Equal(file[uuidAt:uuidEnd], fileOf(61, alloc.Heap())[uuidAt:uuidEnd]) {
			t.Errorf("files of two grids share a UUID with codec %v", codec)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWritesThatFail(t *testing.T) {
	g, full := generated(t, layout.TypeVec3d, 2), errors.New("the disk is full")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		w    writerFunc
		want error
	}{
		{func([]byte) (int, error) { return 0, full }, full},
		{func(p []byte) (int, error) { return len(p) - 1, nil }, io.ErrShortWrite},
		{func(p []byte) (int, error) { cancel(); return len(p), nil }, context.Canceled},
	} {
		wantFailure(t, vdb.NewWriter(c.w, vdb.WithScratch(dirty(t))).Write(ctx, g), c.want)
	}
}

func TestBadArgumentsWriteNothing(t *testing.T) {
	good, closed := topology(t, ""), topology(t, "")
	must(t, closed.Close())
	tiny, err := engineFor(t).FromVoxels(t.Context(), grid.Coords(someVoxels), grid.Affine([3][3]float64{{0, 1e-6, 0}, {1e-6, 0, 0}, {0, 0, 1e-6}}))
	var file strings.Builder
	wantFailure(t, vdb.Write(t.Context(), &file, good, kept(t, tiny, err)), errors.ErrUnsupported, "grid 1", "volume")
	wide := attach(t, good, "features", grid.Rows(make([]uint8, 3*4097), 4097))
	wantFailure(t, vdb.Write(t.Context(), &file, wide), errors.ErrUnsupported, `"features"`, "4096")
	wantFailure(t, vdb.Write(t.Context(), &file, good, closed), grid.ErrClosed, "grid 1")
	wantFailure(t, vdb.Write(t.Context(), &file, nil), nil, "grid 0")
	wantFailure(t, vdb.Write(t.Context(), &file), nil, "no grid")
	wantFailure(t, vdb.Write(t.Context(), nil, good), nil, "nil")
	wantFailure(t, vdb.NewWriter(&file, vdb.WithCodec(9)).Write(t.Context(), good), nil, "codec")
	wantFailure(t, vdb.NewWriter(&file, vdb.WithScratch(nil)).Write(t.Context(), good), nil, "host")
	if file.Len() > 0 {
		t.Errorf("%d bytes were written", file.Len())
	}
	w := vdb.NewWriter(&file)
	must(t, w.Write(t.Context(), good))
	wantFailure(t, w.Write(t.Context(), good), nil, "one call")
}
