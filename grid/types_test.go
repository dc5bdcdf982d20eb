package grid_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model/golden"
)

func forEveryType(t *testing.T, test func(t *testing.T, g *grid.Grid, want golden.Grid)) {
	for _, file := range golden.Files(t) {
		if file.IsPlain() {
			t.Run(file.File, func(t *testing.T) {
				test(t, must(grid.Borrow(t.Context(), aligned(t, golden.Buffer(t, file.File))))(t), file.Grids[0])
			})
		}
	}
}

func TestGridsOfEveryTypeReadAsInNanoVDB(t *testing.T) {
	forEveryType(t, func(t *testing.T, g *grid.Grid, want golden.Grid) {
		info, a := must(g.Info(t.Context()))(t), must(g.Accessor())(t)
		if g.Type() != grid.Type(want.Type) || info.Class != grid.Class(want.Class) || info.TileVoxels != want.Voxels-want.LeafVoxels {
			t.Errorf("a grid of type %s has %+v", g.Type(), info)
		}
		map[grid.Scalar]func(*testing.T, *grid.Accessor, grid.Info, golden.Grid){
			grid.Bool: checkValues[bool], grid.Uint8: checkValues[uint8], grid.Int16: checkValues[int16], grid.Int32: checkValues[int32],
			grid.Uint32: checkValues[uint32], grid.Int64: checkValues[int64], grid.Uint64: checkValues[uint64],
			grid.Float32: checkValues[float32], grid.Float64: checkValues[float64],
		}[info.Scalar](t, a, info, want)
		wantError(t, errorOf(grid.Background[int8](a)), "not int8", "ask for "+info.Scalar.String())

		voxels := 0
		for c, index := range a.Voxels() {
			if stored := a.Index(c); index != stored && (stored != -1 || index != voxels) {
				t.Fatalf("voxel %d, %v, is listed with %d and has the index %d", voxels, c, index, stored)
			}
			voxels++
		}
		for tile := range a.Tiles() {
			voxels += tile.Size * tile.Size * tile.Size
		}
		if voxels != want.Voxels {
			t.Errorf("leaves and tiles have %d voxels, want %d", voxels, want.Voxels)
		}
		for i, got := range must(g.BlindData(t.Context()))(t) {
			b := want.Blind[i]
			if got.Name != b.Name || got.Class != b.Class || got.Semantic != b.Semantic || string(got.Type) != b.Type || got.Count != b.Count || got.Offset != b.Offset {
				t.Errorf("blind array %d is %+v, want %+v", i, got, b)
			}
		}
	})
}

func checkValues[T grid.Element](t *testing.T, a *grid.Accessor, info grid.Info, want golden.Grid) {
	same := func(got []T, want json.RawMessage) bool {
		return bytes.Equal(must(binary.Append(nil, binary.LittleEndian, got))(t), golden.Value(t, string(info.Type), want))
	}
	value := make([]T, info.Width)
	for _, probe := range want.Probes {
		c := grid.Coord{X: probe.IJK[0], Y: probe.IJK[1], Z: probe.IJK[2]}
		if active := must(grid.ValueAt(a, c, value))(t); active != probe.Active || !same(value, probe.Value) {
			t.Errorf("%v is %v, %t; want %s, %t", c, value, active, probe.Value, probe.Active)
		}
	}
	if got := must(grid.Background[T](a))(t); !same(got, want.Background) {
		t.Errorf("the background is %v, want %s", got, want.Background)
	}
	wantError(t, errorOf(grid.ValueAt(a, grid.Coord{}, value[1:])), "there is room for")

	var least []float64
	if s := info.Statistics; s.HasMinMax && json.Unmarshal([]byte("["+string(bytes.Trim(want.Min, "[]"))+"]"), &least) == nil {
		if !slices.EqualFunc(s.Min[:info.Width], least, func(a, b float64) bool { return float32(a) == float32(b) }) {
			t.Errorf("the minimum is %v, want %v", s.Min, least)
		}
	}
}

func TestGridsOfEveryTypeGoToADeviceAndBack(t *testing.T) {
	forEveryType(t, func(t *testing.T, g *grid.Grid, want golden.Grid) {
		if g.Type() == grid.TypeOnIndex && len(want.Blind) == 0 && want.Voxels == want.LeafVoxels {
			return // it may be built anew
		}
		ctx, e := t.Context(), newRig(t).engine
		uploaded := must(e.Upload(ctx, g))(t)
		if must(uploaded.Info(ctx))(t) != must(g.Info(ctx))(t) || uploaded.Name() != want.Name || len(must(uploaded.BlindData(ctx))(t)) != len(want.Blind) {
			t.Error("the grid on the device describes itself differently")
		}
		back := must(e.Download(ctx, uploaded))(t)
		if !bytes.Equal(must(back.Block())(t).Bytes(), must(g.Block())(t).Bytes()) {
			t.Error("the bytes have changed")
		}
	})
}
