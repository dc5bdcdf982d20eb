package model_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/golden"
)

var unit = model.ScaleMap([3]float64{1, 1, 1}, [3]float64{})

func TestBytesAreNanoVDBs(t *testing.T) {
	m := model.ScaleMap([3]float64{golden.VoxelSize, golden.VoxelSize, golden.VoxelSize}, golden.Origin)
	for _, build := range golden.Builds(t) {
		got := model.Grid{Voxels: model.SetOf(build.Voxels...), Map: m, Name: build.Name, Checksum: build.Checksum}.Bytes()
		if diff := model.Diff(build.Buffer, got); diff != "" {
			t.Errorf("%s:\n%s", build.File, diff)
		}
	}
	// The file's checksum has no tail, which is bytes 12 to 16.
	want, got := golden.Buffer(t, "empty_onindex.nvdb.gz"), model.Grid{Map: unit, Name: "empty", Checksum: true}.Bytes()
	copy(got[12:16], want[12:])
	if diff := model.Diff(want, got); diff != "" {
		t.Errorf("the empty grid:\n%s", diff)
	}
}

func testArithmetic[T float32 | float64](t *testing.T, a *model.Affine[T], cases []golden.Case) {
	t.Helper()
	convert := func(v [3]float64) [3]T { return [3]T{T(v[0]), T(v[1]), T(v[2])} }
	for _, c := range cases {
		world := convert(c.World)
		if voxel, ok := a.Bin(world); !ok || voxel != c.Voxel || a.ToIndex(world) != convert(c.Index) {
			t.Errorf("%T: %v is at %v in voxel %v, want %v in %v", world, world, a.ToIndex(world), voxel, c.Index, c.Voxel)
		}
	}
}

func TestArithmeticIsNanoVDBs(t *testing.T) {
	for _, m := range golden.Maps(t) {
		testArithmetic(t, &m.Map.F32, m.Cases[model.Float32])
		testArithmetic(t, &m.Map.F64, m.Cases[model.Float64])
		matrix := m.Map.F64.Matrix
		if strings.HasPrefix(m.MadeBy, "scale") && m.Map != model.ScaleMap([3]float64{matrix[0], matrix[4], matrix[8]}, m.Map.F64.Translation) {
			t.Errorf("ScaleMap differs from the %s", m.MadeBy)
		}
	}
}

// The sum lies just above a tie of float32, by less than float64 can hold.
func TestAFusedStepRoundsOnce(t *testing.T) {
	a := model.Affine[float32]{Matrix: [9]float32{1 + 0x1p-12}, Translation: [3]float32{0x1p-80}}
	if got, want := a.ToWorld([3]float32{1 + 0x1p-12})[0], float32(1+0x1p-11+0x1p-23); got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestOrderGoesNodeByNodeWithNegativesFirst(t *testing.T) {
	want := []model.Voxel{{math.MinInt32, 9, 9}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}, {0, 0, 0}, {1, 0, 0}, {0, 0, 8}, {8, 0, 0}, {0, 0, 128}}
	set := model.SetOf(want...)
	if got := set.Sorted(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	uppers, lowers, leaves := set.Nodes()
	if size := len(model.Grid{Voxels: set, Map: unit}.Bytes()); uppers != 5 || lowers != 6 || leaves != 8 || size != model.SizeOf(5, 6, 8) {
		t.Errorf("got %d upper and %d lower nodes and %d leaves, in %d bytes", uppers, lowers, leaves, size)
	}
}

func TestAnEmptyGridIsItsHeader(t *testing.T) {
	buffer := model.Grid{Map: unit}.Bytes()
	if h := model.HeaderOf(buffer); len(buffer) != 832 || h.Flags != 32 || h.ValueCount != 1 {
		t.Errorf("got %d bytes, flags %d and value count %d", len(buffer), h.Flags, h.ValueCount)
	}
}

func TestDiffSaysWhereInAFewLines(t *testing.T) {
	want := model.Grid{Voxels: model.SetOf(model.Voxel{1, 2, 3}, model.Voxel{200, 0, 0}), Map: unit}.Bytes()
	flipped := func(offset int) []byte {
		got := bytes.Clone(want)
		got[offset] ^= 1
		return got
	}
	noise := make([]byte, len(want))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	const upper, lower, leaf = 864, 864 + 270400, 864 + 270400 + 2*33856
	for _, c := range []struct {
		got  []byte
		says string
	}{
		{flipped(728), "Voxels:"},
		{flipped(840), "offset 8 of root tile 0"},
		{flipped(upper + 24), "Flags:"},
		{flipped(upper + 4128 + 16), "upper node 0, with origin [0 0 0], in word 2 of the child mask: got 0x1, want 0x0"},
		{flipped(lower + 33856 + 1088 + 8*5), "lower node 1, with origin [128 0 0], in slot 5 of the table"},
		{flipped(leaf + 96 + 16), "missing voxels in the first 20000 leaves: 1, beginning with [[200 0 0]]"},
		{flipped(leaf + 16), "extra voxels"},
		{want[:900], "got 900 bytes"},
		{nil, "got 0 bytes"},
		{noise, "byte 0 differs"},
	} {
		if diff := model.Diff(want, c.got); !strings.Contains(diff, c.says) || len(diff) > 10_000 {
			t.Errorf("want a short report with %q, got:\n%s", c.says, diff)
		}
	}
}

func TestDiffNamesTheMemberOfABatch(t *testing.T) {
	one, other := model.Grid{Voxels: model.SetOf(model.Voxel{1, 2, 3}), Map: unit}, model.Grid{Map: unit}
	want := model.Batch{other, one, one}.Bytes()
	for says, got := range map[string]model.Batch{"in member 1 of 3": {other, other, one}, "in the last of 3": {other, one, other}} {
		if diff := model.Diff(want, got.Bytes()); !strings.Contains(diff, says) || !strings.Contains(diff, "missing voxels") {
			t.Errorf("want a report with %q, got:\n%s", says, diff)
		}
	}
}
