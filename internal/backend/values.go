package backend

import (
	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/layout"
)

// AnyGrid is one valid grid of any type and from any writer, in the backend's
// space. It can only be read from the root down, by its stored offsets.
type AnyGrid struct {
	Block  alloc.Block
	Format *layout.Format
}

// Expansion says what values go around a topology.
type Expansion struct {
	// Format has the encoding Plain, ActiveBits, Bits, AllIndexed or PointCounts.
	Format *layout.Format
	// Values has a row of one value for each voxel, or is empty, and then every
	// active voxel has the value Active. For PointCounts it is SortedPoints.Ends.
	Values Array
	// Background goes to the root, inactive voxels and empty slots.
	// Both are Format.ValueSize bytes, and zeros if they are nil.
	Active, Background []byte
	// Tail is how many bytes follow each grid's leaves, a multiple of 32. They
	// count in its size, and are the caller's to write.
	Tail int
}

// Size returns the bytes of an expanded grid.
func (e *Expansion) Size(counts layout.Counts) int {
	_, _, _, end := e.Format.Offsets(counts)
	return end + e.Tail
}

// Expander gives topologies values.
type Expander interface {
	// Expand makes packed grids with the nodes, masks and boxes of its inputs, whose
	// Voxels are set. Statistics, padding and root tiles' values are zeros. A
	// header gives name, map, voxel size, class and blind count, and the rest
	// comes from the input and the expansion: the blind offset is the end of the
	// leaves, there is no checksum, and the value count is 1 + 512·leaves for
	// AllIndexed and otherwise the header's.
	Expand(call *Call, in []Grid, expansion Expansion, headers []layout.Header) (Grids, error)
}

// MaxSortedPoints is the most rows that SortPoints takes.
const MaxSortedPoints = 1<<32 - 1

// PointSorter puts points in the order of their voxels.
type PointSorter interface {
	// SortPoints is Build for one grid of OneVoxel points in the backend's space,
	// which also orders them. It waits for the figures. The arrays are scratch of the call.
	SortPoints(call *Call, points Points, header layout.Header) (SortedPoints, error)
	// EncodePoints writes, for each Uint32 of order, that row of float points to a
	// packed array, as NanoVDB's point grids hold it. Where a point and the half
	// of the map differ in precision, the translation is subtracted in float64,
	// and that difference and the result are rounded to float32.
	EncodePoints(call *Call, points, order Array, m *layout.Map, encoding PointEncoding, encoded Array) error
}

// SortedPoints is the result of SortPoints.
type SortedPoints struct {
	Topology Grids
	Skipped  Skipped
	// Order has the row, a Uint32, of each point that has a voxel: by voxel, then by row.
	Order Array
	// Ends has a Uint32 for each voxel: the points in it and in all voxels before.
	Ends Array
	// The most points in one voxel, and in one leaf.
	FullestVoxel, FullestLeaf int
}

// PointEncoding is NanoVDB's PointType.
type PointEncoding uint32

// The encodings.
const (
	PointID PointEncoding = iota + 1
	World64
	World32
	Grid64
	Grid32
	Voxel32
	Voxel16
	Voxel8
)
