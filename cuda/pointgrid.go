package cuda

import (
	"fmt"
	"math/bits"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/round"
)

// The host side of csrc/pointgrid.cu.

var (
	keyPointsKernels   = declareForPoints("pointgrid", "key_points")
	fillSortedKernel   = declare("pointgrid", "fill_sorted")
	listSortedKernel   = declare("pointgrid", "list_sorted")
	weighLeavesKernel  = declare("pointgrid", "weigh_leaves")
	encodePointsKernel = declare("pointgrid", "encode_points")
)

type items struct {
	at                     uintptr
	count, leaves, rowBits int
}

type sortedArgs struct {
	items                        items
	leaves, order, ends, figures uintptr
}

type figures struct{ points, voxels, fullestVoxel, fullestLeaf uint32 }

// pointSort is the state of one SortPoints.
type pointSort struct {
	feed *feed
	args sortedArgs
	// The sort ends in one of two buffers, and the other takes the results.
	sorted, spare alloc.Block
}

func (g *gpu) SortPoints(call *backend.Call, points backend.Points, header layout.Header) (backend.SortedPoints, error) {
	headers := []layout.Header{header}
	s := pointSort{feed: newFeed(points, []int{0, points.XYZ.Rows}, headers)}
	none := backend.Packed(alloc.Block{}, backend.Uint32, 0, 1)
	result := backend.SortedPoints{Order: none, Ends: none}
	var err error
	result.Topology, err = g.assemble(call, headers, func(j *job) source {
		src := j.pointSource(s.feed, &result.Skipped)
		src.bypass = nil
		src.fill = func(a *assembly, counts layout.Counts) error { return s.fill(j, a, counts) }
		return src
	})
	if err != nil || s.sorted.IsNull() {
		return result, err
	}
	return result, g.run(call, func(j *job) error { return s.list(j, &result) })
}

func (s *pointSort) fill(j *job, a *assembly, counts layout.Counts) error {
	const slotBits, itemSize, rowsPerThread = 9, 8, 4
	rows := s.feed.points.XYZ.Rows
	s.args.items = items{count: rows, leaves: counts.Leaves, rowBits: bits.Len(uint(rows - 1))}
	itemBits := s.args.items.rowBits + slotBits + bits.Len(uint(counts.Leaves))
	if itemBits > 64 {
		return fmt.Errorf("%d points in %d leaves are too many to order on a GPU, where their product is limited to about 2^54; "+
			"split the points, or use a larger voxel size", rows, counts.Leaves)
	}
	var buffers [2]alloc.Block
	for i := range buffers {
		var err error
		if buffers[i], err = j.Alloc(round.Up(rows, rowsPerThread) * itemSize); err != nil {
			return err
		}
	}
	s.args.items.at = buffers[0].Device
	if err := s.feed.pass(j, func(p pointsArgs) error {
		return launchWith(j, keyPointsKernels[s.feed.points.XYZ.Scalar], p.work(), p, &struct {
			assembly
			items
		}{*a, s.args.items})
	}); err != nil {
		return err
	}
	last, err := j.sort([2]uintptr{buffers[0].Device, buffers[1].Device}, rows, s.args.items.rowBits, itemBits)
	if err != nil {
		return err
	}
	s.sorted, s.spare = buffers[last], buffers[1-last]
	s.args.items.at, s.args.leaves = s.sorted.Device, a.result+uintptr(counts.FirstLeaf())
	launch(j, fillSortedKernel, threads(rows), &s.args)
	return j.err
}

func (s *pointSort) list(j *job, result *backend.SortedPoints) (err error) {
	rows, reported := s.args.items.count, make([]figures, 1)
	s.args.order, s.args.ends = s.spare.Device, s.spare.Device+uintptr(4*rows)
	if s.args.figures, err = j.put(bytesOf(reported...)); err != nil {
		return err
	}
	launch(j, listSortedKernel, threads(rows), &s.args)
	launch(j, weighLeavesKernel, warps(s.args.items.leaves), &s.args)
	j.Release(s.sorted)
	err = j.download(hostArray(bytesOf(reported...)), s.args.figures)
	result.Order.Device, result.Order.Rows = s.args.order, int(reported[0].points)
	result.Ends.Device, result.Ends.Rows = s.args.ends, int(reported[0].voxels)
	result.FullestVoxel, result.FullestLeaf = int(reported[0].fullestVoxel), int(reported[0].fullestLeaf)
	return err
}

func (g *gpu) EncodePoints(call *backend.Call, points, order backend.Array, m *layout.Map, encoding backend.PointEncoding, encoded backend.Array) error {
	args := struct {
		points, order, encoded array
		count                  int
		encoding               backend.PointEncoding
		isFloat64              uint32
	}{arrayOf(points), arrayOf(order), arrayOf(encoded), order.Rows, encoding, uint32(boolWord(points.Scalar == backend.Float64))}
	return g.run(call, func(j *job) error { return launchWith(j, encodePointsKernel, threads(order.Rows), args, m) })
}
