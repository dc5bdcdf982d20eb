package simulated

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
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
