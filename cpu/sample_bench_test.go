package cpu

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// pointsIn returns a random point in each of the first 2¹⁹ voxels.
func pointsIn(voxels backend.Positions) backend.Positions {
	r, centres := rand.New(rand.NewPCG(1, 2)), backend.Elements[int32](firstRows(voxels, 1<<19).XYZ)
	xyz := make([]float32, len(centres))
	for i, c := range centres {
		xyz[i] = float32(c) + r.Float32() - 0.5
	}
	return positionsOf(arrayOf(xyz, backend.Float32, 3))
}

// cellCall is Sample or Splat.
type cellCall func(*backend.Call, backend.Field, backend.Positions, backend.Interpolation, backend.Array) error

// cells times a call on ordered and on shuffled points.
func (s *bench) cells(name string, call cellCall, how backend.Interpolation, scalar backend.Scalar, field func() backend.Field) {
	for i, voxels := range []backend.Positions{s.ordered, s.shuffled} {
		points := pointsIn(voxels)
		s.measure(name+[]string{"/ordered", "/shuffled"}[i], points.XYZ.Rows, func() func() error {
			f := field()
			width := f.Values.Width
			if how == backend.Gradient {
				width *= 3
			}
			rows := s.array(scalar, points.XYZ.Rows, width)
			return func() error { return call(s.call, f, points, how, rows) }
		})
	}
}

// sidecars times a call on sidecars of many kinds. That for rows of Float16 is of forHalves.
func (s *bench) sidecars(call cellCall, forHalves backend.Scalar) {
	for _, c := range []struct {
		name          string
		how           backend.Interpolation
		rows, sidecar backend.Scalar
		widths        []int
	}{
		{"trilinear", backend.Trilinear, backend.Float32, backend.Float32, []int{1, 3, 16, 64}},
		{"gradient", backend.Gradient, backend.Float32, backend.Float32, []int{1, 3, 16, 64}},
		{"nearest", backend.Nearest, backend.Float32, backend.Float32, []int{3}},
		{"active", backend.NearestActive, backend.Float32, backend.Float32, []int{3}},
		{"double", backend.Trilinear, backend.Float64, backend.Float64, []int{3, 16}},
		{"half", backend.Trilinear, backend.Float16, forHalves, []int{3, 16}},
	} {
		for _, width := range c.widths {
			s.cells(fmt.Sprint(c.name, width), call, c.how, c.rows, func() backend.Field {
				values := s.array(c.sidecar, s.in[0].Voxels, width)
				return backend.Field{Grids: s.in, Format: layout.FormatOf(layout.TypeOnIndex), Values: values, Background: make([]byte, values.RowSize())}
			})
		}
	}
}

func BenchmarkSample(b *testing.B) {
	eachBench(b, func(s *bench) {
		s.sidecars(s.host.Sample, backend.Float16)
		s.cells("stored1", s.host.Sample, backend.Trilinear, backend.Float32, func() backend.Field {
			e := backend.Expansion{Format: layout.FormatOf(layout.TypeFloat), Values: s.array(backend.Float32, s.in[0].Voxels, 1)}
			floats, err := s.host.Expand(s.call, s.in, e, []layout.Header{unitHeader})
			check(s, err)
			return backend.Field{Grids: []backend.Grid{{Block: floats.Block}}, Format: e.Format, Values: backend.Array{Scalar: backend.Float32, Width: 1}}
		})
	})
}

func BenchmarkSplat(b *testing.B) {
	eachBench(b, func(s *bench) { s.sidecars(s.host.Splat, backend.Float32) })
}
