package grid

import (
	"context"
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// SkipBackground makes [Engine.FromDense] leave a voxel inactive if its value is
// the background, bit for bit: so -0 is not 0, and a NaN can be the background.
func SkipBackground() BuildOption { return func(o *buildOptions) { o.skipBackground = true } }

// FromDense builds a grid of values from a dense array, on the host or in the
// engine's space. That has a row for each voxel of box, z fastest and x slowest,
// and its rows choose the type as for [Engine.ToValueGrid], whose options it takes.
//
// Every voxel is active, but for those that SkipBackground or WithMask, with a
// flag for each row, leaves out. Those read as the background.
func (e *Engine) FromDense(ctx context.Context, values *Array, box Box, t Transform, options ...BuildOption) (*Grid, error) {
	o := collect(options)
	mask, skipBackground := o.mask, o.skipBackground
	o.mask, o.skipBackground = nil, false
	return produce(ctx, e, "from dense", func(op *operation) (*Grid, error) {
		dense, err := op.readDense(values, box)
		if err != nil {
			return nil, err
		}
		if o.choosesVoxels() {
			return nil, errors.New("only WithMask and SkipBackground choose among the voxels of a dense array; leave out the options for points")
		}
		if err := o.checkForValues(values.shape.kind()); err != nil {
			return nil, err
		}
		headers, err := o.headers([]Transform{t}, 1)
		if err != nil {
			return nil, err
		}
		if dense.Rows, err = op.bringIn(dense.Rows); err != nil {
			return nil, err
		}
		built, err := op.step(func() (backend.Grids, error) {
			flags, err := op.flagDense(dense, mask, skipBackground, o.filling.Background)
			if err != nil {
				return backend.Grids{}, err
			}
			return op.buildBox(box, flags, ofClass(headers, layout.ClassIndex))
		})
		if err != nil {
			return nil, err
		}
		parts := partsOf(built)
		if o.filling.Values, err = op.gatherDense(&parts[0], dense); err != nil {
			return nil, err
		}
		op.nameAll(o.name, 1)
		return op.keepFilled(parts, headers, o)
	})
}

func (op *operation) readDense(values *Array, box Box) (backend.Dense, error) {
	rows, err := op.readArray("the array of values", values)
	if voxels := cellsOf(box, 0); err == nil && float64(rows.Rows) != voxels {
		err = fmt.Errorf("the values have %d rows; give %.0f, one for each voxel of the box, both ends included", rows.Rows, voxels)
	}
	return backend.Dense{Box: box.layout(), Rows: rows}, err
}

// flagDense returns a byte for each row that says whether it is active, or none if all are.
func (op *operation) flagDense(dense backend.Dense, mask *Array, skipBackground bool, background []byte) (wanted backend.Array, err error) {
	if mask != nil {
		wanted, err = op.readBoxMask(mask, boxOf(dense.Box))
	}
	if err != nil || !skipBackground || dense.Rows.Rows == 0 {
		return wanted, err
	}
	flags, err := op.AllocArray(backend.Uint8, dense.Rows.Rows, 1)
	if err != nil {
		return flags, err
	}
	return flags, op.backend.FlagOthers(&op.Call, dense.Rows, background, wanted, flags)
}

// gatherDense counts the voxels of a grid within the box, and returns their rows.
func (op *operation) gatherDense(part *backend.Grid, dense backend.Dense) (backend.Array, error) {
	summaries, err := op.describe([]backend.Grid{*part})
	if err != nil {
		return backend.Array{}, err
	}
	part.Voxels = int(summaries[0].Voxels)
	sidecar, err := op.AllocArray(dense.Rows.Scalar, part.Voxels, dense.Rows.Width)
	if err != nil || part.Voxels == 0 {
		return sidecar, err
	}
	return sidecar, op.backend.GatherDense(&op.Call, *part, dense, sidecar)
}

// ToDense returns a row for each voxel of box, z fastest and x slowest.
//
// If values is nil the rows are g's own values, as [ValueAt] reads them: those of
// inactive voxels, of tiles and the background too. It then takes Into.
//
// Otherwise values has a row, of any scalar type and width, for each active voxel
// of g. The other voxels get zeros or WithFill's row, or keep what the array given
// to Into has.
func (e *Engine) ToDense(ctx context.Context, g *Grid, values *Array, box Box, options ...QueryOption) (*Array, error) {
	accepted := intoOption | fillOption
	if values == nil {
		accepted = intoOption
	}
	return e.ask(ctx, "to dense", options, accepted, func(q *query) (*Array, error) {
		if g.Len() > 1 {
			return nil, fmt.Errorf("the grid is a batch of %d, and a dense array holds one grid; take it out with Engine.Member", g.Len())
		}
		voxels := cellsOf(box, 0)
		if voxels >= 1<<53 {
			return nil, fmt.Errorf("the result does not fit: the box has %.3g voxels; give a smaller box: %w", voxels, alloc.ErrOutOfMemory)
		}
		if values != nil {
			return q.scatterDense(g, values, box, int(voxels))
		}
		if err := q.holdGrid(g); err != nil {
			return nil, err
		}
		q.sources = append(q.sources, backend.BytesOf(g.storage.block))
		return q.answer(scalarOfFormat(g.gridFormat()), int(voxels), int(g.gridFormat().Width), func(rows backend.Array) error {
			return q.backend.ReadDense(&q.Call, g.anyMember(0), backend.Dense{Box: box.layout(), Rows: rows})
		})
	})
}

func (q *query) scatterDense(g *Grid, values *Array, box Box, voxels int) (*Array, error) {
	parts, err := q.grid(g, true)
	if err != nil {
		return nil, err
	}
	sidecar, err := q.values(values, parts[0].Voxels, "voxel of the grid")
	if err != nil {
		return nil, err
	}
	fill, err := q.fillRow(values.shape)
	if err != nil {
		return nil, err
	}
	return q.answer(values.shape.Scalar, voxels, sidecar.Width, func(rows backend.Array) error {
		if err := q.start(rows, fill); err != nil || sidecar.Rows == 0 {
			return err
		}
		return q.backend.ScatterDense(&q.Call, parts[0], backend.Dense{Box: box.layout(), Rows: rows}, sidecar)
	})
}
