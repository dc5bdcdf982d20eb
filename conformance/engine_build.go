package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// frame is one transform, as the engine and as the model know it.
type frame struct {
	transform grid.Transform
	model     model.Map
}

func scaleFrame(size, origin grid.Vec3) frame {
	return frame{grid.PerAxis(size).WithOrigin(origin), model.ScaleMap(size, origin)}
}

func uniformFrame(size float64, origin grid.Vec3) frame {
	return frame{grid.Uniform(size).WithOrigin(origin), model.ScaleMap(grid.Vec3{size, size, size}, origin)}
}

// affineFrame takes the inverse from the transform: any good one will do, so
// long as it is the one that is stored and binned by.
func affineFrame(matrix [3][3]float64, origin grid.Vec3) frame {
	t := grid.Affine(matrix).WithOrigin(origin)
	return frame{t, model.MatrixMap(matrix, t.InverseMatrix(), origin)}
}

var (
	unitFrame = uniformFrame(1, grid.Vec3{})
	skewFrame = affineFrame([3][3]float64{{0.08, -0.11, 0.21}, {0.05, 0.2, -0.39}, {0, 0.07, 1.4}}, grid.Vec3{10.5, -3.25, 0.1})
)

// job is all that decides the outcome of a build.
type job struct {
	model.Points
	frame
	name     string
	checksum bool
	others   []*grid.Engine // that share the work
}

func voxelJob(voxels []model.Voxel) job { return jobAt(model.Int32, unitFrame, voxels) }

// jobAt returns the job of the voxels themselves, or of points at their centres.
func jobAt(kind model.Kind, f frame, voxels []model.Voxel) job {
	j := job{Points: model.Points{Kind: kind, Rows: make([][3]float64, len(voxels))}, frame: f}
	for i, v := range voxels {
		j.Rows[i] = [3]float64{float64(v[0]), float64(v[1]), float64(v[2])}
		if kind != model.Int32 {
			j.Rows[i] = f.transform.ToWorld(j.Rows[i])
		}
	}
	return j
}

// prefix returns the job of the first rows.
func (j job) prefix(rows int) job {
	j.Rows = j.Rows[:rows]
	return j
}

// answer is the model's outcome of a job. If the job must fail it has no buffer.
type answer struct {
	model.Binned
	buffer []byte
}

func (j job) answer() answer {
	a := answer{Binned: j.Bin(j.model)}
	if a.BadRow < 0 {
		a.buffer = j.bufferOf(a.Voxels)
	}
	return a
}

func (j job) bufferOf(voxels model.Set) []byte {
	return model.Grid{Voxels: voxels, Map: j.model, Name: j.name, Checksum: j.checksum}.Bytes()
}

// layout is how a job's rows lie in memory and reach the engine. None of it may
// change the outcome. The zero layout is packed rows on the host, in one call.
type layout struct {
	// Uploaded puts the input in the engine's space.
	Uploaded bool
	// These count elements: after z within a row, between rows, before the first.
	ExtraColumns, Gap, Lead int
	MaskGap, MaskLead       int
	// Chunked feeds a Builder, with chunks that end at the Cuts and at the last row.
	Chunked bool
	Cuts    []int
	// BuildAtCuts also builds and judges the grid at each cut.
	BuildAtCuts bool
}

// stagedJob is a job whose input is in place, so that it can run on any view.
type stagedJob struct {
	job
	layout
	points, mask lentTable
	// split is set for a batch.
	split *split
}

func (j job) stage(t tester, e *grid.Engine, l layout) stagedJob {
	t.Helper()
	staged := stagedJob{job: j, layout: l, points: pointTable(j.Points, l).lend(t, e, l.Uploaded)}
	if j.Mask != nil {
		staged.mask = maskTable(j.Mask, l).lend(t, e, l.Uploaded)
	}
	return staged
}

// skipCounts receives the numbers of points that a build has left out.
type skipCounts struct{ nonFinite, outOfRange int }

func (j job) options(skipped *skipCounts) []grid.BuildOption {
	options := []grid.BuildOption{grid.WithName(j.name), grid.SharedWith(j.others...)}
	if j.checksum {
		options = append(options, grid.WithChecksum())
	}
	if j.SkipNonFinite {
		options = append(options, grid.SkipNonFinite(&skipped.nonFinite))
	}
	if j.SkipOutOfRange {
		options = append(options, grid.SkipOutOfRange(&skipped.outOfRange))
	}
	switch j.Footprint {
	case model.NearestEight:
		options = append(options, grid.NearestEight())
	case model.WholeLeaf:
		options = append(options, grid.WholeLeaves())
	}
	return options
}

// chunkOptions are those that come with the points, not with the grid.
func (j job) chunkOptions(mask *grid.Array) []grid.BuildOption {
	if j.Pose != nil {
		return []grid.BuildOption{grid.WithMask(mask), grid.WithPose(grid.Pose(*j.Pose))}
	}
	return []grid.BuildOption{grid.WithMask(mask)}
}

func (j job) buildFrom(ctx context.Context, e *grid.Engine, points, mask *grid.Array, skipped *skipCounts) (*grid.Grid, error) {
	options := append(j.options(skipped), j.chunkOptions(mask)...)
	if j.Kind == model.Int32 {
		return e.FromVoxels(ctx, points, j.transform, options...)
	}
	return e.FromPoints(ctx, points, j.transform, options...)
}

func (j job) add(ctx context.Context, b *grid.Builder, points, mask *grid.Array) error {
	if j.Kind == model.Int32 {
		return b.AddVoxels(ctx, points, j.chunkOptions(mask)...)
	}
	return b.AddPoints(ctx, points, j.chunkOptions(mask)...)
}

func (s stagedJob) build(ctx context.Context, t tester, e *grid.Engine, skipped *skipCounts) (g *grid.Grid, err error) {
	if s.split != nil {
		return s.split.build(ctx, e, s.Kind, s.points.all(t), append(s.options(skipped), grid.WithMask(s.mask.all(t))))
	}
	if !s.Chunked {
		return s.buildFrom(ctx, e, s.points.all(t), s.mask.all(t), skipped)
	}
	builder, err := e.NewBuilder(s.transform, s.options(skipped)...)
	if err != nil {
		return nil, err
	}
	defer func() { require(t, builder.Close()) }()
	from := 0
	for i, to := range append(slices.Clone(s.Cuts), len(s.Rows)) {
		if err := s.add(ctx, builder, s.points.rows(t, from, to), s.mask.rows(t, from, to)); err != nil {
			return nil, err
		}
		if from = to; s.BuildAtCuts && i < len(s.Cuts) {
			early, err := builder.Build(ctx)
			if err != nil {
				return nil, err
			}
			if err := errors.Join(judgeGrid(t.Context(), e, early, s.prefix(to).answer().buffer), early.Close()); err != nil {
				return nil, fmt.Errorf("after %d rows: %w", to, err)
			}
		}
	}
	return builder.Build(ctx)
}

// check builds the job, and requires the model's answer and intact input. It
// returns the grid, which is closed at the end of the test, or nil if the job
// has rightly failed.
func (j job) check(t tester, e *grid.Engine, l layout, want answer) *grid.Grid {
	t.Helper()
	return j.stage(t, e, l).check(t, e, want)
}

func (s stagedJob) check(t tester, e *grid.Engine, want answer) *grid.Grid {
	t.Helper()
	var skipped skipCounts
	g, err := s.build(t.Context(), t, e, &skipped)
	closeAtEnd(t, g)
	switch wanted := (skipCounts{want.NonFinite, want.OutOfRange}); {
	case want.BadRow >= 0:
		err = s.judgeFailure(err, want.BadRow)
	case err == nil && skipped != wanted:
		err = fmt.Errorf("the build skipped %+v, want %+v", skipped, wanted)
	case err == nil:
		err = errors.Join(judgeSpace(g.Space(), e.Space()), judgeGrid(t.Context(), e, g, want.buffer))
	}
	if err != nil {
		t.Fatalf("%d rows of %v, masked: %t, laid out as %+v:\n%v", len(s.Rows), s.Kind, s.Mask != nil, s.layout, err)
	}
	s.points.requireIntact(t, e)
	s.mask.requireIntact(t, e)
	return g
}

func (j job) judgeFailure(err error, row int) error {
	want := j.Rows[row]
	if j.Kind == model.Float32 {
		want = [3]float64{float64(float32(want[0])), float64(float32(want[1])), float64(float32(want[2]))}
	}
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	if bad, ok := errors.AsType[*grid.PointError](err); ok && bad.Row == row && slices.EqualFunc(bad.Position[:], want[:], same) {
		return nil
	}
	return fmt.Errorf("want a PointError for point %d at %v, got %s", row, want, fmt.Sprint(err))
}

// checkEveryWay is check from each side, in one call and in two chunks. It
// calls also with each grid, if also is not nil.
func (s *engineSuite) checkEveryWay(t tester, e *grid.Engine, j job, also func(*grid.Grid) error) {
	t.Helper()
	want := j.answer()
	for _, uploaded := range s.sides() {
		for _, l := range []layout{{Uploaded: uploaded}, {Uploaded: uploaded, Chunked: true, Cuts: []int{len(j.Rows) / 2}}} {
			g := j.check(t, e, l, want)
			if also != nil {
				require(t, also(g))
			}
			require(t, g.Close())
		}
	}
}
