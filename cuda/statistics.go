package cuda

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/statistics.cu.

var measureKernel = declare("statistics", "measure")

type measuredGrid struct {
	start  uintptr
	counts layout.Counts
	firsts [layout.RootLevel + 1]int
}

type measureArgs struct {
	grids, moments, childMoments         uintptr
	nodes                                int
	gridCount, level, flags, withMoments uint32
	format                               layout.Format
}

func (g *gpu) Measure(call *backend.Call, grids backend.Grids, f *layout.Format, withMoments bool) error {
	const momentsSize = 3 * 8
	list := make([]measuredGrid, len(grids.Counts))
	var nodes [layout.RootLevel + 1]int
	for i, c := range grids.Counts {
		list[i] = measuredGrid{grids.Block.Device + uintptr(grids.Offsets[i]), c, nodes}
		for level, n := range [...]int{c.Leaves, c.Lowers, c.Uppers, 1} {
			nodes[level] += n
		}
	}
	args := measureArgs{gridCount: uint32(len(list)), flags: backend.StatisticFlags(withMoments), withMoments: uint32(boolWord(withMoments)), format: *f}
	return g.run(call, func(j *job) (err error) {
		var scratch parts
		var moments [len(nodes)]uintptr
		for level := 0; level < len(nodes) && withMoments; level++ {
			scratch.add(&moments[level], nodes[level]*momentsSize)
		}
		if _, err = scratch.allocate(j.Memory); err != nil {
			return err
		}
		if args.grids, err = j.put(bytesOf(list...)); err != nil {
			return err
		}
		for level, n := range nodes {
			args.level, args.nodes, args.moments, args.childMoments = uint32(level), n, moments[level], args.moments
			launch(j, measureKernel, warps(n), &args)
		}
		return nil
	})
}
