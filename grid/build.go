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
	pointsOrVoxels // whichever the scalar type says
)

// FromPoints builds the grid of the voxels that hold at least one point. The
// first three columns of points are world positions, Float32 or Float64, which
// are binned in their own precision: see [Transform.Voxel]. Order and
// duplicates have no effect, and no points give an empty grid.
//
// The points may be on the host or in the engine's space. They are read twice,
// and scratch grows with the grid's nodes, not with the points.
func (e *Engine) FromPoints(ctx context.Context, points *Array, t Transform, options ...BuildOption) (*Grid, error) {
	return e.buildOne(ctx, worldPoints, points, t, collect(options))
}

// FromVoxels is FromPoints for Int32 voxel coordinates, which t does not move.
func (e *Engine) FromVoxels(ctx context.Context, voxels *Array, t Transform, options ...BuildOption) (*Grid, error) {
	return e.buildOne(ctx, voxelCoords, voxels, t, collect(options))
}

func (e *Engine) buildOne(ctx context.Context, kind inputKind, rows *Array, t Transform, o *buildOptions) (*Grid, error) {
	if len(o.others) > 0 {
		return e.buildShared(ctx, kind, rows, t, *o)
	}
	return e.build(ctx, kind, rows, []int{0, rows.Shape().Rows}, []Transform{t}, o)
}

func (e *Engine) build(ctx context.Context, kind inputKind, rows *Array, offsets []int, transforms []Transform, o *buildOptions) (*Grid, error) {
	return produce(ctx, e, "build", func(op *operation) (*Grid, error) {
		if err := backend.First(rows.check("the input array"), checkOffsets(offsets, rows.Shape().Rows)); err != nil {
			return nil, err
		}
		headers, err := o.headers(transforms, len(offsets)-1)
		if err != nil {
			return nil, err
		}
		points, err := op.readPoints(kind, rows, headers, o)
		if err != nil {
			return nil, err
		}
		built, skipped, err := op.backend.Build(&op.Call, points, offsets, headers)
		if err != nil {
			return nil, op.describeBadPoint(err, points, 0)
		}
		o.report(skipped)
		return op.keepBuilt(built, headers, o)
	})
}

// readPositions returns the first three columns of an array of points or voxels.
func (op *operation) readPositions(role string, kind inputKind, rows *Array) (backend.Array, error) {
	xyz, err := op.readArray(role, rows)
	if err != nil {
		return xyz, err
	}
	switch shape, isFloat := rows.shape, xyz.Scalar == backend.Float32 || xyz.Scalar == backend.Float64; {
	case kind == voxelCoords && shape.Scalar != Int32:
		err = fmt.Errorf("voxel coordinates must be int32, not %v; convert them, or give world positions as points", shape.Scalar)
	case xyz.Scalar.IsHalf():
		err = errHalfPositions(role, xyz.Scalar)
	case kind == worldPoints && !isFloat:
		err = fmt.Errorf("points must be float32 or float64, not %v; convert them, or give int32 coordinates as voxels", shape.Scalar)
	case !isFloat && shape.Scalar != Int32:
		err = fmt.Errorf("positions must be float32 or float64 points, or int32 voxels, not %v; convert them", shape.Scalar)
	case shape.Width < 3:
		err = fmt.Errorf("%s has %d columns; give at least x, y and z", role, shape.Width)
	}
	xyz.Width = 3
	return xyz, err
}

// readPoints returns the input of a build of grids with the given headers.
func (op *operation) readPoints(kind inputKind, rows *Array, headers []layout.Header, o *buildOptions) (points backend.Points, err error) {
	points = backend.Points{SkipNonFinite: o.skipNonFinite, SkipOutOfRange: o.skipOutOfRange, Footprint: o.footprint()}
	if points.XYZ, err = op.readPositions("the input array", kind, rows); err != nil {
		return points, err
	}
	if kind == voxelCoords && (o.hasPoses || o.nearestEight) {
		return points, errors.New("WithPose and NearestEight are for world points, not voxels; leave them out, or give points")
	}
	if points.Maps, err = o.posedMaps(headers); err != nil || o.mask == nil {
		return points, err
	}
	points.Mask, err = op.readMask(o.mask, rows.shape.Rows, "point")
	if err == nil && o.mask.Space() != rows.Space() {
		err = fmt.Errorf("the mask is in %v memory and the points are in %v memory; put both in one place", o.mask.Space(), rows.Space())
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
		err = fmt.Errorf("the mask has %s; give %d rows of one bool or uint8, one for each %s", shape.describe(), count, thing)
	}
	return flags, err
}

// describeBadPoint turns a backend's row number into a PointError, and passes
// other errors on. The points follow first earlier ones.
func (op *operation) describeBadPoint(err error, points backend.Points, first int) error {
	bad, isBad := errors.AsType[*backend.BadPointError](err)
	if !isBad {
		return err
	}
	described := &PointError{Row: first + bad.Row}
	row := points.XYZ.Slice(bad.Row, bad.Row+1)
	if row.Scalar == backend.Float64 {
		return backend.First(op.backend.Copy(&op.Call, Rows(described.Position[:], 3).plain(), row), described)
	}
	narrow := make([]float32, 3)
	err = op.backend.Copy(&op.Call, Rows(narrow, 3).plain(), row)
	described.Position = Vec3{float64(narrow[0]), float64(narrow[1]), float64(narrow[2])}
	return backend.First(err, described)
}
