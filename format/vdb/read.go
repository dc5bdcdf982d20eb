package vdb

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/choice"
	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
)

// DefaultLimit is the most bytes of grids that Read makes, unless WithLimit says otherwise.
const DefaultLimit = 16 << 30

// No tree takes more than mostGrowth times its bytes in a file, but each instance
// of it takes as much again. Beyond freeBytes, that needs the caller's consent.
const mostGrowth, freeBytes = 256, 64 << 20

// ReadOption adjusts Read.
type ReadOption func(*readSettings)

type readSettings struct {
	resource alloc.Resource
	only     choice.Grid
	limit    *int
}

// WithResource takes the grids' memory, and scratch, from a host resource, which
// must outlive the grids. Without it, a grid's memory goes back to the system
// when it is closed.
func WithResource(resource alloc.Resource) ReadOption {
	return func(s *readSettings) { s.resource = resource }
}

// WithLimit refuses, with an error that matches [alloc.ErrOutOfMemory], to make
// grids of more than so many bytes in all. Without it, the limit is DefaultLimit,
// or 64 MiB and 256 bytes for each byte of the file if that is less, which only a file of
// many instances reaches.
func WithLimit(bytes int) ReadOption { return func(s *readSettings) { s.limit = &bytes } }

// OnlyIndex reads one grid, counted from 0 in the order that Read gives. The
// others may be of any type, unless they come before it in a file without offsets.
func OnlyIndex(index int) ReadOption { return func(s *readSettings) { s.only.Index = &index } }

// OnlyName is OnlyIndex for the first grid of a name.
func OnlyName(name string) ReadOption { return func(s *readSettings) { s.only.Name = &name } }

// Read returns the grids of a file of version 222 to 225: at least one, on the
// host. The caller closes them. On an error it returns none and holds no memory.
// They come in the order in which OpenVDB lists them, which is by name if the file
// has offsets; but those that Write was given come back in their order.
//
// OpenVDB's mask, bool, float, double, int32, int64, vec3s and vec3d become Mask,
// Boolean, Float, Double, Int32, Int64, Vec3f and Vec3d, and half becomes Float. A
// grid keeps every voxel and tile, active or not, and its name, class and transform.
// An instance becomes a grid of its own.
//
// A damaged file gives an error that matches [grid.ErrInvalidGrid], and a
// truncated one also matches [io.ErrUnexpectedEOF]. Another type or version, and
// a frustum transform, match [errors.ErrUnsupported].
//
// If r is no [io.Seeker], Read holds on to the bytes it has read until it returns.
func Read(ctx context.Context, r io.Reader, options ...ReadOption) ([]*grid.Grid, error) {
	if r == nil {
		return nil, errors.New("the reader is nil; give a file or a buffer")
	}
	return gridread.Gather(func(resource alloc.Resource) ([]*grid.Grid, error) {
		settings := readSettings{resource: resource}
		for _, option := range options {
			if option != nil {
				option(&settings)
			}
		}
		return settings.read(ctx, r)
	})
}

func (s readSettings) read(ctx context.Context, r io.Reader) ([]*grid.Grid, error) {
	if err := gridread.CheckResource(s.resource); err != nil {
		return nil, err
	}
	file, err := newRandomAccess(ctx, r, s.resource)
	if err != nil {
		return nil, err
	}
	blank := scratch{resource: s.resource, op: "read"}
	in := &source{ctx: ctx, file: file, memory: blank}
	values := &valueReader{in: in, unpacked: blank, widened: blank}
	reader := fileReader{readSettings: s, in: in, trees: treeReader{valueReader: values}}
	err = reader.readAll()
	return reader.grids, backend.First(err, values.unpacked.free(), values.widened.free(), in.memory.free(), file.free())
}

// checkLimit judges the bytes of all grids so far, given those of the file.
func (s *readSettings) checkLimit(decoded, fileSize int64) error {
	limit := min(DefaultLimit, freeBytes+mostGrowth*min(fileSize, DefaultLimit))
	if s.limit != nil {
		limit = int64(*s.limit)
	}
	if decoded > limit {
		return fmt.Errorf("with it the grids take %s, and the limit is %s; raise that with vdb.WithLimit, or read one grid alone: %w",
			bytesize.Format(int(decoded)), bytesize.Format(int(limit)), alloc.ErrOutOfMemory)
	}
	return nil
}
