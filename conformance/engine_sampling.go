package conformance

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

var (
	interpolations = map[model.Interpolation]grid.Interpolation{model.Trilinear: grid.Trilinear, model.Nearest: grid.Nearest, model.NearestActive: grid.NearestActive}
	everyWay       = []model.Interpolation{model.Trilinear, model.Nearest, model.NearestActive, model.Gradient}
	floatKinds     = []model.Kind{model.Float32, model.Float64}
	floatScalars   = []grid.Scalar{grid.Float32, grid.Float64}
)

func interpolates(how model.Interpolation) bool {
	return how == model.Trilinear || how == model.Gradient
}

// field is a field on the engine, and each of its members in the model.
type field struct {
	grid    *grid.Grid
	values  *grid.Array // nil for a value grid
	options []grid.QueryOption
	inputs  []lentTable
	scalar  grid.Scalar
	members []model.Field
	// greatest bounds the size of its finite numbers.
	greatest float64
}

// tame returns rows of floats of which none is infinite or NaN.
func (p payload) tame(t tester, e *grid.Engine, rows int) (model.Values, lentTable) {
	values := randomValues(seeded(p.Seed), p.Scalar, rows, p.Width)
	for i, bits := range values.Bits {
		if v := values.Float(bits); math.IsNaN(v) || math.IsInf(v, 0) {
			values.Bits[i] = values.Round(1)
		}
	}
	return values, tableOf(p.Scalar, p.Width, values.Bits, p.layout).lend(t, e, true)
}

// field gives o a sidecar. An odd seed gives it a background other than zeros.
func (o *operand) field(t tester, e *grid.Engine, p payload, tame bool) field {
	t.Helper()
	lend := payload.lend
	if tame {
		lend = payload.tame
	}
	values, lent := lend(p, t, e, o.voxels)
	f := field{grid: o.grid, values: lent.all(t), inputs: []lentTable{lent}, scalar: p.Scalar, greatest: greatestFloat}
	background := make([]uint64, p.Width)
	if p.Seed%2 == 1 {
		p.Seed++
		row, _ := lend(p, t, e, 1)
		background = row.Bits
		f.options = []grid.QueryOption{grid.WithFill(tableOf(p.Scalar, p.Width, background, layout{}).lend(t, e, false).all(t))}
	}
	for i, g := range o.grids {
		f.members = append(f.members, model.SidecarField(o.global[i], g.Map, values, background))
	}
	return f
}

// slack is the error of a weighted sum of so many of a field's greatest numbers.
func (f *field) slack(how model.Interpolation, terms int) float64 {
	steepest := 1.0
	for i := 0; i < len(f.members) && how == model.Gradient; i++ {
		for _, entry := range f.members[i].Map.F64.Inverse {
			steepest = max(steepest, 6*math.Abs(entry))
		}
	}
	return map[grid.Scalar]float64{grid.Float32: 0x1p-20, grid.Float64: 0x1p-49}[f.scalar] * f.greatest * steepest * float64(terms)
}

func (p probes) sample(f field, how model.Interpolation) query {
	q := query{name: fmt.Sprintf("Sample, %v of %v", how, f.scalar), inputs: f.inputs, scalar: f.scalar, width: how.Parts() * len(f.members[0].Background)}
	for i, j := range p.jobs {
		for _, point := range j.Rows {
			q.want = append(q.want, f.members[i].Sample(j.Kind, point, how)...)
		}
	}
	if interpolates(how) {
		q.like = likeness{anyNaN: true, slack: f.slack(how, 1)}
	}
	q.call = func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
		if how == model.Gradient {
			return e.SampleGradient(ctx, f.grid, f.values, p.array, options...)
		}
		return e.Sample(ctx, f.grid, f.values, p.array, interpolations[how], options...)
	}
	return p.ask(q, f.options)
}

func (p probes) splat(t tester, e *grid.Engine, load payload, how model.Interpolation) query {
	t.Helper()
	f, width := p.field(t, e, load, true), load.Width
	load.Width *= how.Parts()
	values, lent := load.tame(t, e, p.lent.shape.Rows)
	sums, row, input := make([]float64, p.voxels*width), 0, lent.all(t)
	for i, j := range p.jobs {
		for _, point := range j.Rows {
			f.members[i].Splat(j.Kind, point, how, values.Row(row), p.global[i], sums)
			row++
		}
	}
	return p.ask(query{
		name: fmt.Sprintf("Splat, %v of %v", how, load.Scalar), inputs: []lentTable{lent},
		scalar: load.Scalar, width: width, want: values.RoundAll(sums), like: likeness{slack: f.slack(how, 1+row/4)},
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			if how == model.Gradient {
				return e.SplatGradient(ctx, p.grid, p.array, input, options...)
			}
			return e.Splat(ctx, p.grid, p.array, input, interpolations[how], options...)
		},
	}, nil)
}

// coarser returns most of the voxels that hold o's, and a few with empty windows.
func (o *operand) coarser(stride grid.Extent) batch {
	return o.with(func(i int, _ []model.Voxel) []model.Voxel {
		coarse, _ := o.grids[i].Voxels.Coarsen(stride)
		return listOf(coarse)
	}).nearby(3)
}

// pool returns a Pool from o to coarse, and its Unpool.
func (o *operand) pool(t tester, e *grid.Engine, coarse *operand, load payload, window, stride grid.Extent) []query {
	t.Helper()
	p := grid.Pooling{Reduction: reductions[load.Reduction], Window: window, Stride: stride}
	like := likeness{anyNaN: true}
	values, lent := load.lend(t, e, o.voxels)
	if load.Reduction == model.Sum || load.Reduction == model.Mean {
		like.slack = 1e-12 * greatestFloat
	}
	load.Seed++
	gradient, lentGradient := load.tame(t, e, coarse.voxels)
	var want []uint64
	sums := make([]float64, len(values.Bits))
	for i, g := range o.grids {
		pooled, back := model.Pooling{Reduction: load.Reduction, Window: window, Stride: stride}.Pool(coarse.grids[i].Voxels, g.Voxels, o.global[i], values)
		back(gradient.Bits[len(want):], sums)
		want = append(want, pooled...)
	}
	name, input, backward := fmt.Sprintf("%v, window %v, stride %v", load, window, stride), lent.all(t), lentGradient.all(t)
	return []query{{
		name: "Pool, " + name, inputs: []lentTable{lent}, scalar: load.Scalar, width: load.Width, want: want, like: like,
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			pooled, _, err := e.Pool(ctx, coarse.grid, o.grid, input, p, options...)
			return pooled, err
		},
	}, {
		name: "Unpool, " + name, inputs: []lentTable{lent, lentGradient}, scalar: load.Scalar, width: load.Width,
		want: values.RoundAll(sums), like: likeness{slack: 1e-12 * greatestFloat},
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			return e.Unpool(ctx, o.grid, coarse.grid, backward, input, p, options...)
		},
	}}
}

// upsample gives o's voxels the rows of a coarse field. With derive, o is what Upsample is to derive.
func (o *operand) upsample(coarse field, factor grid.Extent, derive bool) query {
	q := query{name: fmt.Sprintf("Upsample by %v", factor), inputs: coarse.inputs, scalar: coarse.scalar, width: len(coarse.members[0].Background)}
	for i, g := range o.grids {
		q.want = append(q.want, coarse.members[i].Upsample(g.Voxels, factor)...)
	}
	to := o.grid
	if derive {
		to = nil
	}
	q.call = func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
		rows, derived, err := e.Upsample(ctx, to, coarse.grid, coarse.values, factor, slices.Concat(options, coarse.options)...)
		if err != nil {
			return nil, err
		}
		if err := derived.Close(); err != nil {
			_ = rows.Close() // the first failure is the one to report
			return nil, err
		}
		return rows, nil
	}
	return q
}

func samplingQueries() (kinds []queryKind) {
	strided := layout{Gap: 1, Lead: 1}
	for i, how := range everyWay {
		load := payload{floatScalars[i/2], 1 + i, model.Sum, uint64(i + 1), strided}
		probesOf := func(t tester, e *grid.Engine, o *operand) probes {
			return o.stageProbes(t, e, o.probesNear(floatKinds[i%2], 150, 1), strided)
		}
		kinds = append(kinds,
			queryKind{"sample " + how.String(), func(t tester, e *grid.Engine, o *operand) query {
				return probesOf(t, e, o).sample(o.field(t, e, load, interpolates(how)), how)
			}},
			queryKind{"splat " + how.String(), func(t tester, e *grid.Engine, o *operand) query { return probesOf(t, e, o).splat(t, e, load, how) }})
	}
	for i, name := range []string{"pool", "unpool"} {
		for _, load := range []payload{{grid.Float32, 5, model.Max, 1, strided}, {grid.Float64, 1, model.Mean, 2, layout{}}} {
			kinds = append(kinds, queryKind{fmt.Sprint(name, " ", load.Reduction), func(t tester, e *grid.Engine, o *operand) query {
				stride := grid.Extent{2, 3, 1}
				return o.pool(t, e, newOperand(t, e, o.coarser(stride)), load, grid.Extent{3, 3, 2}, stride)[i]
			}})
		}
	}
	return append(append(kinds, queryKind{"upsample", func(t tester, e *grid.Engine, o *operand) query {
		factor := grid.Extent{2, 3, 1}
		return o.upsample(newOperand(t, e, o.coarser(factor)).field(t, e, payload{Scalar: grid.Int16, Width: 3, Seed: 1, layout: strided}, false), factor, false)
	}}), rayQueries()...)
}

// samplingOperations puts each call on trial.
func (s *engineSuite) samplingOperations() (all []operation) {
	in := batchOf(blot(home, 4), nil, blot(model.Voxel{70, 70, 128}, 3))[:s.scaled(2, 3)]
	for _, kind := range samplingQueries() {
		all = append(all, operation{kind.name, func(t tester, e *grid.Engine) trial { return kind.of(t, e, newOperand(t, e, in)).trial() }})
	}
	return append(all, operation{"upsample to a derived grid", func(t tester, e *grid.Engine) trial {
		coarse, factor := newOperand(t, e, in), grid.Extent{1, 2, 1}
		fine := newOperand(t, e, in.with(func(i int, _ []model.Voxel) []model.Voxel {
			refined, _ := coarse.grids[i].Voxels.Refine(factor)
			return listOf(refined)
		}))
		return fine.upsample(coarse.field(t, e, payload{Scalar: grid.Uint8, Width: 1}, false), factor, true).trial()
	}})
}

func (s *engineSuite) testSampling(t *testing.T, _ *grid.Engine) {
	for name, example := range samplingExamples {
		s.run(t, name, func(t *testing.T, e *grid.Engine) { example(calculator{t, e, unitFrame}) })
	}
	scenes := s.scenes()[:2:2] // the empty ones
	scenes = append(scenes, scene{"a batch", batchOf(blot(home, 6), nil, leavesAt(home, 40), blot(home, 3))},
		scene{"at both ends of int32", single(append(cubeAround(model.Voxel{greatest - 1, 60, 60}, 4), cubeAround(model.Voxel{60, 60, least + 2}, 4)...))})
	if !s.short {
		scenes = append(scenes, scene{"eight root tiles", batch{{skewFrame, blot(model.Voxel{}, 9)}}})
	}
	for n, scene := range scenes {
		s.run(t, scene.name, func(t *testing.T, e *grid.Engine) {
			o := newOperand(t, e, scene.batch)
			for _, kind := range samplingQueries() {
				t.Run(kind.name, func(t *testing.T) { kind.of(t, e, o).check(t, e, layout{Gap: n % 3, Lead: n % 2}) })
			}
		})
	}
	s.run(t, "every scalar, and wide rows", func(t *testing.T, e *grid.Engine) {
		o := newOperand(t, e, batchOf(blot(home, 3)))
		p := o.stageProbes(t, e, o.probesNear(model.Float32, 140, 2), layout{})
		for i, scalar := range allScalars {
			f := o.field(t, e, payload{Scalar: scalar, Width: []int{3, 131, 1, 40}[i%4], Seed: uint64(i), layout: layout{Lead: i % 2}}, false)
			p.sample(f, everyWay[1+i%2]).check(t, e, layout{Gap: i % 2})
			o.upsample(f, grid.Cube(1), false).check(t, e, layout{Lead: 1})
		}
	})
	s.run(t, "many points", func(t *testing.T, e *grid.Engine) {
		o, load := newOperand(t, e, batchOf(blot(home, 14))), payload{Scalar: grid.Float64, Width: 2}
		p := o.stageProbes(t, e, o.probesNear(model.Float64, s.scaled(1000, 20_000), 3), layout{})
		p.sample(o.field(t, e, load, true), model.Trilinear).check(t, e, layout{})
		p.splat(t, e, load, model.Trilinear).check(t, e, layout{})
	})
	s.testRandomSampling(t)
	s.testRays(t)
	s.testValueFields(t)
	s.checkSome(t, "weights sum to one, keep affine fields, and splat is the adjoint", 2, 20, s.checkSamplingLaws)
	s.checkSome(t, "pooling undoes upsampling", 2, 20, s.checkPoolingLaw)
	s.run(t, "bad arguments", testSamplingArguments)
}

func (s *engineSuite) testRandomSampling(t *testing.T) {
	drawFloats := func(t *rapid.T) payload {
		p := drawPayload(t, model.Max, model.Mean, model.Min, model.Sum)
		p.Scalar, p.Width = oneOf(t, "float", floatScalars...), min(p.Width, 9)
		return p
	}
	s.checkSome(t, "random points", 4, 30, func(t *rapid.T, e *grid.Engine) {
		o, how, load := newOperand(t, e, s.drawBatch(t)), oneOf(t, "interpolation", everyWay...), drawFloats(t)
		p := o.stageProbes(t, e, o.probesNear(oneOf(t, "kind", floatKinds...), oneOf(t, "points", 100, 1, 0, 257), drawSeed(t)), drawLayout(t, 0))
		p.sample(o.field(t, e, load, interpolates(how)), how).check(t, e, drawLayout(t, 0))
		p.splat(t, e, load, how).check(t, e, drawLayout(t, 0))
	})
	s.checkSome(t, "random windows", 4, 30, func(t *rapid.T, e *grid.Engine) {
		o := newOperand(t, e, s.drawBatch(t).with(func(_ int, voxels []model.Voxel) []model.Voxel { return voxels[:min(len(voxels), 400)] }))
		window, stride := drawExtent(t, "window", 9, 130, greatest), drawExtent(t, "stride", 8, 17, greatest)
		coarse := newOperand(t, e, o.coarser(stride))
		upsampled := o.upsample(coarse.field(t, e, drawPayload(t, model.Replace), false), stride, false)
		for _, q := range append(o.pool(t, e, coarse, drawFloats(t), window, stride), upsampled) {
			q.check(t, e, drawLayout(t, 0))
		}
	})
}
