package ply

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/voxtree/voxtree/format/internal/input"
	"github.com/voxtree/voxtree/format/internal/record"
)

type binaryBody struct {
	in        *input.Buffer
	bigEndian bool
	vertex    record.Layout
	fixed     bool // the vertices have no lists, so their layout holds
}

func newBinaryBody(in *input.Buffer, h *header) *binaryBody {
	b := &binaryBody{in: in, bigEndian: h.encoding == bigEndian}
	b.vertex, b.fixed = h.vertex.layout(b.bigEndian)
	return b
}

func (b *binaryBody) points(ctx context.Context, e *element, xyz []float64) (int, error) {
	if !b.fixed {
		for i := 0; i < len(xyz); i += 3 {
			if err := b.row(ctx, e, xyz[i:]); err != nil {
				return i / 3, err
			}
		}
		return len(xyz) / 3, nil
	}
	data, err := b.in.Records(ctx, b.vertex.Size, int64(len(xyz)/3))
	n := b.vertex.Decode(xyz, data)
	e.done += int64(n)
	return n, err
}

func (b *binaryBody) skip(ctx context.Context, e *element) error {
	if l, fixed := e.layout(b.bigEndian); fixed {
		for e.left() > 0 {
			data, err := b.in.Records(ctx, l.Size, e.left())
			if err != nil {
				return err
			}
			e.done += int64(len(data) / l.Size)
		}
		return nil
	}
	face, isFace := faceShapeOf(e)
	for e.left() > 0 {
		if err := b.row(ctx, e, nil); err != nil {
			return err
		}
		if isFace {
			data, _ := b.in.Peek(ctx, 0)
			rows, size := face.measure(data, e.left())
			b.in.Advance(size)
			e.done += rows
		}
	}
	return nil
}

// row consumes one row of any shape, and writes its coordinates, if any, to point.
func (b *binaryBody) row(ctx context.Context, e *element, point []float64) error {
	for i := range e.properties {
		p := &e.properties[i]
		first := p.value
		if p.isList() {
			first = p.length
		}
		data, err := b.in.Peek(ctx, first.Size())
		if err != nil {
			return err
		}
		b.in.Advance(first.Size())
		if p.axis != noAxis {
			point[p.axis] = first.Value(data, b.bigEndian)
		} else if p.isList() {
			length := first.Value(data, b.bigEndian)
			if length < 0 || length > math.MaxUint32 {
				return fmt.Errorf("row %d of element %.40q has a list of %.0f items; the file is damaged, so export it again", e.done+1, e.name, length)
			}
			if err := b.in.Skip(ctx, int64(length)*int64(p.value.Size())); err != nil {
				return err
			}
		}
	}
	e.done++
	return nil
}

// finish allows padding only. Anything else means that the header is wrong
// about a count or a type, and then so are the points.
func (b *binaryBody) finish(ctx context.Context) error {
	for {
		data, err := b.in.Records(ctx, 1, math.MaxInt64)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(data, func(c byte) bool { return !isSpace(c) }) {
			return errors.New("the file holds more data than its header describes; correct the header's counts and types, or export the file again")
		}
	}
}

// faceShape is a row of scalars and one list with a uchar length. Nearly all
// faces are such, and there are twice as many of them as vertices.
type faceShape struct {
	lengthAt int // offset of the list's length
	fixed    int // bytes in a row with an empty list
	item     int // bytes for each item
}

func faceShapeOf(e *element) (s faceShape, ok bool) {
	for _, p := range e.properties {
		switch {
		case !p.isList():
			s.fixed += p.value.Size()
		case ok || p.length != record.Uint8:
			return s, false
		default:
			s, ok = faceShape{lengthAt: s.fixed, fixed: s.fixed + 1, item: p.value.Size()}, true
		}
	}
	return s, ok
}

// measure returns the number and size of the whole rows, up to limit, that data starts with.
func (s faceShape) measure(data []byte, limit int64) (rows int64, size int) {
	for rows < limit && size+s.fixed <= len(data) {
		length := data[size+s.lengthAt]
		step := s.fixed + s.item*int(length)
		if size+step > len(data) {
			break
		}
		// Within a run of equal lengths, no address has to wait for a load.
		for rows < limit && size+step <= len(data) && data[size+s.lengthAt] == length {
			rows, size = rows+1, size+step
		}
	}
	return rows, size
}
