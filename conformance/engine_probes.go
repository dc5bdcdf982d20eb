package conformance

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// probes is voxels or world points to look for in an operand.
type probes struct {
	*operand
	jobs    batchJob
	lent    lentTable
	array   *grid.Array
	options []grid.QueryOption
}

// probesNear hits some voxels of each member never, some once and one often,
// and misses by a little and by far. Among floats, some have no voxel.
func (o *operand) probesNear(kind model.Kind, count int, seed uint64) batchJob {
	r := seeded(seed)
	targets := o.with(func(i int, active []model.Voxel) []model.Voxel {
		if len(active) == 0 {
			return make([]model.Voxel, i%2)
		}
		voxels := make([]model.Voxel, count/(1+i%3))
		for k := range voxels {
			voxels[k] = active[r.IntN(min(len(active), count/3+1))]
			switch r.IntN(8) {
			case 0, 1:
				voxels[k] = active[len(active)-1]
			case 2:
				voxels[k][r.IntN(3)] += [...]int32{1, -1, leafEdge, lowerEdge, -upperEdge, least}[r.IntN(6)]
			case 3:
				voxels[k] = active[r.IntN(len(active))]
			}
		}
		return voxels
	})
	jobs := targets.jobs(kind)
	for i, m := range targets {
		if kind != model.Int32 {
			jobs[i].roughen(r, m.voxels, len(m.voxels)/20)
		}
	}
	return jobs
}

func (o *operand) stageProbes(t tester, e *grid.Engine, jobs batchJob, l layout) probes {
	t.Helper()
	all, offsets := jobs.joined()
	p := probes{operand: o, jobs: jobs, lent: pointTable(all.Points, l).lend(t, e, true)}
	if p.array = p.lent.all(t); len(jobs) > 1 {
		p.options = []grid.QueryOption{grid.WithOffsets(offsets)}
	}
	return p
}

func (p probes) found(global bool) ([]int, []grid.QueryOption) {
	return p.indexes(global, func(i int, index model.Index) []int { return index.OfPoints(p.jobs[i].Points, p.jobs[i].model) })
}

// ask completes a query whose call takes the probes.
func (p probes) ask(q query, fixed []grid.QueryOption) query {
	call := q.call
	q.name, q.inputs = fmt.Sprintf("%s at %v", q.name, p.jobs[0].Kind), append(q.inputs, p.lent)
	q.call = func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
		return call(ctx, e, slices.Concat(options, fixed, p.options)...)
	}
	return q
}

func (p probes) index(global bool) query {
	name, method := "IndexPoints", (*grid.Engine).IndexPoints
	if p.jobs[0].Kind == model.Int32 {
		name, method = "IndexVoxels", (*grid.Engine).IndexVoxels
	}
	want, fixed := p.found(global)
	return p.ask(query{
		name: name, scalar: grid.Int64, width: 1, want: widened(want),
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			return method(e, ctx, p.grid, p.array, options...)
		},
	}, fixed)
}

// shifted returns probes that are voxels, divided by 1 << shift.
func (b batchJob) shifted(shift int) batchJob {
	for _, j := range b {
		for i, row := range j.Rows {
			for axis, c := range row {
				if i%16 > 0 { // the others may leave int32 when shifted back
					j.Rows[i][axis] = float64(int32(c) >> shift)
				}
			}
		}
	}
	return b
}

func (p probes) neighbors(radius, shift int, global bool) query {
	want, fixed := p.indexes(global, func(i int, index model.Index) []int {
		var voxels []model.Voxel
		for _, row := range p.jobs[i].Rows {
			voxels = append(voxels, model.Voxel{int32(row[0]), int32(row[1]), int32(row[2])})
		}
		return index.Neighbors(voxels, radius, shift)
	})
	edge := 2*radius + 1
	return p.ask(query{
		name: fmt.Sprintf("IndexNeighbors(%d, %d)", radius, shift), scalar: grid.Int64, width: edge * edge * edge, want: widened(want),
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			return e.IndexNeighbors(ctx, p.grid, p.array, radius, shift, options...)
		},
	}, fixed)
}

func (p probes) count() query {
	indexes, _ := p.found(true)
	counts := make([]uint64, p.voxels)
	for _, index := range indexes {
		if index >= 0 {
			counts[index]++
		}
	}
	return p.ask(query{
		name: "CountPoints", scalar: grid.Int64, width: 1, want: counts,
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			return e.CountPoints(ctx, p.grid, p.array, options...)
		},
	}, nil)
}

func (p probes) reduce(t tester, e *grid.Engine, load payload) query {
	t.Helper()
	indexes, _ := p.found(true)
	values, lent := load.lend(t, e, len(indexes))
	want, like, input := values.Reduce(indexes, p.voxels, load.Reduction), likeness{anyNaN: true}, lent.all(t)
	if load.Reduction == model.Sum || load.Reduction == model.Mean {
		// Sums in float64 may come in any order.
		if like.slack = 1e-10 * greatestFloat; values.Class != model.Float {
			like.slack = math.Ldexp(1e-12, 8*values.Size)
		}
	}
	return p.ask(query{
		name: "ReducePoints, " + load.String(), inputs: []lentTable{lent}, scalar: scalarOf(want.Number), width: load.Width, want: want.Bits, like: like,
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			return e.ReducePoints(ctx, p.grid, p.array, input, reductions[load.Reduction], options...)
		},
	}, nil)
}
