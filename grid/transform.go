package grid

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/voxtree/voxtree/internal/layout"
)

// Transform places voxels in the world: the centre of voxel i lies at
// Origin + Matrix·i, and the voxel covers [i-½, i+½) in index space.
//
// Its constructors never fail; an operation refuses a Transform that
// [Transform.Validate] refuses, the zero Transform among them.
type Transform struct{ m layout.Map }

// Uniform returns the transform of cubic voxels with the given edge.
func Uniform(voxelSize float64) Transform {
	return PerAxis(Vec3{voxelSize, voxelSize, voxelSize})
}

// PerAxis returns the transform of voxels with the given edges along x, y and z.
func PerAxis(voxelSize Vec3) Transform {
	m := layout.ScaleMap(voxelSize, Vec3{})
	if min(voxelSize[0], voxelSize[1], voxelSize[2]) <= 0 {
		m.F64.Inverse = [9]float64{} // a mirror is for Affine: here it is a mistake
	}
	return Transform{m}
}

// Affine returns the transform with any invertible matrix, given by rows.
// Column k of the matrix is one voxel's step along axis k.
func Affine(matrix [3][3]float64) Transform {
	var forward, inverse [9]float64
	for row := range matrix {
		copy(forward[3*row:], matrix[row][:])
	}
	if !allFinite(forward[:]) || mat.NewDense(3, 3, inverse[:]).Inverse(mat.NewDense(3, 3, forward[:])) != nil {
		inverse = [9]float64{}
	}
	return Transform{layout.MatrixMap(forward, inverse, Vec3{})}
}

// WithOrigin returns t with the centre of voxel (0, 0, 0) at origin.
func (t Transform) WithOrigin(origin Vec3) Transform {
	t.m.SetTranslation(origin)
	return t
}

// Origin returns the centre of voxel (0, 0, 0), exactly as it was given.
func (t Transform) Origin() Vec3 { return t.m.F64.Translation }

// Matrix returns the linear part, by rows.
func (t Transform) Matrix() [3][3]float64 { return rowsOf(t.m.F64.Matrix) }

// InverseMatrix returns the stored inverse of Matrix, by which points are binned.
func (t Transform) InverseMatrix() [3][3]float64 { return rowsOf(t.m.F64.Inverse) }

func rowsOf(m [9]float64) [3][3]float64 {
	return [3][3]float64{[3]float64(m[0:3]), [3]float64(m[3:6]), [3]float64(m[6:9])}
}

// VoxelSize returns the lengths of a voxel's edges. For Uniform and PerAxis
// they are exactly those given.
func (t Transform) VoxelSize() (size Vec3) {
	m := &t.m.F64.Matrix
	for axis := range size {
		size[axis] = math.Hypot(math.Hypot(m[axis], m[3+axis]), m[6+axis])
	}
	return size
}

// Validate reports why no grid can have this transform, or nil.
func (t Transform) Validate() error {
	a := &t.m.F64
	if !allFinite(a.Translation[:]) {
		return fmt.Errorf("the origin %v is not finite; give three finite numbers", a.Translation)
	}
	if allFinite(a.Matrix[:]) && allFinite(a.Inverse[:]) && a.Inverse != [9]float64{} {
		return nil
	}
	if m := &a.Matrix; isAxisAligned(m) {
		return fmt.Errorf("the voxel size %v is unusable; give a finite size above 0 on each axis", Vec3{m[0], m[4], m[8]})
	}
	return fmt.Errorf("the transform's matrix %v has no inverse; give three finite, independent axes", t.Matrix())
}

// ToWorld returns the world position of a position in index space.
func (t Transform) ToWorld(index Vec3) Vec3 { return t.m.ToWorld(index) }

// ToIndex returns the position in index space of a world position.
func (t Transform) ToIndex(world Vec3) Vec3 { return t.m.ToIndex64(world) }

// Center returns the world position of a voxel's centre.
func (t Transform) Center(c Coord) Vec3 {
	return t.ToWorld(Vec3{float64(c.X), float64(c.Y), float64(c.Z)})
}

// Voxel returns floor(ToIndex(world) + ½), the voxel in which a builder puts a
// float64 point. It reports false if that is not finite or lies outside int32.
func (t Transform) Voxel(world Vec3) (Coord, bool) {
	c, ok := layout.Round(t.m.ToIndex64(world))
	return coordOf(c), ok
}

// Voxel32 is Voxel for a float32 point, for which every step is rounded to
// float32. Near a face of a voxel the two can differ.
func (t Transform) Voxel32(world [3]float32) (Coord, bool) {
	c, ok := layout.Round(t.m.ToIndex32(world))
	return coordOf(c), ok
}

// FitFaces returns the transform by which the voxels [0, voxels-1] fill the world
// box from low to high. An axis with no voxels is sized as if it had one.
func FitFaces(low, high Vec3, voxels Extent) Transform {
	size := divideSpan(low, high, voxels, 0)
	return PerAxis(size).WithOrigin(Vec3{low[0] + size[0]/2, low[1] + size[1]/2, low[2] + size[2]/2})
}

// FitCenters returns the transform that centres voxel 0 on low and voxel
// voxels-1 on high. It is not valid if an axis has just one voxel.
func FitCenters(low, high Vec3, voxels Extent) Transform {
	return PerAxis(divideSpan(low, high, voxels, 1)).WithOrigin(low)
}

// divideSpan cuts each axis into its number of voxels, less fewer.
func divideSpan(from, to Vec3, voxels Extent, fewer int) (size Vec3) {
	for axis, n := range voxels {
		switch span := to[axis] - from[axis]; {
		case n == 0:
			size[axis] = span
		case n > 0:
			size[axis] = span / float64(n-fewer)
		}
	}
	return size
}
