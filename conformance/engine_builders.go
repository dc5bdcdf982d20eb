package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// gridCall is a call whose input is in place, and the buffer that it must give.
type gridCall struct {
	want []byte
	call func(context.Context, *grid.Engine) (*grid.Grid, error)
}

func (c gridCall) trial() trial { return gridTrial(c.want, c.call) }

func (c gridCall) check(t tester, e *grid.Engine) {
	t.Helper()
	result, err := c.trial()(t.Context(), e)
	require(t, err)
	require(t, errors.Join(result.judge(t.Context()), result.Close()))
}

// boxCall builds a box, with flags if they are not nil. Of the job, only the frame and the options count.
func boxCall(t tester, e *grid.Engine, j job, b model.Box, flags []uint8, l layout) gridCall {
	options := j.options(nil)
	if flags != nil {
		options = append(options, grid.WithMask(maskTable(flags, l).lend(t, e, l.Uploaded).all(t)))
	}
	return gridCall{j.bufferOf(model.SetOfBox(b, flags)), func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
		return e.FromBox(ctx, steps.BoxOf(b), j.transform, options...)
	}}
}

func leavesCall(t tester, e *grid.Engine, j job, leaves []model.Leaf, l layout) gridCall {
	coordinates, words := columnsOf(leaves)
	origins := tableOf(grid.Int32, 3, coordinates, l).lend(t, e, l.Uploaded).all(t)
	masks := tableOf(grid.Uint64, 8, words, layout{Gap: l.MaskGap, Lead: l.MaskLead}).lend(t, e, l.Uploaded).all(t)
	return gridCall{j.bufferOf(model.SetOfLeaves(leaves...)), func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
		return e.FromLeaves(ctx, origins, masks, j.transform, j.options(nil)...)
	}}
}

// leavesAround has a row for each voxel, so some leaves repeat. One mask in three is empty.
func leavesAround(r *rand.Rand, voxels []model.Voxel) []model.Leaf {
	leaves := make([]model.Leaf, len(voxels))
	for i, v := range voxels {
		leaves[i].Origin = v
		for range r.IntN(3) {
			leaves[i].Mask[r.IntN(8)] = [...]uint64{1, 1 << 63, r.Uint64() & r.Uint64(), math.MaxUint64}[r.IntN(4)]
		}
	}
	return leaves
}

func stackCall(t tester, e *grid.Engine, parts ...batch) gridCall {
	var grids []*grid.Grid
	for _, part := range parts {
		grids = append(grids, part.build(t, e))
	}
	return gridCall{slices.Concat(parts...).grids().Bytes(), func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
		return e.Stack(ctx, grids...)
	}}
}

func memberCall(g *grid.Grid, b batch, i int) gridCall {
	return gridCall{b[i : i+1].grids().Bytes(), func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) { return e.Member(ctx, g, i) }}
}

// posedJob has points that a turn and a shift take to just beside the voxels'
// centres: clear of the faces, and of the planes at which the nearest eight change.
func posedJob(kind model.Kind, f frame, voxels []model.Voxel, seed uint64) job {
	r := seeded(seed)
	sinA, cosA := math.Sincos(7 * r.Float64())
	sinB, cosB := math.Sincos(7 * r.Float64())
	pose := model.Pose{{cosA, -sinA * cosB, sinA * sinB, 3 * r.Float64()}, {sinA, cosA * cosB, -cosA * sinB, -2}, {0, sinB, cosB, 0.7}}
	j := jobAt(kind, f, voxels)
	j.Pose = &pose
	for i, v := range voxels {
		var index grid.Vec3
		for axis := range index {
			index[axis] = float64(v[axis]) + [...]float64{-0.25, 0.25}[r.IntN(2)]
		}
		j.Rows[i] = [3]float64{}
		for row, world := range f.transform.ToWorld(index) {
			for axis := range 3 { // the inverse of a turn is its transpose
				j.Rows[i][axis] += pose[row][axis] * (world - pose[row][3])
			}
		}
	}
	return j
}

func drawFootprint(t *rapid.T, kind model.Kind) model.Footprint {
	if kind == model.Int32 {
		return oneOf(t, "footprint", model.OneVoxel, model.WholeLeaf)
	}
	return oneOf(t, "footprint", model.NearestEight, model.OneVoxel, model.WholeLeaf)
}

// drawBatchJob has bad points, masks and footprints, but no pose.
func (s *engineSuite) drawBatchJob(t *rapid.T, sameFrame bool) batchJob {
	b, kind, r := s.drawBatch(t), oneOf(t, "kind", allKinds...), seeded(drawSeed(t))
	footprint, masked, checksum := drawFootprint(t, kind), !usually(t, "unmasked"), !usually(t, "no checksum")
	bad, skips := oneOf(t, "bad values", 0, 1, 9), usually(t, "skip")
	for i := range b {
		if footprint == model.WholeLeaf {
			b[i].voxels = b[i].voxels[:min(len(b[i].voxels), 12)]
		}
		if sameFrame {
			b[i].frame = b[0].frame
		}
	}
	jobs := b.jobs(kind)
	for i := range jobs {
		j := &jobs[i]
		if j.Footprint, j.checksum = footprint, checksum; masked {
			j.Mask = randomMask(r, len(j.Rows), 1)
		}
		if kind != model.Int32 {
			j.roughen(r, b[i].voxels, bad*r.IntN(2))
			j.SkipNonFinite, j.SkipOutOfRange = skips, skips
		}
	}
	return jobs
}

func (s *engineSuite) testBuilders(t *testing.T, _ *grid.Engine) {
	s.run(t, "footprints", s.testFootprints)
	for _, scene := range s.scenes() {
		s.run(t, "batches/"+scene.name, func(t *testing.T, e *grid.Engine) {
			for i, uploaded := range s.sides() {
				jobs := scene.jobs(allKinds[(len(scene.batch)+i)%3])
				for m := range jobs {
					jobs[m].SkipOutOfRange = true // float32 rounds the top of int32 up
				}
				g := jobs.stage(t, e, layout{Uploaded: uploaded}).check(t, e, jobs.answer())
				require(t, judgeFileOfBatch(t.Context(), e, g, jobs))
			}
			g := scene.build(t, e)
			for _, i := range []int{0, len(scene.batch) / 2, len(scene.batch) - 1} {
				memberCall(g, scene.batch, i).check(t, e)
			}
			stackCall(t, e, single(nil), scene.batch).check(t, e)
		})
	}
	s.checkSome(t, "random batches", 5, 60, func(t *rapid.T, e *grid.Engine) {
		jobs := s.drawBatchJob(t, !usually(t, "a transform each"))
		l := drawLayout(t, len(jobs[0].Rows))
		jobs.stage(t, e, l).check(t, e, jobs.answer())
		jobs[0].check(t, e, l, jobs[0].answer())
	})
	s.checkSome(t, "random poses", 3, 30, func(t *rapid.T, e *grid.Engine) {
		var jobs batchJob
		kind, seed, posesDiffer := oneOf(t, "kind", bothFloats...), drawSeed(t), rapid.IntRange(0, 1).Draw(t, "poses differ")
		footprint := drawFootprint(t, kind)
		for i := range rapid.IntRange(1, 3).Draw(t, "members") {
			voxels := scatter(seeded(seed), home, 12, oneOf(t, "points", 100, 0, 5))
			jobs = append(jobs, posedJob(kind, nthFrame(int(seed)%8+i), voxels, seed+uint64(i*posesDiffer)))
			jobs[i].Footprint = footprint
		}
		l := drawLayout(t, len(jobs[0].Rows))
		jobs.stage(t, e, l).check(t, e, jobs.answer())
		jobs[0].check(t, e, l, jobs[0].answer())
	})
	drawOptions := func(t *rapid.T) job {
		return job{frame: drawFrame(t), name: oneOf(t, "name", "", "solid"), checksum: !usually(t, "no checksum")}
	}
	s.checkSome(t, "random boxes", 5, 60, func(t *rapid.T, e *grid.Engine) {
		b, voxels := model.Box{Min: s.drawAnchor(t)}, 1
		for axis, low := range b.Min {
			length := oneOf(t, "length", 9, 1, 8, 2, 17, 3, 0, []int{140, 24}[min(voxels/100, 1)])
			b.Min[axis] = min(max(low, least+1)-1, greatest-int32(length)) + 1
			b.Max[axis], voxels = b.Min[axis]+int32(length)-1, voxels*length
		}
		var flags []uint8
		if r := seeded(drawSeed(t)); rapid.Bool().Draw(t, "masked") {
			flags = randomMask(r, voxels, oneOf(t, "greatest flag", 1, 255))
			clear(flags[:voxels*oneOf(t, "quarters cleared", 0, 3, 4)/4])
		}
		boxCall(t, e, drawOptions(t), b, flags, drawLayout(t, 0)).check(t, e)
	})
	s.checkSome(t, "random leaves", 4, 50, func(t *rapid.T, e *grid.Engine) {
		r, voxels := seeded(drawSeed(t)), s.drawShape(t, s.drawAnchor(t))
		leavesCall(t, e, drawOptions(t), leavesAround(r, shuffled(r, voxels)[:min(len(voxels), 600)]), drawLayout(t, 0)).check(t, e)
	})
	s.checkSome(t, "random stacks", 1, 10, func(t *rapid.T, e *grid.Engine) {
		first, second := s.drawBatch(t), s.drawBatch(t)
		stackCall(t, e, first, second, first).check(t, e)
	})
}

// testFootprints takes each footprint across the borders of nodes, and to the ends of int32.
func (s *engineSuite) testFootprints(t *testing.T, e *grid.Engine) {
	for _, footprint := range []model.Footprint{model.NearestEight, model.WholeLeaf} {
		for _, kind := range allKinds {
			if kind == model.Int32 && footprint == model.NearestEight {
				continue
			}
			voxels := append(cubeAround(home, 3), model.Voxel{-1, 5, 5}, model.Voxel{127, 127, 127}, model.Voxel{least, 7, 8})
			j := jobAt(kind, unitFrame, voxels[:len(voxels)-s.scaled(3, 0)])
			j.Footprint = footprint
			s.checkEveryWay(t, e, j, nil)
		}
		for i, value := range []float64{greatest, greatest, greatest, least - 0.25, least - 0.25, least - 0.25, greatest - 0.25, least, math.NaN()} {
			row := [3]float64{3, 3, 3}
			row[i%3] = value
			j := job{Points: model.Points{Kind: model.Float64, Rows: [][3]float64{row}, Footprint: footprint, SkipOutOfRange: i%2 == 1}, frame: unitFrame}
			j.check(t, e, layout{Uploaded: true}, j.answer())
		}
	}
}

// judgeFileOfBatch checks each member's transform, and that a file has each member as a grid.
func judgeFileOfBatch(ctx context.Context, e *grid.Engine, g *grid.Grid, jobs batchJob) error {
	for i, transform := range g.Transforms() {
		if transform != jobs[i].transform {
			return fmt.Errorf("member %d has the transform %v, want %v", i, transform, jobs[i].transform)
		}
	}
	return inspectGrid(ctx, e, g, func(host *grid.Grid, _ []byte) error {
		read, err := throughFile(ctx, host)
		if err == nil && len(read) != len(jobs) {
			return fmt.Errorf("the file has %d grids, want %d", len(read), len(jobs))
		}
		for i, one := range read {
			err = errors.Join(err, judgeGrid(ctx, e, one, jobs[i].answer().buffer), one.Close())
		}
		return err
	})
}
