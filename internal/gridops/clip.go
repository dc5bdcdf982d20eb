package gridops

import (
	"context"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

const maskWords = 8

// Clip returns the voxels of g that lie in a region. Those of a rotated grid are
// judged one by one, on the host, so that every backend keeps the same.
func Clip(ctx context.Context, engine *grid.Engine, g *grid.Grid, region Region) (*grid.Grid, error) {
	if box, isBox := region.box(); isBox {
		return engine.Clip(ctx, g, box)
	}
	origins, masks, err := leavesOf(ctx, engine, g)
	if err != nil {
		return nil, err
	}
	for leaf := range len(origins) / 3 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		region.trim(layout.Coord(origins[3*leaf:]), masks[maskWords*leaf:][:maskWords])
	}
	kept, err := engine.UploadArray(ctx, grid.Rows(masks, maskWords))
	if err != nil {
		return nil, err
	}
	clipped, err := engine.PruneLeaves(ctx, g, kept)
	return orNone(clipped, backend.First(err, kept.Close()))
}

// trim clears the bits of a leaf's voxels that lie outside.
func (r *Region) trim(origin layout.Coord, mask []uint64) {
	active := [maskWords]uint64(mask)
	for slot := range layout.SetSlots(active[:]) {
		if !r.holds(coordOf(layout.VoxelAt(origin, slot))) {
			mask[slot/64] &^= 1 << (slot % 64)
		}
	}
}

func leavesOf(ctx context.Context, engine *grid.Engine, g *grid.Grid) ([]int32, []uint64, error) {
	originRows, maskRows, err := engine.ListLeaves(ctx, g)
	if err != nil {
		return nil, nil, err
	}
	origins, originsErr := take[int32](ctx, engine, originRows)
	masks, masksErr := take[uint64](ctx, engine, maskRows)
	return origins, masks, backend.First(originsErr, masksErr)
}

// take returns the values of an array in the engine's space, and closes it.
func take[T grid.Element](ctx context.Context, engine *grid.Engine, array *grid.Array) (_ []T, err error) {
	if !array.Space().IsHost() {
		device := array
		array, err = engine.DownloadArray(ctx, device)
		err = backend.First(err, device.Close())
	}
	values, readErr := grid.Values[T](array)
	return values, backend.First(err, readErr, array.Close())
}
