package grid

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// PointEncoding says what a point grid stores for each point. Below, p is the
// point, u its position in index space, and r = u - floor(u + ½) its offset from
// the centre of its voxel.
type PointEncoding uint8

// The encodings, which are NanoVDB's.
const (
	PointDefault = PointEncoding(0)               // PointWorld32 or PointWorld64, as the input is
	PointID      = PointEncoding(backend.PointID) // the row in the input, as a uint32
	PointWorld64 = PointEncoding(backend.World64) // p as three float64
	PointWorld32 = PointEncoding(backend.World32) // p as three float32
	PointGrid64  = PointEncoding(backend.Grid64)  // u as three float64
	PointGrid32  = PointEncoding(backend.Grid32)  // u as three float32
	PointVoxel32 = PointEncoding(backend.Voxel32) // r as three float32
	PointVoxel16 = PointEncoding(backend.Voxel16) // floor(65535·(r + ½)) as three uint16
	PointVoxel8  = PointEncoding(backend.Voxel8)  // floor(255·(r + ½)) as three uint8
)

// NanoVDB's numbers for point grids and their blind arrays.
const (
	classPointIndex, classPointData = 4, 5
	blindIndexes, blindAttributes   = 1, 2

	semanticPosition, semanticID                = 1, 6
	semanticWorld, semanticGrid, semanticVoxels = 7, 8, 9
)

// pointFormats has the blind array of each encoding. Its name is "name: content".
var pointFormats = [...]struct {
	name, content  string
	semantic, kind uint32
	scalar         backend.Scalar
}{
	PointDefault: {name: "Default"},
	PointID:      {"PointID", "uint32_t indices to points", semanticID, layout.TypeUInt32, backend.Uint32},
	PointWorld64: {"World64", "Vec3<double> point coordinates in world space", semanticWorld, layout.TypeVec3d, backend.Float64},
	PointWorld32: {"World32", "Vec3<float> point coordinates in world space", semanticWorld, layout.TypeVec3f, backend.Float32},
	PointGrid64:  {"Grid64", "Vec3<double> point coordinates in grid space", semanticGrid, layout.TypeVec3d, backend.Float64},
	PointGrid32:  {"Grid32", "Vec3<float> point coordinates in grid space", semanticGrid, layout.TypeVec3f, backend.Float32},
	PointVoxel32: {"Voxel32", "Vec3<float> point coordinates in voxel space", semanticVoxels, layout.TypeVec3f, backend.Float32},
	PointVoxel16: {"Voxel16", "Vec3<uint16_t> point coordinates in voxel space", semanticVoxels, layout.TypeVec3u16, backend.Uint16},
	PointVoxel8:  {"Voxel8", "Vec3<uint8_t> point coordinates in voxel space", semanticVoxels, layout.TypeVec3u8, backend.Uint8},
}

// String returns NanoVDB's name for the encoding.
func (p PointEncoding) String() string {
	if int(p) >= len(pointFormats) {
		return fmt.Sprintf("PointEncoding(%d)", uint8(p))
	}
	return pointFormats[p].name
}

// describe returns the blind array of so many points, its columns, and the class of its grid.
func (p PointEncoding) describe(count int) (array layout.BlindArray, width int, class uint32) {
	f := &pointFormats[p]
	array = layout.BlindArray{Name: f.name + ": " + f.content, Class: blindAttributes, Semantic: f.semantic, Type: f.kind, Count: count}
	if width, class = 3, classPointData; p == PointID {
		array.Class, width, class = blindIndexes, 1, classPointIndex
	}
	array.ElementSize = width * f.scalar.Size()
	return array, width, class
}

// BuildPointGrid builds a grid of type PointIndex, which has the voxels of
// [Engine.FromPoints] and also the points: in the order of their voxels, and within
// a voxel in that of the input. An [Accessor] gives the points of a voxel.
//
// A leaf of 8³ voxels holds at most 65,535 points, and a grid 2³²-1. Scratch is
// about 16 bytes for each point, and on a GPU a copy of host input. WithPose goes
// only with PointID.
func (e *Engine) BuildPointGrid(ctx context.Context, points *Array, t Transform, encoding PointEncoding, options ...BuildOption) (*Grid, error) {
	o := collect(options)
	return produce(ctx, e, "pointgrid", func(op *operation) (*Grid, error) {
		switch {
		case int(encoding) >= len(pointFormats):
			return nil, fmt.Errorf("there is no %v; give one such as grid.PointID or grid.PointDefault", encoding)
		case o.hasPoses && encoding != PointID:
			return nil, fmt.Errorf("WithPose does not move the positions that %v stores; use grid.PointID, or move the points first", encoding)
		}
		input, headers, err := op.readPointsToSort(points, t, o)
		if err != nil {
			return nil, err
		}
		sorted, err := op.backend.SortPoints(&op.Call, input, headers[0])
		if err != nil {
			return nil, op.describeBadPoint(err, input, 0)
		}
		if sorted.FullestLeaf > math.MaxUint16 {
			return nil, crowdedLeaf(&sorted)
		}
		built, err := op.storePoints(input.XYZ, &sorted, encoding.resolved(input.XYZ.Scalar), headers[0])
		if err != nil {
			return nil, err
		}
		op.nameAll(o.name, 1)
		g, err := op.keepGrid(built, headers, o.checksum)
		if err == nil {
			g.format = pointIndexFormat
			o.report(sorted.Skipped)
		}
		return g, err
	})
}

var pointIndexFormat = layout.FormatOf(layout.TypePointIndex)

func (p PointEncoding) resolved(input backend.Scalar) PointEncoding {
	switch {
	case p != PointDefault:
		return p
	case input == backend.Float64:
		return PointWorld64
	}
	return PointWorld32
}

func crowdedLeaf(sorted *backend.SortedPoints) error {
	return fmt.Errorf("a leaf of 8³ voxels would hold %d points (%d in one voxel), and a point grid allows %d; "+
		"use a smaller voxel size, which Engine.FindVoxelSize can choose, or remove duplicate points",
		sorted.FullestLeaf, sorted.FullestVoxel, math.MaxUint16)
}

// readPointsToSort returns the input of a point grid in the engine's space, and its header.
func (op *operation) readPointsToSort(points *Array, t Transform, o *buildOptions) (input backend.Points, headers []layout.Header, err error) {
	if o.nearestEight || o.wholeLeaves {
		return input, nil, errors.New("a point belongs to one voxel of a point grid; leave out NearestEight and WholeLeaves")
	}
	if o.valueOptions != (valueOptions{}) {
		return input, nil, errors.New("a point grid has no values; leave out AsType, WithBackground, WithClass and WithStatistics")
	}
	if headers, err = o.headers([]Transform{t}, 1); err != nil {
		return input, nil, err
	}
	if input, err = op.readPoints(worldPoints, points, headers, o); err != nil {
		return input, nil, err
	}
	if input.XYZ.Rows > backend.MaxSortedPoints {
		return input, nil, fmt.Errorf("there are %d points, and a point grid takes at most %d; split them", input.XYZ.Rows, backend.MaxSortedPoints)
	}
	if input.XYZ, err = op.bringIn(input.XYZ); err == nil && input.Mask.Rows > 0 {
		input.Mask, err = op.bringIn(input.Mask)
	}
	return input, headers, err
}

// storePoints makes the point grid of sorted points.
func (op *operation) storePoints(xyz backend.Array, sorted *backend.SortedPoints, encoding PointEncoding, header layout.Header) (backend.Grids, error) {
	count := sorted.Order.Rows
	array, width, class := encoding.describe(count)
	header.Class, header.BlindCount, header.ValueCount = class, 1, uint64(count)
	topology := partsOf(sorted.Topology)
	topology[0].Voxels = sorted.Ends.Rows
	expansion := backend.Expansion{Format: pointIndexFormat, Values: sorted.Ends, Tail: tailSize(array)}
	built, err := op.backend.Expand(&op.Call, topology, expansion, []layout.Header{header})
	if err != nil {
		return built, err
	}
	if err := op.Stage("encode"); err != nil {
		return built, err
	}
	elements, err := op.startTail(built.Block, array)
	if err != nil || count == 0 {
		return built, err
	}
	encoded := backend.Packed(elements[0], pointFormats[encoding].scalar, count, width)
	return built, op.backend.EncodePoints(&op.Call, xyz, sorted.Order, &header.Map, backend.PointEncoding(encoding), encoded)
}
