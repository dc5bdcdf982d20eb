package fusion

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/grid"
)

// Occupancy tells occupied, free and unknown space apart. Each voxel has the
// log-odds of being occupied: above 0 it is, below 0 it is free, and 0 is unknown.
type Occupancy struct{ volume }

// NewOccupancy returns a map of unknown space with the voxels of t, whose axes must be the world's.
func NewOccupancy(e *grid.Engine, t grid.Transform, options ...Option) (*Occupancy, error) {
	m := &Occupancy{}
	if err := m.open(e, occupancyKind, t, options); err != nil {
		return nil, fmt.Errorf("fuse: %w", err)
	}
	return m, nil
}

// Decay makes the map forget. It multiplies each voxel's log-odds by a factor from
// 0 to 1, and then prunes as Prune does.
func (m *Occupancy) Decay(ctx context.Context, factor, threshold float64) error {
	return orZero(m).decay(ctx, "decay", factor, threshold)
}

// Prune keeps the voxels whose magnitude of log-odds is above the threshold. The others become
// unknown, and blocks that are left empty are given back. It takes one pass
// over the whole map.
func (m *Occupancy) Prune(ctx context.Context, threshold float64) error {
	return orZero(m).decay(ctx, "prune", 1, threshold)
}

// Snapshot copies the observed voxels to a grid, with their log-odds.
func (m *Occupancy) Snapshot(ctx context.Context) (*Snapshot, error) { return orZero(m).snapshot(ctx) }

// ToGrids is Snapshot as one Float grid, named "occupancy", for files and renderers, and
// for [LoadOccupancy]. It must be closed.
func (m *Occupancy) ToGrids(ctx context.Context) ([]*grid.Grid, error) { return orZero(m).toGrids(ctx) }

// Transform returns where the map's voxels lie.
func (m *Occupancy) Transform() grid.Transform { return orZero(m).transform }

// Blocks returns how many blocks of 8³ voxels the map has.
func (m *Occupancy) Blocks() int { return orZero(m).blockCount() }

// Size returns the bytes that the map holds of its engine's resource between calls.
func (m *Occupancy) Size() int { return orZero(m).size() }

// Close frees the map's memory. Its snapshots stay valid. Closing twice does nothing.
func (m *Occupancy) Close() error { return orZero(m).close() }
