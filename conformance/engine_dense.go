package conformance

import (
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// valueKinds are the rows that a grid can hold.
var valueKinds = []grid.Shape{
	{Scalar: grid.Float32, Width: 1}, {Scalar: grid.Float32, Width: 3}, {Scalar: grid.Float32, Width: 4},
	{Scalar: grid.Float64, Width: 1}, {Scalar: grid.Float64, Width: 3}, {Scalar: grid.Float64, Width: 4},
	{Scalar: grid.Int16, Width: 1}, {Scalar: grid.Int32, Width: 1}, {Scalar: grid.Int64, Width: 1}, {Scalar: grid.Uint32, Width: 1},
	{Scalar: grid.Uint8, Width: 1}, {Scalar: grid.Uint8, Width: 4}, {Scalar: grid.Bool, Width: 1},
}

func gridBox(b model.Box) grid.Box { return grid.Box{Min: coordOf(b.Min), Max: coordOf(b.Max)} }

// boxAbout returns the voxels within reach of one, as far as int32 has them.
func boxAbout(v model.Voxel, reach int32) (b model.Box) {
	for axis, c := range v {
		b.Min[axis], b.Max[axis] = max(c, least+reach)-reach, min(c, greatest-reach)+reach
	}
	return b
}

// denseOrder lists the voxels of a box, x slowest and z fastest.
func denseOrder(b model.Box) (voxels []model.Voxel) {
	for x := int64(b.Min[0]); x <= int64(b.Max[0]); x++ {
		for y := int64(b.Min[1]); y <= int64(b.Max[1]); y++ {
			for z := int64(b.Min[2]); z <= int64(b.Max[2]); z++ {
				voxels = append(voxels, model.Voxel{int32(x), int32(y), int32(z)})
			}
		}
	}
	return voxels
}

// denseCase is a dense array, the grid to make of it, and a window through which to read that.
type denseCase struct {
	Kind                   grid.Shape
	Box, Window            model.Box
	Masked, SkipBackground bool
	Layout                 layout
}

func (s *engineSuite) testDense(t *testing.T, _ *grid.Engine) {
	s.run(t, "every type", func(t *testing.T, e *grid.Engine) {
		for i, kind := range valueKinds {
			c := sampleDense()
			c.Kind, c.Masked, c.SkipBackground, c.Layout.Uploaded = kind, i%2 == 0, i%3 != 0, i%4 < 2
			c.check(t, e)
		}
	})
	s.run(t, "an empty box", func(t *testing.T, e *grid.Engine) {
		empty := model.Box{Max: model.Voxel{3, -1, 3}}
		denseCase{Kind: valueKinds[0], Box: empty, Window: boxAbout(model.Voxel{}, 1), SkipBackground: true}.check(t, e)
		denseCase{Kind: valueKinds[1], Box: boxAbout(model.Voxel{}, 1), Window: empty}.check(t, e)
	})
	s.checkProperty(t, "any array comes back through any window", func(t *rapid.T, e *grid.Engine) {
		center := model.Voxel{drawCoordinate.Draw(t, "x"), drawCoordinate.Draw(t, "y"), drawCoordinate.Draw(t, "z")}
		drawBox := func(label string) model.Box {
			reach := rapid.SliceOfN(rapid.Int32Range(0, 9), 6, 6).Draw(t, label)
			var b model.Box
			for axis := range center {
				b.Min[axis], b.Max[axis] = boxAbout(center, reach[axis]).Min[axis], boxAbout(center, reach[3+axis]).Max[axis]
			}
			return b
		}
		denseCase{
			rapid.SampledFrom(valueKinds).Draw(t, "kind"), drawBox("box"), drawBox("window"),
			rapid.Bool().Draw(t, "masked"), rapid.Bool().Draw(t, "skip the background"), drawLayout(t, 0),
		}.check(t, e)
	})
	s.run(t, "trials", func(t *testing.T, _ *grid.Engine) {
		var all []operation
		for _, name := range []string{"from dense", "sidecar to dense"} {
			all = append(all, operation{name, func(t tester, e *grid.Engine) trial { return sampleDense().trials(t, e)[name] }})
		}
		s.tryAll(t, all)
	})
}

func sampleDense() denseCase {
	return denseCase{
		Kind: valueKinds[1], Masked: true, SkipBackground: true, Layout: layout{Gap: 1, Lead: 1, MaskGap: 1},
		Box:    model.Box{Min: model.Voxel{5, 3, 121}, Max: model.Voxel{9, 12, 131}},
		Window: model.Box{Min: model.Voxel{6, -1, 100}, Max: model.Voxel{17, 9, 129}},
	}
}

func (c denseCase) check(t tester, e *grid.Engine) {
	t.Helper()
	for _, try := range c.trials(t, e) {
		tryOnce(t, e, try)
	}
}

func (c denseCase) table(values []uint64, l layout) table {
	return tableOf(c.Kind.Scalar, c.Kind.Width, values, l)
}

// contents returns the dense rows, their mask or nil, the background, and the rows of the active voxels.
func (c denseCase) contents() (dense model.Values, mask []uint8, background []uint64, active map[model.Voxel][]uint64) {
	r, voxels := seeded(4), denseOrder(c.Box)
	dense, background = randomValues(r, c.Kind.Scalar, len(voxels), c.Kind.Width), randomValues(r, c.Kind.Scalar, 1, c.Kind.Width).Bits
	if c.Masked {
		mask = randomMask(r, len(voxels), 255)
	}
	active, backgroundBytes := map[model.Voxel][]uint64{}, c.table(background, layout{}).memory
	for i, v := range voxels {
		copy(dense.Row(i), background[:r.IntN(c.Kind.Width+1)])
		isBackground := slices.Equal(c.table(dense.Row(i), layout{}).memory, backgroundBytes)
		if (mask == nil || mask[i] != 0) && (!c.SkipBackground || !isBackground) {
			active[v] = dense.Row(i)
		}
	}
	return dense, mask, background, active
}

func (c denseCase) trials(t tester, e *grid.Engine) map[string]trial {
	dense, mask, background, active := c.contents()
	rowsAt := func(voxels []model.Voxel) (rows []uint64) {
		for _, v := range voxels {
			row, found := active[v]
			if !found {
				row = background
			}
			rows = append(rows, row...)
		}
		return rows
	}
	topology := model.Grid{Voxels: model.Set{}, Map: skewFrame.model, Name: "dense"}
	for v := range active {
		topology.Voxels.Add(v)
	}
	fill := c.table(background, layout{}).lend(t, e, false).all(t)
	options := []grid.BuildOption{grid.WithBackground(fill), grid.WithName(topology.Name)}
	if c.SkipBackground {
		options = append(options, grid.SkipBackground())
	}
	if mask != nil {
		options = append(options, grid.WithMask(maskTable(mask, c.Layout).lend(t, e, c.Layout.Uploaded).all(t)))
	}
	input := c.table(dense.Bits, c.Layout).lend(t, e, c.Layout.Uploaded).all(t)
	sidecar := c.table(rowsAt(topology.Voxels.Sorted()), c.Layout)
	window, want := gridBox(c.Window), c.table(rowsAt(denseOrder(c.Window)), layout{}).memory
	g, values := uploadBuffer(t, e, topology.Bytes()), sidecar.lend(t, e, true).all(t)
	return map[string]trial{
		"from dense": func(ctx context.Context, view *grid.Engine) (outcome, error) {
			built, err := view.FromDense(ctx, input, gridBox(c.Box), skewFrame.transform, options...)
			return outcome{built, func(context.Context) error {
				tryOnce(t, e, toIndexGridTrial(built, topology.Bytes(), sidecar.packed()))
				tryOnce(t, e, arrayTrial(want, func(ctx context.Context, e *grid.Engine) (*grid.Array, error) {
					return e.ToDense(ctx, built, nil, window)
				}))
				return nil
			}}, err
		},
		"sidecar to dense": arrayTrial(want, func(ctx context.Context, e *grid.Engine) (*grid.Array, error) {
			return e.ToDense(ctx, g, values, window, grid.WithFill(fill))
		}),
	}
}
