package conformance

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// stepCase is an operator and its input.
type stepCase struct {
	step   steps.Step
	in     batch
	others []batch
	// rows is how flags and masks lie in memory.
	rows layout
}

// caseOf gives a step that takes further grids some that overlap the first.
func caseOf(step steps.Step, in batch) stepCase {
	c := stepCase{step: step, in: in}
	for i := range step.Others {
		c.others = append(c.others, in.nearby(uint64(i)))
	}
	return c
}

// want returns the model's buffer, or nil if the result would leave int32.
func (c stepCase) want() []byte {
	var others []model.Batch
	for _, other := range c.others {
		others = append(others, other.grids())
	}
	if out, ok := c.step.Apply(c.in.grids(), others...); ok {
		return out.Bytes()
	}
	return nil
}

// stagedStep is a step whose operands are in place, so that it can run on any view.
type stagedStep struct {
	stepCase
	operands steps.Operands
	lent     lentTable
}

func (c stepCase) stage(t tester, e *grid.Engine) stagedStep {
	t.Helper()
	staged := stagedStep{stepCase: c, operands: steps.Operands{Grid: c.in.build(t, e)}}
	for _, other := range c.others {
		staged.operands.Others = append(staged.operands.Others, other.build(t, e))
	}
	switch {
	case c.step.Flags != nil:
		staged.lent = maskTable(concatenated(c.in.grids(), c.step.Flags), c.rows).lend(t, e, true)
	case c.step.Masks != nil:
		staged.lent = tableOf(grid.Uint64, 8, concatenated(c.in.grids(), c.step.Masks), c.rows).lend(t, e, true)
	}
	staged.operands.Rows = staged.lent.all(t)
	return staged
}

// concatenated returns the rows of one member after those of another.
func concatenated[T any](grids model.Batch, rows func(model.Set) []T) (all []T) {
	for _, g := range grids {
		all = append(all, rows(g.Voxels)...)
	}
	return all
}

func (s stagedStep) run(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
	return s.step.Run(ctx, e, s.operands)
}

// check requires the buffer want, or ErrOutOfRange if that is nil, and intact input.
func (s stagedStep) check(t tester, e *grid.Engine, want []byte) {
	t.Helper()
	g, err := s.run(t.Context(), e)
	switch {
	case want == nil && errors.Is(err, grid.ErrOutOfRange):
		requireMessage(t, err, "int32")
		err = nil
	case want == nil:
		err = fmt.Errorf("want ErrOutOfRange, got %s", fmt.Sprint(err))
	case err == nil:
		err = errors.Join(judgeSpace(g.Space(), e.Space()), judgeGrid(t.Context(), e, g, want))
	}
	if err = errors.Join(err, g.Close()); err != nil {
		t.Fatalf("%v of %v:\n%v", s.step, s.in, err)
	}
	s.lent.requireIntact(t, e)
	if err := judgeGrid(t.Context(), e, s.operands.Grid, s.in.grids().Bytes()); err != nil {
		t.Fatalf("after %v, its input is wrong: %v", s.step, err)
	}
}

func (c stepCase) check(t tester, e *grid.Engine) {
	t.Helper()
	c.stage(t, e).check(t, e, c.want())
}

// plainSteps has each operator once, and again where an engine is likely to take another path.
func plainSteps() []steps.Step {
	return []steps.Step{
		steps.Dilate(grid.Face, 2), steps.Dilate(grid.Edge, 1), steps.Dilate(grid.Vertex, 1),
		steps.Erode(grid.Face, 1), steps.Erode(grid.Edge, 2), steps.Erode(grid.Vertex, 1),
		steps.Pad(-1, 2), steps.Shrink(-2, 1), steps.Dual(), steps.InnerDual(),
		steps.Merge(2), steps.Intersect(), steps.Subtract(),
		steps.Prune(steps.Sieve{Quarters: 2, Seed: 1}), steps.PruneLeaves(steps.Sieve{Quarters: 3, Shift: 2}),
		steps.Clip(model.Box{Min: model.Voxel{least, 3, 70}, Max: model.Voxel{home[0] + 18, home[1] + 2, greatest}}),
		steps.Refine(grid.Cube(2)), steps.Refine(grid.Extent{3, 1, 2}), steps.Coarsen(grid.Cube(2)), steps.Coarsen(grid.Extent{3, 1, 10}),
		steps.Conv(grid.Extent{3, 4, 1}, grid.Extent{2, 1, 2}), steps.ConvTranspose(grid.Extent{3, 2, 1}, grid.Extent{2, 1, 3}),
	}
}

// unusualSteps have parameters that are neutral, or that pass the edge of a node.
func unusualSteps() []steps.Step {
	return []steps.Step{
		steps.Dilate(grid.Face, 0), steps.Erode(grid.Vertex, 0), steps.Pad(0, 0), steps.Shrink(0, 0), steps.Merge(0),
		steps.Refine(grid.Cube(1)), steps.Coarsen(grid.Cube(1)), steps.Conv(grid.Cube(1), grid.Cube(1)),
		steps.Dilate(grid.Face, 9), steps.Dilate(grid.Vertex, 9), steps.Pad(-17, 2), steps.Merge(9),
		steps.Erode(grid.Face, greatest), steps.Erode(grid.Vertex, greatest), steps.Shrink(least, greatest),
		steps.Refine(grid.Extent{9, 8, 17}), steps.Refine(grid.Extent{1, 2, 131}),
		steps.Coarsen(grid.Extent{8, 9, 16}), steps.Coarsen(grid.Extent{128, 129, 4097}), steps.Coarsen(grid.Extent{greatest, 1 << 30, 1}),
		steps.Conv(grid.Extent{300, 2, 1}, grid.Extent{1, 5, 1}), steps.Conv(grid.Extent{greatest, 1000, 30}, grid.Extent{greatest, 999, 9}),
		steps.ConvTranspose(grid.Extent{1, 140, 2}, grid.Extent{1, 3, 20}), steps.ConvTranspose(grid.Extent{2, 1, 3}, grid.Extent{1, 1, 1 << 20}),
	}
}

func (s *engineSuite) testOperators(t *testing.T, _ *grid.Engine) {
	runCase := func(group string, c stepCase) {
		s.run(t, group+"/"+c.step.String(), func(t *testing.T, e *grid.Engine) { c.check(t, e) })
	}
	for n, scene := range s.scenes() {
		for i, step := range plainSteps() {
			if thinned := s.short && len(scene.batch[len(scene.batch)-1].voxels) > 0 && len(scene.batch) > 1; !thinned || i%2 == 0 {
				c := caseOf(step, scene.batch)
				c.rows = layout{Gap: n % 2, Lead: n % 3, MaskGap: n % 2, MaskLead: n % 3}
				runCase(scene.name, c)
			}
		}
	}
	for _, step := range unusualSteps() {
		runCase("unusual parameters", caseOf(step, batchOf(cubeAround(home, 2))))
		runCase("unusual parameters and no voxels", caseOf(step, single(nil)))
	}
	for _, step := range []steps.Step{steps.Erode(grid.Face, 9), steps.Erode(grid.Vertex, 9), steps.Shrink(-1, 17), steps.Shrink(-19, 0)} {
		runCase("a solid block", caseOf(step, batchOf(cubeAround(home, 21))))
	}
	if !s.short {
		for _, step := range []steps.Step{
			steps.Dilate(grid.Face, 1), steps.Merge(1), steps.Subtract(), steps.Prune(steps.Sieve{Quarters: 1}),
			steps.Refine(grid.Extent{1, 2, 2}), steps.Coarsen(grid.Cube(2)),
		} {
			runCase("many leaves", caseOf(step, manyLeaves()))
		}
	}
}

func (s *engineSuite) testRandomOperators(t *testing.T, _ *grid.Engine) {
	for _, family := range stepFamilies {
		s.checkSome(t, family.name, 3, 25, func(t *rapid.T, e *grid.Engine) {
			s.drawCase(t, family.draw, s.scaled(4000, 12_000)).check(t, e)
		})
	}
}

// testAgainstTheCPU takes results too large for the model, and points so near
// the faces of voxels that it cannot say where a pose puts them.
func (s *engineSuite) testAgainstTheCPU(t *testing.T, _ *grid.Engine) {
	reference := newReference(t)
	s.checkSome(t, "operators", 6, 200, func(t *rapid.T, e *grid.Engine) {
		c := s.drawCase(t, stepFamilies[rapid.IntRange(0, 999).Draw(t, "family")%len(stepFamilies)].draw, s.scaled(20_000, 20_000_000))
		var want []byte
		if g, err := c.stage(t, reference).run(t.Context(), reference); !errors.Is(err, grid.ErrOutOfRange) {
			require(t, err)
			closeAtEnd(t, g)
			want = bytesOf(t, reference, g)
		}
		c.stage(t, e).check(t, e, want)
	})
	s.checkSome(t, "batch builds", 3, 60, func(t *rapid.T, e *grid.Engine) {
		jobs := s.drawBatchJob(t, false)
		if jobs[0].Kind != model.Int32 {
			for i := range jobs {
				jobs[i].Pose = &model.Pose{{1, 1e-7, 0, 0}, {-1e-7, 1, 0, 1e-9 * float64(i)}, {0, 0, 1, 0}}
			}
		}
		jobs.stage(t, e, drawLayout(t, 0)).check(t, e, jobs.stage(t, reference, layout{}).answerOf(t, reference))
	})
}
