package model

import (
	"math"
	"math/big"
)

// Affine is a transform in one precision. Matrices are row-major.
type Affine[T float32 | float64] struct {
	Matrix, Inverse [9]T
	Translation     [3]T
	Taper           T
}

// Map is a transform as a grid stores it, in both precisions.
type Map struct {
	F32 Affine[float32]
	F64 Affine[float64]
}

// ScaleMap returns the map of axis-aligned voxels, in which each precision
// divides for its own inverse.
func ScaleMap(size, origin [3]float64) Map {
	m := MatrixMap(
		[3][3]float64{{0: size[0]}, {1: size[1]}, {2: size[2]}},
		[3][3]float64{{0: 1 / size[0]}, {1: 1 / size[1]}, {2: 1 / size[2]}}, origin)
	m.F32.Inverse = [9]float32{0: 1 / float32(size[0]), 4: 1 / float32(size[1]), 8: 1 / float32(size[2])}
	return m
}

// MatrixMap returns the map whose float32 half is its float64 half, rounded.
func MatrixMap(matrix, inverse [3][3]float64, origin [3]float64) Map {
	return Map{affineOf[float32](matrix, inverse, origin), affineOf[float64](matrix, inverse, origin)}
}

func affineOf[T float32 | float64](matrix, inverse [3][3]float64, origin [3]float64) Affine[T] {
	a := Affine[T]{Taper: 1}
	for row := range 3 {
		for column := range 3 {
			a.Matrix[3*row+column], a.Inverse[3*row+column] = T(matrix[row][column]), T(inverse[row][column])
		}
		if origin[row] != 0 { // a grid never stores the origin -0
			a.Translation[row] = T(origin[row])
		}
	}
	return a
}

// ToWorld maps a position in index space to the world.
func (a *Affine[T]) ToWorld(index [3]T) (world [3]T) {
	for axis := range world {
		row := a.Matrix[3*axis:]
		world[axis] = fused(index[0], row[0], fused(index[1], row[1], fused(index[2], row[2], a.Translation[axis])))
	}
	return world
}

// ToIndex maps a world position to index space.
func (a *Affine[T]) ToIndex(world [3]T) (index [3]T) {
	x, y, z := world[0]-a.Translation[0], world[1]-a.Translation[1], world[2]-a.Translation[2]
	for axis := range index {
		row := a.Inverse[3*axis:]
		index[axis] = fused(x, row[0], fused(y, row[1], product(z, row[2])))
	}
	return index
}

// Bin returns the voxel of a world position, and whether int32 can hold it.
func (a *Affine[T]) Bin(world [3]T) (v Voxel, ok bool) {
	for axis, u := range a.ToIndex(world) {
		cell := math.Floor(float64(u + 0.5))
		if math.IsNaN(cell) || cell < math.MinInt32 || cell > math.MaxInt32 {
			return Voxel{}, false
		}
		v[axis] = int32(cell)
	}
	return v, true
}

// product returns a·b, rounded.
func product[T float32 | float64](a, b T) T {
	return T(a * b) //nolint:unconvert // it keeps the compiler from fusing the product with a later sum
}

// fused returns a·b + c, worked out exactly and then rounded once.
func fused[T float32 | float64](a, b, c T) T {
	if a == 0 || b == 0 || c == 0 || !isFinite(float64(a), float64(b), float64(c)) {
		return product(a, b) + c // at most one step rounds, or the result is not finite anyway
	}
	const enough = 4400 // bits from the greatest product of two float64 to the least
	sum := new(big.Float).SetPrec(enough).Mul(big.NewFloat(float64(a)), big.NewFloat(float64(b)))
	sum.Add(sum, big.NewFloat(float64(c)))
	if _, narrow := any(a).(float32); narrow {
		rounded, _ := sum.Float32()
		return T(rounded)
	}
	rounded, _ := sum.Float64()
	return T(rounded)
}

func isFinite(x, y, z float64) bool {
	return math.Abs(x) <= math.MaxFloat64 && math.Abs(y) <= math.MaxFloat64 && math.Abs(z) <= math.MaxFloat64
}
