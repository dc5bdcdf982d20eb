// Package las reads the points of LAS files and of their compressed form, LAZ:
// versions 1.0 to 1.4, point formats 0 to 10, with or without extra bytes. A
// COPC file is a LAZ file.
package las

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/voxtree/voxtree/format/geometry"
	"github.com/voxtree/voxtree/format/internal/input"
	"github.com/voxtree/voxtree/format/las/internal/laz"
)

// Reader reads the points of one file. It is not safe for concurrent use.
type Reader struct {
	file    *file
	points  input.Points
	depth   colorDepth
	pending []byte // records that Read has yet to give

	// Read leaves out layers that Records needs, so only one of them may be used.
	usedRead, usedRecords bool
	recordsErr            error
}

// NewReader reads and checks the header of the file in r, which may be LAS or
// LAZ. For an unknown version, point format or compression, the error matches
// errors.ErrUnsupported.
//
// If r can seek, LAZ of point formats 0 to 5 is decoded in parallel, as that of
// the others always is, and a coordinate system after the points is known at once.
func NewReader(ctx context.Context, r io.Reader, o geometry.Options) (*Reader, error) {
	f, err := openFile(ctx, input.OrMissing(r))
	if err != nil {
		return nil, fmt.Errorf("las: %w", err)
	}
	f.config.Resource, f.config.Threads = o.Resource, o.Threads
	reader := &Reader{file: f}
	fill := o.Attributes & f.attributes()
	for attribute, field := range map[geometry.Attributes]laz.Fields{
		geometry.Intensity: laz.Intensity, geometry.Color: laz.Color, geometry.Class: laz.Class,
	} {
		if fill.Has(attribute) {
			f.config.Wanted |= field
		}
	}
	reader.depth.settled = !fill.Has(geometry.Color)
	reader.points = input.Points{Format: "las", Fill: fill, Decode: reader.decode}
	return reader, nil
}

var errMissing = errors.New("las: the reader is nil; get one from las.NewReader")

func (r *Reader) isMissing() bool { return r == nil || r.file == nil }

// Info returns what the header promises. The coordinate system is WKT, or EPSG
// codes such as "EPSG:26910+5703"; package crs compares and names either.
func (r *Reader) Info() geometry.Info {
	if r.isMissing() {
		return geometry.Info{}
	}
	return geometry.Info{Points: r.file.count, Attributes: r.file.attributes(), CRS: r.file.system}
}

// Header returns the file's header.
func (r *Reader) Header() Header {
	if r.isMissing() {
		return Header{}
	}
	return r.file.Header
}

// Skipped returns no rows: each one is a point.
func (r *Reader) Skipped() geometry.Skipped { return geometry.Skipped{} }

// Close frees the reader's memory and ends its goroutines. It leaves the source open.
func (r *Reader) Close() error {
	if r.isMissing() {
		return nil
	}
	r.points.Close()
	r.pending, r.recordsErr = nil, errors.New("las: the reader is closed")
	return errors.Join(r.file.close(), r.depth.ahead.Free())
}

// Read fills c with the next points, by the rules of [geometry.PointReader].
// A coordinate is the stored integer times the header's scale plus its offset,
// with each step rounded to float64.
func (r *Reader) Read(ctx context.Context, c geometry.Chunk) (points int, err error) {
	if r.isMissing() {
		return 0, errMissing
	}
	if r.usedRecords {
		return 0, errMixedUse
	}
	r.usedRead = true
	return r.points.Read(ctx, c)
}

var errMixedUse = errors.New("las: one reader cannot serve both Read and Records; open another")

// Records is the alternative to Read for other fields, such as times and extra
// bytes. It returns the next one or more records, as an uncompressed file would
// hold them. They are valid until the next call or Close. Errors are as for Read.
func (r *Reader) Records(ctx context.Context) ([]byte, error) {
	if r.isMissing() {
		return nil, errMissing
	}
	if r.usedRead {
		return nil, errMixedUse
	}
	if r.recordsErr != nil {
		return nil, r.recordsErr
	}
	r.usedRecords, r.file.config.Wanted = true, laz.AllFields
	records, err := r.file.records(ctx)
	if r.recordsErr = err; err != nil && !input.AtEOF(err) {
		r.recordsErr = fmt.Errorf("las: %w", err)
	}
	return records, r.recordsErr
}

func (r *Reader) decode(ctx context.Context, c geometry.Chunk) (_ int, err error) {
	if len(r.pending) == 0 {
		if r.pending, err = r.depth.records(ctx, r.file); err != nil {
			return 0, err
		}
	}
	h := r.file.header
	// Each attribute is a pass of its own, over records that are still in the cache.
	n := min(c.Len(), len(r.pending)/h.RecordSize, passBytes/h.RecordSize)
	records := r.pending[:n*h.RecordSize]
	r.pending = r.pending[len(records):]
	c = c.Slice(0, n)
	h.positions(c.XYZ, records)
	h.intensities(c.Intensity, records)
	h.classes(c.Class, records)
	if c.Color != nil {
		r.depth.convert(c.Color, records, h)
	}
	return n, nil
}
