package cuda

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/leaves.cu.

var (
	markLeafListKernel     = declare("leaves", "mark_leaf_list")
	fillLeafListKernel     = declare("leaves", "fill_leaf_list")
	markBoxKernel          = declare("leaves", "mark_box")
	writeBoxKernel         = declare("leaves", "write_box")
	writeWholeLeavesKernel = declare("leaves", "write_whole_leaves")
)

func (g *gpu) FromLeaves(call *backend.Call, origins, masks backend.Array, offsets []int, headers []layout.Header) (backend.Grids, error) {
	type leafList struct {
		origins, masks array
		offsets        uintptr
		grids          int
	}
	at := func(t *topology) leafList {
		return leafList{arrayOf(origins), arrayOf(masks), t.parameters(), len(headers)}
	}
	rows := threads(origins.Rows)
	return g.assemble(call, headers, func(j *job) source {
		return source{
			parameters: bytesOf(offsets...), likelyLowers: unpaidLowers(origins.Rows / 4), mostLowers: origins.Rows,
			mark: func(t *topology) error { return launchWith(j, markLeafListKernel, rows, at(t), t) },
			fill: func(a *assembly, _ layout.Counts) error {
				return launchWith(j, fillLeafListKernel, rows, at(&a.topology), a)
			},
		}
	})
}

func (g *gpu) FromBox(call *backend.Call, box layout.Box, flags backend.Array, header layout.Header) (backend.Grids, error) {
	nodes := func(shift int) float64 {
		count := 1.0
		for axis := range box.Min {
			count *= float64(box.Max[axis]>>shift - box.Min[axis]>>shift + 1)
		}
		return count
	}
	if flags.Rows == 0 && nodes(layout.LowerShift) > backend.MaxLowers {
		return backend.Grids{}, backend.ErrTooManyLowers
	}
	dense := struct {
		box   layout.Box
		flags array
	}{box, arrayOf(flags)}
	lowers := int(nodes(layout.LowerShift))
	return g.assemble(call, []layout.Header{header}, func(j *job) source {
		return source{
			likelyLowers: unpaidLowers(lowers), mostLowers: lowers,
			mark: func(t *topology) error {
				return launchWith(j, markBoxKernel, threads(int(nodes(layout.LeafShift))), dense, t)
			},
			finish: func(a *assembly, leaves work) error { return launchWith(j, writeBoxKernel, leaves, dense, a) },
		}
	})
}
