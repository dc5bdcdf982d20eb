package grid

import (
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// field reads a grid with a sidecar, or a value grid if values is nil.
func (q *query) field(g *Grid, values *Array) (backend.Field, error) {
	if values != nil {
		return q.sidecarField(g, values)
	}
	if err := q.holdGrid(g); err != nil {
		return backend.Field{}, err
	}
	format := g.gridFormat()
	if format.IsIndex() || format.Encoding == layout.PointCounts {
		return backend.Field{}, fmt.Errorf("the values are nil, and a grid of type %s holds none; give an array with a row for each voxel", g.Type())
	}
	if q.has(fillOption) {
		return backend.Field{}, errors.New("WithFill is for a sidecar, and a value grid has a background of its own; leave it out")
	}
	q.sources = append(q.sources, backend.BytesOf(g.storage.block))
	f := backend.Field{Grids: make([]backend.Grid, g.Len()), Format: format}
	f.Values.Scalar, f.Values.Width = backend.Scalar(scalarOfFormat(format)), int(format.Width)
	for i := range f.Grids {
		f.Grids[i].Block = backend.SubBlock(g.storage.block, g.offsets[i], g.offsets[i+1]-g.offsets[i])
	}
	return f, nil
}

func (q *query) sidecarField(g *Grid, values *Array) (f backend.Field, err error) {
	if f, err = q.topology(g, true); err != nil {
		return f, err
	}
	if f.Values, err = q.values(values, voxelsIn(f.Grids), "voxel"); err != nil {
		return f, err
	}
	// An array without rows can claim any width, and the background is made on the Go heap.
	const maxRowSize = 1 << 24
	if size := f.Values.RowSize(); size > maxRowSize {
		return f, fmt.Errorf("a row of values has %d bytes, and the limit is %d; give fewer columns at once", size, maxRowSize)
	}
	if f.Background, err = q.givenFill(values.shape); f.Background == nil {
		f.Background = make([]byte, f.Values.RowSize())
	}
	return f, err
}

// topology returns a field that still lacks its sidecar.
func (q *query) topology(g *Grid, counted bool) (backend.Field, error) {
	parts, err := q.grid(g, counted)
	return backend.Field{Grids: parts, Format: onIndexFormat}, err
}

// vectors reads the first three columns of an array of floats in the engine's space.
func (q *query) vectors(role string, rows *Array) (backend.Array, error) {
	xyz, err := q.readLocalArray(role, rows)
	if err == nil && xyz.Scalar.IsHalf() {
		err = errHalfPositions(role, xyz.Scalar)
	} else if err == nil && (!isFloat(xyz.Scalar) || xyz.Width < 3) {
		err = fmt.Errorf("%s has %s; give at least x, y and z, as float32 or float64", role, rows.shape.describe())
	}
	xyz.Width = 3
	q.sources = append(q.sources, xyz)
	return xyz, err
}

// points is vectors with the member of g that each row is for.
func (q *query) points(g *Grid, role string, rows *Array) (at backend.Positions, err error) {
	if at.XYZ, err = q.vectors(role, rows); err != nil {
		return at, err
	}
	at.Maps = g.maps()
	at.Offsets, err = q.rowOffsets(g.Len(), at.XYZ.Rows)
	return at, err
}

func (g *Grid) maps() []layout.Map {
	maps := make([]layout.Map, g.Len())
	for i := range maps {
		maps[i] = g.headers[i].Map
	}
	return maps
}

func isFloat(s backend.Scalar) bool { return s == backend.Float32 || s == backend.Float64 }

func checkFloats(values backend.Array) error {
	if isFloat(values.Scalar) {
		return nil
	}
	if values.Scalar.IsHalf() {
		return fmt.Errorf("the values are %v, which this call does not take; convert them to float32 or float64", values.Scalar)
	}
	return fmt.Errorf("the values are %v, and this call does arithmetic on floats; convert them to float32 or float64", values.Scalar)
}

// checkAnyFloats is checkFloats for a call that also takes those of 16 bits.
func checkAnyFloats(values backend.Array) error {
	if values.Scalar.IsHalf() {
		return nil
	}
	return checkFloats(values)
}

func errHalfPositions(role string, s backend.Scalar) error {
	voxels := map[backend.Scalar]int{backend.Float16: 2048, backend.BFloat16: 256}[s]
	return fmt.Errorf("%s is %v, which cannot tell voxels apart more than %d of them from the origin; "+
		"keep positions in float32 or float64", role, s, voxels)
}
