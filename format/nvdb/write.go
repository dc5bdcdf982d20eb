package nvdb

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// Write writes host grids to w as an uncompressed file. See [Writer.Write].
func Write(ctx context.Context, w io.Writer, grids ...*grid.Grid) error {
	return NewWriter(w).Write(ctx, grids...)
}

// Writer writes a file, for one goroutine.
type Writer struct {
	out io.Writer
	writeSettings
}

type writeSettings struct{ codec Codec }

// WriteOption adjusts a Writer.
type WriteOption func(*writeSettings)

// WithCodec compresses the grids, on all processors. The default is None.
func WithCodec(codec Codec) WriteOption { return func(s *writeSettings) { s.codec = codec } }

// NewWriter returns a Writer to w. It holds nothing back, and needs no closing.
func NewWriter(w io.Writer, options ...WriteOption) *Writer {
	writer := &Writer{out: w}
	for _, option := range options {
		if option != nil {
			option(&writer.writeSettings)
		}
	}
	return writer
}

// Write adds host grids to the file. It checks every grid before the first byte,
// but if the writer fails or ctx ends, part of a file is left. Each member of a
// batch becomes a grid of the file.
//
// The grids of one call share a segment, since Warp reads no other than the
// first. A new one starts only after 65,535 grids, or after a grid whose size is
// no multiple of 32 bytes, which would misalign the next in a reader's buffer.
//
// Uncompressed bytes go straight from the grids' memory. A compressed segment is
// gathered in memory first, since its sizes come before it.
func (w *Writer) Write(ctx context.Context, grids ...*grid.Grid) (err error) {
	if w == nil || w.out == nil {
		return errors.New("the writer is nil; give a file or a buffer")
	}
	if w.codec > Blosc {
		return fmt.Errorf("there is no %v; give nvdb.None, Zip or Blosc", w.codec)
	}
	if len(grids) == 0 {
		return errors.New("there is no grid to write; give at least one")
	}
	var members []member
	for i, g := range grids {
		buffers, release, holdErr := backend.HoldGrid(g)
		if holdErr != nil {
			return fmt.Errorf("grid %d: %w", i, holdErr)
		}
		defer func() { err = backend.First(err, release()) }()
		for _, buffer := range buffers {
			name := layout.Name(buffer)
			if uint64(len(name)) >= math.MaxUint32 {
				return fmt.Errorf("grid %d: a file cannot hold a name of %d bytes; shorten it", i, len(name))
			}
			members = append(members, member{buffer, name})
		}
	}
	for len(members) > 0 {
		count := 1
		for count < min(len(members), maxSegmentGrids) && len(members[count-1].buffer)%layout.Align == 0 {
			count++
		}
		if err := w.writeSegment(ctx, members[:count]); err != nil {
			return err
		}
		members = members[count:]
	}
	return nil
}

// member is a grid whose memory is held for writing.
type member struct {
	buffer []byte
	name   string
}

func (w *Writer) writeSegment(ctx context.Context, members []member) (err error) {
	packer := newPacker(w.codec)
	defer func() { err = backend.First(err, packer.close()) }()
	// A reader makes one buffer of a segment, so its grids are numbered as in one.
	payloads := make([][][]byte, len(members))
	for i, m := range members {
		if payloads[i], err = packer.pack(ctx, layout.Renumbered(m.buffer, i, len(members)), m.buffer); err != nil {
			return err
		}
	}
	header := segmentHeader{Magic: fileMagic, Version: layout.Version, Grids: uint16(len(members)), Codec: w.codec}
	if err := writeRecord(ctx, w.out, header); err != nil {
		return err
	}
	for i, m := range members {
		described := recordOf(layout.At[layout.Header](m.buffer, 0), layout.RootBox(m.buffer), m.name)
		described.Codec, described.PayloadSize = w.codec, uint64(lengthOf(payloads[i]))
		if err := writeRecord(ctx, w.out, described, []byte(m.name+"\x00")); err != nil {
			return err
		}
	}
	return writeBytes(ctx, w.out, slices.Concat(payloads...)...)
}

// writeRecord writes a struct of fixed size, and then the rest.
func writeRecord(ctx context.Context, w io.Writer, record any, rest ...[]byte) error {
	encoded, err := binary.Append(nil, binary.LittleEndian, record)
	if err != nil {
		return err
	}
	return writeBytes(ctx, w, append([][]byte{encoded}, rest...)...)
}

func writeBytes(ctx context.Context, w io.Writer, parts ...[]byte) error {
	for _, part := range parts {
		for len(part) > 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			piece := part[:min(len(part), pieceSize)]
			n, err := w.Write(piece)
			if err != nil {
				return err
			}
			if n != len(piece) {
				return io.ErrShortWrite
			}
			part = part[n:]
		}
	}
	return nil
}
