package fusion

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/grid"
)

// TSDF is a truncated signed distance field. Each observed voxel has a weight, and
// the weighted mean of its measured distances to the surface, in world units:
// positive in front of it, and never beyond the truncation.
type TSDF struct{ volume }

// NewTSDF returns an empty map with the voxels of t, whose axes must be the world's.
func NewTSDF(e *grid.Engine, t grid.Transform, options ...Option) (*TSDF, error) {
	m := &TSDF{}
	if err := m.open(e, tsdfKind, t, options); err != nil {
		return nil, fmt.Errorf("fuse: %w", err)
	}
	return m, nil
}

// Truncation returns the greatest distance that the map tells, rounded to float32.
func (m *TSDF) Truncation() float64 { return float64(orZero(m).truncation) }

// HasColors reports whether the voxels have colours.
func (m *TSDF) HasColors() bool { return orZero(m).colors }

// Decay makes the map forget. It multiplies each voxel's weight by a factor from
// 0 to 1, and then prunes as Prune does.
func (m *TSDF) Decay(ctx context.Context, factor, threshold float64) error {
	return orZero(m).decay(ctx, "decay", factor, threshold)
}

// Prune keeps the voxels whose weight is above the threshold. The others become
// unobserved in all channels, and blocks that are left empty are given back. It takes one pass
// over the whole map.
func (m *TSDF) Prune(ctx context.Context, threshold float64) error {
	return orZero(m).decay(ctx, "prune", 1, threshold)
}

// Snapshot copies the observed voxels to a grid, with their distances, weights and any colours.
func (m *TSDF) Snapshot(ctx context.Context) (*Snapshot, error) { return orZero(m).snapshot(ctx) }

// ToGrids is Snapshot as grids that hold their values, for files and renderers, and for
// [LoadTSDF]. All have the observed voxels, and must be closed.
//
//	tsdf    Float, a level set whose background is the truncation
//	weight  Float
//	color   Vec3f, if the map has colours
func (m *TSDF) ToGrids(ctx context.Context) ([]*grid.Grid, error) { return orZero(m).toGrids(ctx) }

// Transform returns where the map's voxels lie.
func (m *TSDF) Transform() grid.Transform { return orZero(m).transform }

// Blocks returns how many blocks of 8³ voxels the map has.
func (m *TSDF) Blocks() int { return orZero(m).blockCount() }

// Size returns the bytes that the map holds of its engine's resource between calls.
func (m *TSDF) Size() int { return orZero(m).size() }

// Close frees the map's memory. Its snapshots stay valid. Closing twice does nothing.
func (m *TSDF) Close() error { return orZero(m).close() }
