package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// volley is rays on the engine, and what the model says that they hit.
type volley struct {
	origins, directions *grid.Array
	inputs              []lentTable
	options             []grid.QueryOption
	// These have an entry for each ray.
	members []int
	hits    [][]model.Hit
}

// rayThrough returns a ray that mostly passes through a voxel: through its
// centre, a face, an edge or a corner, from within or from afar.
func rayThrough(r *rand.Rand, to grid.Transform, target, other model.Voxel, tame bool) (origin, direction [3]float64) {
	var at, step grid.Vec3
	lattice, distances := r.IntN(2) == 0, []float64{0, 1, -2, 3, 20, 200, 5000, 3e9, 1e17}
	if tame {
		distances = distances[:6]
	}
	distance, aimed := distances[r.IntN(len(distances))], !tame && r.IntN(6) == 0
	for axis := range at {
		at[axis], step[axis] = float64(target[axis])+float64(r.IntN(3)-1)/2, float64(r.IntN(5)-2)
		if !lattice {
			at[axis], step[axis] = float64(target[axis])+r.Float64()-0.5, r.NormFloat64()
		}
		if aimed {
			step[axis] = float64(other[axis]) - at[axis]
		}
		at[axis] -= distance * step[axis]
	}
	origin, direction = to.ToWorld(at), to.WithOrigin(grid.Vec3{}).ToWorld(step)
	odd := [...]float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e30, -math.MaxFloat64, 5e-324, -1e-40}[r.IntN(9)]
	switch kind := r.IntN(20); {
	case tame:
	case kind == 0:
		origin[r.IntN(3)] = odd
	case kind == 1:
		direction[r.IntN(3)] = odd
	case kind == 2:
		direction = [3]float64{direction[0] * odd, direction[1] * odd, direction[2] * odd}
	}
	return origin, direction
}

// rayRecipe says which rays to make. Tame ones are finite and start near their grid.
type rayRecipe struct {
	Count                  int
	Seed                   uint64
	Origins, Directions    model.Kind
	Tame, OneOriginServing bool
	layout
}

// stage aims rays at some voxels of each member, and has trace find their hits.
func (recipe rayRecipe) stage(t tester, e *grid.Engine, targets batch, trace func(member int, ray model.Ray) []model.Hit) (v volley) {
	t.Helper()
	r, offsets := seeded(recipe.Seed), []int{0}
	origins, directions := model.Points{Kind: recipe.Origins}, model.Points{Kind: recipe.Directions}
	add := func(to *model.Points, row [3]float64) [3]float64 {
		for axis := 0; axis < 3 && to.Kind == model.Float32; axis++ {
			row[axis] = float64(float32(row[axis]))
		}
		to.Rows = append(to.Rows, row)
		return row
	}
	for i, m := range targets {
		voxels := append(m.voxels[:len(m.voxels):len(m.voxels)], model.Voxel{})[:max(1, len(m.voxels))]
		for range recipe.Count / (1 + i%3) {
			origin, direction := rayThrough(r, m.transform, voxels[r.IntN(len(voxels))], voxels[r.IntN(len(voxels))], recipe.Tame)
			if !recipe.OneOriginServing || len(origins.Rows) == 0 {
				add(&origins, origin)
			}
			ray := model.NewRay(m.model, origins.Rows[len(origins.Rows)-1], add(&directions, direction))
			v.members, v.hits = append(v.members, i), append(v.hits, trace(i, ray))
		}
		offsets = append(offsets, len(v.hits))
	}
	v.inputs = []lentTable{pointTable(origins, recipe.layout).lend(t, e, true), pointTable(directions, recipe.layout).lend(t, e, true)}
	if v.origins, v.directions = v.inputs[0].all(t), v.inputs[1].all(t); len(targets) > 1 {
		v.options = []grid.QueryOption{grid.WithOffsets(offsets)}
	}
	return v
}

func (o *operand) volley(t tester, e *grid.Engine, recipe rayRecipe) volley {
	t.Helper()
	var lists [][]model.Voxel
	for _, g := range o.grids {
		lists = append(lists, listOf(g.Voxels))
	}
	return recipe.stage(t, e, o.batch, func(member int, ray model.Ray) []model.Hit { return ray.Hits(lists[member]) })
}

// hitRules are the options of a list of hits. A Limit of 0 is none.
type hitRules struct {
	Join, Global bool
	Epsilon      float64
	Limit        int
}

// list returns a query for each array of the hits in o.
func (v volley) list(o *operand, rules hitRules) []query {
	name, method, index, options := "RayVoxels", (*grid.Engine).RayVoxels, o.local, append(slices.Clone(v.options), grid.WithEpsilon(rules.Epsilon))
	if rules.Join {
		name, method = "RaySegments", (*grid.Engine).RaySegments
	} else if rules.Global {
		index, options = o.global, append(options, grid.GlobalIndexes())
	}
	if rules.Limit > 0 {
		options = append(options, grid.WithHitLimit(rules.Limit))
	}
	offsets, times := query{scalar: grid.Int64, width: 1, want: []uint64{0}}, query{scalar: grid.Float64, width: 2}
	voxels, indexes := query{scalar: grid.Int32, width: 3}, query{scalar: grid.Int64, width: 1}
	for ray, hits := range v.hits {
		if rules.Join {
			hits = model.Segments(hits)
		}
		if hits = model.Lasting(hits, rules.Epsilon); rules.Limit > 0 {
			hits = hits[:min(len(hits), rules.Limit)]
		}
		for _, hit := range hits {
			times.want = append(times.want, math.Float64bits(hit.T0), math.Float64bits(hit.T1))
			voxels.want, indexes.want = append(voxels.want, widened(hit.Voxel[:])...), append(indexes.want, uint64(index[v.members[ray]][hit.Voxel]))
		}
		offsets.want = append(offsets.want, uint64(len(indexes.want)))
	}
	queries := []query{offsets, times, voxels, indexes}
	if rules.Join {
		queries = queries[:2]
	}
	for i := range queries {
		q := &queries[i]
		q.name, q.inputs, q.ownArray = fmt.Sprintf("%s of %s %+v", [...]string{"offsets", "times", "voxels", "indexes"}[i], name, rules), v.inputs, true
		q.call = func(ctx context.Context, e *grid.Engine, _ ...grid.QueryOption) (*grid.Array, error) {
			hits, err := method(e, ctx, o.grid, v.origins, v.directions, options...)
			if err != nil {
				return nil, err
			}
			field := [...]**grid.Array{&hits.Offsets, &hits.Times, &hits.Voxels, &hits.Indexes}[i]
			wanted := *field
			*field = nil
			if err := hits.Close(); err != nil {
				return nil, errors.Join(err, wanted.Close())
			}
			return wanted, nil
		}
	}
	return queries
}

func (v volley) zeroCrossings(f field, epsilon float64) query {
	q := query{name: fmt.Sprintf("RayZeroCrossings of %v", f.scalar), inputs: slices.Concat(v.inputs, f.inputs), scalar: grid.Float64, width: 1}
	for ray, hits := range v.hits {
		q.want = append(q.want, math.Float64bits(f.members[v.members[ray]].ZeroCrossing(model.Lasting(hits, epsilon))))
	}
	q.call = func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
		return e.RayZeroCrossings(ctx, f.grid, f.values, v.origins, v.directions, slices.Concat(options, v.options, []grid.QueryOption{grid.WithEpsilon(epsilon)})...)
	}
	return q
}

func rayQueries() []queryKind {
	recipe := rayRecipe{Count: 60, Seed: 1, Origins: model.Float64, Directions: model.Float32, layout: layout{Gap: 1, Lead: 1}}
	listing := func(name string, rules hitRules, part int) queryKind {
		return queryKind{name, func(t tester, e *grid.Engine, o *operand) query { return o.volley(t, e, recipe).list(o, rules)[part] }}
	}
	return []queryKind{
		listing("ray voxels", hitRules{}, 2), listing("ray indexes", hitRules{Global: true, Limit: 3}, 3), listing("ray segments", hitRules{Join: true}, 1),
		{"zero crossings", func(t tester, e *grid.Engine, o *operand) query {
			return o.volley(t, e, recipe).zeroCrossings(o.field(t, e, payload{Scalar: grid.Float32, Width: 1, layout: layout{Gap: 1}}, false), 0)
		}},
	}
}

func (s *engineSuite) testRays(t *testing.T) {
	checkAll := func(t tester, e *grid.Engine, o *operand, v volley, rules hitRules, scalar grid.Scalar) {
		crossings := v.zeroCrossings(o.field(t, e, payload{Scalar: scalar, Width: 1}, false), rules.Epsilon)
		segments := rules
		segments.Join = true
		for _, q := range slices.Concat(v.list(o, rules), v.list(o, segments), []query{crossings}) {
			q.check(t, e, layout{Gap: 1})
		}
	}
	s.checkSome(t, "random rays", 4, 40, func(t *rapid.T, e *grid.Engine) {
		o := newOperand(t, e, s.drawBatch(t))
		recipe := rayRecipe{
			Count: oneOf(t, "rays", 60, 1, 0, 130), Seed: drawSeed(t), Origins: oneOf(t, "origins", floatKinds...), Directions: oneOf(t, "directions", floatKinds...),
			OneOriginServing: !usually(t, "own origins"), layout: drawLayout(t, 0),
		}
		rules := hitRules{Global: usually(t, "global"), Epsilon: oneOf(t, "epsilon", 0, 0.5, 1e-4, 2), Limit: oneOf(t, "limit", 0, 1, 5)}
		checkAll(t, e, o, o.volley(t, e, recipe), rules, oneOf(t, "scalar", floatScalars...))
	})
	recipe := rayRecipe{Count: s.scaled(1100, 5000), Origins: model.Float64, Directions: model.Float64}
	s.run(t, "rays across all of int32", func(t *testing.T, e *grid.Engine) {
		var voxels []model.Voxel
		for _, c := range []int32{least + 1, -upperEdge, 5 * upperEdge, greatest - 1} {
			voxels = slices.Concat(voxels, cubeAround(model.Voxel{c + 1, 9, 9}, 2), cubeAround(model.Voxel{c, c, c}, 3))
		}
		o := newOperand(t, e, single(voxels))
		checkAll(t, e, o, o.volley(t, e, recipe), hitRules{}, grid.Float64)
	})
	s.run(t, "rays agree with a plain DDA", func(t *testing.T, e *grid.Engine) {
		o := newOperand(t, e, single(slices.Concat(blot(model.Voxel{}, 12), leavesAt(model.Voxel{-136, -24, -16}, 300))))
		recipe.Count, recipe.Tame = recipe.Count/4, true
		box := model.Box{Min: model.Voxel{-136, -24, -16}, Max: model.Voxel{50, 50, 50}}
		v := recipe.stage(t, e, o.batch, func(_ int, ray model.Ray) []model.Hit { return ray.Walk(box, o.grids[0].Voxels.Has) })
		checkAll(t, e, o, v, hitRules{}, grid.Float32)
	})
}
