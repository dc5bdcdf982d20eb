package grid

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/voxtree/voxtree/internal/backend"
)

// Reduction says how values combine. Integer sums wrap around. Min and Max are
// Go's: a NaN wins, and -0 is below 0.
type Reduction int

// The reductions. Inject takes all but Mean, and ReducePoints all but Replace.
const (
	Replace = Reduction(backend.Replace)
	Sum     = Reduction(backend.Sum)
	Min     = Reduction(backend.Min)
	Max     = Reduction(backend.Max)
	Mean    = Reduction(backend.Mean)
)

var errBoolArithmetic = errors.New("bool values cannot be added or compared; give them as uint8")

// Inject carries values from one grid to another. Values has a row, of any scalar
// type and width, for each voxel of from; the result has one for each voxel of to.
// A voxel of both gets its row of values. Voxels match by their coordinates,
// whatever the transforms.
//
// The result starts as zeros, as WithFill's row, or as the array given to Into.
// Other voxels keep that row, and Combine joins the values to it.
func (e *Engine) Inject(ctx context.Context, to, from *Grid, values *Array, options ...QueryOption) (*Array, error) {
	return e.ask(ctx, "inject", options, intoOption|combineOption|fillOption, func(q *query) (*Array, error) {
		if q.combine < Replace || q.combine > Max {
			return nil, errors.New("that reduction cannot combine rows; give Combine one of Replace, Sum, Min and Max")
		}
		targets, sources, err := q.pair(to, from)
		if err != nil {
			return nil, err
		}
		rows, err := q.values(values, voxelsIn(sources), "voxel of the grid that they come from")
		if err != nil {
			return nil, err
		}
		if rows.Scalar == backend.Bool && q.combine != Replace {
			return nil, errBoolArithmetic
		}
		fill, err := q.fillRow(values.shape)
		if err != nil {
			return nil, err
		}
		return q.answer(values.shape.Scalar, voxelsIn(targets), rows.Width, func(into backend.Array) error {
			if err := q.start(into, fill); err != nil || rows.Rows == 0 {
				return err
			}
			return q.backend.Inject(&q.Call, targets, into, sources, rows, backend.Mode(q.combine))
		})
	})
}

// fillRow is givenFill for a query that keeps the rows given to Into.
func (q *query) fillRow(values Shape) ([]byte, error) {
	if q.has(fillOption) && q.has(intoOption) {
		return nil, errors.New("WithFill is for a new array, and Into keeps the rows of its own; give one of them")
	}
	return q.givenFill(values)
}

// givenFill returns the bytes given to WithFill, or nil.
func (q *query) givenFill(values Shape) ([]byte, error) {
	if !q.has(fillOption) {
		return nil, nil
	}
	row, err := q.readArray("the fill row", q.fill)
	if err != nil {
		return nil, err
	}
	if got := q.fill.shape; !q.fill.Space().IsHost() || got.Rows != 1 || got.Width != values.Width || got.Scalar != values.Scalar {
		return nil, fmt.Errorf("the fill has %s in %v memory; give one row of %d %v on the host", got.describe(), q.fill.Space(), values.Width, values.Scalar)
	}
	return slices.Clone(backend.Elements[byte](row)), nil
}

// start gives a new array its first contents.
func (q *query) start(array backend.Array, fill []byte) error {
	if q.has(intoOption) {
		return nil
	}
	if fill == nil {
		fill = make([]byte, array.RowSize())
	}
	return q.backend.Fill(&q.Call, array, fill)
}

// CountPoints returns an Int64 for each voxel: how many rows of points lie in it.
// Their first three columns are Float32 or Float64 world points, or Int32 voxels.
// Those outside the grid count for nothing.
//
// It takes Into and WithOffsets.
func (e *Engine) CountPoints(ctx context.Context, g *Grid, points *Array, options ...QueryOption) (*Array, error) {
	return e.ask(ctx, "count points", options, intoOption|offsetsOption, func(q *query) (*Array, error) {
		parts, at, err := q.locate(g, true, pointsOrVoxels, points)
		if err != nil {
			return nil, err
		}
		return q.answer(Int64, voxelsIn(parts), 1, func(counts backend.Array) error {
			return q.backend.Reduce(&q.Call, parts, at, backend.Array{}, backend.Count, counts)
		})
	})
}

// ReducePoints is CountPoints for values, which has a row for each point. Each
// voxel gets the Sum, Min, Max or Mean of its points' rows, or zeros if it has none.
//
// Floats, Min and Max keep the scalar type. A Sum of integers is Int64, or Uint64
// if they are unsigned. Their Mean is Float32 for up to 16 bits, and else Float64.
// Float sums and all means are added up in float64, in no fixed order.
func (e *Engine) ReducePoints(ctx context.Context, g *Grid, points, values *Array, r Reduction, options ...QueryOption) (*Array, error) {
	return e.ask(ctx, "reduce points", options, intoOption|offsetsOption, func(q *query) (*Array, error) {
		if r < Sum || r > Mean {
			return nil, errors.New("that reduction cannot reduce points; give Sum, Min, Max or Mean")
		}
		parts, at, err := q.locate(g, true, pointsOrVoxels, points)
		if err != nil {
			return nil, err
		}
		rows, err := q.values(values, at.XYZ.Rows, "point")
		if err != nil {
			return nil, err
		}
		if rows.Scalar == backend.Bool {
			return nil, errBoolArithmetic
		}
		mode := backend.Mode(r)
		return q.answer(Scalar(mode.Result(rows.Scalar)), voxelsIn(parts), rows.Width, func(result backend.Array) error {
			return q.backend.Reduce(&q.Call, parts, at, rows, mode, result)
		})
	})
}
