package cuda

import (
	"slices"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/expand.cu.

var (
	expandNodesKernel  = declare("expand", "expand_nodes")
	expandLeavesKernel = declare("expand", "expand_leaves")
)

type expandArgs struct {
	active, background                [32]byte
	inputs                            inputs
	targets, headers, result, refused uintptr
	values                            array
	tail, items                       int
	format                            layout.Format
}

func (g *gpu) Expand(call *backend.Call, in []backend.Grid, e backend.Expansion, headers []layout.Header) (grids backend.Grids, err error) {
	err = g.run(call, func(j *job) error {
		args, err := j.planExpansion(in, &e, headers, &grids)
		if err == nil {
			err = j.stage("expand")
		}
		if err != nil {
			return err
		}
		return j.expand(args)
	})
	return grids, err
}

// planExpansion allocates the result, and puts the kernels' parameters on the device.
func (j *job) planExpansion(in []backend.Grid, e *backend.Expansion, headers []layout.Header, grids *backend.Grids) (*expandArgs, error) {
	var err error
	if *grids, err = j.AllocExpanded(in, e); err != nil {
		return nil, err
	}
	args := &expandArgs{result: grids.Block.Device, values: arrayOf(e.Values), tail: e.Tail, format: *e.Format}
	copy(args.active[:], e.Active)
	copy(args.background[:], e.Background)
	targets := make([]struct{ offset, firstItem int }, len(in))
	for i, g := range in {
		targets[i].offset, targets[i].firstItem = grids.Offsets[i], args.items
		args.items += 1 + g.Counts.Uppers*partsOfUpper + g.Counts.Lowers
	}
	list := listInputs(in)
	args.headers, err = j.put(slices.Concat(bytesOf(headers...), list.bytes(), bytesOf(targets...)))
	args.inputs = list.at(args.headers + uintptr(len(headers)*layout.HeaderSize))
	args.targets = args.inputs.end()
	return args, err
}

func (j *job) expand(args *expandArgs) error {
	launch(j, expandNodesKernel, blocks(args.items), args)
	launch(j, expandLeavesKernel, warps(args.inputs.leaves), args)
	return j.err
}
