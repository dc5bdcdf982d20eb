package grid_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
)

func TestPointsComeBackWithinTheirEncodingsStep(t *testing.T) {
	e, _ := newEngine(t)
	frame := grid.Affine([3][3]float64{{0, -0.5, 0}, {0.5, 0, 0}, {0, 0, 0.25}}).WithOrigin(grid.Vec3{1, -2, 3})
	r, xyz := rand.New(rand.NewPCG(1, 2)), make([]float64, 3*2000)
	for i := range xyz {
		xyz[i] = 6*r.Float64() - 3
	}
	open := func(encoding grid.PointEncoding) *grid.Accessor {
		return must(must(e.BuildPointGrid(t.Context(), grid.Rows(xyz, 3), frame, encoding))(t).Accessor())(t)
	}
	ids := open(grid.PointID)
	for encoding, step := range map[grid.PointEncoding]float64{
		grid.PointWorld64: 0, grid.PointGrid64: 1e-14, grid.PointWorld32: 2e-7, grid.PointGrid32: 1e-6,
		grid.PointVoxel32: 1e-7, grid.PointVoxel16: 0.5 / 65535, grid.PointVoxel8: 0.5 / 255,
	} {
		a, seen := open(encoding), 0
		if got := must(a.PointEncoding())(t); got != encoding {
			t.Errorf("%v reads as %v", encoding, got)
		}
		for c := range a.Voxels() {
			rows, points := must(ids.AppendPointIDs(nil, c))(t), must(a.AppendPoints(nil, c))(t)
			if from, to := a.PointRange(c); from != seen || to-from != len(points) || len(rows) != len(points) || !slices.IsSorted(rows) {
				t.Fatalf("%v: after %d points, %v has [%d, %d), the rows %v and the points %v", encoding, seen, c, from, to, rows, points)
			}
			for i, row := range rows {
				want := grid.Vec3(xyz[3*row:])
				if p := points[i]; max(math.Abs(p[0]-want[0]), math.Abs(p[1]-want[1]), math.Abs(p[2]-want[2])) > step {
					t.Fatalf("%v: point %d comes back as %v, want %v", encoding, row, p, want)
				}
			}
			seen += len(rows)
		}
		if none := must(a.AppendPoints(nil, grid.Coord{X: 1000}))(t); seen != len(xyz)/3 || len(none) != 0 {
			t.Errorf("%v: the voxels hold %d points, and one outside %v", encoding, seen, none)
		}
	}
}

func TestOtherWritersPointsLieInTheirVoxels(t *testing.T) {
	for name, want := range map[string]struct {
		encoding grid.PointEncoding
		points   int
	}{
		"points_uint32_sphere": {grid.PointWorld32, 700}, "v32_3_points_uint32": {grid.PointVoxel32, 700}, "v32_4_points_uint32": {grid.PointVoxel32, 700},
		"p2g_point_voxel8": {grid.PointVoxel8, 1001}, "p2g_point_grid64": {grid.PointGrid64, 1001}, "p2g_point_default": {grid.PointWorld32, 1001},
	} {
		g := borrowGolden(t, name)
		a, seen := must(g.Accessor())(t), 0
		for c := range a.Voxels() {
			for _, p := range must(a.AppendPoints(nil, c))(t) {
				u := g.Transform().ToIndex(p)
				if seen++; max(math.Abs(u[0]-float64(c.X)), math.Abs(u[1]-float64(c.Y)), math.Abs(u[2]-float64(c.Z))) > 0.5001 {
					t.Fatalf("%s: a point of voxel %v lies at %v", name, c, u)
				}
			}
		}
		if encoding := must(a.PointEncoding())(t); encoding != want.encoding || seen != want.points {
			t.Errorf("%s has %d points as %v, want %+v", name, seen, encoding, want)
		}
	}
}

func TestAPointGridKeepsItsPointsBesideALongName(t *testing.T) {
	e, _ := newEngine(t)
	name := strings.Repeat("n", 300)
	g := must(e.BuildPointGrid(t.Context(), grid.Rows([]float32{0, 0, 0.25}, 3), unit, grid.PointDefault, grid.WithName(name), grid.WithChecksum()))(t)
	read := must(grid.Borrow(t.Context(), aligned(t, bytesOf(t, g))))(t)
	if points := must(must(read.Accessor())(t).AppendPoints(nil, grid.Coord{}))(t); read.Name() != name || !slices.Equal(points, []grid.Vec3{{0, 0, 0.25}}) {
		t.Errorf("the grid %q has the points %v", read.Name(), points)
	}
}

func TestPointGridsRefuseBadArguments(t *testing.T) {
	e, _ := newEngine(t)
	ctx, points := t.Context(), grid.Rows([]float32{0, 0, 0}, 3)
	wantError(t, errorOf(e.BuildPointGrid(ctx, points, unit, 9)), "PointEncoding(9)", "grid.PointID")
	wantError(t, errorOf(e.BuildPointGrid(ctx, nil, unit, grid.PointID)), "is nil")
	wantError(t, errorOf(e.BuildPointGrid(ctx, grid.Coords(someVoxels), unit, grid.PointID)), "float32 or float64")
	wantError(t, errorOf(e.BuildPointGrid(ctx, points, grid.Uniform(0), grid.PointID)), "voxel size")
	wantError(t, errorOf(e.BuildPointGrid(ctx, points, unit, grid.PointID, grid.WholeLeaves())), "leave out")
	wantError(t, errorOf(e.BuildPointGrid(ctx, points, unit, grid.PointVoxel8, grid.WithPose(grid.Pose{}))), "WithPose", "Voxel8")
	wantError(t, errorOf(e.BuildPointGrid(ctx, points, unit, grid.PointID, grid.WithSearchLimits(1, 1))), "only for FindVoxelSize")
	wantError(t, errorOf(e.FindVoxelSize(ctx, points, 1)), "at least 2")
	wantError(t, errorOf(e.FindVoxelSize(ctx, points, 2, grid.WithSearchLimits(0, 0))), "0 tries")
	wantError(t, errorOf(e.FindVoxelSize(ctx, grid.Rows([]float64{0, math.NaN(), 0}, 3), 2)), "point 0", "not finite")

	ids := must(must(e.BuildPointGrid(ctx, points, unit, grid.PointID))(t).Accessor())(t)
	positions := must(must(e.BuildPointGrid(ctx, points, unit, grid.PointDefault))(t).Accessor())(t)
	wantError(t, errorOf(ids.AppendPoints(nil, grid.Coord{})), "AppendPointIDs")
	wantError(t, errorOf(positions.AppendPointIDs(nil, grid.Coord{})), "World32", "AppendPoints")
	wantError(t, errorOf(must(build(t, e, someVoxels).Accessor())(t).PointEncoding()), "OnIndex", "holds no points")
	require(t, positions.Close())
	wantClosed(t, "accessor", errorOf(positions.AppendPoints(nil, grid.Coord{})))
}
