package conformance

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// Operands of laws: few voxels where they multiply, and else enough to erode.
const fewVoxels, manyVoxels = 60, 1000

func product(a, b grid.Extent) grid.Extent { return grid.Extent{a[0] * b[0], a[1] * b[1], a[2] * b[2]} }

func scaledBy(f grid.Extent, v model.Voxel) model.Voxel {
	return model.Voxel{int32(f[0]) * v[0], int32(f[1]) * v[1], int32(f[2]) * v[2]}
}

// quarterPoints are exact in both precisions, and so are their positions in index space.
func (a algebra) quarterPoints() (model.Kind, [][3]float64, grid.Transform) {
	var rows [][3]float64
	for _, v := range scatter(seeded(drawSeed(a.random)), scaledBy(grid.Cube(4), a.anchor), 30, oneOf(a.random, "points", 200, 1, 0)) {
		rows = append(rows, [3]float64{float64(v[0]) / 8, float64(v[1]) / 8, float64(v[2]) / 8})
	}
	return oneOf(a.random, "kind", bothFloats...), rows, grid.Uniform(0.5).WithOrigin(grid.Vec3{0.25, -3, 0})
}

var laws = []struct {
	name  string
	check func(a algebra)
}{
	{"union, intersection and difference fit together", func(a algebra) {
		x, y, z := a.draw(manyVoxels), a.draw(manyVoxels), a.draw(manyVoxels)
		both := a.common(x, y)
		a.holds("|A ∪ B| + |A ∩ B| = |A| + |B|", a.count(a.union(x, y))+a.count(both) == a.count(x)+a.count(y))
		a.equal(a.union(a.minus(x, y), both), x)
		a.equal(a.common(x, a.union(y, z)), a.union(both, a.common(x, z)))
	}},
	{"growing and resampling distribute over union", func(a algebra) {
		k, f, apply := a.extent("kernel"), a.extent("factor"), func(g *grid.Grid) *grid.Grid {
			voxels := tableOf(grid.Int32, 3, flatten(a.list(g)), layout{}).lend(a.t, a.e, false).all(a.t)
			return a.kept(a.e.FromVoxels(a.t.Context(), voxels, a.transform, grid.WholeLeaves()))
		}
		all := []steps.Step{
			steps.Dilate(drawNeighbors(a.random), 1), steps.Pad(a.reach()), steps.Coarsen(f), steps.Refine(f), steps.Conv(k, f), steps.ConvTranspose(k, f),
		}
		if n := int(drawSeed(a.random)) % (len(all) + 1); n < len(all) {
			apply = func(g *grid.Grid) *grid.Grid { return a.do(g, all[n]) }
		}
		x, y := a.draw(fewVoxels), a.draw(fewVoxels)
		a.equal(apply(a.union(x, y)), a.union(apply(x), apply(y)))
		a.holds("the image of no voxels is empty", a.count(apply(a.of())) == 0)
	}},
	{"eroding, shrinking and refining distribute over intersection", func(a algebra) {
		f := oneOf(a.random, "step", steps.Erode(drawNeighbors(a.random), 1), steps.Shrink(a.reach()), steps.Refine(a.extent("factor")))
		x, y := a.draw(manyVoxels), a.draw(manyVoxels)
		a.equal(a.do(a.common(x, y), f), a.common(a.do(x, f), a.do(y, f)))
	}},
	{"more neighbours erode and dilate more", func(a algebra) {
		chain := []*grid.Grid{a.draw(manyVoxels)}
		x := chain[0]
		for _, n := range []grid.Neighborhood{grid.Face, grid.Edge, grid.Vertex} {
			chain = append(slices.Insert(chain, 0, a.do(x, steps.Erode(n, 1))), a.do(x, steps.Dilate(n, 1)))
		}
		a.nested(chain...)
	}},
	{"steps of 26 neighbours are boxes, and boxes add up", func(a algebra) {
		x, n := a.draw(manyVoxels), oneOf(a.random, "steps", 2, 1, 3)
		a.equal(a.do(x, steps.Dilate(grid.Vertex, n)), a.do(x, steps.Pad(-n, n)))
		a.equal(a.do(x, steps.Erode(grid.Vertex, n)), a.do(x, steps.Shrink(-n, n)))
		low, high := a.reach()
		below, above := a.reach()
		for _, box := range []func(int, int) steps.Step{steps.Pad, steps.Shrink} {
			a.equal(a.do(x, box(low, high), box(below, above)), a.do(x, box(low+below, high+above)))
		}
	}},
	{"opening removes and closing adds", func(a algebra) {
		x, n := a.draw(manyVoxels), drawNeighbors(a.random)
		grow, peel := steps.Dilate(n, 1), steps.Erode(n, 1)
		if low, high := a.reach(); rapid.Bool().Draw(a.random, "boxes") {
			grow, peel = steps.Pad(low, high), steps.Shrink(low, high)
		}
		closed := a.do(x, grow, peel)
		a.nested(a.do(x, peel, grow), x, closed)
		a.equal(a.do(closed, grow), a.do(x, grow))
	}},
	{"erosion removes what the outside touches", func(a algebra) {
		x, n := a.draw(manyVoxels), drawNeighbors(a.random)
		outside := a.minus(a.do(x, steps.Dilate(n, 1)), x)
		a.equal(a.do(x, steps.Erode(n, 1)), a.minus(x, a.do(outside, steps.Dilate(n, 1))))
	}},
	{"coarsening undoes refining", func(a algebra) {
		x, f := a.draw(fewVoxels), a.extent("factor")
		fine := a.do(x, steps.Refine(f))
		back := a.do(fine, steps.Coarsen(f))
		a.agree(back, x)
		a.equal(a.union(x, back), x) // of transforms that agree, the first is kept
		a.nested(x, a.do(x, steps.Coarsen(f), steps.Refine(f)))
		a.holds("refining multiplies the voxels", a.count(fine) == f[0]*f[1]*f[2]*a.count(x))
	}},
	{"factors multiply", func(a algebra) {
		x, f, g := a.draw(10), a.extent("first"), a.extent("second")
		for _, by := range []func(grid.Extent) steps.Step{steps.Coarsen, steps.Refine} {
			a.agree(a.do(x, by(f), by(g)), a.do(x, by(product(f, g))))
		}
	}},
	{"shifts pass through", func(a algebra) {
		x, f, by := a.draw(fewVoxels), a.extent("factor"), scatter(seeded(drawSeed(a.random)), model.Voxel{}, 20, 1)[0]
		grow := steps.Dilate(drawNeighbors(a.random), 1)
		a.equal(a.do(a.shifted(x, by), grow), a.shifted(a.do(x, grow), by))
		step := oneOf(a.random, "step", steps.Conv(a.extent("kernel"), f), steps.Coarsen(f))
		a.sameVoxels(a.do(a.shifted(x, scaledBy(f, by)), step), a.shifted(a.do(x, step), by))
	}},
	{"a convolution of stride 1 is a pad", func(a algebra) {
		x, k := a.draw(fewVoxels), oneOf(a.random, "kernel", 4, 3, 2, 1, 5)
		a.agree(a.do(x, steps.Conv(grid.Cube(k), grid.Cube(1))), a.do(x, steps.Pad(-k/2, (k-1)/2)))
		a.agree(a.do(x, steps.ConvTranspose(grid.Cube(k), grid.Cube(1))), a.do(x, steps.Pad(-(k-1)/2, k/2)))
		a.sameVoxels(a.do(x, steps.ConvTranspose(grid.Cube(3), grid.Cube(2))), a.do(x, steps.Refine(grid.Cube(2)), steps.Pad(-1, 0)))
	}},
	{"a kernel as wide as its stride resamples, shifted", func(a algebra) {
		x, k := a.draw(fewVoxels), a.extent("kernel")
		below := model.Voxel{int32(k[0]-1) / 2, int32(k[1]-1) / 2, int32(k[2]-1) / 2}
		a.sameVoxels(a.do(x, steps.Conv(k, k)), a.do(a.shifted(x, below), steps.Coarsen(k)))
		a.sameVoxels(a.shifted(a.do(x, steps.ConvTranspose(k, k)), below), a.do(x, steps.Refine(k)))
	}},
	{"the two convolutions are adjoint", func(a algebra) {
		x, k, stride := a.draw(fewVoxels), a.extent("kernel"), a.extent("stride")
		down, up := steps.Conv(k, stride), steps.ConvTranspose(k, stride)
		y := a.do(a.draw(12), steps.Coarsen(stride))
		meet := func(p, q *grid.Grid) bool { return len(a.set(p).Intersect(a.set(q))) > 0 }
		a.holds("conv(A) meets B exactly when A meets convT(B)", meet(a.do(x, down), y) == meet(x, a.do(y, up)))
		a.nested(x, a.do(x, up, down))
		if k[0] >= stride[0] && k[1] >= stride[1] && k[2] >= stride[2] {
			a.nested(x, a.do(x, down, up))
		}
	}},
	{"subsets and shifts by root tiles keep the order", func(a algebra) {
		x, sieve := a.draw(manyVoxels), drawSieve(a.random)
		kept := slices.DeleteFunc(a.list(x), func(v model.Voxel) bool { return !sieve.Keeps(v) })
		a.holds("pruning filters the list of voxels", slices.Equal(a.list(a.do(x, steps.Prune(sieve))), kept))
		by := scaledBy(grid.Cube(upperEdge), scatter(seeded(sieve.Seed), model.Voxel{}, 3, 1)[0])
		a.holds("the shift keeps every index", slices.Equal(a.list(a.shifted(x, by)), moved(a.list(x), by)))
	}},
	{"a sidecar comes back from a superset", func(a algebra) {
		x, load := a.draw(manyVoxels), drawPayload(a.random, model.Replace)
		both := a.union(x, a.draw(manyVoxels))
		_, lent := load.lend(a.t, a.e, a.count(x))
		there, err := a.e.Inject(a.t.Context(), both, x, lent.all(a.t))
		require(a.t, err)
		closeAtEnd(a.t, there)
		back, err := a.e.Inject(a.t.Context(), x, both, there)
		require(a.t, err)
		closeAtEnd(a.t, back)
		require(a.t, judgeArray(a.t.Context(), a.e, back, lent.packed()))
	}},
	{"the nearest eight lie between the points and their dilation", func(a algebra) {
		kind, rows, t := a.quarterPoints()
		x := a.points(kind, rows, t)
		a.nested(x, a.points(kind, rows, t, grid.NearestEight()), a.do(x, steps.Dilate(grid.Vertex, 1)))
	}},
	{"coarsening equals building with the coarse transform", func(a algebra) {
		kind, rows, t := a.quarterPoints()
		f := grid.Extent(rapid.SliceOfN(rapid.SampledFrom([]int{2, 4, 1, 16}), 3, 3).Draw(a.random, "factor"))
		coarse := a.do(a.points(kind, rows, t), steps.Coarsen(f))
		a.equal(coarse, a.points(kind, rows, coarse.Transform()))
	}},
	{"a grid comes back from its leaves", func(a algebra) {
		x := a.draw(manyVoxels)
		origins, masks, err := a.e.ListLeaves(a.t.Context(), x)
		require(a.t, err)
		closeAtEnd(a.t, origins)
		closeAtEnd(a.t, masks)
		a.equal(a.kept(a.e.FromLeaves(a.t.Context(), origins, masks, x.Transform(), grid.WithName(x.Name()))), x)
	}},
	{"a result equals the grid built from its voxels", func(a algebra) {
		all := slices.DeleteFunc(plainSteps(), func(s steps.Step) bool { return s.Others > 0 || s.Masks != nil })
		x := a.do(a.draw(manyVoxels), all[int(drawSeed(a.random))%len(all)])
		voxels, err := a.e.ListVoxels(a.t.Context(), x)
		require(a.t, err)
		closeAtEnd(a.t, voxels)
		a.equal(a.kept(a.e.FromVoxels(a.t.Context(), voxels, x.Transform(), grid.WithName(x.Name()))), x)
	}},
}

func (s *engineSuite) testLaws(t *testing.T, _ *grid.Engine) {
	for _, law := range laws {
		s.checkSome(t, law.name, 1, 20, func(t *rapid.T, e *grid.Engine) { law.check(s.newAlgebra(t, e)) })
	}
	s.run(t, "what looks like a law and is none", func(t *testing.T, e *grid.Engine) {
		c := calculator{t, e, unitFrame}
		differ := func(a, b *grid.Grid) bool { return !maps.Equal(c.set(a), c.set(b)) }
		grow, peel, halve, three := steps.Dilate(grid.Vertex, 1), steps.Erode(grid.Vertex, 1), steps.Coarsen(grid.Cube(2)), grid.Cube(3)
		even, odd, apart := c.of(model.Voxel{8, 8, 8}), c.of(model.Voxel{9, 8, 8}), c.of(model.Voxel{8, 8, 8}, model.Voxel{10, 8, 8})
		c.holds("opening loses a lone voxel", differ(c.do(even, peel, grow), even))
		c.holds("closing fills a gap", differ(c.do(apart, grow, peel), apart))
		c.holds("coarsening makes neighbours meet", differ(c.do(c.common(even, odd), halve), c.common(c.do(even, halve), c.do(odd, halve))))
		c.holds("a kernel of 3 is centred, and a factor of 3 is not", differ(c.do(even, steps.Conv(three, three)), c.do(even, steps.Coarsen(three))))
		c.holds("a kernel below its stride drops voxels",
			!c.within(odd, c.do(odd, steps.Conv(grid.Cube(1), grid.Cube(2)), steps.ConvTranspose(grid.Cube(1), grid.Cube(2)))))
	})
}
