package conformance

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/corpus"
	format "github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/golden"
)

func goldenBuild(t *testing.T, e *grid.Engine, input string, options ...grid.BuildOption) []byte {
	data := corpus.Read(t, "golden/"+input)
	xyz := make([]int32, len(data)/4)
	_, err := binary.Decode(data, binary.LittleEndian, xyz)
	require(t, err)
	g, err := e.FromVoxels(t.Context(), grid.Rows(xyz, 3), uniformFrame(golden.VoxelSize, golden.Origin).transform, options...)
	require(t, err)
	closeAtEnd(t, g)
	return bytesOf(t, e, g)
}

func requireSameBytes(t tester, what string, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		t.Errorf("%s: %d bytes differ from the %d wanted, first at %d", what, len(got), len(want), model.FirstDifference(want, got, 0))
	}
}

func testGoldenValueBuilds(t *testing.T, e *grid.Engine) {
	for file, kind := range map[string]grid.Type{"float": grid.TypeFloat, "mask": grid.TypeMask, "bool": grid.TypeBoolean, "index": grid.TypeIndex} {
		requireSameBytes(t, file, goldenBuild(t, e, "p2g_input_ijk.i32", grid.AsType(kind)), golden.Buffer(t, "p2g_"+file+".nvdb.gz"))
	}
}

// listing is the active voxels of a grid's leaves, and the bytes of their values.
type listing struct {
	voxels             []model.Voxel
	values, background []byte
}

func listingOf(t tester, buffer []byte) (l listing) {
	block, err := borrowGrid(t, buffer).Block()
	require(t, err)
	tree := format.NewTree(block.Bytes())
	for origin, leaf := range tree.Leaves() {
		for slot := range format.SetSlots(leaf.Mask[:]) {
			voxel := format.VoxelAt(origin, slot)
			value, _ := tree.Value(voxel)
			l.voxels, l.values = append(l.voxels, voxel), append(l.values, value...)
		}
	}
	l.background = bytes.Clone(tree.Background())
	return l
}

func testGoldenTiles(t *testing.T, e *grid.Engine) {
	for file, option := range map[string]grid.BuildOption{
		"float": grid.WithBackground(grid.Rows([]float32{2.5}, 1)), "int32": grid.WithBackground(grid.Rows([]int32{7}, 1)),
		"vec3f": grid.WithBackground(grid.Rows([]float32{1, 2, 3}, 3)), "index": grid.AsType(grid.TypeIndex),
	} {
		got := listingOf(t, goldenBuild(t, e, "warp_input_ijk.i32", grid.WholeLeaves(), option))
		want := listingOf(t, golden.Buffer(t, "warp_tiles_"+file+".nvdb.gz"))
		if !slices.Equal(got.voxels, want.voxels) {
			t.Errorf("%s: the %d voxels differ from Warp's %d", file, len(got.voxels), len(want.voxels))
		}
		requireSameBytes(t, file, slices.Concat(got.background, got.values), slices.Concat(want.background, want.values))
	}
}

// testGoldenStatistics builds NanoVDB's grids again from their leaves. Those that
// also have active tiles are compared leaf by leaf.
func testGoldenStatistics(t *testing.T, e *grid.Engine) {
	for _, file := range strings.Fields("stats_minmax checksum_full single_voxel empty_float negative_many_roots levelset_sphere " +
		"type_double type_int16 type_int32 type_int64 type_uint8 type_uint32 type_vec3f type_vec3d type_vec4f type_vec4d") {
		theirs := golden.Buffer(t, file+".nvdb.gz")
		l, original := listingOf(t, theirs), borrowGrid(t, theirs)
		want, err := original.Info(t.Context())
		require(t, err)
		rows := func(memory []byte) *grid.Array {
			tb := newTable(grid.Shape{Scalar: want.Scalar, Rows: len(memory) / want.Scalar.Size() / want.Width, Width: want.Width, Stride: want.Width}, 0)
			copy(tb.memory, memory)
			return tb.lend(t, e, false).all(t)
		}
		statistics := grid.MinMax
		if want.Statistics.HasDeviation {
			statistics = grid.AllStatistics
		}
		g, err := e.ToValueGrid(t.Context(), single(l.voxels).build(t, e), rows(l.values), grid.WithBackground(rows(l.background)), grid.WithStatistics(statistics))
		require(t, err)
		closeAtEnd(t, g)
		got, err := g.Info(t.Context())
		require(t, err)
		if want.TileVoxels == 0 && !statisticsAgree(got.Statistics, want.Statistics) {
			t.Errorf("%s has the statistics %+v, want %+v", file, got.Statistics, want.Statistics)
		}
		ours := leafStatistics(t, bytesOf(t, e, g))
		for origin, wanted := range leafStatistics(t, theirs) {
			if !statisticsAgree(ours[origin], wanted) {
				t.Fatalf("the leaf at %v of %s has the statistics %+v, want %+v", origin, file, ours[origin], wanted)
			}
		}
	}
}

func statisticsAgree(got, want grid.ValueStatistics) bool {
	tolerance := 1e-6 * (math.Abs(want.Average) + want.Deviation)
	near := math.Abs(got.Average-want.Average) <= tolerance && math.Abs(got.Deviation-want.Deviation) <= tolerance
	got.Average, got.Deviation = want.Average, want.Deviation
	return near && got == want
}

// leafStatistics returns those of each leaf that has a voxel.
func leafStatistics(t tester, buffer []byte) map[model.Voxel]grid.ValueStatistics {
	block, err := borrowGrid(t, buffer).Block()
	require(t, err)
	tree, all := format.NewTree(block.Bytes()), map[model.Voxel]grid.ValueStatistics{}
	f := tree.Format()
	kind, statistic := model.TypeNamed(format.TypeName(f.Type)), model.Number{Class: model.Float, Size: int(f.StatisticSize)}
	for origin, leaf := range tree.Leaves() {
		read := func(n model.Number, offset uint32, i int) float64 {
			return n.Float(bitsOf(buffer[tree.OffsetOf(leaf)+int(offset)+i*n.Size:][:n.Size]))
		}
		s := grid.ValueStatistics{Average: read(statistic, f.Leaf.Average, 0), Deviation: read(statistic, f.Leaf.Deviation, 0)}
		for i := range kind.Width {
			s.Min[i], s.Max[i] = read(kind.Number, f.Leaf.Min, i), read(kind.Number, f.Leaf.Max, i)
		}
		if leaf.Mask != (format.Mask{}) {
			all[origin] = s
		}
	}
	return all
}

// testGoldenBlindData reads every blind array of the corpus, before and after another is added.
func testGoldenBlindData(t *testing.T, e *grid.Engine) {
	var manifest struct {
		Files []struct {
			File  string
			Grids []struct{ Blind []goldenBlindArray }
		}
	}
	require(t, json.Unmarshal(corpus.Read(t, "golden/manifest.json"), &manifest))
	for _, file := range manifest.Files {
		if len(file.Grids) != 1 || len(file.Grids[0].Blind) == 0 && !strings.Contains(file.File, "float_full") {
			continue
		}
		t.Run(file.File, func(t *testing.T) {
			g := uploadFile(t, e, corpus.Read(t, "golden/"+file.File))[0]
			added, err := e.AddBlindData(t.Context(), g, "added", grid.Rows([]uint8{1, 2, 3}, 1), 0, 0)
			require(t, err)
			closeAtEnd(t, added)
			again := savedAndLoaded(t, e, added)[0] // which validates it, and its checksum
			if again.Name() != g.Name() {
				t.Errorf("the name %q became %q", g.Name(), again.Name())
			}
			for i, array := range file.Grids[0].Blind {
				array.check(t, e, g, i)
				if array.Class != format.BlindClassName {
					array.check(t, e, again, i)
				}
			}
		})
	}
}

type goldenBlindArray struct {
	Name, SHA256 string
	Class        int
}

func (a goldenBlindArray) check(t *testing.T, e *grid.Engine, g *grid.Grid, i int) {
	read, err := e.ReadBlindData(t.Context(), g, i)
	require(t, err)
	closeAtEnd(t, read)
	require(t, inspectArray(t.Context(), e, read, func(elements []byte) error {
		if digest := fmt.Sprintf("%x", sha256.Sum256(elements)); digest != a.SHA256 {
			return fmt.Errorf("blind array %d has the digest %s, want %s", i, digest, a.SHA256)
		}
		if shape := read.Shape(); a.Class == format.BlindClassChannel {
			withoutBackground := table{shape: shape, memory: elements, lead: len(elements) / shape.Rows}
			withoutBackground.shape.Rows--
			requireArray(t, e, withoutBackground)(e.Channel(t.Context(), g, a.Name))
		}
		return nil
	}))
}
