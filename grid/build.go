package grid

import (
	"context"
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// inputKind says how a builder reads its rows.
type inputKind int

const (
	worldPoints inputKind = iota
	voxelCoords
)

// FromPoints builds the grid of the voxels that hold at least one point. The
// first three columns of points are world positions, Float32 or Float64, which
// are binned in their own precision: see [Transform.Voxel]. Order and
// duplicates have no effect, and no points give an empty grid.
//
// The points may be on the host or in the engine's space. They are read twice,
// and scratch grows with the grid's nodes, not with the points.
func (e *Engine) FromPoints(ctx context.Context, points *Array, t Transform, options ...BuildOption) (*Grid, error) {
	return e.build(ctx, worldPoints, points, t, collect(options))
}

// FromVoxels is FromPoints for Int32 voxel coordinates, which t does not move.
func (e *Engine) FromVoxels(ctx context.Context, voxels *Array, t Transform, options ...BuildOption) (*Grid, error) {
	return e.build(ctx, voxelCoords, voxels, t, collect(options))
}

func (e *Engine) build(ctx context.Context, kind inputKind, rows *Array, t Transform, o *buildOptions) (*Grid, error) {
	return produce(ctx, e, "build", func(op *operation) (*Grid, error) {
		header, err := o.header(t)
		if err != nil {
			return nil, err
		}
		points, err := op.readPoints(kind, rows, o.mask, o)
		if err != nil {
			return nil, err
		}
		built, skipped, err := op.backend.Build(&op.Call, points, []int{0, points.XYZ.Rows}, []layout.Header{header})
		if err != nil {
			return nil, op.describeBadPoint(err, points, 0)
		}
		o.report(skipped)
		return op.finishGrid(built, &header, o)
	})
}

func (op *operation) finishGrid(built backend.Grids, header *layout.Header, o *buildOptions) (*Grid, error) {
	g := op.keepGrid(built, header)
	if !o.checksum {
		return g, nil
	}
	if err := op.Stage("checksum"); err != nil {
		return nil, err
	}
	return g, op.backend.Checksum(&op.Call, built)
}

func (op *operation) readPoints(kind inputKind, rows, mask *Array, o *buildOptions) (backend.Points, error) {
	points := backend.Points{SkipNonFinite: o.skipNonFinite, SkipOutOfRange: o.skipOutOfRange}
	var err error
	if points.XYZ, err = op.readArray("the input array", rows); err != nil {
		return points, err
	}
	switch shape := rows.shape; {
	case kind == voxelCoords && shape.Scalar != Int32:
		return points, fmt.Errorf("voxel coordinates must be int32, not %v; convert them, or give world positions as points", shape.Scalar)
	case kind == worldPoints && shape.Scalar != Float32 && shape.Scalar != Float64:
		return points, fmt.Errorf("points must be float32 or float64, not %v; convert them, or give int32 coordinates as voxels", shape.Scalar)
	case shape.Width < 3:
		return points, fmt.Errorf("the input has %d columns; give at least x, y and z", shape.Width)
	}
	points.XYZ.Width = 3
	if mask == nil {
		return points, nil
	}
	points.Mask, err = op.readMask(mask, rows.shape.Rows, "point")
	if err == nil && mask.Space() != rows.Space() {
		err = fmt.Errorf("the mask is in %v memory and the points are in %v memory; put both in one place", mask.Space(), rows.Space())
	}
	return points, err
}

// readMask reads an array with one flag for each of count things.
func (op *operation) readMask(mask *Array, count int, thing string) (backend.Array, error) {
	flags, err := op.readArray("the mask", mask)
	if err != nil {
		return flags, err
	}
	if shape := mask.shape; shape.Scalar != Bool && shape.Scalar != Uint8 || shape.Width != 1 || shape.Rows != count {
		err = fmt.Errorf("the mask has %d rows of %d %v; give %d rows of one bool or uint8, one for each %s",
			shape.Rows, shape.Width, shape.Scalar, count, thing)
	}
	return flags, err
}

// describeBadPoint turns a backend's row number into a PointError, and passes
// other errors on. The points follow first earlier ones.
func (op *operation) describeBadPoint(err error, points backend.Points, first int) error {
	var bad *backend.BadPointError
	if !errors.As(err, &bad) {
		return err
	}
	described := &PointError{Index: first + bad.Row}
	row := points.XYZ.Slice(bad.Row, bad.Row+1)
	if row.Scalar == backend.Float64 {
		return backend.First(op.backend.Copy(&op.Call, Rows(described.Position[:], 3).plain(), row), described)
	}
	narrow := make([]float32, 3)
	err = op.backend.Copy(&op.Call, Rows(narrow, 3).plain(), row)
	described.Position = Vec3{float64(narrow[0]), float64(narrow[1]), float64(narrow[2])}
	return backend.First(err, described)
}
