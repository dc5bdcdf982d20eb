package cuda

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/spread.cu.

var (
	markSpreadKernel   = declare("spread", "mark_spread")
	writeRefinedKernel = declare("spread", "write_refined")
	fillSpreadKernel   = declare("spread", "fill_spread")
)

type rule struct {
	backend.Rule
	slices int
}

type spreadArgs struct {
	inputs     inputs
	rules      [3]rule
	parts      int
	isIdentity uint64
}

func (g *gpu) Spread(call *backend.Call, in []backend.Grid, targets []int, rules [3]backend.Rule, headers []layout.Header) (backend.Grids, error) {
	// refines says that each result leaf comes from one input leaf alone.
	list, refines := listInputs(in), len(in) == len(headers)
	for i, target := range targets {
		list.grids[i].target = target
		refines = refines && target == i
	}
	args := spreadArgs{isIdentity: boolWord(rules == [3]backend.Rule{backend.Same, backend.Same, backend.Same})}
	items, reach, growth := list.total.Leaves, 1.0, 1
	for axis, r := range rules {
		width, slices, span := r.High-r.Low+1, 1, 7*r.Up
		if r.Up > 8 && 7*r.Up > width {
			slices, span = 8, 0
		}
		args.rules[axis] = rule{r, slices}
		refines = refines && r.Down == 1 && r.Low >= 0 && r.High < r.Up
		items, reach, growth = items*slices, reach*float64((span+width-1)/r.Down/8+1), growth*int(min(r.Up, 2))
	}
	// One leaf's reach is counted in 64 bits, of which sharing it out takes 20.
	const mostReach, enoughThreads, leastShare = 1 << 40, 1 << 20, 8
	if reach > mostReach && items > 0 {
		return backend.Grids{}, backend.ErrTooManyLowers
	}
	args.parts = max(1, min(int(min(reach, mostReach))/leastShare, enoughThreads/max(list.total.Leaves, 1)))
	shares := threads(items * args.parts)
	at := func(t *topology) spreadArgs {
		args.inputs = list.at(t.parameters())
		return args
	}
	return g.assemble(call, headers, func(j *job) source {
		src := source{
			parameters: list.bytes(), likelyLowers: withMargin(growth * list.total.Lowers), mostLowers: backend.MaxLowers,
			mark:   func(t *topology) error { return launchWith(j, markSpreadKernel, shares, at(t), t) },
			marked: refuseOutOfRange,
		}
		if refines && args.isIdentity == 0 {
			src.finish = func(a *assembly, leaves work) error {
				return launchWith(j, writeRefinedKernel, leaves, at(&a.topology), a)
			}
		} else {
			src.fill = func(a *assembly, _ layout.Counts) error {
				return launchWith(j, fillSpreadKernel, shares, at(&a.topology), a)
			}
		}
		return src
	})
}
