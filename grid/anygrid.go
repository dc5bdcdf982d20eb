package grid

import (
	"context"
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/internal/backend"
)

// MaxTileVoxels is 2³², the most voxels under active tiles that the input of an
// operator or a query may have, summed over a batch. Beyond it the error matches
// errors.ErrUnsupported. One active tile of the root has 2³⁶.
const MaxTileVoxels = backend.MaxTileVoxels

// ToIndexGrid takes a grid of any type apart. It returns an OnIndex grid with its
// active voxels, those under tiles included, and the value of each in the order
// of ListVoxels: rows of Info.Width numbers of type Info.Scalar, as [ValueAt]
// reads them. Inactive values, statistics and blind data are left behind.
//
// Operators and queries take any grid too, but make that OnIndex grid anew in
// each call.
func (e *Engine) ToIndexGrid(ctx context.Context, g *Grid) (*Grid, *Array, error) {
	var topology *Grid
	values, err := e.ask(ctx, "to index grid", nil, 0, func(q *query) (*Array, error) {
		if err := q.holdGrid(g); err != nil {
			return nil, err
		}
		built, err := q.topologyOf(g)
		if err != nil {
			return nil, err
		}
		parts, format := partsOf(built), g.gridFormat()
		if err := q.count(g, parts); err != nil {
			return nil, err
		}
		values, err := q.answer(scalarOfFormat(format), voxelsIn(parts), int(format.Width), func(rows backend.Array) error {
			members := make([]backend.AnyGrid, len(parts))
			for i := range members {
				members[i] = g.anyMember(i)
			}
			return q.backend.ReadValues(&q.Call, parts, members, rows)
		})
		if err == nil {
			topology, err = q.keepGrid(built, g.headers, false)
		}
		return values, err
	})
	if err != nil {
		return nil, nil, err
	}
	return topology, values, nil
}

func (g *Grid) anyMember(i int) backend.AnyGrid {
	return backend.AnyGrid{Block: backend.SubBlock(g.storage.block, g.offsets[i], g.offsets[i+1]-g.offsets[i]), Format: g.gridFormat()}
}

// topologyOf builds the active voxels of a held grid in scratch, as canonical grids.
func (op *operation) topologyOf(g *Grid) (backend.Grids, error) {
	infos, err := op.infos(g)
	if err != nil {
		return backend.Grids{}, err
	}
	members, inTiles := make([]backend.CountedGrid, len(infos)), 0
	for i := range members {
		members[i] = backend.CountedGrid{AnyGrid: g.anyMember(i), Counts: g.counts[i], TileVoxels: infos[i].TileVoxels}
		if infos[i].TileVoxels > MaxTileVoxels-inTiles {
			return backend.Grids{}, fmt.Errorf("the grid has %d voxels under active tiles, and at most %d can become leaves; "+
				"have its writer clip it: %w", uint64(inTiles)+uint64(infos[i].TileVoxels), MaxTileVoxels, errors.ErrUnsupported)
		}
		inTiles += infos[i].TileVoxels
	}
	return op.step(func() (backend.Grids, error) { return op.backend.Topology(&op.Call, members, g.headers) })
}
