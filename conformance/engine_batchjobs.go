package conformance

import (
	"context"
	"slices"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// batchJob is a job for each member. They differ only in rows, mask, pose and frame.
type batchJob []job

// joined returns one job with the rows of all, and where each member's begin.
func (b batchJob) joined() (all job, offsets []int) {
	all, offsets = b[0], []int{0}
	all.Rows, all.Mask = nil, nil
	for _, j := range b {
		all.Rows, all.Mask = append(all.Rows, j.Rows...), append(all.Mask, j.Mask...)
		offsets = append(offsets, len(all.Rows))
	}
	return all, offsets
}

func (b batchJob) answer() answer {
	total, grids, first := answer{Binned: model.Binned{BadRow: -1}}, model.Batch{}, 0
	for _, j := range b {
		one := j.Bin(j.model)
		if one.BadRow >= 0 {
			return answer{Binned: model.Binned{BadRow: first + one.BadRow}}
		}
		total.NonFinite, total.OutOfRange, first = total.NonFinite+one.NonFinite, total.OutOfRange+one.OutOfRange, first+len(j.Rows)
		grids = append(grids, model.Grid{Voxels: one.Voxels, Map: j.model, Name: j.name, Checksum: j.checksum})
	}
	total.buffer = grids.Bytes()
	return total
}

// stage ignores the layout's chunks. Where all members have the same transform
// or pose, it is given once.
func (b batchJob) stage(t tester, e *grid.Engine, l layout) stagedJob {
	t.Helper()
	all, offsets := b.joined()
	l.Chunked = false
	staged := all.stage(t, e, l)
	staged.split = &split{offsets: offsets}
	for _, j := range b {
		staged.split.transforms = append(staged.split.transforms, j.transform)
		if j.Pose != nil {
			staged.split.poses = append(staged.split.poses, grid.Pose(*j.Pose))
		}
	}
	staged.split.transforms, staged.split.poses = onceIfSame(staged.split.transforms), onceIfSame(staged.split.poses)
	return staged
}

func onceIfSame[T comparable](values []T) []T {
	if distinct := slices.Compact(slices.Clone(values)); len(distinct) == 1 {
		return distinct
	}
	return values
}

// split is how the rows of a staged job divide among the members of a batch.
type split struct {
	offsets    []int
	transforms []grid.Transform
	poses      []grid.Pose
}

func (s *split) build(ctx context.Context, e *grid.Engine, kind model.Kind, points *grid.Array, options []grid.BuildOption) (*grid.Grid, error) {
	if kind == model.Int32 {
		return e.FromVoxelBatch(ctx, points, s.offsets, s.transforms, options...)
	}
	if s.poses != nil {
		options = append(options, grid.WithPose(s.poses...))
	}
	return e.FromPointBatch(ctx, points, s.offsets, s.transforms, options...)
}
