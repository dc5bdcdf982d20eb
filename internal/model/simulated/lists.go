package simulated

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/model"
)

func (p *processor) ListVoxels(call *backend.Call, in []backend.Grid, voxels backend.Array) error {
	queue(call.Stream, func() {
		elements, row := backend.Elements[int32](p.visible(voxels)), 0
		for _, g := range in {
			tree := layout.NewTree(p.device.Bytes(g.Block))
			for origin, leaf := range tree.Leaves() {
				for slot := range layout.SetSlots(leaf.Mask[:]) {
					*(*layout.Coord)(elements[row*voxels.Stride:]) = layout.VoxelAt(origin, slot)
					row++
				}
			}
		}
	})
	return nil
}

// FromLeaves takes batches of one grid, in packed arrays.
func (p *processor) FromLeaves(call *backend.Call, origins, masks backend.Array, _ []int, headers []layout.Header) (backend.Grids, error) {
	if err := p.Synchronize(call); err != nil {
		return backend.Grids{}, err
	}
	gathered := accumulator{p, model.Set{}}
	for row := range origins.Rows {
		origin := layout.Origin(backend.Elements[layout.Coord](p.visible(origins))[row], layout.LeafShift)
		for slot := range layout.SetSlots(backend.Elements[layout.Mask](p.visible(masks))[row][:]) {
			gathered.voxels.Add(layout.VoxelAt(origin, slot))
		}
	}
	return gathered.Build(call, headers[0])
}
