package cuda

import "github.com/voxtree/voxtree/internal/backend"

// The host side of csrc/winding.cu.

var signBandKernel = declare("winding", "sign_band")

type signBandArgs struct {
	leaves            uintptr
	count             int
	distances         uintptr
	nodes, faces, rim uintptr
	end, rimEdges     int
	unit              float64
}

func (g *gpu) SignBand(call *backend.Call, band *backend.Band, unit float32, w *backend.Winding) error {
	return g.run(call, func(j *job) error {
		leaves, count := leavesOfBand(band)
		launch(j, signBandKernel, warps(count), &signBandArgs{
			leaves: leaves, count: count, distances: band.DistanceBlock.Device, unit: float64(unit),
			nodes: w.Nodes.Device, faces: w.Faces.Device, rim: w.Rim.Device, end: w.Nodes.Rows - 1, rimEdges: w.Rim.Rows,
		})
		return nil
	})
}
