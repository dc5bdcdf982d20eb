package grid_test

import (
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/layout"
)

func TestWrongValueOptionsAreExplained(t *testing.T) {
	e, _ := newEngine(t)
	ctx, g, floats := t.Context(), build(t, e, someVoxels), grid.Rows(make([]float32, 4), 1)
	built := func(options ...grid.BuildOption) error {
		return errorOf(e.FromVoxels(ctx, grid.Coords(someVoxels), unit, options...))
	}
	filled := func(values *grid.Array, options ...grid.BuildOption) error {
		return errorOf(e.ToValueGrid(ctx, g, values, options...))
	}
	rebuilder := func(options ...grid.BuildOption) error {
		return errorOf(e.NewRebuilder(ctx, unit, grid.Capacity{Leaves: 1, LowerNodes: 1, UpperNodes: 1}, options...))
	}
	asFloat, one := grid.AsType(grid.TypeFloat), grid.WithBackground(floats.Slice(0, 1))
	onDevice := must(grid.BorrowArray(alloc.Device(1), alloc.Block{Device: 256, Size: 4}, grid.Shape{Scalar: grid.Float32, Rows: 1, Width: 1}))(t)
	wantRefusals(t, []refusal{
		{built(grid.AsType("float")), `type "float"`, "grid.TypeFloat"},
		{built(grid.AsType(grid.TypeFp8)), `type "Fp8"`, "grid.TypeFloat"},
		{built(grid.AsType(grid.TypeHalf)), `type "Half"`, "grid.TypeFloat"},
		{built(grid.AsType(grid.TypePointIndex)), `type "PointIndex"`, "grid.TypeFloat"},
		{built(grid.AsType(grid.TypeMask), one), "Mask has no background", "leave WithBackground out"},
		{built(grid.AsType(grid.TypeDouble), one), "1 rows of 1 float32", "one row of 1 float64"},
		{built(grid.WithBackground(nil)), "the background is nil", "grid.Rows"},
		{built(asFloat, grid.WithBackground(nil)), "the background is nil", "grid.Rows"},
		{built(grid.WithBackground(floats)), "4 rows", "one row"},
		{built(grid.WithBackground(onDevice)), "device 1", "on the host"},
		{built(grid.WithStatistics(grid.MinMax)), "OnIndex has no statistics", "leave WithStatistics out"},
		{built(asFloat, grid.WithStatistics(3)), "no such statistics", "grid.MinMax"},
		{built(asFloat, grid.WithClass("fog")), `no class "fog"`, "ClassFogVolume"},
		{built(grid.WithClass(grid.ClassLevelSet)), "OnIndex cannot have class LevelSet", "another type"},
		{built(grid.AsType(grid.TypeUInt32), grid.WithClass(grid.ClassPointData)), "holds points", "BuildPointGrid"},
		{errorOf(e.BuildPointGrid(ctx, floats, unit, grid.PointID, asFloat)), "has no values", "leave out AsType"},
		{must(e.NewBuilder(unit))(t).AddVoxels(ctx, grid.Coords(nil), asFloat), "only WithMask and WithPose", "NewBuilder"},
		{rebuilder(asFloat, grid.WithStatistics(grid.MinMax)), "WithStatistics", "leave it out"},
		{rebuilder(grid.WithName(strings.Repeat("n", 256))), "256 bytes", "shorten it to 255"},
		{filled(nil), "values is nil", "grid.Rows"},
		{filled(floats.Slice(0, 3)), "3 rows", "give 4"},
		{filled(grid.Rows(make([]float32, 8), 2)), "rows of 2 float32", "channel"},
		{filled(floats, grid.AsType(grid.TypeDouble)), "type Float, not Double", "convert"},
		{filled(floats, grid.WholeLeaves()), "for builders", "leave it out"},
		{filled(floats, grid.WithName("a\x00")), "NUL", "remove"},
		{filled(grid.Rows(make([]uint8, 16), 4), grid.WithStatistics(grid.MinMax)), "RGBA8 has no statistics", "leave"},
		{errorOf(e.ToValueGrid(ctx, nil, floats)), "the grid is nil", "build one"},
	})
}

func TestWrongBlindDataIsExplained(t *testing.T) {
	e, _ := newEngine(t)
	ctx, g, batch, floats := t.Context(), build(t, e, someVoxels), buildBatch(t, e), grid.Rows(make([]float32, 4), 1)
	pointless := aligned(t, bytesOf(t, build(t, e, someVoxels, grid.AsType(grid.TypeUInt32))))
	layout.At[layout.Header](pointless, 0).Class, _ = layout.ClassNamed("PointData")
	wantRefusals(t, []refusal{
		{errorOf(e.AddBlindData(ctx, must(grid.Borrow(ctx, pointless))(t), "a", floats, 0, 0)), "holds its points", "BuildPointGrid"},
		{errorOf(e.AddChannel(ctx, g, "", floats)), "no name", "give it one"},
		{errorOf(e.AddChannel(ctx, g, strings.Repeat("n", 256), floats)), "256 bytes", "shorten it to 255"},
		{errorOf(e.AddChannel(ctx, g, "a", floats.Slice(0, 3))), "3 rows", "give 4"},
		{errorOf(e.AddChannel(ctx, g, "a", floats, grid.WithChecksum())), "no option but WithBackground", "where the grid is built"},
		{errorOf(e.AddChannel(ctx, g, "a", floats, grid.WithBackground(grid.Rows([]int32{1}, 1)))), "int32", "1 float32"},
		{errorOf(e.AddChannel(ctx, build(t, e, nil, grid.AsType(grid.TypeFloat)), "a", floats)), "Float has no channels", "OnIndex"},
		{errorOf(e.Channel(ctx, g, "a")), `no channel "a"`, "Grid.Channels"},
		{errorOf(e.AddBlindData(ctx, batch, "a", floats, 0, 0)), "batch of 3", "Engine.Member"},
		{errorOf(e.AddBlindData(ctx, g, "a", floats, 4, 0)), "class 4", "AddChannel"},
		{errorOf(e.AddBlindData(ctx, g, "a", floats, 0, 23)), "semantic 23", "0 to 22"},
		{errorOf(e.AddBlindData(ctx, nil, "a", floats, 0, 0)), "the grid is nil", "build one"},
		{errorOf(e.ReadBlindData(ctx, g, 0)), "0 blind arrays", "Grid.BlindData"},
	})
	require(t, g.Close())
	wantClosed(t, "the grid", errorOf(g.Channels(ctx)), errorOf(e.Channel(ctx, g, "a")), errorOf(e.ToValueGrid(ctx, g, floats)))
}

func TestABuilderKeepsItsOwnCopyOfTheBackground(t *testing.T) {
	e, _ := newEngine(t)
	row := []int32{7}
	builder := must(e.NewBuilder(unit, grid.WithBackground(grid.Rows(row, 1))))(t)
	row[0] = 8
	if got := must(grid.Background[int32](must(must(builder.Build(t.Context()))(t).Accessor())(t)))(t); got[0] != 7 {
		t.Errorf("the background is %v, want 7", got)
	}
}

func TestAChannelOfDenseLeavesHasARowForEachSlot(t *testing.T) {
	e, _ := newEngine(t)
	rows := make([]int16, 3*512)
	for i := range rows {
		rows[i] = int16(i)
	}
	g := must(e.AddChannel(t.Context(), build(t, e, someVoxels, grid.AsType(grid.TypeIndex)), "slots", grid.Rows(rows, 1)))(t)
	wantValues(t, must(e.Channel(t.Context(), g, "slots"))(t), rows...)
	must(grid.Borrow(t.Context(), bytesOf(t, g)))(t)
}
