package grid

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// team is the engines of a Builder. The first leads: its operation holds the
// input, and makes the result.
type team []*share

// share is the voxels that one engine has gathered.
type share struct {
	engine *Engine
	name   string
	memory *backend.Memory
	voxels backend.Accumulator
	isUsed bool
}

func newTeam(engines []*Engine) (team, error) {
	var t team
	for i, e := range engines {
		e = e.orUnusable()
		err := e.err
		if err == nil {
			err = e.core.hold()
		}
		if err != nil && i > 0 {
			err = fmt.Errorf("engine %d: %w", i, err)
		}
		if err != nil {
			return nil, backend.First(err, t.close())
		}
		name := fmt.Sprintf("engine %d (%s, %v)", i, e.DeviceName(), e.Space())
		t = append(t, &share{engine: e, name: name, memory: e.newMemory("build"), voxels: e.core.Backend.NewAccumulator()})
	}
	return t, nil
}

func (t team) freeAll() (err error) {
	for _, s := range t {
		err = backend.First(err, s.engine.core.within(s.memory.FreeAll))
	}
	return err
}

func (t team) close() error {
	err := t.freeAll()
	for _, s := range t {
		err = backend.First(err, s.engine.core.release())
	}
	return err
}

// each runs body on every engine at once, and stops them all at the first error.
// The lead stays on the caller's thread, to which its stream may be tied.
func (t team) each(ctx context.Context, body func(op *operation, i int) error) error {
	shared, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var failed atomic.Bool
	run := func(i int) {
		if err := t[i].engine.runIn(shared, t[i].name, t[i].memory, func(op *operation) error { return body(op, i) }); err != nil {
			failed.Store(true)
			stop(err)
		}
	}
	var others sync.WaitGroup
	for i := 1; i < len(t); i++ {
		others.Go(func() { run(i) })
	}
	run(0)
	others.Wait()
	if !failed.Load() {
		return nil
	}
	return backend.First(ctx.Err(), context.Cause(shared))
}

// pieceRows returns how many rows an engine takes at a time: few enough that the
// slowest cannot hold the others up, and enough to pay for a call.
func pieceRows(points backend.Points, engines int) int {
	const turns, leastRows, mostBytes = 8, 64 << 10, 16 << 20
	even := (points.XYZ.Rows + engines - 1) / engines
	return max(1, min(even, max(even/turns, leastRows), mostBytes/max(points.XYZ.Pitch(), points.Mask.Pitch(), 1)))
}

// add is Accumulator.Add for the whole team.
func (t team) add(lead *operation, points backend.Points, binning *layout.Map) (total backend.Skipped, err error) {
	if len(t) == 1 {
		return t[0].voxels.Add(&lead.Call, points, binning)
	}
	rows, step := points.XYZ.Rows, pieceRows(points, len(t))
	var (
		mu sync.Mutex
		// Pieces go out in order and only those after a bad point are left out, so the first one is found.
		next, firstBad = len(t) * step, rows
	)
	// settle records what became of a piece, and returns where the next starts.
	settle := func(from int, skipped backend.Skipped, err error) (int, error) {
		mu.Lock()
		defer mu.Unlock()
		if bad, isBad := errors.AsType[*backend.BadPointError](err); isBad {
			firstBad, err = min(firstBad, from+bad.Row), nil
		}
		if err != nil || firstBad < rows {
			return rows, err
		}
		total.NonFinite, total.OutOfRange = total.NonFinite+skipped.NonFinite, total.OutOfRange+skipped.OutOfRange
		next += step
		return next - step, nil
	}
	if points.XYZ.Host == nil {
		err = lead.backend.Synchronize(&lead.Call)
	}
	if err != nil {
		return total, err
	}
	err = t.each(lead.Context, func(op *operation, i int) (err error) {
		for from := i * step; from < rows; {
			t[i].isUsed = true
			skipped, failure := t[i].add(op, points.Slice(from, min(from+step, rows)), binning, lead.engine)
			from, err = settle(from, skipped, backend.First(failure, op.Context.Err()))
		}
		return err
	})
	if err == nil && firstBad < rows {
		err = &backend.BadPointError{Row: firstBad}
	}
	return total, err
}

// add adds points that lie ready on the host or in the space of owner.
func (s *share) add(op *operation, points backend.Points, binning *layout.Map, owner *Engine) (skipped backend.Skipped, err error) {
	if points.XYZ.Host != nil {
		return s.voxels.Add(&op.Call, points, binning)
	}
	err = op.borrowing(func() (err error) {
		for _, a := range []*backend.Array{&points.XYZ, &points.Mask} {
			if op.core.space == owner.Space() || a.Rows == 0 {
				continue
			}
			block, err := op.Alloc(a.Span())
			defer op.Release(block)
			if err = backend.First(err, op.pull(backend.BytesOf(block), *a, owner)); err != nil {
				return err
			}
			a.Host, a.Device = block.Host, block.Device
		}
		skipped, err = s.voxels.Add(&op.Call, points, binning)
		return err
	})
	return skipped, err
}

// leafList is leaves as Backend.ListLeaves writes them.
type leafList struct{ origins, masks backend.Array }

func (op *operation) newLeafList(leaves int) (list leafList, err error) {
	if list.origins, err = op.AllocArray(backend.Int32, leaves, 3); err == nil {
		list.masks, err = op.AllocArray(backend.Uint64, leaves, maskWords)
	}
	return list, err
}

// list returns the share's leaves, ready for any stream. They are a fraction of
// its grid, whose inner nodes are nearly empty.
func (s *share) list(op *operation, header layout.Header) (list leafList, err error) {
	if !s.isUsed {
		return list, nil
	}
	built, err := s.voxels.Build(&op.Call, header)
	if err != nil {
		return list, err
	}
	defer op.Release(built.Block)
	if list, err = op.newLeafList(built.Counts[0].Leaves); err == nil {
		err = op.backend.ListLeaves(&op.Call, []backend.Grid{{Block: built.Block, Counts: built.Counts[0]}}, list.origins, list.masks)
	}
	if err != nil {
		return list, err
	}
	return list, op.backend.Synchronize(&op.Call)
}

// build is Accumulator.Build for the whole team.
func (t team) build(lead *operation, headers []layout.Header) (built backend.Grids, err error) {
	if len(t) == 1 {
		return t[0].voxels.Build(&lead.Call, headers[0])
	}
	for _, s := range t[1:] {
		kept := s.memory.Mark()
		defer func() {
			err = backend.First(err, s.engine.core.within(func() error { return s.memory.FreeSince(kept) }))
		}()
	}
	lists := make([]leafList, len(t))
	err = t.each(lead.Context, func(op *operation, i int) (err error) {
		lists[i], err = t[i].list(op, headers[0])
		return err
	})
	if err != nil {
		return built, err
	}
	err = t[:1].each(lead.Context, func(op *operation, _ int) error {
		all, err := t.gather(op, lists)
		if err == nil {
			built, err = op.backend.FromLeaves(&op.Call, all.origins, all.masks, []int{0, all.origins.Rows}, headers)
		}
		return err
	})
	return built, err
}

// gather joins the list of each engine into one in the operation's space.
func (t team) gather(op *operation, lists []leafList) (leafList, error) {
	all, err := op.newLeafList(totalOf(lists, func(list *leafList) int { return list.origins.Rows }))
	if err != nil {
		return all, err
	}
	return all, op.borrowing(func() error {
		from := 0
		for i, list := range lists {
			to := from + list.origins.Rows
			if err := op.pull(all.origins.Slice(from, to), list.origins, t[i].engine); err != nil {
				return err
			}
			if err := op.pull(all.masks.Slice(from, to), list.masks, t[i].engine); err != nil {
				return err
			}
			from = to
		}
		return nil
	})
}
