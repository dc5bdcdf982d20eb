package nvdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// ReadOption adjusts Read.
type ReadOption func(*reader)

// WithResource takes the grids' memory from a host resource, which must outlive
// them. Without it, a grid's memory goes back to the system when it is closed.
func WithResource(resource alloc.Resource) ReadOption {
	return func(r *reader) { r.resource = resource }
}

// Read reads r to its end and returns its grids in order: at least one, on the
// host, each fully validated and numbered as the only grid of its buffer. The
// caller closes them. On an error it returns none and holds no memory.
//
// A damaged file gives an error that matches [grid.ErrInvalidGrid], and a
// truncated one also matches [io.ErrUnexpectedEOF]. Compression, and a type
// other than OnIndex, match [errors.ErrUnsupported].
//
// If r is an [io.Seeker], each grid takes one allocation. Otherwise its buffer
// grows as the bytes arrive, so no file can claim much more than it holds.
func Read(ctx context.Context, r io.Reader, options ...ReadOption) ([]*grid.Grid, error) {
	if r == nil {
		return nil, errors.New("the reader is nil; give a file or a buffer")
	}
	in, err := newSource(ctx, r)
	if err != nil {
		return nil, err
	}
	// Closing it drops idle pages, and leaves those of the grids until their own Close.
	mapped := alloc.NewMapped()
	file := reader{in: in, resource: defaultResource(mapped)}
	for _, option := range options {
		if option != nil {
			option(&file)
		}
	}
	if err = backend.First(file.readAll(), mapped.Close()); err != nil {
		for _, g := range file.grids {
			err = backend.First(err, g.Close())
		}
		return nil, err
	}
	return file.grids, nil
}

type reader struct {
	in       *source
	resource alloc.Resource
	grids    []*grid.Grid
}

func (r *reader) readAll() error {
	if r.resource == nil || !r.resource.Space().IsHost() {
		return errors.New("a file is read into host memory; give a host resource, and then copy the grid with Engine.Upload")
	}
	for {
		start, err := r.in.peek(layout.HeaderSize)
		if err != nil || len(start) == 0 && len(r.grids) > 0 {
			return err
		}
		if err := r.readPart(start); err != nil {
			return err
		}
	}
}

// readPart reads the segment or the raw buffer that begins with start.
func (r *reader) readPart(start []byte) error {
	// So many bytes tell the two apart, and either is longer.
	const decisive, magicText = 32, "NanoVDB"
	if len(start) < decisive && strings.HasPrefix(magicText, string(start[:min(len(start), len(magicText))])) {
		return r.in.describe(io.EOF, "a header", len(start))
	}
	h := headerOf(start)
	// Up to 32.7, and for Warp, files have the same magic as grids.
	looksRaw := layout.IsVersionReadable(h.Version) && h.GridIndex < h.GridCount && h.HasKnownKind()
	switch {
	case h.Magic == layout.GridMagic, h.Magic == layout.OldMagic && looksRaw:
		return r.readRaw(h.GridCount)
	case h.Magic == fileMagic, h.Magic == layout.OldMagic:
		return r.readSegment()
	case len(r.grids) > 0:
		return invalidf("what follows grid %d, at byte %d, is no NanoVDB data", len(r.grids)-1, r.in.position)
	}
	return fmt.Errorf("%w: the file starts with %q, which is no magic number of %s; give an .nvdb file that is not zipped",
		grid.ErrInvalidGrid, start[:min(len(start), len(magicText)+1)], magicText)
}

// headerOf copies a grid's header from unaligned bytes. Missing ones count as 0.
func headerOf(start []byte) *layout.Header {
	aligned := make([]byte, layout.HeaderSize)
	copy(aligned, start)
	return layout.At[layout.Header](aligned, 0)
}

func (r *reader) readRaw(count uint32) error {
	for index := range max(count, 1) {
		err := r.readGrid(func(h *layout.Header) error {
			if h.GridIndex != index || h.GridCount != count {
				return invalidf("it is numbered %d of %d where %d of %d belongs", h.GridIndex, h.GridCount, index, count)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readSegment() error {
	var header segmentHeader
	if err := r.in.readRecord(&header, "a header"); err != nil {
		return err
	}
	if err := header.validate(); err != nil {
		return err
	}
	var sizes []uint64
	for range header.Grids {
		var m metadata
		if err := r.in.readRecord(&m, "a grid's metadata"); err != nil {
			return err
		}
		if err := r.in.skip(int64(m.NameSize), "a grid's name"); err != nil {
			return err
		}
		sizes = append(sizes, m.GridSize)
	}
	for _, size := range sizes {
		err := r.readGrid(func(h *layout.Header) error {
			if h.Size != size {
				return invalidf("it has %d bytes by its header, but %d by the file's metadata", h.Size, size)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readGrid appends the next grid, if agrees finds that its header fits the file around it.
func (r *reader) readGrid(agrees func(*layout.Header) error) error {
	buffer, err := r.loadGrid(agrees)
	if err == nil {
		if err = r.adopt(buffer); err == nil {
			return nil
		}
		err = backend.First(err, buffer.Free(nil))
	}
	return fmt.Errorf("grid %d: %w", len(r.grids), err)
}

func (r *reader) loadGrid(agrees func(*layout.Header) error) (*alloc.Buffer, error) {
	start, err := r.in.peek(layout.HeaderSize)
	if err != nil {
		return nil, err
	}
	if len(start) < layout.HeaderSize {
		return nil, r.in.describe(io.EOF, "the grid's header", len(start))
	}
	h := headerOf(start)
	if err := h.Validate(); err != nil {
		return nil, refusal(err)
	}
	if err := agrees(h); err != nil {
		return nil, err
	}
	return r.in.load(r.resource, int(h.Size))
}

// adopt makes a Grid that owns buffer, unless it fails.
func (r *reader) adopt(buffer *alloc.Buffer) error {
	bytes := buffer.Block().Bytes()
	// The new checksum must not hide damage that the stored one shows.
	if err := layout.ValidateHead(bytes); err != nil {
		return refusal(err)
	}
	copy(bytes, layout.Renumbered(bytes, 0, 1))
	adopted, err := backend.AdoptGrid(r.in.ctx, buffer, nil)
	if errors.Is(err, grid.ErrInvalidGrid) {
		return fmt.Errorf("%w; %s", err, damageRemedy)
	}
	if err != nil {
		return err
	}
	r.grids = append(r.grids, adopted.(*grid.Grid))
	return nil
}
