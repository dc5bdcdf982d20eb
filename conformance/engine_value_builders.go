package conformance

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// typed returns the options that make a builder fill its grids, and what must
// come of them. Options name the type unless the background does.
func (f filling) typed(t tester, e *grid.Engine, in batch, wholeLeaves bool) (model.ValueBatch, []grid.BuildOption) {
	want := in.valueGrids()
	options := append([]grid.BuildOption{grid.WithName(operandName)}, f.apply(t, e, want)...)
	if !f.HasBackground || !f.TakesValues() {
		options = append(options, grid.AsType(grid.Type(f.Name)))
	}
	one := uint64(1)
	if f.Class == model.Float {
		one = f.Round(1)
	} else if f.Name == "Boolean" {
		one = 0
	}
	active := tableOf(f.scalar(), f.Width, slices.Repeat([]uint64{one}, f.Width), layout{}).packed()
	if wholeLeaves {
		options = append(options, grid.WholeLeaves())
	}
	for i := range want {
		g := &want[i]
		if wholeLeaves {
			j := voxelJob(in[i].voxels)
			j.Footprint = model.WholeLeaf
			g.Voxels = j.Bin(j.model).Voxels
		}
		if wholeLeaves && f.HasBackground {
			active = g.Background
		}
		g.Values = bytes.Repeat(active, len(g.Voxels))
	}
	return want, options
}

func voxelArray(voxels []model.Voxel) *grid.Array { return grid.Rows(flatten(voxels), 3) }

func typedBatchCall(t tester, e *grid.Engine, in batch, f filling, wholeLeaves bool) valueCall {
	want, options := f.typed(t, e, in, wholeLeaves)
	staged := in.jobs(model.Float64).stage(t, e, layout{})
	return valueCall{want, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
		return staged.split.build(ctx, e, model.Float64, staged.points.all(t), options)
	}}
}

func typedChunksCall(t tester, e *grid.Engine, voxels []model.Voxel, f filling) valueCall {
	want, options := f.typed(t, e, single(voxels), false)
	return valueCall{want, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
		builder, err := e.NewBuilder(unitFrame.transform, options...)
		require(t, err)
		defer func() { require(t, builder.Close()) }()
		for chunk := range slices.Chunk(voxels, len(voxels)/2+1) {
			if err := builder.AddVoxels(ctx, voxelArray(chunk)); err != nil {
				return nil, err
			}
		}
		return builder.Build(ctx)
	}}
}

func (s *engineSuite) testTypedBuilders(t *testing.T, _ *grid.Engine) {
	in := batchOf(blot(home, 3), nil)
	for i, kind := range model.Types {
		s.run(t, kind.Name, func(t *testing.T, e *grid.Engine) {
			typedBatchCall(t, e, in, filling{Type: kind, HasBackground: i%2 == 1, Finite: true}, i%4 == 0).check(t, e)
			typedBatchCall(t, e, in, filling{Type: kind, HasBackground: true, Finite: true, Statistics: grid.AllStatistics}, true).check(t, e)
		})
	}
	s.run(t, "chunks", func(t *testing.T, e *grid.Engine) {
		typedChunksCall(t, e, in[0].voxels, filling{Type: model.TypeNamed("Vec3f"), Checksum: true, GridName: longName}).check(t, e)
	})
	s.run(t, "a box of fog", func(t *testing.T, e *grid.Engine) {
		const fog = 2
		want, options := filling{Type: model.TypeNamed("Float")}.typed(t, e, single(lattice(model.Voxel{}, 1, 27)), false)
		want[0].GridClass = fog
		valueCall{want, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
			return e.FromBox(ctx, grid.Box{Max: grid.Coord{X: 2, Y: 2, Z: 2}}, unitFrame.transform, append(options, grid.WithClass(grid.ClassFogVolume))...)
		}}.check(t, e)
	})
	s.run(t, "a class that operators drop", func(t *testing.T, e *grid.Engine) {
		const tensor = 9
		plain := single(in[0].voxels)
		want := plain.valueGrids()
		want[0].GridClass = tensor
		g := valueCall{want, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
			return e.FromVoxels(ctx, voxelArray(in[0].voxels), unitFrame.transform, grid.WithName(operandName), grid.WithClass(grid.ClassTensorGrid))
		}}.check(t, e)
		valueCall{plain.valueGrids(), func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) { return e.Merge(ctx, g) }}.check(t, e)
	})
}

// testTypedRebuilder writes to the values between rebuilds, as a caller's kernel might.
func (s *engineSuite) testTypedRebuilder(t *testing.T, e *grid.Engine) {
	few, more, tooMany := leavesAt(home, 2), leavesAt(model.Voxel{8, 8, 8}, 5), leavesAt(home, 6)
	capacity := grid.Capacity{Leaves: 5, LowerNodes: 2, UpperNodes: 1}
	for _, name := range []string{"Float", "Vec3f", "Index", "Mask"} {
		f := filling{Type: model.TypeNamed(name), HasBackground: true, Finite: true}
		want, options := f.typed(t, e, single(nil), true)
		r, err := e.NewRebuilder(t.Context(), unitFrame.transform, capacity, options...)
		require(t, err)
		closeAtEnd(t, r)
		lent := valueCall{want, func(ctx context.Context, _ *grid.Engine) (*grid.Grid, error) { return r.Grid(ctx) }}
		block, err := lent.check(t, e).Block()
		require(t, err)
		for _, voxels := range [][]model.Voxel{few, more, tooMany, few, nil} {
			fits := fits(capacityFor(model.SetOf(voxels...)), capacity)
			if fits {
				whole, err := r.Block()
				require(t, errors.Join(err, s.Fill(whole, e.Stream(), 0x55)))
				lent.want, _ = f.typed(t, e, single(voxels), true)
			}
			input := pointTable(voxelJob(voxels).Points, layout{}).lend(t, e, true)
			require(t, r.FromVoxels(t.Context(), input.all(t)))
			status, err := r.Status(t.Context())
			now, blockErr := lent.check(t, e).Block()
			if require(t, errors.Join(err, blockErr)); status.Overflow == fits || now.Address() != block.Address() {
				t.Errorf("%s: the status is %+v, and the grid moved from %#x to %#x", name, status, block.Address(), now.Address())
			}
		}
	}
}
