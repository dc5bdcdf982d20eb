package conformance

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/model"
)

func (s *engineSuite) testLimits(t *testing.T, _ *grid.Engine) {
	// Each of these voxels has a leaf, a lower and an upper node to itself.
	apart := func(n int) []model.Voxel { return lattice(model.Voxel{-500_000, -500_000, -500_000}, 10_000, n) }
	few := s.scaled(3000, 20_000)
	s.run(t, "far-flung voxels say how large the result would be", func(t *testing.T, e *grid.Engine) {
		s.requireTooLarge(t, e, voxelJob(apart(s.scaled(few, 1_000_000))), layout{Uploaded: true}, s.scaled(512<<20, 3<<30))
	})
	s.run(t, "so does a voxel size that is far too small", func(t *testing.T, e *grid.Engine) {
		j := jobAt(model.Float64, uniformFrame(1e-4, grid.Vec3{}), apart(few))
		s.requireTooLarge(t, e, j, layout{}, 512<<20)
		s.requireTooLarge(t, e, j, layout{Chunked: true, Cuts: []int{few / 2}}, 512<<20)
	})
	s.run(t, "a shape that no memory could hold is refused before any work", func(t *testing.T, e *grid.Engine) {
		block := s.zeros(t, 1024)
		for _, shape := range []grid.Shape{
			{Rows: 1 << 62, Width: 4},                    // the count wraps to 0
			{Rows: 1<<32 + 1, Width: 3, Stride: 1 << 32}, // and here the offset of the last row
		} {
			shape.Scalar = grid.Int32
			_, err := grid.BorrowArray(e.Space(), block, shape)
			requireMessage(t, err, "limit")
		}
		_, err := grid.BorrowArray(e.Space(), block, grid.Shape{Scalar: grid.Int32, Rows: 1<<32 + 1, Width: 3})
		requireMessage(t, err, fmt.Sprint((1<<32+1)*12), "1024")
	})
}

// requireTooLarge builds a job with a root tile for each row, under a limit.
func (s *engineSuite) requireTooLarge(t *testing.T, e *grid.Engine, j job, l layout, limit int) {
	t.Helper()
	limited, staged := alloc.Limit(s.Resource, limit), j.stage(t, e, l)
	err := attempt(t.Context(), t, e, limited, gridTrial(nil, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
		return staged.build(ctx, t, e, nil)
	}))
	if !errors.Is(err, alloc.ErrOutOfMemory) {
		t.Fatalf("want an out-of-memory error, got %v", err)
	}
	n := len(j.Rows)
	requireMessage(t, err, bytesize.Format(model.SizeOf(n, n, n)), "larger voxel")
	small := j.prefix(3)
	small.check(t, e.Using(limited), layout{}, small.answer())
}
