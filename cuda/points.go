package cuda

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/points.cu and bulk.cu.

var (
	markPointsKernels = declareForPoints("points", "mark_points")
	fillPointsKernels = declareForPoints("points", "fill_points")
	markBulkKernels   = declareForPoints("bulk", "mark_bulk")
	fillBulkKernels   = declareForPoints("bulk", "fill_bulk")
)

// mostMergedLeaves keeps the key of a Merger within 32 bits.
const mostMergedLeaves = 1 << 28

type fillPointsArgs struct {
	assembly                   assembly
	mostlyDuplicates, mayMerge uint32
}

func (g *gpu) Build(call *backend.Call, points backend.Points, offsets []int, headers []layout.Header) (backend.Grids, backend.Skipped, error) {
	var skipped backend.Skipped
	grids, err := g.assemble(call, headers, func(j *job) source { return j.pointSource(newFeed(points, offsets, headers), &skipped) })
	return grids, skipped, err
}

// isBulk reports whether each block would see enough points to pay for filling its window.
func (j *job) isBulk(f *feed) bool {
	const rowsEach = 32 << 10
	return f.points.XYZ.Host == nil && f.args.grids == 1 && f.points.XYZ.Rows >= rowsEach*j.driver.Multiprocessors
}

func (j *job) pointSource(f *feed, skipped *backend.Skipped) source {
	rows, scalar := f.points.XYZ.Rows, f.points.XYZ.Scalar
	mark, fill := markPointsKernels[scalar], fillPointsKernels[scalar]
	if j.isBulk(f) {
		mark, fill = markBulkKernels[scalar], fillBulkKernels[scalar]
	}
	isScattered := false
	src := source{
		parameters: f.parameters(), likelyLowers: unpaidLowers(rows / 20), mostLowers: rows * leavesPerPoint(f.points),
		mark: func(t *topology) error {
			f.bind(t.parameters(), t.status)
			f.args.isSampled = boolWord(t.hasRoom == 0 && j.mayTakeNotes(f))
			return f.pass(j, func(p pointsArgs) error { return launchWith(j, mark, p.work(), p, t) })
		},
		marked: func(s *status) (err error) {
			isScattered = s.scatter > 0
			*skipped, err = s.rejects(0)
			return err
		},
	}
	if f.points.Footprint == backend.WholeLeaf {
		src.finish = func(a *assembly, leaves work) error {
			launch(j, writeWholeLeavesKernel, leaves, a)
			return j.err
		}
		return src
	}
	src.bypass = func(a *assembly, counts layout.Counts) bool { return isScattered && j.leavesFromNotes(f, a, counts) }
	src.fill = func(a *assembly, most layout.Counts) error {
		args := fillPointsArgs{*a, uint32(boolWord(rows > 2*most.Leaves*layout.LeafSlots)), uint32(boolWord(most.Leaves <= mostMergedLeaves))}
		return f.pass(j, func(p pointsArgs) error { return launchWith(j, fill, p.work(), p, &args) })
	}
	return src
}
