package nvdb

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/format/internal/input"
	"github.com/voxtree/voxtree/internal/parallel"
)

const (
	// maxEmptyReads is how often a reader may return nothing before it counts as stuck.
	maxEmptyReads = 100
	// A file is read in pieces of this size, by so many goroutines at most.
	filePiece, mostReaders = 4 << 20, 8
)

// source is the bytes of a file. Large reads go around its buffer.
type source struct {
	ctx      context.Context
	reader   io.Reader
	buffered *bufio.Reader
	// Both count from where the reader stood at first. If the length is known, the reader can seek.
	position, length int64
}

func newSource(ctx context.Context, r io.Reader) (*source, error) {
	length, err := gridread.RemainingLength(r)
	return &source{ctx: ctx, reader: r, buffered: bufio.NewReader(r), length: length}, err
}

// peek returns the next n bytes without taking them, or fewer at the end.
func (s *source) peek(n int) ([]byte, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	next, err := s.buffered.Peek(n)
	if input.AtEOF(err) {
		return next, nil
	}
	return next, s.describe(err, "a header", len(next))
}

// read fills p with the part of the file that what names.
func (s *source) read(p []byte, what string) error {
	if file, isFile := s.reader.(*os.File); isFile && s.holds(int64(len(p))) && parallel.Workers(len(p)/filePiece, len(p)) > 1 {
		return s.readInParallel(file, p, what)
	}
	for emptyReads := 0; len(p) > 0; {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		n, err := s.buffered.Read(p[:min(len(p), pieceSize)])
		p, s.position = p[n:], s.position+int64(n)
		switch {
		case err != nil && (len(p) > 0 || !input.AtEOF(err)):
			return s.describe(err, what, 0)
		case n > 0:
			emptyReads = 0
		case emptyReads == maxEmptyReads:
			return io.ErrNoProgress
		default:
			emptyReads++
		}
	}
	return nil
}

// holds reports whether n more bytes are known to be there.
func (s *source) holds(n int64) bool {
	return s.length != gridread.UnknownLength && n <= s.length-s.position
}

// readInParallel is for a large part of a file. If that is cached, one processor
// copies it more slowly than memory allows.
func (s *source) readInParallel(file *os.File, p []byte, what string) error {
	end, err := s.seek(int64(len(p)))
	if err != nil {
		return err
	}
	start, pieces := end-int64(len(p)), (len(p)+filePiece-1)/filePiece
	err = parallel.Each(s.ctx, min(parallel.Workers(pieces, len(p)), mostReaders), pieces, func(_, i int) error {
		_, err := file.ReadAt(p[i*filePiece:min((i+1)*filePiece, len(p))], start+int64(i*filePiece))
		return err
	})
	if input.AtEOF(err) {
		return gridread.Truncatedf("it has shrunk, and now ends in %s", what)
	}
	return err
}

// seek passes over n bytes that the source holds, and returns the reader's offset.
func (s *source) seek(n int64) (int64, error) {
	offset, err := s.reader.(io.Seeker).Seek(n-int64(s.buffered.Buffered()), io.SeekCurrent)
	s.buffered.Reset(s.reader)
	s.position += n
	return offset, err
}

// readText returns the next n bytes up to the first NUL. Its memory grows as they arrive.
func (s *source) readText(n int64, what string) (string, error) {
	var text strings.Builder
	for piece, ended := make([]byte, min(n, pieceSize)), false; n > 0 && !ended; n -= int64(len(piece)) {
		piece = piece[:min(n, pieceSize)]
		if err := s.read(piece, what); err != nil {
			return "", err
		}
		var kept []byte
		kept, _, ended = bytes.Cut(piece, []byte{0})
		text.Write(kept)
	}
	return text.String(), s.skip(n, what)
}

// readRecord fills a struct of fixed size.
func (s *source) readRecord(record any, what string) error {
	encoded := make([]byte, binary.Size(record))
	if err := s.read(encoded, what); err != nil {
		return err
	}
	_, err := binary.Decode(encoded, binary.LittleEndian, record)
	return err
}

func (s *source) skip(n int64, what string) error {
	if s.length != gridread.UnknownLength && n > int64(s.buffered.Size()) {
		if !s.holds(n) {
			return gridread.Truncatedf("it ends at byte %d, in %s", s.length, what)
		}
		_, err := s.seek(n)
		return err
	}
	for n > 0 {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		skipped, err := s.buffered.Discard(int(min(n, pieceSize)))
		n, s.position = n-int64(skipped), s.position+int64(skipped)
		if err != nil {
			return s.describe(err, what, 0)
		}
	}
	return nil
}

// describe reports an early end, which came ahead bytes on, as truncation.
// Any other error, or none, passes through.
func (s *source) describe(err error, what string, ahead int) error {
	if input.AtEOF(err) || errors.Is(err, io.ErrUnexpectedEOF) {
		return gridread.Truncatedf("it ends at byte %d, in %s", s.position+int64(ahead), what)
	}
	return err
}
