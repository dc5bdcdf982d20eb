package nvdb

import (
	"context"
	"fmt"
	"io"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/choice"
	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/layout"
)

// DefaultLimit is the most bytes that Read decompresses, unless WithLimit says otherwise.
const DefaultLimit = 16 << 30

// ReadOption adjusts Read.
type ReadOption func(*reader)

// WithResource takes the grids' memory, and scratch for compressed bytes, from a
// host resource, which must outlive the grids. Without it, a grid's memory goes
// back to the system when it is closed.
func WithResource(resource alloc.Resource) ReadOption {
	return func(r *reader) { r.resource = resource }
}

// WithLimit refuses, with an error that matches [alloc.ErrOutOfMemory], to load
// grids of more than so many bytes in all. Without it, the limit is DefaultLimit
// and counts only compressed grids, since no other is larger than its file.
func WithLimit(bytes int) ReadOption {
	return func(r *reader) { r.limit, r.limitsAll = int64(bytes), true }
}

// OnlyIndex reads one grid, counted from 0 over the whole file. Those before it
// are skipped unchecked, and reading stops behind it.
func OnlyIndex(index int) ReadOption { return func(r *reader) { r.only.Index = &index } }

// OnlyName is OnlyIndex for the first grid of a name.
func OnlyName(name string) ReadOption { return func(r *reader) { r.only.Name = &name } }

// Read reads r to its end and returns its grids in order: at least one, on the
// host, each fully validated and numbered as the only grid of its buffer. The
// caller closes them. On an error it returns none and holds no memory.
//
// A damaged file gives an error that matches [grid.ErrInvalidGrid], and a
// truncated one also matches [io.ErrUnexpectedEOF]. What is sound but cannot be
// read, such as another major version, matches [errors.ErrUnsupported].
//
// No file can claim much more memory than it holds. If r is no [io.Seeker],
// buffers grow as the bytes arrive; and a compressed grid gets its memory once
// enough compressed bytes are there to make it.
func Read(ctx context.Context, r io.Reader, options ...ReadOption) ([]*grid.Grid, error) {
	return read(ctx, r, func(file *reader) error {
		for _, option := range options {
			if option != nil {
				option(file)
			}
		}
		if err := gridread.CheckResource(file.resource); err != nil {
			return err
		}
		if err := file.walk(file.readIfWanted); err != nil || len(file.grids) > 0 {
			return err
		}
		return file.only.Missing()
	})
}

type reader struct {
	*walker
	resource      alloc.Resource
	only          choice.Grid
	limit, loaded int64
	limitsAll     bool
	grids         []*grid.Grid
}

// read returns the grids that body has gathered.
func read(ctx context.Context, r io.Reader, body func(*reader) error) ([]*grid.Grid, error) {
	w, err := newWalker(ctx, r)
	if err != nil {
		return nil, err
	}
	return gridread.Gather(func(resource alloc.Resource) ([]*grid.Grid, error) {
		file := reader{walker: w, resource: resource, limit: DefaultLimit}
		err := body(&file)
		return file.grids, err
	})
}

func (r *reader) readIfWanted(e *entry) (err error) {
	var g *grid.Grid
	if name := r.only.Name; name != nil && e.hasCutName() && len(*name) >= len(e.name) && (*name)[:len(e.name)] == e.name {
		if g, err = r.readGrid(e); err != nil {
			return err
		}
		e.name = g.Name()
	}
	switch wanted := r.only.Takes(e.index, e.name); {
	case !wanted && g != nil:
		r.loaded -= int64(g.Size())
		return g.Close()
	case !wanted:
		return r.in.skipPayload(e)
	case g == nil:
		if g, err = r.readGrid(e); err != nil {
			return err
		}
	}
	if r.grids = append(r.grids, g); r.only.IsOne() {
		return errEnough
	}
	return nil
}

func (r *reader) readGrid(e *entry) (*grid.Grid, error) {
	load := r.decompress
	if e.Codec == None {
		load = r.loadPlain
	}
	buffer, err := load(e)
	if err != nil {
		return nil, err
	}
	g, err := r.adopt(e, buffer)
	if err != nil {
		return nil, backend.First(err, buffer.Free(nil))
	}
	return g, nil
}

func (r *reader) loadPlain(e *entry) (*alloc.Buffer, error) {
	h, err := r.in.peekHeader()
	if err == nil {
		err = e.checkSize(h)
	}
	if err == nil && r.limitsAll {
		err = r.charge(e)
	}
	if err != nil {
		return nil, err
	}
	return r.in.load(r.resource, int(h.Size))
}

func (e *entry) checkSize(h *layout.Header) error {
	if h.Size != e.GridSize {
		return gridread.Invalidf("it has %d bytes by its header, but %d by the file's metadata", h.Size, e.GridSize)
	}
	return nil
}

// charge counts a grid against the limit.
func (r *reader) charge(e *entry) error {
	if size := int64(e.GridSize); size <= r.limit-r.loaded {
		r.loaded += size
		return nil
	}
	return fmt.Errorf("with its %s the grids would pass the limit of %s on their decoded size; raise that with nvdb.WithLimit, or read one grid alone: %w",
		bytesize.Format(int(e.GridSize)), bytesize.Format(int(r.limit)), alloc.ErrOutOfMemory)
}

// adopt makes a Grid that owns buffer, unless it fails.
func (r *reader) adopt(e *entry, buffer *alloc.Buffer) (*grid.Grid, error) {
	bytes := buffer.Block().Bytes()
	// The new checksum must not hide damage that the stored one shows.
	if err := backend.First(e.checkSize(layout.At[layout.Header](bytes, 0)), refusal(layout.ValidateHead(bytes))); err != nil {
		return nil, err
	}
	copy(bytes, layout.Renumbered(bytes, 0, 1))
	return gridread.Adopt(r.in.ctx, buffer)
}
