package nvdb

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/voxtree/voxtree/format/internal/input"
)

const (
	unknownLength = -1
	// maxEmptyReads is how often a reader may return nothing before it counts as stuck.
	maxEmptyReads = 100
)

// source is the bytes of a file. Large reads go around its buffer.
type source struct {
	ctx      context.Context
	buffered *bufio.Reader
	// Both count from where the reader stood at first.
	position, length int64
}

func newSource(ctx context.Context, r io.Reader) (*source, error) {
	length, err := remainingLength(r)
	return &source{ctx: ctx, buffered: bufio.NewReader(r), length: length}, err
}

// remainingLength asks a reader how much it holds. A pipe cannot tell, and a
// special file may say 0 and have bytes all the same.
func remainingLength(r io.Reader) (int64, error) {
	seeker, ok := r.(io.Seeker)
	if !ok {
		return unknownLength, nil
	}
	start, err := seeker.Seek(0, io.SeekCurrent)
	var end int64
	if err == nil {
		end, err = seeker.Seek(0, io.SeekEnd)
	}
	if err != nil {
		return unknownLength, nil //nolint:nilerr // reading needs no seeking
	}
	if _, err := seeker.Seek(start, io.SeekStart); err != nil || end <= start {
		return unknownLength, err
	}
	return end - start, nil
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
		return truncatedf("it ends at byte %d, in %s", s.position+int64(ahead), what)
	}
	return err
}
