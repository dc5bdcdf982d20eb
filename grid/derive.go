package grid

import (
	"fmt"
	"math"

	"github.com/voxtree/voxtree/internal/layout"
)

// lattice says, for each axis, how an operator's voxels lie among its input's.
type lattice struct {
	// A voxel's edge is multiplied by times, or divided by over.
	times, over Extent
	// The origin moves by so many halves of the finer of the two edges.
	halves Extent
}

var (
	sameLattice = lattice{times: Cube(1), over: Cube(1)}
	dualLattice = lattice{times: Cube(1), over: Cube(1), halves: Cube(-1)}
)

func isAxisAligned(m *[9]float64) bool {
	return [6]float64{m[1], m[2], m[3], m[5], m[6], m[7]} == [6]float64{}
}

func (l *lattice) apply(from *layout.Map) Transform {
	matrix, inverse, origin := from.F64.Matrix, from.F64.Inverse, from.F64.Translation
	for row := range 3 {
		shift := 0.0
		for axis := range 3 {
			times, over := float64(l.times[axis]), float64(l.over[axis])
			finer := matrix[3*row+axis] / over
			// The conversion forbids fusing, so that every processor gives the same bytes.
			shift += float64(float64(l.halves[axis]) * finer)
			matrix[3*row+axis] = finer * times
			inverse[3*axis+row] = inverse[3*axis+row] * over / times
		}
		origin[row] += shift / 2
	}
	if isAxisAligned(&from.F64.Matrix) {
		return Transform{layout.ScaleMap(Vec3{matrix[0], matrix[4], matrix[8]}, origin)}
	}
	return Transform{layout.MatrixMap(matrix, inverse, origin)}
}

// derive gives the chain's result the transforms of another lattice.
func (c *chain) derive(l lattice) {
	if l == sameLattice {
		return
	}
	c.headers, c.err = headersFrom(c.headers, len(c.headers), func(from *layout.Header) (layout.Header, error) {
		t := l.apply(&from.Map)
		if err := t.Validate(); err != nil {
			return layout.Header{}, fmt.Errorf("the result would have no valid transform, so use a smaller factor or stride: %w", err)
		}
		header := layout.NewHeader("", t.m)
		header.Name = from.Name
		return header, nil
	})
}

// Agrees reports whether two transforms differ by rounding only, as when a grid
// is refined and coarsened again. Each axis may be off by 1e-14 of its length,
// and the origin by 1e-14 of itself plus 1e-10 of a voxel.
func (t Transform) Agrees(other Transform) bool { return mapsAgree(&t.m, &other.m) }

func mapsAgree(first, second *layout.Map) bool {
	const relative, ofVoxel = 1e-14, 1e-10
	a, b := &first.F64, &second.F64
	if a.Matrix == b.Matrix && a.Translation == b.Translation {
		return true
	}
	sizeA, sizeB := Transform{*first}.VoxelSize(), Transform{*second}.VoxelSize()
	isNear := func(x, y, tolerance float64) bool { return math.Abs(x-y) <= tolerance && !math.IsInf(tolerance, 0) }
	for row := range 3 {
		voxel := 0.0 // a voxel's reach along this axis of the world
		for axis := range 3 {
			x, y := a.Matrix[3*row+axis], b.Matrix[3*row+axis]
			if !isNear(x, y, relative*max(sizeA[axis], sizeB[axis])) {
				return false
			}
			voxel = max(voxel, math.Abs(x), math.Abs(y))
		}
		x, y := a.Translation[row], b.Translation[row]
		if !isNear(x, y, relative*max(math.Abs(x), math.Abs(y))+ofVoxel*voxel) {
			return false
		}
	}
	return true
}

func describeMap(m *layout.Map) string {
	a := &m.F64
	if isAxisAligned(&a.Matrix) {
		return fmt.Sprintf("voxel size %v at origin %v", Vec3{a.Matrix[0], a.Matrix[4], a.Matrix[8]}, a.Translation)
	}
	return fmt.Sprintf("matrix %v at origin %v", rowsOf(a.Matrix), a.Translation)
}
