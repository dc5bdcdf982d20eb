package fusion

import (
	"context"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The names of a map's grids, besides that of its kind.
const weightName, colorName = "weight", "color"

// Snapshot is a map's observed voxels at one moment. It does not change with the
// map, any number of goroutines may read it, and it must be closed.
type Snapshot struct {
	// Grid is an OnIndex grid. The arrays have a row of Float32 for each of its voxels.
	Grid *grid.Grid
	// Values is the distances of a TSDF, or the log-odds of an Occupancy.
	Values *grid.Array
	// Weights and Colors, which has three columns, are nil if the map has none.
	Weights, Colors *grid.Array
}

// Close closes the grid and the arrays.
func (s *Snapshot) Close() error {
	if s == nil {
		return nil
	}
	return backend.First(s.Grid.Close(), s.Values.Close(), s.Weights.Close(), s.Colors.Close())
}

// layer is a sidecar of a snapshot, and the channels that it holds.
type layer struct {
	name         string
	array        **grid.Array
	first, width int
}

func (s *settings) layersOf(of *Snapshot) []layer {
	if s.kind == occupancyKind {
		return []layer{{string(s.kind), &of.Values, backend.Evidence, 1}}
	}
	layers := []layer{{string(s.kind), &of.Values, backend.Distance, 1}, {weightName, &of.Weights, backend.Evidence, 1}}
	if s.colors {
		layers = append(layers, layer{colorName, &of.Colors, backend.Red, 3})
	}
	return layers
}

// columnsOf returns a column for each channel, from an array for each layer.
func (s *settings) columnsOf(of *Snapshot, arrayOf func(layer) (backend.Array, error)) ([]backend.Array, error) {
	columns := make([]backend.Array, s.channels())
	for _, l := range s.layersOf(of) {
		array, err := arrayOf(l)
		if err != nil {
			return nil, err
		}
		for c := range l.width {
			columns[l.first+c] = array.Column(c)
		}
	}
	return columns, nil
}

func (v *volume) snapshot(ctx context.Context) (*Snapshot, error) {
	const name = "snapshot"
	taken := &Snapshot{}
	err := v.locked(name, func() (err error) {
		if taken.Grid, err = v.topology(ctx, name); err != nil {
			return err
		}
		return v.call(ctx, name, func(s step) error {
			g, err := s.Grid(taken.Grid)
			if err != nil {
				return err
			}
			columns, err := v.columnsOf(taken, func(l layer) (plain backend.Array, err error) {
				*l.array, plain, err = s.newArray(backend.Float32, g.Voxels, l.width)
				return plain, err
			})
			if err != nil {
				return err
			}
			return s.Backend().ReadBlocks(s.Call, &v.blocks, g, columns)
		})
	})
	if err != nil {
		return nil, backend.First(err, taken.Close())
	}
	return taken, nil
}

// topology builds the grid of the observed voxels. It may return one along with an error.
func (v *volume) topology(ctx context.Context, name string) (g *grid.Grid, err error) {
	var origins, masks *grid.Array
	err = v.call(ctx, name, func(s step) (err error) {
		var plain [2]backend.Array
		if origins, plain[0], err = s.newArray(backend.Int32, v.blocks.Count, 3); err != nil {
			return err
		}
		if masks, plain[1], err = s.newArray(backend.Uint64, v.blocks.Count, len(layout.Mask{})); err != nil {
			return err
		}
		return s.Backend().ListBlocks(s.Call, &v.blocks, plain[0], plain[1])
	})
	if err == nil {
		g, err = v.engine.FromLeaves(ctx, origins, masks, v.transform, grid.WithName(string(v.kind)))
	}
	return g, backend.First(err, origins.Close(), masks.Close())
}

func (v *volume) toGrids(ctx context.Context) (grids []*grid.Grid, err error) {
	taken, err := v.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, l := range v.layersOf(taken) {
		options := []grid.BuildOption{grid.WithName(l.name)}
		if l.first == backend.Distance {
			options = append(options, grid.WithClass(grid.ClassLevelSet), grid.WithBackground(grid.Rows([]float32{v.truncation}, 1)))
		}
		var g *grid.Grid
		if g, err = v.engine.ToValueGrid(ctx, taken.Grid, *l.array, options...); err != nil {
			break
		}
		grids = append(grids, g)
	}
	if err = backend.First(err, taken.Close()); err != nil {
		for _, g := range grids {
			_ = g.Close() // the first failure is the one to report
		}
		return nil, err
	}
	return grids, nil
}
