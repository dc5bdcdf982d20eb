package conformance

import (
	"context"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// testForeignInputs requires that only the voxels, the transform and the name of
// an input reach a result, whoever wrote it.
func (s *engineSuite) testForeignInputs(t *testing.T, _ *grid.Engine) {
	own := model.Grid{Voxels: model.SetOf(blot(home, 9)...), Map: skewFrame.model, Name: "theirs", Checksum: true}
	s.run(t, "a checksum is dropped", func(t *testing.T, e *grid.Engine) { checkForeign(t, e, own.Bytes()) })
	s.run(t, "table entries without a child are not followed", func(t *testing.T, e *grid.Engine) {
		buffer := own.Bytes()
		model.Litter(buffer, uint64(len(own.Voxels)))
		model.AddChecksum(buffer)
		checkForeign(t, e, buffer)
	})
	s.run(t, "a grid that vouches for neither order nor boxes", func(t *testing.T, e *grid.Engine) {
		const flagsAt = 20
		buffer := own.Bytes()
		buffer[flagsAt] = 0
		model.AddChecksum(buffer)
		checkForeign(t, e, buffer)
	})
}

func checkForeign(t *testing.T, e *grid.Engine, buffer []byte) {
	c, host := calculator{t: t, e: e}, borrowGrid(t, buffer)
	in := model.Grid{Voxels: model.Set{}, Map: model.HeaderOf(buffer).Map, Name: host.Name()}
	accessor, err := host.Accessor()
	require(t, err)
	for v := range accessor.Voxels() {
		in.Voxels.Add(model.Voxel{v.X, v.Y, v.Z})
	}
	require(t, accessor.Close())
	// The second operand has another name, and looks into nodes that the first lacks.
	second := batch{{frame{host.Transform(), in.Map}, listOf(in.Voxels)}}.nearby(5)
	g, other := c.kept(e.Upload(t.Context(), host)), second.build(t, e)
	for _, step := range []steps.Step{steps.Dilate(grid.Face, 1), steps.Erode(grid.Vertex, 1), steps.Coarsen(grid.Cube(2)), steps.Merge(1), steps.Subtract()} {
		want, _ := step.Apply(model.Batch{in}, second.grids())
		gridCall{want.Bytes(), func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
			return step.Run(ctx, e, steps.Operands{Grid: g, Others: []*grid.Grid{other}})
		}}.check(t, e)
	}
	requireList(t, "Intersect", c.list(c.common(other, g)), second.grids()[0].Voxels.Intersect(in.Voxels).Sorted()...)
}
