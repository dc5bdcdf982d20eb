package fuzz_test

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// The bits of FuzzBuild's choices. The lowest two give the model.Kind.
const (
	buildMasked = 4 << iota
	buildSkipsNonFinite
	buildSkipsOutOfRange
	buildChecksum
	buildWideRows
	// buildNear reads each value from one byte, so that points share nodes.
	buildNear
)

// buildLimit has room for about 200 root tiles.
const buildLimit = 64 << 20

// FuzzBuild holds the CPU engine to the model. A chunk of 0 rows means one call,
// and a shear of 0 an axis-aligned transform.
func FuzzBuild(f *testing.F) {
	ramp := make([]byte, 240)
	for i := range ramp {
		ramp[i] = byte(i * 37)
	}
	extremes, _ := binary.Append(nil, binary.LittleEndian, []float32{0.49999997, -0.5, 1 << 31, float32(math.NaN()), 0, 1, -1 << 31, 8388609, 0})
	for kind := range uint8(3) {
		f.Add([]byte{}, kind, uint8(0), 1.0, 0.0, 0.0)
		f.Add(ramp, kind|buildNear|buildChecksum, uint8(0), 0.1, 1.3, 0.0)
		f.Add(ramp, kind|buildNear|buildMasked|buildWideRows, uint8(7), 0.5, -20.0, 0.3)
		f.Add(ramp, kind|buildSkipsNonFinite|buildSkipsOutOfRange, uint8(0), 1e-3, 0.0, 0.0)
		f.Add(extremes, kind|buildSkipsOutOfRange, uint8(1), 1.0, 0.0, 0.0)
		f.Add(ramp, kind, uint8(0), -1.0, math.Inf(1), 0.0)
	}
	f.Fuzz(func(t *testing.T, data []byte, choices, chunk uint8, size, origin, shear float64) {
		transform, m := fuzzedTransform(size, origin, shear)
		in := newBuildInput(data[:min(len(data), 1<<14)], choices)
		tracker := alloc.NewTracker(alloc.Limit(alloc.Heap(), buildLimit))
		engine, err := cpu.New(cpu.WithResource(tracker), cpu.WithThreads(2))
		if err != nil {
			t.Fatal(err)
		}
		g, err := in.build(t.Context(), engine, transform, int(chunk))
		if invalid := transform.Validate(); invalid == nil {
			in.judge(t, g, err, m)
		} else if err == nil {
			t.Errorf("a grid was built though %v", invalid)
		}
		if err := errors.Join(g.Close(), engine.Close(), tracker.Leaks()); err != nil {
			t.Error(err)
		}
	})
}

func fuzzedTransform(size, offset, shear float64) (grid.Transform, model.Map) {
	sizes, origin := grid.Vec3{size, size, 2 * size}, grid.Vec3{offset, -offset, 0}
	if shear == 0 {
		return grid.PerAxis(sizes).WithOrigin(origin), model.ScaleMap(sizes, origin)
	}
	matrix := [3][3]float64{{size, shear, 0}, {0, size, -shear}, {shear, 0, 2 * size}}
	transform := grid.Affine(matrix).WithOrigin(origin)
	return transform, model.MatrixMap(matrix, transform.InverseMatrix(), origin)
}

// buildInput is fuzzed points, as the model and as an engine take them.
type buildInput struct {
	model.Points
	checksum              bool
	rows                  func(from, to int) *grid.Array
	nonFinite, outOfRange int
}

func newBuildInput(data []byte, choices uint8) *buildInput {
	in := &buildInput{checksum: choices&buildChecksum != 0, Points: model.Points{
		Kind: model.Kind(choices & 3 % 3), SkipNonFinite: choices&buildSkipsNonFinite != 0, SkipOutOfRange: choices&buildSkipsOutOfRange != 0,
	}}
	switch in.Kind {
	case model.Int32:
		decodeRows[int32](in, data, choices)
	case model.Float32:
		decodeRows[float32](in, data, choices)
	case model.Float64:
		decodeRows[float64](in, data, choices)
	}
	if choices&buildMasked != 0 {
		in.Mask = make([]uint8, len(in.Rows))
		for i := range in.Mask {
			in.Mask[i] = data[len(data)-1-i] & 0x82
		}
	}
	return in
}

func decodeRows[T int32 | float32 | float64](in *buildInput, data []byte, choices uint8) {
	values := make([]T, len(data)/binary.Size(T(0)))
	_, _ = binary.Decode(data, binary.LittleEndian, values) // they fit
	if choices&buildNear != 0 {
		values = values[:0]
		for _, b := range data {
			values = append(values, T(int8(b))*5/4)
		}
	}
	width := 3
	if choices&buildWideRows != 0 {
		width = 4
	}
	for rest := values; len(rest) >= width; rest = rest[width:] {
		in.Rows = append(in.Rows, [3]float64{float64(rest[0]), float64(rest[1]), float64(rest[2])})
	}
	in.rows = func(from, to int) *grid.Array { return grid.Rows(values[from*width:to*width], width) }
}

func (in *buildInput) mask(from, to int) *grid.Array {
	if in.Mask == nil {
		return nil
	}
	return grid.Rows(in.Mask[from:to], 1)
}

func (in *buildInput) build(ctx context.Context, engine *grid.Engine, transform grid.Transform, chunk int) (*grid.Grid, error) {
	var options []grid.BuildOption
	if in.checksum {
		options = append(options, grid.WithChecksum())
	}
	if in.SkipNonFinite {
		options = append(options, grid.SkipNonFinite(&in.nonFinite))
	}
	if in.SkipOutOfRange {
		options = append(options, grid.SkipOutOfRange(&in.outOfRange))
	}
	atOnce, add, n := engine.FromPoints, (*grid.Builder).AddPoints, len(in.Rows)
	if in.Kind == model.Int32 {
		atOnce, add = engine.FromVoxels, (*grid.Builder).AddVoxels
	}
	if chunk == 0 {
		return atOnce(ctx, in.rows(0, n), transform, append(options, grid.WithMask(in.mask(0, n)))...)
	}
	builder, err := engine.NewBuilder(transform, options...)
	if err != nil {
		return nil, err
	}
	defer builder.Close()
	for from := 0; from < n; from += chunk {
		to := min(from+chunk, n)
		if err := add(builder, ctx, in.rows(from, to), grid.WithMask(in.mask(from, to))); err != nil {
			return nil, err
		}
	}
	return builder.Build(ctx)
}

func (in *buildInput) judge(t *testing.T, g *grid.Grid, err error, m model.Map) {
	want := in.Bin(m)
	if want.BadRow >= 0 {
		if bad, ok := errors.AsType[*grid.PointError](err); !ok || bad.Row != want.BadRow {
			t.Errorf("want a PointError for point %d, got %v", want.BadRow, err)
		}
		return
	}
	if errors.Is(err, alloc.ErrOutOfMemory) && model.SizeOf(want.Voxels.Nodes()) > buildLimit/2 {
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if in.nonFinite != want.NonFinite || in.outOfRange != want.OutOfRange {
		t.Errorf("skipped %d points that are not finite and %d out of range, want %d and %d", in.nonFinite, in.outOfRange, want.NonFinite, want.OutOfRange)
	}
	block, err := g.Block()
	if err != nil {
		t.Fatal(err)
	}
	if diff := model.Diff(model.Grid{Voxels: want.Voxels, Map: m, Checksum: in.checksum}.Bytes(), block.Bytes()); diff != "" {
		t.Error(diff)
	}
}
