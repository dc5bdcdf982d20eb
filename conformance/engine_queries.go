package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// query is a call whose input is in place, and the rows that it must give.
type query struct {
	name string
	call func(context.Context, *grid.Engine, ...grid.QueryOption) (*grid.Array, error)
	// inputs must stay as they are.
	inputs []lentTable

	scalar grid.Scalar
	width  int
	want   []uint64
	like   likeness
	// onto is set if the result depends on what an Into array holds.
	onto func() (before, after []uint64)
	// ownArray is set for a call that takes no Into.
	ownArray bool
}

func widened[T int | int32](values []T) []uint64 {
	bits := make([]uint64, len(values))
	for i, v := range values {
		bits[i] = uint64(v)
	}
	return bits
}

// trial is the query into an array of its own.
func (q query) trial() trial {
	want := tableOf(q.scalar, q.width, q.want, layout{})
	return func(ctx context.Context, e *grid.Engine) (outcome, error) {
		a, err := q.call(ctx, e)
		return outcome{a, func(ctx context.Context) error {
			if a.Shape() != want.shape {
				return fmt.Errorf("the result has the shape %+v, want %+v", a.Shape(), want.shape)
			}
			return errors.Join(judgeSpace(a.Space(), e.Space()),
				inspectArray(ctx, e, a, func(got []byte) error { return want.judge(got, q.like) }))
		}}, err
	}
}

// check runs the query into an array of its own, and then into the caller's.
func (q query) check(t tester, e *grid.Engine, into layout) {
	t.Helper()
	result, err := q.trial()(t.Context(), e)
	if err == nil {
		err = errors.Join(result.judge(t.Context()), result.Close())
	}
	if err != nil {
		t.Fatalf("%s: %v", q.name, err)
	}
	if !q.ownArray {
		if err := q.tryInto(t, e, into); err != nil {
			t.Fatalf("%s, into the caller's array: %v", q.name, err)
		}
	}
	for _, input := range q.inputs {
		input.requireIntact(t, e)
	}
}

// tryInto writes from row 1 on, as for a sidecar that a NanoVDB kernel indexes.
// Row 0, a last row and all gaps must stay as they are.
func (q query) tryInto(t tester, e *grid.Engine, l layout) error {
	t.Helper()
	const stale = 0x0123456789ABCD01
	before, after := slices.Repeat([]uint64{stale}, len(q.want)), q.want
	if q.onto != nil {
		before, after = q.onto()
	}
	framed := func(rows []uint64) table {
		border := slices.Repeat([]uint64{stale}, q.width)
		return tableOf(q.scalar, q.width, slices.Concat(border, rows, border), l)
	}
	lent := framed(before).lend(t, e, true)
	into := lent.all(t).Slice(1, lent.shape.Rows-1)
	returned, err := q.call(t.Context(), e, grid.Into(into))
	if err != nil {
		return err
	}
	if returned != into {
		return errors.New("the call returned another array")
	}
	return inspectArray(t.Context(), e, lent.owner, func(got []byte) error { return framed(after).judge(got, q.like) })
}

// operand is a batch on the engine, and in the model.
type operand struct {
	batch
	grid  *grid.Grid
	grids model.Batch
	// local and global number each member's voxels; voxels counts them all.
	local, global []model.Index
	voxels        int
}

func newOperand(t tester, e *grid.Engine, b batch) *operand {
	t.Helper()
	o := &operand{batch: b, grid: b.build(t, e), grids: b.grids()}
	for _, g := range o.grids {
		o.local, o.global = append(o.local, g.Voxels.Index(0)), append(o.global, g.Voxels.Index(o.voxels))
		o.voxels += len(g.Voxels)
	}
	return o
}

// indexes gathers what find makes of each member's index, and the option that asks for that.
func (o *operand) indexes(global bool, find func(member int, index model.Index) []int) (all []int, options []grid.QueryOption) {
	numbering := o.local
	if global {
		numbering, options = o.global, []grid.QueryOption{grid.GlobalIndexes()}
	}
	for i, index := range numbering {
		all = append(all, find(i, index)...)
	}
	return all, options
}

func (o *operand) listVoxels() query {
	return query{
		name: "ListVoxels", scalar: grid.Int32, width: 3, want: widened(flatten(concatenated(o.grids, model.Set.Sorted))),
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			return e.ListVoxels(ctx, o.grid, options...)
		},
	}
}

// halves makes two queries of a call that gives two arrays.
func halves(first, second query, call func(context.Context, *grid.Engine) (a, b *grid.Array, err error)) []query {
	queries := []query{first, second}
	for i := range queries {
		queries[i].ownArray = true
		queries[i].call = func(ctx context.Context, e *grid.Engine, _ ...grid.QueryOption) (*grid.Array, error) {
			a, b, err := call(ctx, e)
			if err != nil {
				return nil, err
			}
			both := [2]*grid.Array{a, b}
			return both[i], both[1-i].Close()
		}
	}
	return queries
}

func columnsOf(leaves []model.Leaf) (origins []int32, masks []uint64) {
	for _, leaf := range leaves {
		origins, masks = append(origins, leaf.Origin[:]...), append(masks, leaf.Mask[:]...)
	}
	return origins, masks
}

func (o *operand) listLeaves() []query {
	origins, masks := columnsOf(concatenated(o.grids, model.Set.Leaves))
	return halves(
		query{name: "origins of ListLeaves", scalar: grid.Int32, width: 3, want: widened(origins)},
		query{name: "masks of ListLeaves", scalar: grid.Uint64, width: 8, want: masks},
		func(ctx context.Context, e *grid.Engine) (a, b *grid.Array, err error) {
			return e.ListLeaves(ctx, o.grid)
		})
}

func (o *operand) voxelBlocks(width int) []query {
	first := query{name: fmt.Sprintf("first of VoxelBlocks(%d)", width), scalar: grid.Uint32, width: 1}
	jumps := query{name: fmt.Sprintf("jumps of VoxelBlocks(%d)", width), scalar: grid.Uint64, width: width / 64}
	for _, g := range o.grids {
		leaves, bits := g.Voxels.VoxelBlocks(width)
		first.want, jumps.want = append(first.want, widened(leaves)...), append(jumps.want, bits...)
	}
	return halves(first, jumps, func(ctx context.Context, e *grid.Engine) (a, b *grid.Array, err error) {
		return e.VoxelBlocks(ctx, o.grid, width)
	})
}

// kernelMap has a row for each voxel of out, with indexes in o.
func (o *operand) kernelMap(out *operand, kernel, stride grid.Extent, transposed, global bool) query {
	name, formula, method := "KernelMap", model.Index.KernelMap, (*grid.Engine).KernelMap
	if transposed {
		name, formula, method = "TransposedKernelMap", model.Index.TransposedKernelMap, (*grid.Engine).TransposedKernelMap
	}
	want, fixed := o.indexes(global, func(i int, index model.Index) []int {
		return formula(index, out.grids[i].Voxels.Sorted(), kernel, stride)
	})
	return query{
		name: fmt.Sprintf("%s(%v, %v)", name, kernel, stride), scalar: grid.Int32, width: kernel[0] * kernel[1] * kernel[2], want: widened(want),
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			return method(e, ctx, o.grid, out.grid, kernel, stride, append(options, fixed...)...)
		},
	}
}

var reductions = map[model.Reduction]grid.Reduction{
	model.Replace: grid.Replace, model.Sum: grid.Sum, model.Min: grid.Min, model.Max: grid.Max, model.Mean: grid.Mean,
}

// payload is a recipe for rows of values.
type payload struct {
	Scalar    grid.Scalar
	Width     int
	Reduction model.Reduction
	Seed      uint64
	layout
}

func (p payload) String() string { return fmt.Sprintf("%v of %d %v", p.Reduction, p.Width, p.Scalar) }

func (p payload) lend(t tester, e *grid.Engine, rows int) (model.Values, lentTable) {
	t.Helper()
	values := randomValues(seeded(p.Seed), p.Scalar, rows, p.Width)
	return values, tableOf(p.Scalar, p.Width, values.Bits, p.layout).lend(t, e, true)
}

// inject moves values from another operand to o. An odd seed gives a new array a fill.
func (o *operand) inject(t tester, e *grid.Engine, from *operand, p payload) query {
	t.Helper()
	values, lent := p.lend(t, e, from.voxels)
	injected := func(before []uint64) []uint64 {
		after := model.Values{Number: values.Number, Width: p.Width, Bits: slices.Clone(before)}
		for i := range o.global {
			after.Inject(o.global[i], from.global[i], values, p.Reduction)
		}
		return after.Bits
	}
	fill, forNew := make([]uint64, p.Width), []grid.QueryOption(nil)
	if p.Seed%2 == 1 {
		fill = randomValues(seeded(p.Seed+1), p.Scalar, 1, p.Width).Bits
		forNew = append(forNew, grid.WithFill(tableOf(p.Scalar, p.Width, fill, layout{}).lend(t, e, false).all(t)))
	}
	input := lent.all(t)
	return query{
		name: "Inject, " + p.String(), inputs: []lentTable{lent},
		scalar: p.Scalar, width: p.Width, want: injected(slices.Repeat(fill, o.voxels)), like: likeness{anyNaN: p.Reduction != model.Replace},
		onto: func() (before, after []uint64) {
			before = randomValues(seeded(p.Seed+2), p.Scalar, o.voxels, p.Width).Bits
			return before, injected(before)
		},
		call: func(ctx context.Context, e *grid.Engine, options ...grid.QueryOption) (*grid.Array, error) {
			if len(options) == 0 {
				options = slices.Clone(forNew)
			}
			return e.Inject(ctx, o.grid, from.grid, input, append(options, grid.Combine(reductions[p.Reduction]))...)
		},
	}
}
