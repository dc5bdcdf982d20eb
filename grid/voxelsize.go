package grid

import (
	"cmp"
	"context"
	"fmt"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// Density is a voxel size, and the points that the fullest voxel then holds.
type Density struct {
	VoxelSize float64
	Fullest   int
}

func (d Density) less(other Density) bool {
	return cmp.Or(cmp.Compare(d.Fullest, other.Fullest), cmp.Compare(d.VoxelSize, other.VoxelSize)) < 0
}

type searchLimits struct{ tolerance, tries int }

// WithSearchLimits lets [Engine.FindVoxelSize] stop within tolerance points of
// its target, or after so many tries. The defaults are 1 and 10.
func WithSearchLimits(tolerance, tries int) BuildOption {
	return func(o *buildOptions) { o.search = &searchLimits{tolerance, tries} }
}

// FindVoxelSize searches, as NanoVDB does, for the edge of cubic voxels about
// the origin of which the fullest holds target points, at least 2. It starts at 1,
// and each try sorts the points once. It returns its last try, near the target or
// not: no size parts duplicate points. A size at which a point would lie outside
// int32 ends the search with the try before.
//
// The options are WithSearchLimits, WithMask, WithPose and those that skip points.
func (e *Engine) FindVoxelSize(ctx context.Context, points *Array, target int, options ...BuildOption) (Density, error) {
	o := collect(options)
	limits := cmp.Or(o.search, &searchLimits{tolerance: 1, tries: 10})
	o.search = nil
	var found Density
	err := e.run(ctx, "voxelsize", func(op *operation) error {
		switch {
		case target < 2:
			return fmt.Errorf("the target is %d points for a voxel; give at least 2", target)
		case limits.tolerance < 0 || limits.tries < 1:
			return fmt.Errorf("the search has a tolerance of %d and %d tries; give at least 0 and 1", limits.tolerance, limits.tries)
		}
		input, _, err := op.readPointsToSort(points, Uniform(1), o)
		if err != nil {
			return err
		}
		found, err = op.searchDensity(input, target, *limits, o)
		return err
	})
	if err != nil {
		return Density{}, err
	}
	return found, nil
}

func (op *operation) searchDensity(input backend.Points, target int, limits searchLimits, o *buildOptions) (Density, error) {
	first, err := op.tryVoxelSize(input, 1, o)
	if err != nil {
		return Density{}, op.describeBadPoint(err, input, 0)
	}
	input.SkipOutOfRange = true // from now on such a point only ends the search
	last, skipped := Density{1, first.FullestVoxel}, first.Skipped
	search := densitySearch{target: min(target, first.Order.Rows), below: Density{0, 1}}
	for try := 1; try < limits.tries && max(last.Fullest-search.target, search.target-last.Fullest) > limits.tolerance; try++ {
		size := search.next(last)
		if usable := Uniform(size).Validate() == nil; !usable {
			break
		}
		sorted, err := op.tryVoxelSize(input, size, o)
		if err != nil {
			return Density{}, fmt.Errorf("at the voxel size %g: %w", size, err)
		}
		if sorted.Skipped.OutOfRange > skipped.OutOfRange {
			break
		}
		last, skipped = Density{size, sorted.FullestVoxel}, sorted.Skipped
	}
	o.report(skipped)
	return last, nil
}

// tryVoxelSize returns the figures of a sort, whose memory it has freed.
func (op *operation) tryVoxelSize(input backend.Points, size float64, o *buildOptions) (sorted backend.SortedPoints, err error) {
	headers := []layout.Header{layout.NewHeader("", Uniform(size).m)}
	if input.Maps, err = o.posedMaps(headers); err != nil {
		return sorted, err
	}
	mark := op.Mark()
	sorted, err = op.backend.SortPoints(&op.Call, input, headers[0])
	return sorted, backend.First(err, op.FreeSince(mark))
}

// densitySearch keeps the nearest tries on either side of its target.
type densitySearch struct {
	target       int
	below, above Density // above is zero until a try has been too full
}

// next returns the size to try after one that missed.
func (s *densitySearch) next(last Density) float64 {
	if last.Fullest < s.target && s.below.less(last) {
		s.below = last
	} else if last.Fullest > s.target && (s.above.Fullest == 0 || last.less(s.above)) {
		s.above = last
	}
	switch low, high := s.below, s.above; {
	case high.Fullest > 0:
		// The conversions forbid fusing, so that every processor tries the same sizes.
		sum := float64(low.VoxelSize*float64(high.Fullest-s.target)) + float64(high.VoxelSize*float64(s.target-low.Fullest))
		return sum / float64(high.Fullest-low.Fullest)
	case last.Fullest > 1:
		return last.VoxelSize * (float64(s.target-1) / float64(last.Fullest-1))
	}
	return 10 * last.VoxelSize
}
