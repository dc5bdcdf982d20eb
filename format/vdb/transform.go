package vdb

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/layout"
)

// A scale is followed by four vectors that derive from it.
const derivedVectors = 4

// readMap reads a grid's transform. One that NanoVDB cannot hold gives an error,
// but leaves the source in order, so that the grid can be passed over.
func readMap(in *source) (layout.Map, error) {
	var origin [3]float64
	switch name := in.text(); name {
	case "TranslationMap":
		return layout.ScaleMap([3]float64{1, 1, 1}, in.vector()), nil
	case "ScaleTranslateMap", "UniformScaleTranslateMap":
		origin = in.vector()
		fallthrough
	case "ScaleMap", "UniformScaleMap":
		scale := in.vector()
		in.skip(derivedVectors * 3 * 8)
		return layout.ScaleMap(scale, origin), nil
	case "AffineMap", "UnitaryMap":
		return readMatrix(in)
	case "NonlinearFrustumMap":
		in.skip(8 * 8) // a box, a taper and a depth
		if in.text() != "AffineMap" {
			in.fail(gridread.Invalidf("its frustum has no affine map"))
		}
		in.skip(16 * 8)
		return layout.Map{}, fmt.Errorf("a frustum transform is not supported; resample the grid to a linear one: %w", errors.ErrUnsupported)
	default:
		in.fail(gridread.Invalidf("its transform %.60q is none that OpenVDB knows", name))
		return layout.Map{}, in.err
	}
}

// readMatrix reads a 4×4 matrix that acts on row vectors.
func readMatrix(in *source) (layout.Map, error) {
	var rows [4][3]float64
	var last [4]float64
	for i := range rows {
		rows[i], last[i] = in.vector(), math.Float64frombits(in.uint64())
	}
	var matrix [3][3]float64
	for i := range 9 {
		matrix[i/3][i%3] = rows[i%3][i/3]
	}
	t := grid.Affine(matrix)
	if last != [4]float64{3: 1} || t.Validate() != nil {
		return layout.Map{}, gridread.Invalidf("its transform is not affine, or has no inverse")
	}
	return layout.MatrixMap(flat(matrix), flat(t.InverseMatrix()), rows[3]), nil
}

func flat(rows [3][3]float64) (m [9]float64) {
	for i := range m {
		m[i] = rows[i/3][i%3]
	}
	return m
}

// minDeterminant is the volume of a voxel below which OpenVDB refuses a matrix.
const minDeterminant = 3e-15

// encodeMap returns the simplest of OpenVDB's transforms that is exactly a.
func encodeMap(a *layout.Affine[float64]) ([]byte, error) {
	m := a.Matrix
	scale := [3]float64{m[0], m[4], m[8]}
	if m != [9]float64{0: scale[0], 4: scale[1], 8: scale[2]} {
		if volume := math.Abs(mat.Det(mat.NewDense(3, 3, m[:]))); volume < minDeterminant {
			return nil, fmt.Errorf("OpenVDB cannot load rotated or sheared voxels with a volume of %.3g; use world units in which it is %g or more: %w",
				volume, minDeterminant, errors.ErrUnsupported)
		}
		t := a.Translation
		return appendFloats(appendText(nil, "AffineMap"), m[0], m[3], m[6], 0, m[1], m[4], m[7], 0, m[2], m[5], m[8], 0, t[0], t[1], t[2], 1), nil
	}
	name, fields := "ScaleMap", []byte(nil)
	if a.Translation != [3]float64{} {
		name, fields = "ScaleTranslateMap", appendFloats(nil, a.Translation[:]...)
	}
	if scale == [3]float64{m[0], m[0], m[0]} {
		name = "Uniform" + name
	}
	var vectors [1 + derivedVectors][3]float64
	for axis, s := range scale {
		inverse := 1 / s
		for i, v := range [...]float64{s, math.Abs(s), inverse, inverse * inverse, inverse / 2} {
			vectors[i][axis] = v
		}
	}
	for _, v := range vectors {
		fields = appendFloats(fields, v[:]...)
	}
	return append(appendText(nil, name), fields...), nil
}

func appendFloats(b []byte, values ...float64) []byte {
	for _, v := range values {
		b = little.AppendUint64(b, math.Float64bits(v))
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(little.AppendUint32(b, uint32(len(text))), text...)
}
