package layout

import "math"

// Affine is one precision's half of a Map. Matrices are row-major.
type Affine[T float32 | float64] struct {
	Matrix, Inverse [9]T
	Translation     [3]T
	Taper           T // always 1
}

// Map places voxel centres in the world: world = Matrix·index + Translation.
type Map struct {
	F32 Affine[float32] // 0
	F64 Affine[float64] // 88
}

// ScaleMap returns the map of NanoVDB's scale constructor, whose float32
// inverse is divided in float32.
func ScaleMap(size, origin [3]float64) Map {
	var matrix, inverse [9]float64
	for axis, s := range size {
		matrix[4*axis], inverse[4*axis] = s, 1/s
	}
	m := MatrixMap(matrix, inverse, origin)
	for axis, s := range size {
		m.F32.Inverse[4*axis] = 1 / float32(s)
	}
	return m
}

// MatrixMap returns the map of NanoVDB's matrix setter, whose float32 half is
// the float64 half rounded.
func MatrixMap(matrix, inverse [9]float64, origin [3]float64) Map {
	m := Map{F32: Affine[float32]{Taper: 1}, F64: Affine[float64]{Matrix: matrix, Inverse: inverse, Taper: 1}}
	for i := range matrix {
		m.F32.Matrix[i], m.F32.Inverse[i] = float32(matrix[i]), float32(inverse[i])
	}
	m.SetTranslation(origin)
	return m
}

// SetTranslation moves the centre of voxel 0 to origin.
func (m *Map) SetTranslation(origin [3]float64) {
	for axis, t := range origin {
		if t == 0 {
			t = 0 // so that -0 gives the same bytes
		}
		m.F32.Translation[axis], m.F64.Translation[axis] = float32(t), t
	}
}

// IsDiagonal reports whether the inverse only scales. Then each row of
// ToIndex64 or ToIndex32 is one rounded product, for all finite results.
func (a *Affine[T]) IsDiagonal() bool {
	for i, v := range a.Inverse {
		if i%4 != 0 && v != 0 {
			return false
		}
	}
	return true
}

// ToWorld maps a position in index space to the world.
func (m *Map) ToWorld(index [3]float64) (world [3]float64) {
	for axis := range world {
		row := m.F64.Matrix[3*axis:]
		world[axis] = math.FMA(index[0], row[0], math.FMA(index[1], row[1], math.FMA(index[2], row[2], m.F64.Translation[axis])))
	}
	return world
}

// ToIndex64 maps a world position to index space, rounding as NanoVDB does.
func (m *Map) ToIndex64(p [3]float64) (index [3]float64) {
	index[0], index[1], index[2] = m.ToIndexXYZ(p[0], p[1], p[2])
	return index
}

// ToIndexXYZ is ToIndex64 in registers, where no copy of an array waits for its stores.
func (m *Map) ToIndexXYZ(x, y, z float64) (i, j, k float64) {
	t, rows := &m.F64.Translation, &m.F64.Inverse
	dx, dy, dz := x-t[0], y-t[1], z-t[2]
	along := func(a, b, c float64) float64 { return math.FMA(dx, a, math.FMA(dy, b, float64(dz*c))) }
	return along(rows[0], rows[1], rows[2]), along(rows[3], rows[4], rows[5]), along(rows[6], rows[7], rows[8])
}

// ToIndex32 is ToIndex64 with the float32 half and float32 steps.
func (m *Map) ToIndex32(p [3]float32) (index [3]float32) {
	t := &m.F32.Translation
	dx, dy, dz := p[0]-t[0], p[1]-t[1], p[2]-t[2]
	for axis := range index {
		row := m.F32.Inverse[3*axis:]
		index[axis] = fma32(dx, row[0], fma32(dy, row[1], float32(dz*row[2])))
	}
	return index
}

// fma32 returns a·b + c rounded once. The product is exact in float64;
// rounding the sum to an odd last bit keeps the narrowing from rounding twice.
func fma32(a, b, c float32) float32 {
	product, addend := float64(float64(a)*float64(b)), float64(c)
	sum := product + addend
	part := sum - product
	lost := (product - (sum - part)) + (addend - part)
	if lost != 0 && !math.IsNaN(lost) && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}

// Round returns the voxel floor(index + 0.5), summed in index's precision.
// It reports false for NaN and for a voxel outside int32.
func Round[T float32 | float64](index [3]T) (c Coord, ok bool) {
	for axis, u := range index {
		v := math.Floor(float64(T(u + 0.5))) //nolint:unconvert // the conversion forbids fusing with a product
		if inside := v >= math.MinInt32 && v <= math.MaxInt32; !inside {
			return Coord{}, false
		}
		c[axis] = int32(v)
	}
	return c, true
}
