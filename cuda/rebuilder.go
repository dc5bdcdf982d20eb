package cuda

import (
	"slices"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// rebuilder runs the assembler's kernels without looking at the counts in
// between. The device holds them against the capacity, and on a refusal every
// later kernel does nothing.
type rebuilder struct {
	gpu      *gpu
	headers  []layout.Header
	capacity layout.Counts
	block    alloc.Block
	tables   tables
	assembly assembly
	// With values, the assembly makes an index grid in scratch, and block is its expansion.
	values *expandArgs
}

func (g *gpu) NewRebuilder(call *backend.Call, capacity layout.Counts, header layout.Header, expansion *backend.Expansion) (backend.Rebuilder, error) {
	r := &rebuilder{gpu: g, headers: []layout.Header{header}, capacity: capacity}
	nothing := backend.Points{XYZ: backend.Array{Scalar: backend.Int32}}
	return r, g.run(call, func(j *job) error {
		grids, err := j.AllocGrids([]layout.Counts{capacity})
		if err != nil {
			return err
		}
		r.block, r.assembly.result = grids.Block, grids.Block.Device
		t := &r.assembly.topology
		parameters := r.parameters(newFeed(nothing, []int{0, 0}, r.headers))
		if r.tables, err = j.newTables(&r.assembly, capacity.Uppers, backend.RebuildSlack(capacity), 1, len(parameters)); err != nil {
			return err
		}
		t.room, t.hasRoom = capacity, 1
		if err := j.allocPlaces(&r.assembly, capacity); err != nil {
			return err
		}
		if expansion != nil {
			if r.values, err = j.planExpansion([]backend.Grid{{Block: r.block, Counts: capacity}}, expansion, r.headers, &grids); err != nil {
				return err
			}
			r.block, r.values.refused = grids.Block, t.lowerTable.overflow
		}
		return r.rebuild(j, nothing)
	})
}

func (r *rebuilder) Block() alloc.Block { return r.block }

func (r *rebuilder) parameters(f *feed) []byte {
	return slices.Concat(bytesOf(r.headers...), f.parameters())
}

func (r *rebuilder) Rebuild(call *backend.Call, points backend.Points) error {
	return r.rebuild(r.gpu.newJob(call), points)
}

func (r *rebuilder) rebuild(j *job, points backend.Points) error {
	if err := j.stage("rebuild"); err != nil {
		return err
	}
	f := newFeed(points, []int{0, points.XYZ.Rows}, r.headers)
	src := j.pointSource(f, nil)
	if err := j.markLeaves(&r.assembly.topology, r.tables, r.parameters(f), src); err != nil {
		return err
	}
	j.countNodes(&r.assembly.topology, mailbox{})
	j.placeInnerNodes(&r.assembly)
	// From here on the old grid is being overwritten, so there is no stopping.
	if err := j.complete(&r.assembly, r.capacity, src, func(string) error { return j.err }); err != nil || r.values == nil {
		return err
	}
	return j.expand(r.values)
}

func (r *rebuilder) Outcome(call *backend.Call) (outcome backend.Outcome, err error) {
	err = r.gpu.run(call, func(j *job) error {
		reported, counts, err := j.readCounts(&r.assembly.topology, mailbox{})
		if err != nil {
			return err
		}
		outcome = backend.Outcome{
			Needed: counts[0], BadRow: int(^reported.invertedFirstBadRow),
			Skipped: backend.Skipped{NonFinite: reported.nonFinite, OutOfRange: reported.outOfRange},
		}
		if reported.overflow == tablesTooSmall {
			lowers := backend.RebuildSlack(r.capacity) + 1
			outcome.Needed, outcome.AtLeast = layout.Counts{Uppers: 1, Lowers: lowers, Leaves: lowers}, true
		}
		return nil
	})
	return outcome, err
}
