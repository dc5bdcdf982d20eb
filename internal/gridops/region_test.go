package gridops

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/voxtree/voxtree/grid"
)

// decimal reads thousandths as a user's text would be read.
func decimal(thousandths int) float64 {
	v, _ := strconv.ParseFloat(fmt.Sprintf("%de-3", thousandths), 64)
	return v
}

func TestACentreWrittenInDecimalsSelectsItsVoxelAlone(t *testing.T) {
	for _, size := range []int{1, 7, 50, 100, 300, 1100, -100} {
		for _, origin := range []int{0, 300, -12_345, 5_400_000_100} {
			s, o := decimal(size), decimal(origin)
			transform := grid.Affine([3][3]float64{{s, 0, 0}, {0, s, 0}, {0, 0, s}}).WithOrigin(grid.Vec3{o, o, o})
			for _, i := range []int32{math.MinInt32, -1_000_003, -7, -3, -1, 0, 1, 3, 6, 7, 123, 99_999, math.MaxInt32} {
				p, voxel := decimal(origin+size*int(i)), grid.Coord{X: i, Y: i, Z: i}
				region := Region{Min: grid.Vec3{p, p, p}, Max: grid.Vec3{p, p, p}, Transform: transform}
				if box, _ := region.box(); box != (grid.Box{Min: voxel, Max: voxel}) || !region.holds(voxel) {
					t.Errorf("size %v and origin %v: %v selects %v, want voxel %d", s, o, p, box, i)
				}
			}
		}
	}
}

func TestCentresThatOverflowStayInOrder(t *testing.T) {
	inf := math.Inf(1)
	region := Region{Min: grid.Vec3{-inf, 0, -1.5e308}, Max: grid.Vec3{inf, inf, 0}, Transform: grid.Uniform(1e308)}
	want := grid.Box{Min: grid.Coord{X: math.MinInt32, Z: -1}, Max: grid.Coord{X: math.MaxInt32, Y: math.MaxInt32}}
	if box, _ := region.box(); box != want {
		t.Errorf("got %v, want %v", box, want)
	}
}
