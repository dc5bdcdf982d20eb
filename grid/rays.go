package grid

import (
	"context"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/internal/backend"
)

// WithEpsilon makes a ray query pass over hits whose t1 - t0 is below epsilon.
func WithEpsilon(epsilon float64) QueryOption {
	return func(q *query) { q.given, q.epsilon = q.given|epsilonOption, epsilon }
}

// WithHitLimit keeps only the first n hits of each ray.
func WithHitLimit(n int) QueryOption {
	return func(q *query) { q.given, q.hitLimit = q.given|hitLimitOption, n }
}

// RayHits is what some rays have met: ray after ray, and for each by rising t.
// Its arrays are in the engine's space.
type RayHits struct {
	// Offsets has an Int64 for each ray, and one more. Ray i has rows
	// [Offsets[i], Offsets[i+1]) of the other arrays.
	Offsets *Array
	// Times has two Float64 for each hit: t0, where the ray enters, and t1, where it leaves.
	Times *Array
	// Voxels has three Int32 for each hit, and Indexes an Int64. Segments have neither.
	Voxels, Indexes *Array
}

// Close closes all the arrays.
func (h *RayHits) Close() error {
	if h == nil {
		return nil
	}
	return backend.First(h.Offsets.Close(), h.Times.Close(), h.Voxels.Close(), h.Indexes.Close())
}

// RayVoxels lists the active voxels that each ray origin + t·direction, t >= 0,
// passes through. The first three columns of both arrays are Float32 or Float64,
// in world units. One row of origins may serve all rays. Directions are not
// normalised, so t counts in their lengths.
//
// Voxel i covers [i-½, i+½) in index space. A ray that only touches one does not
// hit it, and a ray that is not finite or has no direction hits nothing. Every
// engine gives the same bytes. A GPU waits once, for the number of hits.
//
// It takes WithOffsets, GlobalIndexes, WithEpsilon and WithHitLimit.
func (e *Engine) RayVoxels(ctx context.Context, g *Grid, origins, directions *Array, options ...QueryOption) (*RayHits, error) {
	return e.listHits(ctx, "ray voxels", g, origins, directions, options, false)
}

// RaySegments is RayVoxels with one hit for each run of voxels that the ray goes
// through without a gap. WithEpsilon and WithHitLimit apply to those runs.
func (e *Engine) RaySegments(ctx context.Context, g *Grid, origins, directions *Array, options ...QueryOption) (*RayHits, error) {
	return e.listHits(ctx, "ray segments", g, origins, directions, options, true)
}

func (e *Engine) listHits(ctx context.Context, name string, g *Grid, origins, directions *Array, options []QueryOption, join bool) (*RayHits, error) {
	accepted := offsetsOption | epsilonOption | hitLimitOption
	if !join {
		accepted |= globalOption
	}
	hits := &RayHits{}
	_, err := e.ask(ctx, name, options, accepted, func(q *query) (*Array, error) {
		field, err := q.topology(g, q.has(globalOption))
		if err != nil {
			return nil, err
		}
		rays, err := q.rays(g, origins, directions)
		if rays.Join = join; err != nil {
			return nil, err
		}
		return nil, q.fillHits(hits, field, rays)
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}

func (q *query) fillHits(hits *RayHits, field backend.Field, rays backend.Rays) (err error) {
	if hits.Offsets, err = q.result(Int64, rays.Directions.Rows+1, 1); err != nil {
		return err
	}
	into := backend.Hits{Offsets: hits.Offsets.plain(), Global: q.has(globalOption)}
	total, err := q.backend.CountHits(&q.Call, field, rays, into.Offsets)
	if err != nil {
		return err
	}
	if !rays.Join {
		if hits.Voxels, err = q.result(Int32, total, 3); err != nil {
			return err
		}
		if hits.Indexes, err = q.result(Int64, total, 1); err != nil {
			return err
		}
		into.Voxels, into.Indexes = hits.Voxels.plain(), hits.Indexes.plain()
	}
	hits.Times, err = q.answer(Float64, total, 2, func(times backend.Array) error {
		into.Times = times
		return q.backend.ListHits(&q.Call, field, rays, into)
	})
	return err
}

// RayZeroCrossings returns a Float64 for each ray: the t at which a field of one
// float for each voxel first changes its sign, or -1 if it never does. The field is
// as for Sample, and the rays and their hits are those of RayVoxels.
//
// It looks for the first hit whose sign differs from an earlier one's; 0 and NaN
// have no sign. If that hit touches the one before it, t is interpolated between
// their midpoints. If it does not, or if that gives no finite number, t is its t0.
//
// It takes Into, WithOffsets and WithEpsilon.
func (e *Engine) RayZeroCrossings(ctx context.Context, g *Grid, values, origins, directions *Array, options ...QueryOption) (*Array, error) {
	return e.ask(ctx, "ray zero crossings", options, intoOption|offsetsOption|epsilonOption, func(q *query) (*Array, error) {
		field, err := q.field(g, values)
		if err = backend.First(err, checkFloats(field.Values)); err != nil {
			return nil, err
		}
		if field.Values.Width != 1 {
			return nil, fmt.Errorf("the values have %d columns, and only a single number has a sign; give one column", field.Values.Width)
		}
		rays, err := q.rays(g, origins, directions)
		if err != nil {
			return nil, err
		}
		return q.answer(Float64, rays.Directions.Rows, 1, func(times backend.Array) error {
			return q.backend.ZeroCrossings(&q.Call, field, rays, times)
		})
	})
}

func (q *query) rays(g *Grid, origins, directions *Array) (backend.Rays, error) {
	rays := backend.Rays{Epsilon: q.epsilon, Limit: math.MaxInt}
	if q.epsilon < 0 || math.IsNaN(q.epsilon) {
		return rays, fmt.Errorf("epsilon is %v; give WithEpsilon 0 or more", q.epsilon)
	}
	if q.has(hitLimitOption) {
		if rays.Limit = q.hitLimit; rays.Limit < 1 {
			return rays, fmt.Errorf("the limit of hits is %d; give WithHitLimit 1 or more, or leave it out", rays.Limit)
		}
	}
	at, err := q.points(g, "the array of directions", directions)
	if err != nil {
		return rays, err
	}
	rays.Directions, rays.Offsets, rays.Maps = at.XYZ, at.Offsets, at.Maps
	switch rays.Origins, err = q.vectors("the array of origins", origins); {
	case err != nil:
	case rays.Origins.Rows == 1:
		rays.Origins.Stride = 0
	case rays.Origins.Rows != at.XYZ.Rows:
		err = fmt.Errorf("there are %d origins for %d directions; give one for each, or one for all", rays.Origins.Rows, at.XYZ.Rows)
	}
	return rays, err
}
