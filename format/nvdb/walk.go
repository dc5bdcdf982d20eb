package nvdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/layout"
)

// entry is what a file says of a grid before its payload.
type entry struct {
	record
	index int
	name  string
	// header is set for a grid of a raw file. Its name may be the start of a long
	// one, and its record has no index box.
	header *layout.Header
}

// hasCutName reports whether the whole name is only in the payload.
func (e *entry) hasCutName() bool { return e.header != nil && e.header.Flags&layout.FlagLongName != 0 }

// walker goes through the containers of a file. It calls visit at the start of
// each payload, which visit must take or skip.
type walker struct {
	in    *source
	visit func(*entry) error
	count int
}

// errEnough is how a visitor ends a walk.
var errEnough = errors.New("enough")

func newWalker(ctx context.Context, r io.Reader) (*walker, error) {
	if r == nil {
		return nil, errors.New("the reader is nil; give a file or a buffer")
	}
	in, err := newSource(ctx, r)
	return &walker{in: in}, err
}

func (w *walker) walk(visit func(*entry) error) error {
	for w.visit = visit; ; {
		start, err := w.in.peek(layout.HeaderSize)
		if err != nil || len(start) == 0 && w.count > 0 {
			return err
		}
		if err := w.part(start); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// part walks the segment or the raw buffer that begins with start.
func (w *walker) part(start []byte) error {
	// So many bytes tell the two apart, and either is longer.
	const decisive, magicText = 32, "NanoVDB"
	if len(start) < decisive && strings.HasPrefix(magicText, string(start[:min(len(start), len(magicText))])) {
		return w.in.describe(io.EOF, "a header", len(start))
	}
	h := headerOf(start)
	// Up to 32.7, and for Warp, files have the same magic as grids.
	looksRaw := layout.IsVersionReadable(h.Version) && h.GridIndex < h.GridCount && h.HasKnownKind()
	switch {
	case h.Magic == layout.GridMagic, h.Magic == layout.OldMagic && looksRaw:
		return w.raw(h.GridCount)
	case h.Magic == fileMagic, h.Magic == layout.OldMagic:
		return w.segment()
	case w.count > 0:
		return gridread.Invalidf("what follows grid %d, at byte %d, is no NanoVDB data", w.count-1, w.in.position)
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

func (w *walker) raw(count uint32) error {
	for index := range max(count, 1) {
		h, err := w.in.peekHeader()
		if err == nil && (h.GridIndex != index || h.GridCount != count) {
			err = gridread.Invalidf("it is numbered %d of %d where %d of %d belongs", h.GridIndex, h.GridCount, index, count)
		}
		if err != nil {
			return w.inGrid(err)
		}
		if err := w.next(&entry{record: recordOf(h, layout.EmptyBox(), ""), name: h.ShortName(), header: h}); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) segment() error {
	var header segmentHeader
	if err := w.in.readRecord(&header, "a header"); err != nil {
		return err
	}
	if err := header.validate(); err != nil {
		return err
	}
	var entries []entry
	for range header.Grids {
		var e entry
		err := w.in.readRecord(&e.record, "a grid's metadata")
		if err == nil {
			e.name, err = w.in.readText(int64(e.NameSize), "a grid's name")
		}
		if err != nil {
			return err
		}
		e.Codec = header.Codec
		entries = append(entries, e)
	}
	for i := range entries {
		if err := w.next(&entries[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) next(e *entry) error {
	if e.GridSize < uint64(layout.HeaderSize) || e.GridSize > math.MaxInt {
		return w.inGrid(gridread.Invalidf("the file's metadata gives it %d bytes, which no grid has", e.GridSize))
	}
	e.index = w.count
	if err := w.visit(e); err != nil {
		return w.inGrid(err)
	}
	w.count++
	return nil
}

func (w *walker) inGrid(err error) error { return fmt.Errorf("grid %d: %w", w.count, err) }

// peekHeader returns the valid header of the uncompressed grid that comes next.
func (s *source) peekHeader() (*layout.Header, error) {
	start, err := s.peek(layout.HeaderSize)
	if err != nil {
		return nil, err
	}
	if len(start) < layout.HeaderSize {
		return nil, s.describe(io.EOF, "the grid's header", len(start))
	}
	h := headerOf(start)
	return h, refusal(h.Validate())
}
