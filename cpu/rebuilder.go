package cpu

import (
	"cmp"
	"context"
	"errors"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// errKeepOld ends a rebuild once its nodes are counted.
var errKeepOld = errors.New("the old grid stays")

// rebuilder runs the assembler on an arena, and gives it the same block each time.
type rebuilder struct {
	host     host
	capacity layout.Counts
	headers  []layout.Header // one
	block    alloc.Block     // of the topology
	arena    []byte
	outcome  backend.Outcome

	// With an expansion the topology is scratch, and the caller sees expanded.
	expansion *backend.Expansion
	expanded  alloc.Block
}

func (h *host) NewRebuilder(call *backend.Call, capacity layout.Counts, header layout.Header, expansion *backend.Expansion) (backend.Rebuilder, error) {
	grids, err := call.AllocGrids([]layout.Counts{capacity})
	if err != nil {
		return nil, err
	}
	j := h.begin(call)
	defer j.end()
	r := &rebuilder{
		host:     host{threads: j.afford(j.threads, sizeOf[worker]()), path: h.path},
		capacity: capacity, headers: []layout.Header{header}, block: grids.Block, expansion: expansion,
	}
	if expansion != nil {
		if grids, err = call.AllocExpanded([]backend.Grid{{Counts: capacity}}, expansion); err != nil {
			return nil, err
		}
		r.expanded = grids.Block
	}
	arena, err := call.Alloc(r.arenaSize())
	if err != nil {
		return nil, err
	}
	r.arena = arena.Bytes()
	if err := r.Rebuild(call, backend.Points{}); err != nil {
		return nil, err
	}
	return r, nil
}

// arenaSize bounds all that the assembler takes. Only ranks come after the
// nodes are known to fit.
func (r *rebuilder) arenaSize() int {
	const lists = 5 // that need padding
	counted := backend.RebuildSlack(r.capacity)
	return r.host.threads*sizeOf[worker]() + topologySize(counted) +
		(counted+1)*(2*sizeOf[sortKey]()+sizeOf[lower]()+sizeOf[upper]()) + sizeOf[member]() +
		r.capacity.Lowers*sizeOf[kernel.Ranks]() + lists*arenaAlign
}

func (r *rebuilder) Block() alloc.Block { return cmp.Or(r.expanded, r.block) }

func (r *rebuilder) Outcome(*backend.Call) (backend.Outcome, error) { return r.outcome, nil }

func (r *rebuilder) Rebuild(call *backend.Call, points backend.Points) error {
	outcome, err := r.attempt(call, points, true)
	if bad, ok := errors.AsType[*backend.BadPointError](err); ok {
		// The first pass stopped short. This one counts the nodes of the good points.
		lenient := points
		lenient.SkipNonFinite, lenient.SkipOutOfRange = true, true
		outcome, err = r.attempt(call, lenient, false)
		if outcome.BadRow = bad.Row; !points.SkipNonFinite {
			outcome.Skipped.NonFinite = 0
		}
		if !points.SkipOutOfRange {
			outcome.Skipped.OutOfRange = 0
		}
	}
	if errors.Is(err, errInputChanged) {
		// The old grid is gone, and only an empty one is sure to be valid.
		uncancelled := &backend.Call{Context: context.WithoutCancel(call.Context), Memory: call.Memory}
		defer uncancelled.EndStage()
		return backend.First(r.Rebuild(uncancelled, backend.Points{}), err)
	}
	if err == nil {
		r.outcome = outcome
	}
	return err
}

// attempt counts the nodes of the points. If they fit and it may, it replaces
// the grid, and from then on ignores cancellation.
func (r *rebuilder) attempt(call *backend.Call, points backend.Points, mayReplace bool) (backend.Outcome, error) {
	defer func(ctx context.Context) { call.Context = ctx }(call.Context)
	j := r.host.begin(call)
	defer j.end()
	j.scratch.arena = &arena{rest: r.arena}
	outcome := backend.Outcome{BadRow: -1}
	src, err := j.newPointSource(points, []int{0, points.XYZ.Rows}, r.headers)
	if err != nil {
		return outcome, err
	}
	at := site{maxLowers: backend.RebuildSlack(r.capacity), place: func(counts []layout.Counts) (backend.Grids, error) {
		n := counts[0]
		if outcome.Needed = n; !mayReplace || n.Uppers > r.capacity.Uppers || n.Lowers > r.capacity.Lowers || n.Leaves > r.capacity.Leaves {
			return backend.Grids{}, errKeepOld
		}
		err := call.Context.Err()
		call.Context = context.WithoutCancel(call.Context)
		return backend.Grids{Block: alloc.Block{Host: r.block.Host, Size: n.Size()}, Offsets: []int{0, n.Size()}, Counts: counts}, err
	}}
	built, err := j.assembleAt(at, src, r.headers)
	if err == nil && r.expansion != nil {
		err = r.expand(j, built)
	}
	outcome.Skipped = src.skipped
	switch {
	case errors.Is(err, backend.ErrTooManyLowers):
		lowers := at.maxLowers + 1
		outcome.Needed, outcome.AtLeast = layout.Counts{Uppers: (lowers-1)/layout.UpperSlots + 1, Lowers: lowers, Leaves: lowers}, true
	case !errors.Is(err, errKeepOld):
		return outcome, err
	}
	return outcome, nil
}

func (r *rebuilder) expand(j job, built backend.Grids) error {
	topology := backend.Grid{Block: built.Block, Counts: built.Counts[0], Voxels: int(layout.At[layout.Header](built.Block.Bytes(), 0).Voxels)}
	size := r.expansion.Size(topology.Counts)
	result := backend.Grids{Block: alloc.Block{Host: r.expanded.Host, Size: size}, Offsets: []int{0, size}, Counts: built.Counts}
	return j.expand(result, []backend.Grid{topology}, *r.expansion, r.headers)
}
