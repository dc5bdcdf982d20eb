package grid

import (
	"context"
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// maskWords is the width of an array of leaf masks.
const maskWords = len(layout.Mask{})

// FromBox builds the grid of every voxel in box; an empty box gives an empty
// grid. [FitFaces] and [FitCenters] give a transform from world bounds.
//
// WithMask takes a flag for each voxel of the box, z fastest and x slowest, on
// the host or in the engine's space.
func (e *Engine) FromBox(ctx context.Context, box Box, t Transform, options ...BuildOption) (*Grid, error) {
	o := collect(options)
	return e.buildShape(ctx, t, o, func(op *operation, headers []layout.Header) (built backend.Grids, err error) {
		var flags backend.Array
		if o.mask != nil {
			flags, err = op.readBoxMask(o.mask, box)
		} else {
			err = op.checkRoom(nodeEstimate{cellsOf(box, layout.LeafShift), cellsOf(box, layout.LowerShift), cellsOf(box, layout.UpperShift)})
		}
		if err != nil {
			return built, err
		}
		return op.buildBox(box, flags, headers)
	})
}

func (op *operation) buildBox(box Box, flags backend.Array, headers []layout.Header) (built backend.Grids, err error) {
	if box.IsEmpty() {
		built, _, err = op.backend.Build(&op.Call, backend.Points{XYZ: Coords(nil).plain()}, []int{0, 0}, headers)
		return built, err
	}
	return op.backend.FromBox(&op.Call, box.layout(), flags, headers[0])
}

// cellsOf returns how many aligned cubes of edge 1<<shift meet box.
func cellsOf(box Box, shift int) float64 {
	if box.IsEmpty() {
		return 0
	}
	cells, b := 1.0, box.layout()
	for axis := range 3 {
		cells *= float64(b.Max[axis]>>shift) - float64(b.Min[axis]>>shift) + 1
	}
	return cells
}

func (op *operation) readBoxMask(mask *Array, box Box) (backend.Array, error) {
	voxels := cellsOf(box, 0)
	if voxels >= 1<<53 {
		return backend.Array{}, fmt.Errorf("the box has %.3g voxels, too many for a mask with a flag for each; give a smaller box", voxels)
	}
	flags, err := op.readMask(mask, int(voxels), "voxel of the box")
	if err != nil {
		return flags, err
	}
	return op.bringIn(flags)
}

// FromLeaves builds a grid from leaves, as ListLeaves gives them. The first three
// Int32 of a row of origins are any voxel of a leaf, and the row of masks is
// eight Uint64, as in [Leaf]. Leaves may be empty, repeat, and come in any order.
// Each array may be on the host or in the engine's space.
func (e *Engine) FromLeaves(ctx context.Context, origins, masks *Array, t Transform, options ...BuildOption) (*Grid, error) {
	o := collect(options)
	return e.buildShape(ctx, t, o, func(op *operation, headers []layout.Header) (built backend.Grids, err error) {
		if o.mask != nil {
			return built, errors.New("FromLeaves takes no WithMask; clear the masks of the leaves to leave out")
		}
		corners, err := op.readPositions("the array of origins", voxelCoords, origins)
		if err != nil {
			return built, err
		}
		bits, err := op.readArray("the array of masks", masks)
		if err = backend.First(err, checkLeafMasks(masks.Shape(), corners.Rows)); err != nil {
			return built, err
		}
		if corners, err = op.bringIn(corners); err != nil {
			return built, err
		}
		if bits, err = op.bringIn(bits); err != nil {
			return built, err
		}
		return op.backend.FromLeaves(&op.Call, corners, bits, []int{0, corners.Rows}, headers)
	})
}

func checkLeafMasks(shape Shape, leaves int) error {
	if shape.Scalar != Uint64 || shape.Width != maskWords || shape.Rows != leaves {
		return fmt.Errorf("the masks have %s; give %d rows of %d uint64, one for each leaf", shape.describe(), leaves, maskWords)
	}
	return nil
}

// buildShape runs a builder whose input is not points.
func (e *Engine) buildShape(ctx context.Context, t Transform, o *buildOptions, build func(*operation, []layout.Header) (backend.Grids, error)) (*Grid, error) {
	return produce(ctx, e, "build", func(op *operation) (*Grid, error) {
		if o.hasPoses || o.nearestEight || o.wholeLeaves {
			return nil, errors.New("WithPose, NearestEight and WholeLeaves are for building from points; leave them out")
		}
		headers, err := o.headers([]Transform{t}, 1)
		if err != nil {
			return nil, err
		}
		built, err := build(op, headers)
		if err != nil {
			return nil, err
		}
		o.report(backend.Skipped{})
		return op.keepBuilt(built, headers, o)
	})
}
