package conformance

import (
	"errors"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/fusion"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/scenery"
)

func (s *engineSuite) runFusionRules(t *testing.T) {
	s.run(t, "a voxel is the mean of its samples", testMeanOfSamples)
	s.run(t, "ignored pixels cost nothing", testIgnoredPixels)
	s.run(t, "empty maps", testEmptyMaps)
	s.run(t, "rays through edges", testRaysThroughEdges)
	s.run(t, "points at the sensor and far off", testExtremePoints)
	s.run(t, "few rays in many blocks", testLongRays)
	s.run(t, "points that are not finite", testNonFiniteScan)
	s.run(t, "odd rays", testOddRays)
	s.run(t, "other rooms", s.testOtherRooms)
	s.run(t, "a window keeps memory level", s.testRollingWindow)
}

func testMeanOfSamples(t *testing.T, e *grid.Engine) {
	m := newTSDF(t, e, grid.Uniform(0.02), fusion.WithTruncation(0.1))
	// The voxel lies at z = 2.02, so it gets 0.05 and then -0.02.
	first, second := wall(2.07), wall(2)
	first.Camera.FX, first.Camera.FY, second.Camera.FX, second.Camera.FY = 100, 100, 100, 100
	if report := addFrames(t, m, first, second); report != (fusion.Report{Fused: 2, Used: 2 * 9 * 7}) {
		t.Errorf("the report is %+v", report)
	}
	if got := voxelsOfMap(t, e, m)[model.Voxel{0, 0, 101}]; got.Evidence != 2 || math.Abs(got.Distance-0.015) > 1e-6 {
		t.Errorf("the voxel has %+v, want the weight 2 and the distance 0.015", got)
	}
	require(t, m.Prune(t.Context(), 1))
	for v, voxel := range voxelsOfMap(t, e, m) {
		if voxel.Evidence != 2 {
			t.Fatalf("voxel %v was kept with the weight %g", v, voxel.Evidence)
		}
	}
	if require(t, m.Prune(t.Context(), 2)); m.Blocks() != 0 || m.Size() != 0 {
		t.Errorf("with nothing left the map has %d blocks in %d bytes", m.Blocks(), m.Size())
	}
}

func testIgnoredPixels(t *testing.T, e *grid.Engine) {
	fused := func(depth, weight float32) *fusion.TSDF {
		depths, weights := slices.Repeat([]float32{2}, 9*7), slices.Repeat([]float32{1}, 9*7)
		depths[20], weights[20] = depth, weight
		frame, m := wall(2), newTSDF(t, e, grid.Uniform(0.1))
		frame.Depth, frame.Weights = grid.Rows(depths, 9), grid.Rows(weights, 9)
		if report := addFrames(t, m, frame); report.Ignored != 1 {
			t.Errorf("with depth %g and weight %g the report is %+v", depth, weight, report)
		}
		return m
	}
	want := fused(0, 1)
	for _, m := range []*fusion.TSDF{fused(1e7, 1), fused(1e7, 0), fused(50, 0), fused(float32(math.NaN()), 1), fused(-1, 1)} {
		if m.Blocks() != want.Blocks() || m.Size() != want.Size() {
			t.Errorf("the map has %d blocks in %d bytes, want %d in %d", m.Blocks(), m.Size(), want.Blocks(), want.Size())
		}
		requireSameMap(t, "against a pixel of depth 0", mapBytes(t, e, want), mapBytes(t, e, m))
	}
}

func testEmptyMaps(t *testing.T, e *grid.Engine) {
	tsdf, occupancy := newTSDF(t, e, grid.Uniform(1), fusion.WithWindow(5)), newOccupancy(t, e, grid.Uniform(1))
	addFrames(t, tsdf)
	addFrames(t, tsdf, wall(0))
	loaded := reloaded(t, tsdf, func(grids []*grid.Grid) (*fusion.TSDF, error) { return fusion.LoadTSDF(t.Context(), e, grids) })
	for _, m := range []fusedMap{tsdf, occupancy, loaded} {
		report := addScan[float32](t, m, scenery.At(1, 2, 3))
		require(t, m.Decay(t.Context(), 0.5, 0))
		if report != (fusion.Report{Fused: 1}) || m.Size() != 0 || len(voxelsOfMap(t, e, m)) != 0 {
			t.Errorf("after an empty scan the report is %+v, and the map has %d bytes", report, m.Size())
		}
	}
	for _, points := range [][]float32{nil, {1, 2, 3}} {
		states, logOdds, err := occupancy.Query(t.Context(), grid.Rows(points, 3))
		require(t, errors.Join(err, logOdds.Close()))
		if got := downloaded[fusion.State](t, e, states); !slices.Equal(got, make([]fusion.State, len(points)/3)) {
			t.Errorf("the points %v are %v", points, got)
		}
	}
	addFrames(t, tsdf, wall(4))
	addFrames(t, loaded, wall(4))
	requireSameMap(t, "after loading an empty map", mapBytes(t, e, tsdf), mapBytes(t, e, loaded))
}

// Rays between the centres of voxels pass exactly through edges and corners, where
// they must neither skip the voxel behind nor count those that they only touch.
func testRaysThroughEdges(t *testing.T, e *grid.Engine) {
	for _, p := range [][3]float64{{9, 9, 9}, {-9, 9, 0}, {21, 7, 0}, {-21, -7, 7}, {15, -25, -35}, {0, 0, -12}, {0.5, -0.5, 0}, {-1.5, 0, 0}} {
		m := newOccupancy(t, e, grid.Uniform(1))
		want := &model.Fused{Size: [3]float64{1, 1, 1}, Far: 100, Voxels: map[model.Voxel]model.FusedVoxel{}}
		addScan(t, m, scenery.At(0, 0, 0), p[:]...)
		want.AddSweep(scenery.At(0, 0, 0), [][3]float64{p}, 0.85, -0.4, -4, 4)
		if got := voxelsOfMap(t, e, m); !maps.Equal(got, want.Voxels) {
			t.Errorf("the ray to %v gives %v, want %v", p, got, want.Voxels)
		}
	}
}

func testExtremePoints(t *testing.T, e *grid.Engine) {
	points, pose := []float64{0, 0, 0, 1e7, 0, 0, 0, 1e300, 0}, scenery.At(0, 0, 0)
	for far, voxels := range map[float64]int{50: 251, 0: 16385} {
		m := newOccupancy(t, e, grid.Uniform(0.2), fusion.WithRange(0, far))
		report, got := addScan(t, m, pose, points...), voxelsOfMap(t, e, m)
		if report != (fusion.Report{Fused: 1, Used: 1, Ignored: 2}) || len(got) != voxels ||
			got[model.Voxel{}].Evidence <= 0 || got[model.Voxel{int32(voxels - 1)}].Evidence >= 0 {
			t.Errorf("range %g: the report is %+v, with %d voxels; want a hit at the sensor and %d free ones", far, report, len(got), voxels-1)
		}
	}
	m := newTSDF(t, e, grid.Uniform(0.2), fusion.WithCarving())
	if report := addScan(t, m, pose, points...); report.Ignored != 3 || m.Size() != 0 {
		t.Errorf("a TSDF's report is %+v, and it has %d bytes", report, m.Size())
	}
}

// A survey's first table goes by the number of points, and these fill it at once.
func testLongRays(t *testing.T, e *grid.Engine) {
	var points []float64
	for i := range 32 {
		y, x := math.Sincos(float64(i))
		points = append(points, 1200*x, 1200*y, 0)
	}
	oracle := fusionOracle(t)
	m, twin := newOccupancy(t, e, inOneTile), newOccupancy(t, oracle, inOneTile)
	addScan(t, m, scenery.At(0, 0, 0), points...)
	addScan(t, twin, scenery.At(0, 0, 0), points...)
	require(t, judgeVoxels(voxelsOfMap(t, oracle, twin), voxelsOfMap(t, e, m)))
}

func testNonFiniteScan(t *testing.T, e *grid.Engine) {
	points := slices.Repeat([]float32{1, 2, 3}, 3000)
	points[3*1234+1], points[3*2900] = float32(math.Inf(-1)), float32(math.NaN())
	for _, m := range []fusedMap{newTSDF(t, e, grid.Uniform(1)), newOccupancy(t, e, grid.Uniform(1))} {
		_, err := m.AddScan(t.Context(), grid.Rows(points, 3), scenery.At(0, 0, 0))
		requireMessage(t, err, "point 1234 (1, -Inf, 3)", "SkipNonFinite")
		if bad, ok := errors.AsType[*grid.PointError](err); !ok || bad.Row != 1234 || m.Size() != 0 {
			t.Errorf("the error is %#v, and the map has %d bytes", err, m.Size())
		}
	}
}

func testOddRays(t *testing.T, e *grid.Engine) {
	m, nan := newOccupancy(t, e, grid.Uniform(1)), math.NaN()
	addScan(t, m, scenery.At(0, 0, 0), 20.0, 0, 0)
	directions := grid.Rows([]float64{2, 0, 0, 0, 0, 0, 0, 1, 0, nan, 0, 0, 1e-300, 0, 0, math.MaxFloat64, 0, 0}, 3)
	for stopAt, want := range map[fusion.State][]float64{
		fusion.Occupied: {1, 9.75, -1, -1, 0, -1, 0, -1, -1, -1, 1, 0}, fusion.Unknown: {1, 9.75, -1, -1, 0, 0.5, 0, -1, -1, -1, 1, 0},
	} {
		states, times, err := m.CastRays(t.Context(), grid.Rows([]float32{0, 0, 0}, 3), directions, math.Inf(1), stopAt)
		require(t, err)
		stops := downloaded[float64](t, e, times)
		for i, state := range downloaded[fusion.State](t, e, states) {
			if float64(state) != want[2*i] || !(math.Abs(stops[i]-want[2*i+1]) < 1e-300) {
				t.Errorf("ray %d, to the first %v voxel, is %v at %g; want %v", i, stopAt, state, stops[i], want[2*i:][:2])
			}
		}
	}
	states, logOdds, err := m.Query(t.Context(), grid.Rows([]float64{nan, 0, 0, 1e30, 0, 0, 19.5, 0, 0, 19.49, 0, 0}, 3))
	require(t, errors.Join(err, logOdds.Close()))
	if got := downloaded[fusion.State](t, e, states); !slices.Equal(got, []fusion.State{fusion.Unknown, fusion.Unknown, fusion.Occupied, fusion.Free}) {
		t.Errorf("the points are %v", got)
	}
}

// A large map finds the blocks in view from their box, and a small one from its list.
func (s *engineSuite) testOtherRooms(t *testing.T, e *grid.Engine) {
	r := newRandomRoom(0)
	alone, among := newTSDF(t, e, r.transform), newTSDF(t, e, r.transform)
	for i := range s.scaled(12, 40) {
		far := wall(5)
		far.Pose = scenery.At(100*float64(i+1), 0, 0)
		addFrames(t, among, far)
	}
	for round := range 3 {
		_, frame := r.randomFrame(t, round, false)
		addFrames(t, alone, frame(e))
		addFrames(t, among, frame(e))
	}
	got := voxelsOfMap(t, e, among)
	maps.DeleteFunc(got, func(v model.Voxel, _ model.FusedVoxel) bool { return v[0] > 500 })
	if want := voxelsOfMap(t, e, alone); !maps.Equal(got, want) || among.Blocks() < 600 {
		t.Errorf("among %d blocks the room has %d voxels, and alone %d, or their values differ", among.Blocks(), len(got), len(want))
	}
}

// The map is large enough for several workers, slabs and sizes of table.
func (s *engineSuite) testRollingWindow(t *testing.T, e *grid.Engine) {
	options, oracle := []fusion.Option{fusion.WithRange(0, 20), fusion.WithWindow(16)}, fusionOracle(t)
	m, twin := newOccupancy(t, e, grid.Uniform(0.2), options...), newOccupancy(t, oracle, grid.Uniform(0.2), options...)
	sweep, sweeps, early := scenery.Street().Sweep(scenery.At(0, 0, 1.7), 8, s.scaled(150, 900)), s.scaled(12, 60), 0
	for i := range sweeps {
		addScan(t, m, scenery.At(5.1*float64(i), 0, 1.7), sweep...)
		addScan(t, twin, scenery.At(5.1*float64(i), 0, 1.7), sweep...)
		if i < sweeps/2 {
			early = max(early, m.Size())
		} else if m.Size() > early {
			t.Fatalf("after sweep %d the map has %d bytes, and early on at most %d", i, m.Size(), early)
		}
	}
	requireSameMap(t, "against the CPU", mapBytes(t, oracle, twin), mapBytes(t, e, m))
	if addScan[float32](t, m, scenery.At(-1000, 0, 0)); m.Size() != 0 {
		t.Errorf("far from all that it saw the map keeps %d bytes", m.Size())
	}
}
