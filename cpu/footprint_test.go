package cpu

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// footprintsOf lists the voxels of points at the positions xyz/4.
func footprintsOf(xyz []int32, footprint backend.Footprint) (voxels []int32) {
	for i := 0; i < len(xyz); i += 3 {
		corner, side := layout.Coord{(xyz[i] + 2) >> 2, (xyz[i+1] + 2) >> 2, (xyz[i+2] + 2) >> 2}, int32(1)
		switch footprint {
		case backend.NearestEight:
			corner, side = layout.Coord{xyz[i] >> 2, xyz[i+1] >> 2, xyz[i+2] >> 2}, 2
		case backend.WholeLeaf:
			corner, side = layout.Origin(corner, layout.LeafShift), 8
		}
		for k := range side * side * side {
			voxels = append(voxels, corner[0]+k/side/side, corner[1]+k/side%side, corner[2]+k%side)
		}
	}
	return voxels
}

func floatsOf[T float32 | float64](xyz []int32, scalar backend.Scalar) backend.Array {
	floats := make([]T, len(xyz))
	for i, v := range xyz {
		floats[i] = T(v)
	}
	return arrayOf(floats, scalar, 3)
}

func TestFootprintsEqualAPlainBuildOfTheirVoxels(t *testing.T) {
	quarter := layout.ScaleMap([3]float64{4, 4, 4}, [3]float64{})
	for footprint, n := range map[backend.Footprint]int{backend.OneVoxel: 100, backend.NearestEight: 9000, backend.WholeLeaf: 300} {
		xyz := blob(1, n, 500)
		for i := range int32(n) { // in order, and then at the last voxel of a leaf
			xyz = append(xyz, i/100, i/10%10+24, i%10+24)
		}
		xyz = append(xyz, 4*127, 4*127, 4*127)
		want := inputOf(t, newHost(2), newCall(t), footprintsOf(xyz, footprint)).Block.Bytes()
		for _, path := range kernel.Paths() {
			for _, floats := range []backend.Array{floatsOf[float32](xyz, backend.Float32), floatsOf[float64](xyz, backend.Float64)} {
				h, call := &host{threads: 2, path: path}, newCall(t)
				points := backend.Points{XYZ: floats, Footprint: footprint, Maps: []layout.Map{quarter}}
				atOnce, _, err := buildOne(h, call, points, unitHeader)
				check(t, err)
				voxels := h.NewAccumulator()
				_, err = voxels.Add(call, points, &quarter)
				check(t, err)
				inChunks, err := voxels.Build(call, unitHeader)
				check(t, err)
				if !bytes.Equal(atOnce.Block.Bytes(), want) || !bytes.Equal(inChunks.Block.Bytes(), want) {
					t.Errorf("footprint %d of %v on path %s gives other bytes", footprint, floats.Scalar, path.Name)
				}
			}
		}
	}
}

func TestAllEightVoxelsMustLieInInt32(t *testing.T) {
	xyz := []float64{math.MaxInt32 - 0.1, math.MinInt32, 0, 0, math.MaxInt32, 0, 0, 0, math.MinInt32 - 0.1}
	points := backend.Points{XYZ: arrayOf(xyz, backend.Float64, 3), Footprint: backend.NearestEight}
	_, _, err := buildOne(newHost(1), newCall(t), points, unitHeader)
	if bad, ok := errors.AsType[*backend.BadPointError](err); !ok || bad.Row != 1 {
		t.Errorf("got %v, want row 1", err)
	}
	points.SkipOutOfRange = true
	grids, skipped, err := buildOne(newHost(1), newCall(t), points, unitHeader)
	check(t, err)
	want := layout.Box{Min: layout.Coord{math.MaxInt32 - 1, math.MinInt32, 0}, Max: layout.Coord{math.MaxInt32, math.MinInt32 + 1, 1}}
	if box := layout.At[backend.Summary](grids.Block.Bytes(), 0).Box; box != want || skipped.OutOfRange != 2 {
		t.Errorf("got %v after skipping %+v", box, skipped)
	}
}
