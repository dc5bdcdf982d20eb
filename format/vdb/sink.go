package vdb

import (
	"context"
	"io"

	"github.com/voxtree/voxtree/internal/layout"
)

// sink gathers the fields of a file into large writes. It keeps its first
// error, and writes nothing after that.
type sink struct {
	ctx context.Context
	w   io.Writer
	// pending has room for windowSize bytes.
	pending  []byte
	position int64
	err      error
}

func (s *sink) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *sink) bytes(p []byte) {
	s.position += int64(len(p))
	for len(p) > 0 {
		n := min(len(p), cap(s.pending)-len(s.pending))
		if s.pending, p = append(s.pending, p[:n]...), p[n:]; len(s.pending) == cap(s.pending) {
			s.flush()
		}
	}
}

func (s *sink) flush() {
	if s.fail(s.ctx.Err()); s.err == nil && len(s.pending) > 0 {
		n, err := s.w.Write(s.pending)
		if s.fail(err); n != len(s.pending) {
			s.fail(io.ErrShortWrite)
		}
	}
	s.pending = s.pending[:0]
}

// number writes the low size bytes of v.
func (s *sink) number(v uint64, size int) {
	var b [8]byte
	little.PutUint64(b[:], v)
	s.bytes(b[:size])
}

func (s *sink) uint8(v uint8)   { s.number(uint64(v), 1) }
func (s *sink) uint32(v uint32) { s.number(uint64(v), 4) }
func (s *sink) int64(v int64)   { s.number(uint64(v), 8) }

func (s *sink) mask(words []uint64) { s.bytes(layout.BytesOf(words)) }

func (s *sink) text(text string) { s.bytes(appendText(nil, text)) }

func (s *sink) coord(c layout.Coord) {
	for _, v := range c {
		s.uint32(uint32(v))
	}
}
