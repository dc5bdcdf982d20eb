package conformance

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// edgeCases give, for each end of int32, the last coordinate whose image is
// inside. They are worked out by hand.
var edgeCases = []struct {
	step            steps.Step
	lowest, highest int32
}{
	{steps.Dilate(grid.Face, 1), least + 1, greatest - 1},
	{steps.Dilate(grid.Edge, 2), least + 2, greatest - 2},
	{steps.Dilate(grid.Vertex, 3), least + 3, greatest - 3},
	{steps.Pad(-9, 0), least + 9, greatest},
	{steps.Dual(), least, greatest - 1},
	{steps.Refine(grid.Cube(2)), -1 << 30, 1<<30 - 1},
	{steps.Refine(grid.Cube(3)), -715827882, 715827881},
	{steps.Coarsen(grid.Cube(3)), least, greatest},
	{steps.Conv(grid.Cube(4), grid.Cube(1)), least + 2, greatest - 1},
	{steps.Conv(grid.Cube(5), grid.Cube(2)), least, greatest},
	{steps.ConvTranspose(grid.Cube(3), grid.Cube(2)), -1<<30 + 1, 1<<30 - 1},
	{steps.ConvTranspose(grid.Cube(2), grid.Cube(3)), -715827882, 715827882},
}

func (s *engineSuite) testEdges(t *testing.T, _ *grid.Engine) {
	for n, edge := range edgeCases {
		s.run(t, edge.step.String(), func(t *testing.T, e *grid.Engine) {
			for turn := range s.scaled(1, 3) {
				for outward, last := range map[int32]int32{-1: edge.lowest, 1: edge.highest} {
					v, axis := model.Voxel{100, 100, 100}, (n+turn)%3
					v[axis] = last
					inside := stepCase{step: edge.step, in: single([]model.Voxel{v})}
					want := inside.want()
					if want == nil {
						t.Fatalf("the model takes %v outside int32", v)
					}
					inside.stage(t, e).check(t, e, want)
					if v[axis] += outward; last != least && last != greatest {
						stepCase{step: edge.step, in: batchOf(nil, []model.Voxel{v})}.stage(t, e).check(t, e, nil)
					}
				}
			}
		})
	}
	s.run(t, "a voxel that one axis drops cannot leave by another", func(t *testing.T, e *grid.Engine) {
		for _, y := range []int32{5, 6} {
			stepCase{step: steps.Conv(grid.Extent{3, 1, 1}, grid.Extent{1, 2, 1}), in: single([]model.Voxel{{greatest, y, 0}})}.check(t, e)
		}
	})
	s.run(t, "a result far outside is refused before it is made", func(t *testing.T, e *grid.Engine) {
		for _, step := range []steps.Step{
			steps.Pad(0, greatest), steps.Dilate(grid.Vertex, greatest), steps.Refine(grid.Cube(1 << 30)),
			steps.ConvTranspose(grid.Cube(1), grid.Cube(greatest)),
		} {
			stepCase{step: step, in: single([]model.Voxel{home})}.stage(t, e).check(t, e, nil)
		}
	})
	for axis := range s.scaled(1, 3) {
		s.run(t, fmt.Sprintf("the ends of axis %d are not neighbours", 2-axis), func(t *testing.T, e *grid.Engine) {
			centre := model.Voxel{60, 60, 60}
			centre[2-axis] = least
			in := single(cubeAround(centre, 8)) // which wraps around
			for _, step := range []steps.Step{steps.Erode(grid.Face, 1), steps.Erode(grid.Vertex, 2), steps.Shrink(-1, 2), steps.InnerDual()} {
				caseOf(step, in).check(t, e)
			}
			o := newOperand(t, e, in)
			p := o.stageProbes(t, e, in.jobs(model.Int32), layout{})
			for _, q := range []query{
				p.neighbors(1, 0, false), o.kernelMap(o, grid.Cube(3), grid.Cube(1), false, false), o.kernelMap(o, grid.Cube(3), grid.Cube(1), true, false),
			} {
				q.check(t, e, layout{})
			}
			// Doubled, these would wrap onto active voxels.
			half := model.Voxel{30, 30, 30}
			half[2-axis] = 1 << 30
			coarse := newOperand(t, e, single(cubeAround(half, 3)))
			o.kernelMap(coarse, grid.Cube(3), grid.Cube(2), false, false).check(t, e, layout{})
			o.stageProbes(t, e, coarse.jobs(model.Int32), layout{}).neighbors(1, 1, false).check(t, e, layout{})
		})
	}
}

func (s *engineSuite) testArguments(t *testing.T, e *grid.Engine) {
	c := calculator{t, e, unitFrame}
	g, ctx := c.of(home), t.Context()
	refused := func(step steps.Step, others []*grid.Grid, words ...string) {
		t.Run(step.String()+" lacks "+words[0], func(t *testing.T) {
			result, err := step.Run(ctx, e, steps.Operands{Grid: g, Others: others})
			requireMessage(t, err, words...)
			if result != nil || errors.Is(err, grid.ErrOutOfRange) {
				t.Errorf("got the grid %v, and %v", result, err)
			}
		})
	}
	for _, bad := range []grid.Extent{{0, 1, 1}, {2, 2, -1}} {
		refused(steps.Refine(bad), nil, "factor", "1")
		refused(steps.Coarsen(bad), nil, "factor", "1")
		for _, conv := range []func(kernel, stride grid.Extent) steps.Step{steps.Conv, steps.ConvTranspose} {
			refused(conv(bad, grid.Cube(1)), nil, "kernel", "1")
			refused(conv(grid.Cube(1), bad), nil, "stride", "1")
		}
		_, err := e.KernelMap(ctx, g, g, bad, grid.Cube(1))
		requireMessage(t, err, "kernel", "1")
		_, err = e.TransposedKernelMap(ctx, g, g, grid.Cube(1), bad)
		requireMessage(t, err, "stride", "1")
	}
	elsewhere := batch{{uniformFrame(1, grid.Vec3{0, 0, 0.001}), nil}}.build(t, e)
	larger, pair := batch{{uniformFrame(1.001, grid.Vec3{}), nil}}.build(t, e), slices.Repeat(single(nil), 2).build(t, e)
	for _, step := range []steps.Step{steps.Merge(1), steps.Intersect(), steps.Subtract()} {
		refused(step, []*grid.Grid{elsewhere}, "transform")
		refused(step, []*grid.Grid{larger}, "transform")
		refused(step, []*grid.Grid{pair}, "member")
	}
	refused(steps.Merge(2), []*grid.Grid{g, larger}, "transform")
	refused(steps.Dilate(grid.Face, -1), nil, "steps")
	refused(steps.Erode(7, 1), nil, "26")
}
