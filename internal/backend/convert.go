package backend

import "github.com/voxtree/voxtree/internal/layout"

// MaxTileVoxels is the most voxels under active tiles that a call turns into
// leaves, summed over a batch. They take 0.9 GB. No root tile can be among them.
const MaxTileVoxels = 1 << 32

// CountedGrid is an AnyGrid with its numbers of nodes, and of voxels under active tiles.
type CountedGrid struct {
	AnyGrid
	Counts     layout.Counts
	TileVoxels int
}

// MostLowers bounds the lower nodes of the topologies of some grids.
func MostLowers(in []CountedGrid) (lowers int) {
	for i := range in {
		lowers += in[i].Counts.Lowers + in[i].TileVoxels>>(3*layout.LowerShift)
	}
	return lowers
}

// Dense is an array with a row for each voxel of a box that is not empty, z
// fastest and x slowest.
type Dense struct {
	Box  layout.Box
	Rows Array
}

// Converter takes grids of any type, and dense arrays, apart into topologies and
// sidecars. The grids of one call have one Format. Values are written as a
// layout.Tree reads them. Arrays are in the backend's space, and may have gaps.
type Converter interface {
	// Topology gives grid i the active voxels of in[i], those under tiles included.
	Topology(call *Call, in []CountedGrid, headers []layout.Header) (Grids, error)
	// ReadValues writes a row for each voxel of at[i]: the value that from[i] has there.
	ReadValues(call *Call, at []Grid, from []AnyGrid, values Array) error
	// ReadDense writes the value of each voxel, active or not.
	ReadDense(call *Call, from AnyGrid, dense Dense) error
	// GatherDense and ScatterDense copy the rows of the voxels that lie in both a grid and
	// a box: to the grid's sidecar, and from it. The two have one scalar and width.
	GatherDense(call *Call, at Grid, dense Dense, sidecar Array) error
	ScatterDense(call *Call, at Grid, dense Dense, sidecar Array) error
	// FlagOthers writes a byte for each row of values: 1 if its bytes differ from
	// those of row, at most 32, and mask is empty or not 0 there; or else 0.
	FlagOthers(call *Call, values Array, row []byte, mask, flags Array) error
}
