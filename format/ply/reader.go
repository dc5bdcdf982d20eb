// Package ply reads the vertices of PLY files, ASCII or binary in either byte order.
//
// The points are the properties x, y and z of the element "vertex", in any
// order, letter case and scalar type. Other properties and elements, such as
// colours and faces, are checked to be complete and passed over.
package ply

import (
	"context"
	"fmt"
	"io"

	"github.com/voxtree/voxtree/format/internal/input"
)

// body reads the rows that follow the header, in one encoding. Its methods
// count the rows they consume in e.done, and need e to have some left.
type body interface {
	// points decodes at least one row of e, or fails.
	points(ctx context.Context, e *element, xyz []float64) (int, error)
	// skip passes over the rest of e.
	skip(ctx context.Context, e *element) error
	// finish returns io.EOF if no data follows the last element.
	finish(ctx context.Context) error
}

// Reader reads the vertices of one file. It is not safe for concurrent use.
type Reader struct {
	points  input.Points
	body    body
	vertex  *element
	pending []*element
}

// NewReader reads and checks the header of the file in r.
func NewReader(r io.Reader) (*Reader, error) {
	in := input.NewBuffer(r)
	h, text, err := readHeader(in)
	if err != nil {
		return nil, fmt.Errorf("ply: %w", err)
	}
	reader := &Reader{vertex: h.vertex, pending: h.elements}
	reader.points = input.Points{Format: "ply", Decode: reader.decode}
	if h.encoding == ascii {
		reader.body = asciiBody{text}
	} else {
		reader.body = newBinaryBody(in, h)
	}
	return reader, nil
}

// Len returns the number of vertices that the header promises. A damaged file
// may hold far fewer, so it is no safe size for an allocation.
func (r *Reader) Len() int64 { return r.vertex.count }

// Read fills xyz with x, y, z of up to len(xyz)/3 vertices, non-finite ones
// included, and returns how many. A coordinate declared as float is rounded to
// float32 in an ASCII file too, so that it equals that of a binary file.
//
// Read never returns points with an error. The error is io.EOF once the whole
// file has been read, and matches io.ErrUnexpectedEOF if it is cut short, even
// after the vertices. It is an error for xyz to have fewer than 3 values; any
// other error, cancellation included, is final.
func (r *Reader) Read(ctx context.Context, xyz []float64) (points int, err error) {
	return r.points.Read(ctx, xyz)
}

func (r *Reader) decode(ctx context.Context, xyz []float64) (int, error) {
	for ; len(r.pending) > 0; r.pending = r.pending[1:] {
		switch e := r.pending[0]; {
		case e.left() == 0 || len(e.properties) == 0: // takes no bytes, whatever its count
		case e == r.vertex:
			n, err := r.body.points(ctx, e, xyz[:3*min(int64(len(xyz)/3), e.left())])
			if err != nil {
				err = e.need(err)
			}
			return n, err
		default:
			if err := r.body.skip(ctx, e); err != nil {
				return 0, e.need(err)
			}
		}
	}
	return 0, r.body.finish(ctx)
}
