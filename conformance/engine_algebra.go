package conformance

import (
	"errors"
	"maps"
	"slices"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// calculator chains an engine's operators, with no model to ask. Its grids last
// until the end of the test.
type calculator struct {
	t tester
	e *grid.Engine
	frame
}

func (c calculator) kept(g *grid.Grid, err error) *grid.Grid {
	c.t.Helper()
	require(c.t, err)
	closeAtEnd(c.t, g)
	return g
}

func (c calculator) of(voxels ...model.Voxel) *grid.Grid {
	return batch{{c.frame, voxels}}.build(c.t, c.e)
}

func (c calculator) points(kind model.Kind, rows [][3]float64, t grid.Transform, options ...grid.BuildOption) *grid.Grid {
	c.t.Helper()
	points := pointTable(model.Points{Kind: kind, Rows: rows}, layout{}).lend(c.t, c.e, false).all(c.t)
	return c.kept(c.e.FromPoints(c.t.Context(), points, t, options...))
}

// do applies one step after another.
func (c calculator) do(g *grid.Grid, chain ...steps.Step) *grid.Grid {
	c.t.Helper()
	for _, step := range chain {
		in := steps.Operands{Grid: g}
		if step.Flags != nil {
			in.Rows = maskTable(step.Flags(c.set(g)), layout{}).lend(c.t, c.e, true).all(c.t)
		}
		g = c.kept(step.Run(c.t.Context(), c.e, in))
	}
	return g
}

func (c calculator) union(a, b *grid.Grid) *grid.Grid { return c.kept(c.e.Merge(c.t.Context(), a, b)) }
func (c calculator) common(a, b *grid.Grid) *grid.Grid {
	return c.kept(c.e.Intersect(c.t.Context(), a, b))
}
func (c calculator) minus(a, b *grid.Grid) *grid.Grid {
	return c.kept(c.e.Subtract(c.t.Context(), a, b))
}

// valuesOf returns a function that reads and closes the result of a query.
func valuesOf[T grid.Element](t tester, e *grid.Engine) func(*grid.Array, error) []T {
	return func(a *grid.Array, err error) []T {
		t.Helper()
		require(t, err)
		host, err := e.DownloadArray(t.Context(), a)
		require(t, errors.Join(err, a.Close()))
		values, err := grid.Values[T](host)
		require(t, errors.Join(err, host.Close()))
		return values
	}
}

// list returns the voxels in the order of their indexes.
func (c calculator) list(g *grid.Grid) (voxels []model.Voxel) {
	for v := range slices.Chunk(valuesOf[int32](c.t, c.e)(c.e.ListVoxels(c.t.Context(), g)), 3) {
		voxels = append(voxels, model.Voxel(v))
	}
	return voxels
}

func (c calculator) set(g *grid.Grid) model.Set { return model.SetOf(c.list(g)...) }

func (c calculator) count(g *grid.Grid) int {
	info, err := g.Info(c.t.Context())
	require(c.t, err)
	return info.Voxels
}

func (c calculator) shifted(g *grid.Grid, by model.Voxel) *grid.Grid {
	return c.of(moved(c.list(g), by)...)
}

func (c calculator) holds(claim string, truth bool) {
	c.t.Helper()
	if !truth {
		c.t.Fatalf("it is not so that %s", claim)
	}
}

// equal requires the same bytes.
func (c calculator) equal(a, b *grid.Grid) {
	c.t.Helper()
	require(c.t, judgeGrid(c.t.Context(), c.e, a, bytesOf(c.t, c.e, b)))
}

func (c calculator) sameVoxels(a, b *grid.Grid) {
	c.t.Helper()
	c.holds("both sides have the same voxels", maps.Equal(c.set(a), c.set(b)))
}

// agree requires the same voxels, in the same place but for rounding.
func (c calculator) agree(a, b *grid.Grid) {
	c.t.Helper()
	c.sameVoxels(a, b)
	if !a.Transform().Agrees(b.Transform()) {
		c.t.Fatalf("the transforms %v and %v do not agree", a.Transform(), b.Transform())
	}
}

func (c calculator) within(a, b *grid.Grid) bool { return len(c.set(a).Subtract(c.set(b))) == 0 }

// nested requires each grid to be a subset of the next.
func (c calculator) nested(grids ...*grid.Grid) {
	c.t.Helper()
	for i := 1; i < len(grids); i++ {
		if !c.within(grids[i-1], grids[i]) {
			c.t.Fatalf("grid %d of the chain is no subset of grid %d", i, i+1)
		}
	}
}

// algebra is a calculator that draws operands which overlap, far from the ends of int32.
type algebra struct {
	calculator
	random *rapid.T
	anchor model.Voxel
}

func (s *engineSuite) newAlgebra(t *rapid.T, e *grid.Engine) algebra {
	anchors := []model.Voxel{home, {-home[0], home[1], -home[2]}, {0, 70, -70}, {100, -upperEdge, 100}}
	return algebra{calculator{t, e, drawFrame(t)}, t, oneOf(t, "anchor", anchors[:s.scaled(2, 4)]...)}
}

// draw returns a grid of at most so many voxels.
func (a algebra) draw(most int) *grid.Grid {
	r := seeded(drawSeed(a.random))
	voxels := blot(scatter(r, a.anchor, 3, 1)[0], oneOf[int32](a.random, "edge", 6, 2, 9, 4))
	voxels = slices.DeleteFunc(voxels, func(model.Voxel) bool { return r.IntN(40) == 0 })
	return a.of(voxels[:min(len(voxels), oneOf(a.random, "most voxels", most, most, most, 0))]...)
}

func (a algebra) extent(label string) grid.Extent {
	return grid.Extent(rapid.SliceOfN(rapid.SampledFrom([]int{2, 3, 1, 4}), 3, 3).Draw(a.random, label))
}

func (a algebra) reach() (low, high int) {
	return -oneOf(a.random, "below", 1, 0, 2), oneOf(a.random, "above", 1, 0, 3)
}
