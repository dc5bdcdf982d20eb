package vdb

import (
	"context"
	"io"
	"math"

	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/format/internal/input"
	"github.com/voxtree/voxtree/internal/layout"
)

const (
	windowSize = 64 << 10
	// maxText is the length in bytes of the longest name.
	maxText = 1 << 20
)

// source reads the fields of a file from any position. It keeps its first
// error, after which numbers read as 0 and slices as nil.
type source struct {
	ctx      context.Context
	file     io.ReaderAt
	position int64
	err      error

	memory scratch
	// window is the file's bytes from start on.
	window []byte
	start  int64
}

func (s *source) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// take returns the next n bytes, which last until the next call.
func (s *source) take(n int) []byte {
	if s.err == nil && (s.position < s.start || s.position-s.start > int64(len(s.window)-n)) {
		s.fail(s.refill(n))
	}
	if s.err != nil {
		return nil
	}
	s.position += int64(n)
	return s.window[s.position-s.start-int64(n):][:n]
}

func (s *source) refill(n int) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	s.window = nil // get may free it
	window, err := s.memory.get(max(n, windowSize))
	if err != nil {
		return err
	}
	got, err := s.file.ReadAt(window, s.position)
	s.window, s.start = window[:got], s.position
	switch {
	case err != nil && !input.AtEOF(err):
		return err
	case got < n:
		return gridread.Truncatedf("it ends before byte %d", s.position+int64(n))
	}
	return nil
}

// skip passes over bytes. The next take finds out whether they were there.
func (s *source) skip(n int64) { s.position += n }

// moveTo goes to a position, and checks that the file reaches that far.
func (s *source) moveTo(position int64) {
	s.position = position - 1
	s.take(1)
}

// stayBefore checks the position against a grid's end offset, unless that is 0.
func (s *source) stayBefore(end int64) {
	if end != 0 && s.position > end {
		s.fail(gridread.Invalidf("it goes on to byte %d, but its offsets end it at %d", s.position, end))
	}
}

// number reads an unsigned number of up to 8 bytes.
func (s *source) number(size int) uint64 {
	var b [8]byte
	copy(b[:], s.take(size))
	return little.Uint64(b[:])
}

func (s *source) uint8() uint8   { return uint8(s.number(1)) }
func (s *source) uint32() uint32 { return uint32(s.number(4)) }
func (s *source) uint64() uint64 { return s.number(8) }

func (s *source) vector() (v [3]float64) {
	for axis := range v {
		v[axis] = math.Float64frombits(s.uint64())
	}
	return v
}

func (s *source) coord() (c layout.Coord) {
	for axis := range c {
		c[axis] = int32(s.uint32())
	}
	return c
}

func (s *source) mask(words []uint64) { copy(layout.BytesOf(words), s.take(8*len(words))) }

// text reads a length, and that many bytes.
func (s *source) text() string {
	size := s.uint32()
	if size > maxText {
		s.fail(gridread.Invalidf("the name at byte %d claims %d bytes, and one may have %d", s.position-4, size, maxText))
		return ""
	}
	return string(s.take(int(size)))
}
