package cuda

import (
	"slices"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/field.cuh, sample.cu and pool.cu.

var (
	sampleNearestKernel  = declare("sample", "sample_nearest")
	sampleKernels        = declareForFloats("sample", "sample")
	splatKernels         = declareForFloats("sample", "splat")
	gatherCopiesKernel   = declare("pool", "gather_copies")
	gatherSumsKernels    = declareForFloats("pool", "gather_sums")
	gatherExtremaKernels = declareForFloats("pool", "gather_extrema")
)

func declareForFloats(file, name string) map[backend.Scalar]kernel {
	return map[backend.Scalar]kernel{backend.Float32: declare(file, name+"_float32"), backend.Float64: declare(file, name+"_float64")}
}

type field struct {
	inputs     inputs
	values     array
	background uintptr
	width      int
	format     layout.Format
}

// onField is query for a field, whose background follows more. One that has no bytes is null.
func (g *gpu) onField(call *backend.Call, f *backend.Field, more []byte, body func(*job, field) error) error {
	return g.query(call, listInputs(f.Grids), slices.Concat(more, f.Background), func(j *job, grids inputs) error {
		placed := field{inputs: grids, values: arrayOf(f.Values), width: f.Values.Width, format: *f.Format}
		if len(f.Background) > 0 {
			placed.background = grids.end() + uintptr(len(more))
		}
		return body(j, placed)
	})
}

func (g *gpu) Sample(call *backend.Call, f backend.Field, points backend.Positions, how backend.Interpolation, result backend.Array) error {
	k := sampleKernels[result.Scalar]
	if how == backend.Nearest || how == backend.NearestActive {
		k = sampleNearestKernel
	}
	return g.atPoints(call, k, &f, points, how, result)
}

func (g *gpu) Splat(call *backend.Call, into backend.Field, points backend.Positions, how backend.Interpolation, values backend.Array) error {
	into.Background = nil
	return g.atPoints(call, splatKernels[values.Scalar], &into, points, how, values)
}

func (g *gpu) atPoints(call *backend.Call, k kernel, f *backend.Field, points backend.Positions, how backend.Interpolation, rows backend.Array) error {
	return g.onField(call, f, positionBytes(points), func(j *job, placed field) error {
		return launchWith(j, k, threads(rows.Rows), placed, &struct {
			points     positions
			rows       array
			how        backend.Interpolation
			numberSize uint32
		}{positionsAfter(placed.inputs, points), arrayOf(rows), how, uint32(rows.Scalar.Size())})
	})
}

type gatherArgs struct {
	to                 inputs
	result, winners    array
	window, stride     [3]int64
	upward, numberSize uint32
	mode, _            backend.Mode
}

func (g *gpu) Gather(call *backend.Call, to []backend.Grid, from backend.Field, boxes backend.Boxes, result backend.Array) error {
	var k kernel
	switch boxes.Mode {
	case backend.Replace:
		k = gatherCopiesKernel
	case backend.Min, backend.Max:
		k = gatherExtremaKernels[result.Scalar]
	default:
		k = gatherSumsKernels[result.Scalar]
	}
	targets := listInputs(to)
	return g.onField(call, &from, targets.bytes(), func(j *job, placed field) error {
		return launchWith(j, k, warps(targets.total.Leaves), placed, &gatherArgs{
			to: targets.at(placed.inputs.end()), result: arrayOf(result), winners: arrayOf(boxes.Winners),
			window: boxes.Window, stride: boxes.Stride, upward: uint32(boolWord(boxes.Upward)), numberSize: uint32(result.Scalar.Size()), mode: boxes.Mode,
		})
	})
}
