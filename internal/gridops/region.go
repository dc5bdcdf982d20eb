package gridops

import (
	"math"
	"sort"

	"github.com/voxtree/voxtree/grid"
)

// Region holds the voxels whose centres, under Transform, lie between Min and
// Max on every axis, ends included. A bound may be infinite.
type Region struct {
	Min, Max  grid.Vec3
	Transform grid.Transform
}

// roundings is four units in the last place. It covers the rounding of a voxel
// size, an origin and a bound written in decimals, and of the sum between them:
// three voxels of 0.1 come to 0.30000000000000004, and lie on the bound 0.3.
const roundings = 0x1p-50

// span returns the least and the greatest that a voxel's centre may stand for.
func (r *Region) span(c grid.Coord) (low, high grid.Vec3) {
	centre, origin, matrix := r.Transform.Center(c), r.Transform.Origin(), r.Transform.Matrix()
	for axis, row := range matrix {
		slack := math.Abs(roundings * origin[axis])
		for k, i := range [3]int32{c.X, c.Y, c.Z} {
			slack += math.Abs(roundings * row[k] * float64(i))
		}
		low[axis], high[axis] = centre[axis]-slack, centre[axis]+slack
	}
	return low, high
}

func (r *Region) holds(c grid.Coord) bool {
	low, high := r.span(c)
	for axis := range low {
		if high[axis] < r.Min[axis] || low[axis] > r.Max[axis] {
			return false
		}
	}
	return true
}

// IsEmpty reports whether Min is above Max on some axis.
func (r *Region) IsEmpty() bool {
	return r.Min[0] > r.Max[0] || r.Min[1] > r.Max[1] || r.Min[2] > r.Max[2]
}

var noVoxels = grid.Box{Min: grid.Coord{X: 1}}

// box returns the region's voxels if they form a box, as they do when each axis
// of the grid runs along one of the world, in either direction.
func (r *Region) box() (box grid.Box, isBox bool) {
	if r.IsEmpty() {
		return noVoxels, true
	}
	var least, greatest [3]int32
	for axis, row := range r.Transform.Matrix() {
		k, isAligned := onlyNonzero(row)
		if !isAligned {
			return box, false
		}
		below := func(i int64) bool { _, high := r.span(along(k, i)); return high[axis] < r.Min[axis] }
		above := func(i int64) bool { low, _ := r.span(along(k, i)); return low[axis] > r.Max[axis] }
		before, after := below, above
		if row[k] < 0 {
			before, after = above, below
		}
		first, end := firstCoordinate(func(i int64) bool { return !before(i) }), firstCoordinate(after)
		if first >= end {
			return noVoxels, true
		}
		least[k], greatest[k] = int32(first), int32(end-1)
	}
	return grid.Box{Min: coordOf(least), Max: coordOf(greatest)}, true
}

func onlyNonzero(row [3]float64) (column int, ok bool) {
	for k := range row {
		if row[(k+1)%3] == 0 && row[(k+2)%3] == 0 {
			return k, true
		}
	}
	return 0, false
}

// firstCoordinate returns the least int32 from which on a test holds, or 2^31.
func firstCoordinate(test func(i int64) bool) int64 {
	return math.MinInt32 + int64(sort.Search(1<<32, func(n int) bool { return test(math.MinInt32 + int64(n)) }))
}

func along(axis int, i int64) grid.Coord {
	var c [3]int32
	c[axis] = int32(i)
	return coordOf(c)
}

func coordOf(c [3]int32) grid.Coord { return grid.Coord{X: c[0], Y: c[1], Z: c[2]} }
