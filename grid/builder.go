package grid

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// Builder builds a grid from chunks that are seen only once, such as those of
// a file or a pipe. It keeps a bit mask for each leaf and no points. The grid
// has the bytes of one built from all the chunks at once.
//
// It is safe for concurrent use, one call at a time, and must be closed.
type Builder struct {
	engine  *Engine
	options *buildOptions
	headers []layout.Header // of the one grid

	mu      sync.Mutex
	memory  *backend.Memory
	voxels  backend.Accumulator // nil once closed
	rows    int
	skipped backend.Skipped
	broken  error
}

// NewBuilder returns an empty Builder. It takes the options of FromPoints,
// except that a mask or a pose comes with its chunk.
func (e *Engine) NewBuilder(t Transform, options ...BuildOption) (*Builder, error) {
	e = e.orUnusable()
	o := collect(options)
	headers, err := o.lastingHeaders(t, "Builder", "chunk")
	if err = backend.First(e.err, err); err == nil {
		err = e.core.hold()
	}
	if err != nil {
		return nil, fmt.Errorf("build: %w", err)
	}
	o.report(backend.Skipped{})
	return &Builder{engine: e, options: o, headers: headers, memory: e.newMemory("build"), voxels: e.core.Backend.NewAccumulator()}, nil
}

// AddPoints adds a chunk of world points, as FromPoints reads them. Its options
// are WithMask and WithPose. The chunk's memory may be reused when the call returns.
//
// If the call fails after it has begun to read the chunk, the Builder gives its
// memory back and repeats that error from then on.
func (b *Builder) AddPoints(ctx context.Context, points *Array, options ...BuildOption) error {
	return b.add(ctx, worldPoints, points, options)
}

// AddVoxels is AddPoints for Int32 voxel coordinates.
func (b *Builder) AddVoxels(ctx context.Context, voxels *Array, options ...BuildOption) error {
	return b.add(ctx, voxelCoords, voxels, options)
}

func (b *Builder) add(ctx context.Context, kind inputKind, rows *Array, options []BuildOption) error {
	return b.run(ctx, func(op *operation) error {
		o, err := b.options.with(options, "NewBuilder")
		if err != nil {
			return err
		}
		points, err := op.readPoints(kind, rows, b.headers, o)
		if err != nil {
			return err
		}
		binning := &b.headers[0].Map
		if points.Maps != nil {
			binning, points.Maps = &points.Maps[0], nil
		}
		skipped, err := b.voxels.Add(&op.Call, points, binning)
		if err != nil {
			b.broken = backend.First(op.describeBadPoint(err, points, b.rows), b.memory.FreeAll())
			return b.broken
		}
		b.rows += points.XYZ.Rows
		b.skipped.NonFinite += skipped.NonFinite
		b.skipped.OutOfRange += skipped.OutOfRange
		b.options.report(b.skipped)
		return nil
	})
}

// Build returns the grid of all chunks so far. More may be added afterwards,
// and a Build that failed may be tried again.
func (b *Builder) Build(ctx context.Context) (*Grid, error) {
	var g *Grid
	err := b.run(ctx, func(op *operation) error {
		kept := b.memory.Mark()
		built, err := b.voxels.Build(&op.Call, b.headers[0])
		if err == nil {
			g, err = op.keepBuilt(built, b.headers, b.options)
		}
		return backend.First(err, b.memory.FreeSince(kept))
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

func (b *Builder) run(ctx context.Context, body func(*operation) error) error {
	if b == nil || b.engine == nil {
		return errors.New("build: the builder is nil; get one from Engine.NewBuilder")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.voxels == nil {
		return fmt.Errorf("build: the builder is %w", ErrClosed)
	}
	if b.broken != nil {
		return fmt.Errorf("build: an earlier chunk failed, so start a new builder: %w", b.broken)
	}
	return b.engine.runIn(ctx, "build", b.memory, body)
}

// Close frees the Builder's memory. Its grids stay valid. Closing twice does nothing.
func (b *Builder) Close() error {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.voxels == nil {
		return nil
	}
	b.voxels = nil
	return backend.First(b.engine.core.within(b.memory.FreeAll), b.engine.core.release())
}
