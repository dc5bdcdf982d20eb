// Package input holds what the point readers share: a window onto a stream
// that cannot seek, the rules of their Read method, and the truncation error.
package input

import (
	"context"
	"errors"
	"io"
	"math"
)

const (
	// startSize keeps the window in cache between the read and the decoding.
	startSize = 64 << 10
	// maxEmptyReads ends the wait on a source that gives neither data nor an error.
	maxEmptyReads = 100
)

// Buffer lends out the bytes of a stream without copying them again. It checks
// the context whenever it goes to its source, so loops over it need not.
//
// Its methods return a bare io.EOF when the stream ends too soon. Only the
// caller can say whether that is a fault, and what is missing.
type Buffer struct {
	src      io.Reader
	data     []byte
	pos, end int   // data[pos:end] is unread
	err      error // what src said after data[:end]
}

// NewBuffer returns a Buffer that reads src.
func NewBuffer(src io.Reader) *Buffer {
	return &Buffer{src: OrMissing(src), data: make([]byte, startSize)}
}

// Peek returns all the unread bytes at hand: at least n, or fewer and an error.
// They are valid until the next call other than Advance. The buffer grows to
// n bytes, so n must not be a size that a file can choose freely.
func (b *Buffer) Peek(ctx context.Context, n int) ([]byte, error) {
	var err error
	if b.end-b.pos < n {
		err = b.fill(ctx, n)
	}
	return b.data[b.pos:b.end], err
}

// Advance consumes n of the bytes that Peek returned.
func (b *Buffer) Advance(n int) { b.pos += n }

// Records consumes and returns from one to limit whole records of size bytes.
func (b *Buffer) Records(ctx context.Context, size int, limit int64) ([]byte, error) {
	data, err := b.Peek(ctx, size)
	if err != nil {
		return nil, err
	}
	n := int(min(int64(len(data)/size), limit)) * size
	b.pos += n
	return data[:n], nil
}

// Skip consumes n bytes.
func (b *Buffer) Skip(ctx context.Context, n int64) error {
	for n > int64(b.end-b.pos) {
		n -= int64(b.end - b.pos)
		b.pos = b.end
		if err := b.fill(ctx, 1); err != nil {
			return err
		}
	}
	b.pos += int(n)
	return nil
}

// Start returns the next n bytes, or as many as there are, without consuming them.
func (b *Buffer) Start(ctx context.Context, n int) ([]byte, error) {
	data, err := b.Peek(ctx, n)
	if AtEOF(err) {
		err = nil
	}
	return data[:min(len(data), n)], err
}

// Finish returns io.EOF if only padding is left. Anything else means that the
// header is wrong about a count or a type, and then so are the points.
func (b *Buffer) Finish(ctx context.Context) error {
	for {
		data, err := b.Records(ctx, 1, math.MaxInt64)
		if err != nil {
			return err
		}
		if len(SkipSpace(data)) > 0 {
			return errors.New("the file holds more data than its header describes; correct the header's counts and types, or export the file again")
		}
	}
}

func (b *Buffer) fill(ctx context.Context, n int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if b.pos > 0 || n > len(b.data) {
		unread := b.data[b.pos:b.end]
		if n > len(b.data) {
			b.data = make([]byte, max(n, 2*len(b.data)))
		}
		b.pos, b.end = 0, copy(b.data, unread)
	}
	for empty := 0; b.end < n; {
		if b.err != nil {
			return b.err
		}
		got, err := b.src.Read(b.data[b.end:])
		b.end += got
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF): // as from a decompressor
			b.err = Truncatedf("the stream that carries it ends early")
		case err != nil:
			b.err = err
		case got > 0:
			empty = 0
		default:
			if empty++; empty == maxEmptyReads {
				b.err = io.ErrNoProgress
			}
		}
	}
	return nil
}
