package vdb

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// WriteOption adjusts a Writer.
type WriteOption func(*writeSettings)

type writeSettings struct {
	codec            Codec
	resource         alloc.Resource
	masks, keepNames bool
}

// WithCodec compresses the values of each node. The default is None.
func WithCodec(codec Codec) WriteOption { return func(s *writeSettings) { s.codec = codec } }

// WithScratch takes a Writer's working memory, a few megabytes whatever the
// grids, from a host resource. The default is the Go heap.
func WithScratch(resource alloc.Resource) WriteOption {
	return func(s *writeSettings) { s.resource = resource }
}

// AsMasks writes the topology of an index or point grid as a mask grid with the
// grid's name. It is smaller than a fog volume, but fewer programs show it.
func AsMasks() WriteOption { return func(s *writeSettings) { s.masks = true } }

// KeepNames writes a topology under its grid's name, if it has one, and not as "density".
func KeepNames() WriteOption { return func(s *writeSettings) { s.keepNames = true } }

// Writer writes one file with options.
type Writer struct {
	w        io.Writer
	settings writeSettings
	used     bool
}

// NewWriter returns a Writer that writes to w, which need not be able to seek.
func NewWriter(w io.Writer, options ...WriteOption) *Writer {
	writer := &Writer{w: w, settings: writeSettings{resource: alloc.Heap()}}
	for _, option := range options {
		if option != nil {
			option(&writer.settings)
		}
	}
	return writer
}

// Write is [Writer.Write] without options.
func Write(ctx context.Context, w io.Writer, grids ...*grid.Grid) error {
	return NewWriter(w).Write(ctx, grids...)
}

// Write writes host grids, and each member of a batch, as a whole file of version
// 224. A file cannot be extended, so a Writer does this only once. It checks every
// grid before the first byte, but if the writer fails or ctx ends, part of a file is left.
//
// A grid of values keeps its tiles, name, class and transform. Its values take
// the narrowest of OpenVDB's types that holds them, and if they are not 1 or 3
// numbers wide, each number makes a grid: name_0, name_1 and so on.
//
// An index or point grid becomes a float fog volume with 1 in its active voxels,
// and each of its channels a grid with the channel's name. The fog is called
// "density", which Blender shows unasked. It keeps the grid's name if the file
// has several topologies or another "density".
func (w *Writer) Write(ctx context.Context, grids ...*grid.Grid) (err error) {
	if w == nil || w.w == nil {
		return errors.New("the writer is nil; give a file or a buffer")
	}
	compression, known := flagsOf[w.settings.codec]
	switch resource := w.settings.resource; {
	case w.used:
		return errors.New("a .vdb file cannot be extended; write all its grids in one call")
	case len(grids) == 0:
		return errors.New("there is no grid to write; give at least one")
	case !known:
		return fmt.Errorf("there is no %v; give vdb.None, Zip or Blosc", w.settings.codec)
	case resource == nil || !resource.Space().IsHost():
		return errors.New("a file is written from host memory; give a host resource for scratch")
	}
	var members [][]byte
	for i, g := range grids {
		buffers, release, holdErr := backend.HoldGrid(g)
		if holdErr != nil {
			return fmt.Errorf("grid %d: %w", i, holdErr)
		}
		defer func() { err = backend.First(err, release()) }()
		members = append(members, buffers...)
	}
	volumes, err := w.settings.volumesOf(members)
	if err != nil {
		return err
	}
	parts, err := partsOf(volumes, compression)
	if err != nil {
		return err
	}
	w.used = true
	return w.writeParts(ctx, parts, compression)
}

func (w *Writer) writeParts(ctx context.Context, parts []part, compression uint32) error {
	const allSize = layout.UpperSlots * maxValueSize
	memory := scratch{resource: w.settings.resource, op: "write"}
	room, err := memory.get(windowSize + ownSize + allSize)
	if err != nil {
		return err
	}
	t := treeWriter{
		out: &sink{ctx: ctx, w: w.w, pending: room[:0:windowSize]}, own: room[windowSize:][:ownSize], all: room[windowSize+ownSize:],
		compression: compression, packer: packer{memory: scratch{resource: memory.resource, op: memory.op}},
	}
	return backend.First(t.writeFile(parts), t.packer.memory.free(), memory.free())
}
