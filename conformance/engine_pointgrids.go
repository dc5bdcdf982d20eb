package conformance

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/golden"
)

var pointEncodings = map[string]grid.PointEncoding{
	"default": grid.PointDefault, "id": grid.PointID, "world64": grid.PointWorld64, "world32": grid.PointWorld32,
	"grid64": grid.PointGrid64, "grid32": grid.PointGrid32, "voxel32": grid.PointVoxel32, "voxel16": grid.PointVoxel16, "voxel8": grid.PointVoxel8,
}

func (s *engineSuite) testPointGrids(t *testing.T, _ *grid.Engine) {
	s.run(t, "golden", testGoldenPointGrids)
	s.run(t, "every encoding of either precision", func(t *testing.T, e *grid.Engine) {
		for _, kind := range []model.Kind{model.Float32, model.Float64} {
			for _, encoding := range pointEncodings {
				j := roughPoints(kind)
				j.checkPointGrid(t, e, layout{Uploaded: kind == model.Float32, Gap: 1, MaskGap: 2}, encoding)
			}
		}
	})
	s.run(t, "no point has a voxel", func(t *testing.T, e *grid.Engine) {
		j := jobAt(model.Float32, unitFrame, nil)
		j.checkPointGrid(t, e, layout{}, grid.PointDefault)
		j.Rows, j.Mask, j.SkipNonFinite = [][3]float64{{1, 2, 3}, {math.NaN()}}, []uint8{0, 1}, true
		j.checkPointGrid(t, e, layout{}, grid.PointID)
	})
	s.run(t, "a pose moves the points", func(t *testing.T, e *grid.Engine) {
		j := jobAt(model.Float64, unitFrame, scatter(seeded(1), model.Voxel{}, 9, 300))
		j.Pose = &model.Pose{{0, -1, 0, 5}, {1, 0, 0, -70}, {0, 0, 1, 2}}
		j.checkPointGrid(t, e, layout{}, grid.PointID)
	})
	s.run(t, "a leaf holds 65535 points", testCrowdedLeaf)
	s.run(t, "many points", func(t *testing.T, e *grid.Engine) {
		r := seeded(3)
		voxels := slices.Concat(scatter(r, model.Voxel{}, 40, s.scaled(20_000, 300_000)), slices.Repeat([]model.Voxel{{3, 3, 3}}, 30_000))
		shuffled(r, voxels)
		jobAt(model.Float32, unitFrame, voxels).checkPointGrid(t, e, layout{}, grid.PointID)
	})
	s.checkProperty(t, "any points give the model's grid", func(t *rapid.T, e *grid.Engine) {
		j := drawJob(t)
		if j.Kind == model.Int32 {
			j.Kind, j.SkipOutOfRange = model.Float64, true
		}
		j.checkPointGrid(t, e, drawLayout(t, 0), grid.PointEncoding(rapid.IntRange(0, len(pointEncodings)-1).Draw(t, "encoding")))
	})
	s.run(t, "voxel size", testVoxelSize)
	s.run(t, "trials", func(t *testing.T, _ *grid.Engine) { s.tryAll(t, pointGridOperations()) })
}

// roughPoints returns points on and near faces, some of them masked or bad.
func roughPoints(kind model.Kind) job {
	r := seeded(5)
	voxels := scatter(r, model.Voxel{60, 60, 124}, 6, 400)
	j := jobAt(kind, skewFrame, voxels)
	j.roughen(r, voxels, 9)
	j.Mask, j.SkipNonFinite, j.SkipOutOfRange, j.name, j.checksum = randomMask(r, len(voxels), 1), true, true, "cloud", true
	return j
}

func (j job) pointGridBytes(encoding grid.PointEncoding) []byte {
	return model.PointGrid{Points: j.Points, Encoding: model.PointEncoding(encoding.String()), Map: j.model, Name: j.name, Checksum: j.checksum}.Bytes()
}

func (s stagedJob) buildPointGrid(ctx context.Context, t tester, e *grid.Engine, encoding grid.PointEncoding, skipped *skipCounts) (*grid.Grid, error) {
	return e.BuildPointGrid(ctx, s.points.all(t), s.transform, encoding, append(s.options(skipped), s.chunkOptions(s.mask.all(t))...)...)
}

func (j job) checkPointGrid(t tester, e *grid.Engine, l layout, encoding grid.PointEncoding) {
	t.Helper()
	var skipped skipCounts
	staged, want := j.stage(t, e, l), j.Bin(j.model)
	g, err := staged.buildPointGrid(t.Context(), t, e, encoding, &skipped)
	switch wanted := (skipCounts{want.NonFinite, want.OutOfRange}); {
	case want.BadRow >= 0:
		err = j.judgeFailure(err, want.BadRow)
	case err == nil && skipped != wanted:
		err = fmt.Errorf("the build skipped %+v, want %+v", skipped, wanted)
	case err == nil:
		err = judgePointGrid(t.Context(), e, g, j.pointGridBytes(encoding))
	}
	if err = errors.Join(err, g.Close()); err != nil {
		t.Fatalf("%v of %d rows of %v, laid out as %+v:\n%v", encoding, len(j.Rows), j.Kind, l, err)
	}
	staged.points.requireIntact(t, e)
}

func judgePointGrid(ctx context.Context, e *grid.Engine, g *grid.Grid, want []byte) error {
	info, err := g.Info(ctx)
	if err != nil {
		return err
	}
	if voxels := int(model.HeaderOf(want).Voxels); info.Type != grid.TypePointIndex || g.Type() != info.Type || info.Voxels != voxels {
		return fmt.Errorf("the grid has type %s and describes itself as %+v; want a point grid of %d voxels", g.Type(), info, voxels)
	}
	return inspectGrid(ctx, e, g, func(_ *grid.Grid, got []byte) error { return judgeBytes(want, got) })
}

func testGoldenPointGrids(t *testing.T, e *grid.Engine) {
	for name, encoding := range pointEncodings {
		j := job{frame: uniformFrame(0.007, grid.Vec3{0.05, -0.013, 0.7})}
		if encoding == grid.PointWorld64 || encoding == grid.PointGrid64 {
			j.Kind, j.Rows = model.Float64, readPoints[float64](t, "golden/p2g_input_xyz.f64")
		} else {
			j.Kind, j.Rows = model.Float32, readPoints[float32](t, "golden/p2g_input_xyz.f32")
		}
		const sizeAt = 32
		want := bytes.Clone(golden.Buffer(t, "p2g_point_"+name+".nvdb.gz"))
		want = append(want, make([]byte, -len(want)&31)...)
		binary.LittleEndian.PutUint64(want[sizeAt:], uint64(len(want)))
		if err := judgeBytes(want, j.pointGridBytes(encoding)); err != nil {
			t.Fatalf("the model's %v is not NanoVDB's: %v", encoding, err)
		}
		j.checkPointGrid(t, e, layout{}, encoding)
	}
}

func readPoints[T float32 | float64](t *testing.T, name string) (rows [][3]float64) {
	var p [3]T
	for row := range slices.Chunk(corpus.Read(t, name), binary.Size(p)) {
		_, err := binary.Decode(row, binary.LittleEndian, &p)
		require(t, err)
		rows = append(rows, [3]float64{float64(p[0]), float64(p[1]), float64(p[2])})
	}
	return rows
}

func testCrowdedLeaf(t *testing.T, e *grid.Engine) {
	j := jobAt(model.Float32, unitFrame, append([]model.Voxel{{-1}}, slices.Repeat([]model.Voxel{{7, 7, 7}, {0, 1, 2}}, 1<<15)...))
	j.prefix(1<<16).checkPointGrid(t, e, layout{}, grid.PointID)
	_, err := j.stage(t, e, layout{}).buildPointGrid(t.Context(), t, e, grid.PointID, nil)
	requireMessage(t, err, "65536 points", "65535", "smaller voxel size")
}

func testVoxelSize(t *testing.T, e *grid.Engine) {
	line := func(n int, step float64) *grid.Array {
		xyz := make([]float64, 3*n)
		for i := range n {
			xyz[3*i] = step * float64(i)
		}
		return grid.Rows(xyz, 3)
	}
	for name, c := range map[string]struct {
		points        *grid.Array
		target, tries int
		want          grid.Density
	}{
		"no points":                         {line(0, 1), 8, 10, grid.Density{VoxelSize: 1}},
		"one point":                         {line(1, 1), 8, 10, grid.Density{VoxelSize: 1, Fullest: 1}},
		"within the tolerance at once":      {line(100, 0.125), 9, 10, grid.Density{VoxelSize: 1, Fullest: 8}},
		"lone points grow it tenfold":       {line(100, 1), 10, 10, grid.Density{VoxelSize: 10, Fullest: 10}},
		"too few scale it by (t-1)/(m-1)":   {line(100, 0.25), 13, 2, grid.Density{VoxelSize: 4, Fullest: 16}},
		"then it interpolates":              {line(100, 0.25), 13, 10, grid.Density{VoxelSize: 3.25, Fullest: 13}},
		"too many interpolate from nothing": {line(100, 1.0/17), 5, 2, grid.Density{VoxelSize: 0.25, Fullest: 5}},
		// The sizes are 1, 2^-8, 2^-16 and 2^-24; at 2^-32 the point lies outside int32.
		"duplicates end it within int32": {grid.Rows(slices.Repeat([]float64{1, 1, 1}, 257), 3), 2, 10, grid.Density{VoxelSize: 0x1p-24, Fullest: 257}},
	} {
		got, err := e.FindVoxelSize(t.Context(), c.points, c.target, grid.WithSearchLimits(1, c.tries))
		if err != nil || got != c.want {
			t.Errorf("%s: got %+v and %v, want %+v", name, got, err, c.want)
		}
	}
}

func pointGridOperations() []operation {
	j := roughPoints(model.Float32)
	return []operation{
		{"point grid", func(t tester, e *grid.Engine) trial {
			staged, want := j.stage(t, e, layout{}), j.pointGridBytes(grid.PointVoxel8)
			return func(ctx context.Context, e *grid.Engine) (outcome, error) {
				g, err := staged.buildPointGrid(ctx, t, e, grid.PointVoxel8, new(skipCounts))
				return outcome{g, func(ctx context.Context) error { return judgePointGrid(ctx, e, g, want) }}, err
			}
		}},
		{"voxel size", func(tester, *grid.Engine) trial {
			return func(ctx context.Context, e *grid.Engine) (outcome, error) {
				got, err := e.FindVoxelSize(ctx, grid.Rows([]float32{0, 0, 0, 1, 0, 0, 2, 0, 0}, 3), 3)
				return outcome{(*grid.Grid)(nil), func(context.Context) error {
					if want := (grid.Density{VoxelSize: 10, Fullest: 3}); got != want {
						return fmt.Errorf("the search found %+v, want %+v", got, want)
					}
					return nil
				}}, err
			}
		}},
	}
}
