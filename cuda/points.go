package cuda

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/points.cu.

var (
	markPointsKernels = declareForPoints("points", "mark_points")
	fillPointsKernels = declareForPoints("points", "fill_points")
)

type markPointsArgs struct {
	points   pointsArgs
	topology topology
}

type fillPointsArgs struct {
	points           pointsArgs
	assembly         assembly
	mostlyDuplicates uint64
}

func (g *gpu) Build(call *backend.Call, points backend.Points, offsets []int, headers []layout.Header) (
	grids backend.Grids, skipped backend.Skipped, err error,
) {
	err = g.run(call, func(j *job) (err error) {
		grids, err = j.assemble(headers, j.pointSource(newFeed(points, offsets, headers), &skipped))
		return err
	})
	return grids, skipped, err
}

func (j *job) pointSource(f *feed, skipped *backend.Skipped) source {
	rows, scalar := f.points.XYZ.Rows, f.points.XYZ.Scalar
	return source{
		parameters: bytesOf(f.spans...), likelyLowers: rows / 16, mostLowers: rows,
		mark: func(t *topology) error {
			f.bind(t.headers, t.status)
			return f.pass(j, func(p pointsArgs) { launch(j, markPointsKernels[scalar], p.work(), &markPointsArgs{p, *t}) })
		},
		marked: func(s *status) (err error) {
			*skipped, err = s.rejects(0)
			return err
		},
		fill: func(a *assembly, total layout.Counts) error {
			args := fillPointsArgs{assembly: *a}
			if rows > 2*total.Leaves*layout.LeafSlots {
				args.mostlyDuplicates = 1
			}
			return f.pass(j, func(p pointsArgs) {
				args.points = p
				launch(j, fillPointsKernels[scalar], p.work(), &args)
			})
		},
	}
}
