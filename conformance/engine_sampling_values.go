package conformance

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/golden"
)

// checkField samples a value grid in every way that its type allows, near the voxels of o.
func checkField(t tester, e *grid.Engine, o *operand, f field, trace func(member int, ray model.Ray) []model.Hit) {
	t.Helper()
	isFloat := slices.Contains(floatScalars, f.scalar)
	for i, how := range everyWay {
		if isFloat || !interpolates(how) {
			o.stageProbes(t, e, o.probesNear(floatKinds[i/2], 150, uint64(i)), layout{}).sample(f, how).check(t, e, layout{Gap: 1})
		}
	}
	if isFloat && len(f.members[0].Background) == 1 {
		recipe := rayRecipe{Count: 40, Origins: model.Float64, Directions: model.Float64, Tame: true}
		recipe.stage(t, e, o.batch, trace).zeroCrossings(f, 0).check(t, e, layout{})
	}
}

func (s *engineSuite) testValueFields(t *testing.T) {
	s.run(t, "value grids sample as their sidecars do", func(t *testing.T, e *grid.Engine) {
		o := newOperand(t, e, batchOf(blot(home, 5), nil, blot(home, 3))[:s.scaled(2, 3)])
		for _, p := range []payload{
			{Scalar: grid.Float32, Width: 1}, {Scalar: grid.Float64, Width: 1}, {Scalar: grid.Float32, Width: 3}, {Scalar: grid.Float64, Width: 4},
			{Scalar: grid.Int16, Width: 1}, {Scalar: grid.Uint8, Width: 4},
		} {
			p.Seed = 1
			f := o.field(t, e, p, true)
			background := tableOf(p.Scalar, p.Width, f.members[0].Background, layout{}).lend(t, e, false).all(t)
			f.grid = calculator{t: t}.kept(e.ToValueGrid(t.Context(), o.grid, f.values, grid.WithBackground(background)))
			f.values, f.options = nil, nil
			checkField(t, e, o, f, func(i int, ray model.Ray) []model.Hit { return ray.Hits(listOf(o.grids[i].Voxels)) })
		}
	})
	s.run(t, "half floats in a grid without boxes", func(t *testing.T, e *grid.Engine) {
		const flagsAt, typeAt, half = 20, 636, 9 // a Half grid is laid out as one of Int16
		c := calculator{t, e, skewFrame}
		g := c.of(blot(home, 6)...)
		bits := make([]int16, c.count(g))
		for i := range bits {
			bits[i] = int16(i*7919) &^ 0x4000 // which keeps them finite
		}
		buffer := bytesOf(t, e, c.kept(e.ToValueGrid(t.Context(), g, grid.Rows(bits, 1))))
		buffer[flagsAt], buffer[typeAt] = 0, half
		checkStoredField(t, e, borrowGrid(t, buffer))
	})
	s.run(t, "other writers' grids", func(t *testing.T, e *grid.Engine) {
		for _, file := range golden.Files(t) {
			wanted := []string{"type_fp", "type_bool", "type_mask", "root_tiles", "levelset", "fog", "type_", "transform", "extreme", "leaves_", "empty_f"}[:s.scaled(6, 11)]
			if !slices.ContainsFunc(wanted, func(prefix string) bool { return strings.HasPrefix(file.File, prefix) }) || strings.Contains(file.File, "index") {
				continue
			}
			t.Run(file.File, func(t *testing.T) {
				grids, err := nvdb.Read(t.Context(), bytes.NewReader(file.Bytes(t)), nvdb.WithResource(alloc.Heap()))
				require(t, err)
				checkStoredField(t, e, calculator{t: t}.kept(grids[0], nil))
			})
		}
	})
}

// checkStoredField holds the samples of a host grid to what its accessor reads.
func checkStoredField(t *testing.T, e *grid.Engine, host *grid.Grid) {
	info, err := host.Info(t.Context())
	require(t, err)
	accessor, err := host.Accessor()
	require(t, err)
	closeAtEnd(t, accessor)
	block, err := host.Block()
	require(t, err)

	f := field{grid: calculator{t: t}.kept(e.Upload(t.Context(), host)), scalar: info.Scalar}
	stored := storedReaders[info.Scalar](t, accessor, info.Width)
	stored.Number, stored.Map = numberOf(info.Scalar), model.HeaderOf(block.Bytes()).Map
	targets := []model.Voxel{{}}
	for v := range accessor.Voxels() {
		if targets = append(targets, model.Voxel{v.X, v.Y, v.Z}); len(targets) > 50_000 {
			break
		}
	}
	for tile := range accessor.Tiles() {
		targets = append(targets, model.Voxel{tile.Origin.X, tile.Origin.Y, tile.Origin.Z})
	}
	o := &operand{batch: batch{{frame{host.Transform(), stored.Map}, shuffled(seeded(1), targets)}}}
	for _, v := range targets {
		row, _ := stored.At(v)
		for _, bits := range slices.Concat(row, stored.Background) {
			if size := math.Abs(stored.Float(bits)); stored.Class == model.Float && size <= math.MaxFloat64 {
				f.greatest = max(f.greatest, size)
			}
		}
	}
	low, high := info.Bounds.Min, info.Bounds.Max
	box := model.Box{Min: model.Voxel{low.X, low.Y, low.Z}, Max: model.Voxel{high.X, high.Y, high.Z}}
	f.members = []model.Field{stored}
	isActive := func(v model.Voxel) bool {
		_, active := stored.At(v)
		return active
	}
	listed := listOf(model.SetOf(targets...).Where(isActive))
	checkField(t, e, o, f, func(_ int, ray model.Ray) []model.Hit {
		if len(listed) < info.Voxels {
			return ray.Walk(box, isActive)
		}
		return ray.Hits(listed)
	})
}

var storedReaders = map[grid.Scalar]func(tester, *grid.Accessor, int) model.Field{
	grid.Float32: storedField[float32], grid.Float64: storedField[float64], grid.Bool: storedField[bool], grid.Uint8: storedField[uint8],
	grid.Int16: storedField[int16], grid.Int32: storedField[int32], grid.Uint32: storedField[uint32], grid.Int64: storedField[int64],
}

func storedField[T grid.Element](t tester, a *grid.Accessor, width int) model.Field {
	rowOf := func(value []T) (row []uint64) {
		packed, err := binary.Append(nil, binary.LittleEndian, value)
		require(t, err)
		for number := range slices.Chunk(packed, len(packed)/width) {
			row = append(row, bitsOf(number))
		}
		return row
	}
	background, err := grid.Background[T](a)
	require(t, err)
	return model.Field{Background: rowOf(background), At: func(v model.Voxel) ([]uint64, bool) {
		value := make([]T, width)
		active, err := grid.ValueAt(a, coordOf(v), value)
		require(t, err)
		return rowOf(value), active
	}}
}
