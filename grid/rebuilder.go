package grid

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/layout"
)

// Capacity is a number of nodes for each level. An OnIndex leaf takes 96 bytes, a lower
// node 33 KiB and an upper node 264 KiB. [Info] tells how many a grid has.
type Capacity struct{ Leaves, LowerNodes, UpperNodes int }

func (c Capacity) counts() layout.Counts {
	return layout.Counts{Leaves: c.Leaves, Lowers: c.LowerNodes, Uppers: c.UpperNodes}
}

func (c Capacity) check() error {
	if min(c.Leaves, c.LowerNodes, c.UpperNodes) < 1 {
		return fmt.Errorf("the capacity %+v has no room for a voxel; give at least 1 for each level", c)
	}
	if c.Leaves > backend.MaxLeaves || max(c.LowerNodes, c.UpperNodes) > backend.MaxLowers {
		return fmt.Errorf("the capacity %+v passes a limit; give at most %d leaves and %d nodes of each other level: %w",
			c, backend.MaxLeaves, backend.MaxLowers, alloc.ErrOutOfMemory)
	}
	return nil
}

// RebuildStatus is what became of a rebuild. It replaced the grid unless Overflow
// is set or BadPoint is a row.
type RebuildStatus struct {
	// Overflow says that Needed passes the capacity on some level.
	Overflow bool
	// Needed is the nodes of the input's grid.
	Needed Capacity
	// NeededAtLeast says that the input has so many more nodes than the capacity
	// that counting stopped. Then Needed is a lower bound, and the fields below
	// are not reliable.
	NeededAtLeast bool
	// BadPoint is the first row that has no voxel and may not be skipped, or -1.
	BadPoint int
	// NonFinite and OutOfRange count the points that were skipped.
	NonFinite, OutOfRange int
}

// Rebuilder builds one grid again and again at one address, for a loop that runs
// each frame. It takes all its memory when it is made. On a GPU a rebuild only
// queues kernels on the engine's stream, so a CUDA graph can capture it.
//
// It is safe for concurrent use, one call at a time, and must be closed.
type Rebuilder struct {
	engine   *Engine
	options  *buildOptions
	headers  []layout.Header // of the one grid
	capacity Capacity
	memory   *backend.Memory
	// life frees the memory once the Rebuilder is closed and no lent grid is in use.
	life lifetime

	mu        sync.Mutex
	rebuilder backend.Rebuilder // nil once closed
	hasRun    bool
	lent      []*lifetime
}

// NewRebuilder returns a Rebuilder whose grid is empty. It takes the options of
// FromPoints, except WithChecksum, WithStatistics and a name of more than 255
// bytes; a mask or a pose comes with each rebuild. A rebuild that replaces a grid
// of values resets them all.
func (e *Engine) NewRebuilder(ctx context.Context, t Transform, capacity Capacity, options ...BuildOption) (*Rebuilder, error) {
	e = e.orUnusable()
	if err := e.core.hold(); err != nil {
		return nil, fmt.Errorf("rebuild: %w", err)
	}
	r := &Rebuilder{engine: e, options: collect(options), capacity: capacity, memory: e.newMemory("rebuild")}
	r.life.end = func() error { return backend.First(e.core.within(r.memory.FreeAll), e.core.release()) }
	err := e.runIn(ctx, "rebuild", r.memory, func(op *operation) error {
		if err := r.setUp(op, t); err != nil {
			return backend.First(err, r.memory.FreeAll())
		}
		return nil
	})
	if err != nil {
		return nil, backend.First(err, e.core.release())
	}
	r.options.report(backend.Skipped{})
	return r, nil
}

func (r *Rebuilder) setUp(op *operation, t Transform) (err error) {
	if o := r.options; o.checksum || o.statistics != NoStatistics {
		return errors.New("a Rebuilder takes no WithChecksum or WithStatistics; leave it out")
	} else if len(o.name) > layout.MaxName {
		return fmt.Errorf("the name has %d bytes; shorten it to %d for a Rebuilder", len(o.name), layout.MaxName)
	}
	r.headers, err = r.options.lastingHeaders(t, "Rebuilder", "rebuild")
	if err = backend.First(err, r.capacity.check()); err != nil {
		return err
	}
	counts, expansion := r.capacity.counts(), &r.options.filling.Expansion
	size := expansion.Size(counts)
	if r.options.filling.isTopology() {
		expansion = nil
	}
	r.rebuilder, err = op.backend.NewRebuilder(&op.Call, counts, r.headers[0], expansion)
	if refusal, ok := errors.AsType[*alloc.OutOfMemoryError](err); ok {
		return fmt.Errorf("the capacity %+v does not fit: it takes %s, and scratch besides; give a smaller one or allow more memory: %w",
			r.capacity, bytesize.Format(size), refusal)
	}
	return err
}

// FromPoints replaces the grid by that of points in the engine's space, read as
// [Engine.FromPoints] reads them. Its options are WithMask and WithPose.
//
// If the points pass the capacity or one of them is bad, the old grid stays and
// the call still returns nil: ask Status.
//
// It closes the grids that Grid has lent. While an accessor or a running call
// holds one of them, it fails and changes nothing.
func (r *Rebuilder) FromPoints(ctx context.Context, points *Array, options ...BuildOption) error {
	return r.rebuild(ctx, worldPoints, points, options)
}

// FromVoxels is FromPoints for Int32 voxel coordinates.
func (r *Rebuilder) FromVoxels(ctx context.Context, voxels *Array, options ...BuildOption) error {
	return r.rebuild(ctx, voxelCoords, voxels, options)
}

func (r *Rebuilder) rebuild(ctx context.Context, kind inputKind, rows *Array, options []BuildOption) error {
	return r.run(ctx, func(op *operation) error {
		o, err := r.options.with(options, "NewRebuilder")
		if err != nil {
			return err
		}
		points, err := op.readPoints(kind, rows, r.headers, o)
		if err != nil {
			return err
		}
		if err := op.checkLocal("the input array", rows.storage, "UploadArray"); err != nil {
			return err
		}
		if err := r.reclaim(); err != nil {
			return err
		}
		r.hasRun = true
		return r.rebuilder.Rebuild(&op.Call, points)
	})
}

// reclaim closes the lent grids, and orders the stream behind their readers.
func (r *Rebuilder) reclaim() (err error) {
	if !closeIfIdle(r.lent) {
		return errors.New("the grid from Rebuilder.Grid is still in use; close its accessors and let calls that read it return, then rebuild")
	}
	for _, loan := range r.lent {
		err = backend.First(err, loan.end())
	}
	r.lent = nil
	return err
}

// Status waits for the latest rebuild, which a graph may have launched, and says
// what became of it. It also sets the counts given to SkipNonFinite and SkipOutOfRange.
func (r *Rebuilder) Status(ctx context.Context) (RebuildStatus, error) {
	outcome := backend.Outcome{BadRow: -1}
	err := r.run(ctx, func(op *operation) (err error) {
		if !r.hasRun {
			return nil
		}
		if outcome, err = r.rebuilder.Outcome(&op.Call); err == nil {
			r.options.report(outcome.Skipped)
		}
		return err
	})
	if err != nil {
		return RebuildStatus{}, err
	}
	needed, room := outcome.Needed, r.capacity
	return RebuildStatus{
		Overflow: outcome.AtLeast || needed.Leaves > room.Leaves || needed.Lowers > room.LowerNodes || needed.Uppers > room.UpperNodes,
		Needed:   Capacity{Leaves: needed.Leaves, LowerNodes: needed.Lowers, UpperNodes: needed.Uppers}, NeededAtLeast: outcome.AtLeast,
		BadPoint: outcome.BadRow, NonFinite: outcome.Skipped.NonFinite, OutOfRange: outcome.Skipped.OutOfRange,
	}, nil
}

// Grid waits for the latest rebuild and lends the current grid, without a copy.
// The next rebuild closes it, and so does the Rebuilder's Close; [Engine.Upload]
// makes a copy that lasts. A graph cannot close it, so do that before each launch.
func (r *Rebuilder) Grid(ctx context.Context) (*Grid, error) {
	var g *Grid
	err := r.run(ctx, func(op *operation) error {
		// Only the root's box is at the same place, and written, in a grid of every type.
		var summary backend.Summary
		start := unsafe.Slice((*byte)(unsafe.Pointer(&summary)), layout.HeaderSize+int(unsafe.Sizeof(summary.Box)))
		if err := op.fetchFrom(start, r.rebuilder.Block(), 0); err != nil {
			return err
		}
		g = r.lend(&summary)
		return r.forgetReturned()
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

func (r *Rebuilder) lend(summary *backend.Summary) *Grid {
	counts, size := summary.Counts(), int(summary.Size)
	s := &storage{space: r.engine.core.space, block: backend.SubBlock(r.rebuilder.Block(), 0, size), home: r.engine.stream}
	r.life.extend()
	// A rebuild ends it too, and so waits for a Close that is under way in another goroutine.
	s.what, s.end = "the lent grid", sync.OnceValue(func() error { return backend.First(s.gatherUses(), r.life.release()) })
	r.lent = append(r.lent, &s.lifetime)

	built := backend.Grids{Offsets: []int{0, size}, Counts: []layout.Counts{counts}}
	g := &Grid{storage: s, contents: builtContents(built, ofClass(r.headers, layout.ClassIndex)), maker: r.engine}
	g.format = r.options.filling.Format
	g.infos.Store(&[]Info{infoOf(&summary.Header, &summary.Root, 0)})
	return g
}

// forgetReturned keeps the loans from piling up in a loop that only launches a graph.
func (r *Rebuilder) forgetReturned() (err error) {
	r.lent = slices.DeleteFunc(r.lent, func(loan *lifetime) bool {
		isOver := loan.isOver()
		if isOver {
			err = backend.First(err, loan.end())
		}
		return isOver
	})
	return err
}

// Block returns the memory at whose start the current grid lies. It has room for
// the capacity, and keeps its address until Close. Use it in the order of the
// engine's stream, and write to nothing but the values of a grid that has any.
func (r *Rebuilder) Block() (block alloc.Block, err error) {
	err = r.locked(func() error {
		block = r.rebuilder.Block()
		return nil
	})
	return block, err
}

func (r *Rebuilder) run(ctx context.Context, body func(*operation) error) error {
	return r.locked(func() error { return r.engine.runIn(ctx, "rebuild", r.memory, body) })
}

func (r *Rebuilder) locked(body func() error) error {
	if r == nil || r.engine == nil {
		return errors.New("rebuild: the rebuilder is nil; get one from Engine.NewRebuilder")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rebuilder == nil {
		return fmt.Errorf("rebuild: the rebuilder is %w", ErrClosed)
	}
	return body()
}

// Close closes the lent grids, and frees the memory once their running calls and
// open accessors are done. Closing twice does nothing.
func (r *Rebuilder) Close() (err error) {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rebuilder == nil {
		return nil
	}
	for _, loan := range r.lent {
		err = backend.First(err, loan.close())
	}
	r.rebuilder, r.lent = nil, nil
	return backend.First(err, r.life.close())
}
