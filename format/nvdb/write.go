package nvdb

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// Write writes host grids to w as an uncompressed file, straight from their
// memory. It checks every grid before the first byte, but if w fails or ctx
// ends, w is left with part of a file. Each member of a batch becomes a grid of
// the file.
//
// The grids share one segment, since Warp reads no other than the first. A new
// one starts only after 65,535 grids, or after a grid whose size is no
// multiple of 32 bytes, which would misalign the next in a reader's buffer.
func Write(ctx context.Context, w io.Writer, grids ...*grid.Grid) (err error) {
	if w == nil {
		return errors.New("the writer is nil; give a file or a buffer")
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
		if err := writeSegment(ctx, w, members[:count]); err != nil {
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

func writeSegment(ctx context.Context, w io.Writer, members []member) error {
	header := segmentHeader{Magic: fileMagic, Version: layout.Version, Grids: uint16(len(members)), Codec: codecNone}
	if err := writeRecord(ctx, w, header); err != nil {
		return err
	}
	for _, m := range members {
		if err := writeRecord(ctx, w, metadataOf(m.buffer, m.name), []byte(m.name+"\x00")); err != nil {
			return err
		}
	}
	// A reader makes one buffer of a segment, so its grids are numbered as in one.
	for i, m := range members {
		if err := writeBytes(ctx, w, layout.Renumbered(m.buffer, i, len(members)), m.buffer[layout.HeaderSize:]); err != nil {
			return err
		}
	}
	return nil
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
