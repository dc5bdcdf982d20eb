package cuda

import (
	"math/bits"
	"slices"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/dilate.cu and filter.cu.

var (
	markDilatedKernel   = declare("dilate", "mark_dilated")
	writeDilatedKernel  = declare("dilate", "write_dilated")
	markFilteredKernel  = declare("filter", "mark_filtered")
	writeFilteredKernel = declare("filter", "write_filtered")
	markErodedKernel    = declare("filter", "mark_eroded")
	writeErodedKernel   = declare("filter", "write_eroded")
)

func (g *gpu) Dilate(call *backend.Call, in []backend.Grid, offsets backend.Stencil, headers []layout.Header) (backend.Grids, error) {
	type dilate struct {
		inputs  inputs
		offsets backend.Stencil
		_       uint32
	}
	list, mirrored := listInputs(in), backend.Stencil(bits.Reverse32(uint32(offsets))>>5)
	return g.assemble(call, headers, func(j *job) source {
		return source{
			parameters: list.bytes(), likelyLowers: withMargin(list.total.Lowers), mostLowers: 8 * list.total.Leaves,
			mark: func(t *topology) error {
				return launchWith(j, markDilatedKernel, threads(list.total.Leaves), dilate{inputs: list.at(t.parameters()), offsets: offsets}, t)
			},
			marked: refuseOutOfRange,
			finish: func(a *assembly, leaves work) error {
				return launchWith(j, writeDilatedKernel, leaves, dilate{inputs: list.at(a.topology.parameters()), offsets: mirrored}, a)
			},
		}
	})
}

// withMargin guesses the lower nodes of a grid that has grown a little.
func withMargin(lowers int) int { return lowers + lowers/4 + 1024 }

func refuseOutOfRange(s *status) error {
	if s.outOfRange != 0 {
		return backend.ErrOutOfRange
	}
	return nil
}

type filterArgs struct {
	inputs  inputs
	others  uintptr
	rows    array
	box     layout.Box
	offsets backend.Stencil
	kind    backend.FilterKind
}

func (g *gpu) Filter(call *backend.Call, in []backend.Grid, filter backend.Filter, headers []layout.Header) (backend.Grids, error) {
	list := listInputs(in)
	mark, write := markFilteredKernel, writeFilteredKernel
	if filter.Kind == backend.KeepInterior {
		mark, write = markErodedKernel, writeErodedKernel
	}
	args := func(t *topology) filterArgs {
		own := list.at(t.parameters())
		return filterArgs{own, own.end(), arrayOf(filter.Rows), filter.Box, filter.Stencil, filter.Kind}
	}
	return g.assemble(call, headers, func(j *job) source {
		return source{
			parameters:   slices.Concat(list.bytes(), listInputs(filter.Others).bytes()),
			likelyLowers: list.total.Lowers, mostLowers: list.total.Lowers,
			mark:   func(t *topology) error { return launchWith(j, mark, threads(list.total.Leaves), args(t), t) },
			finish: func(a *assembly, leaves work) error { return launchWith(j, write, leaves, args(&a.topology), a) },
		}
	})
}
