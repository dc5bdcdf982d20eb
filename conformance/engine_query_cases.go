package conformance

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// queryKind makes one query, with fixed parameters, of any operand.
type queryKind struct {
	name string
	of   func(t tester, e *grid.Engine, o *operand) query
}

func plainQueries() []queryKind {
	strided := layout{Gap: 1, Lead: 1}
	probing := func(name string, kind model.Kind, of func(tester, *grid.Engine, probes) query) queryKind {
		return queryKind{name, func(t tester, e *grid.Engine, o *operand) query {
			return of(t, e, o.stageProbes(t, e, o.probesNear(kind, 300, 1), strided))
		}}
	}
	pairing := func(name string, of func(t tester, e *grid.Engine, o, other *operand) query) queryKind {
		return queryKind{name, func(t tester, e *grid.Engine, o *operand) query { return of(t, e, o, newOperand(t, e, o.nearby(2))) }}
	}
	reducing := func(name string, kind model.Kind, load payload) queryKind {
		return probing(name, kind, func(t tester, e *grid.Engine, p probes) query { return p.reduce(t, e, load) })
	}
	injecting := func(name string, load payload) queryKind {
		return pairing(name, func(t tester, e *grid.Engine, o, other *operand) query { return o.inject(t, e, other, load) })
	}
	mapping := func(name string, transposed bool) queryKind {
		return queryKind{name, func(t tester, e *grid.Engine, o *operand) query {
			return o.convolved(t, e, grid.Extent{3, 2, 1}, grid.Extent{1, 2, 1}, transposed, transposed, 500)
		}}
	}
	return []queryKind{
		{"list voxels", func(_ tester, _ *grid.Engine, o *operand) query { return o.listVoxels() }},
		{"list leaf origins", func(_ tester, _ *grid.Engine, o *operand) query { return o.listLeaves()[0] }},
		{"list leaf masks", func(_ tester, _ *grid.Engine, o *operand) query { return o.listLeaves()[1] }},
		{"first leaves of voxel blocks", func(_ tester, _ *grid.Engine, o *operand) query { return o.voxelBlocks(64)[0] }},
		{"jumps of voxel blocks", func(_ tester, _ *grid.Engine, o *operand) query { return o.voxelBlocks(128)[1] }},
		probing("index voxels", model.Int32, func(_ tester, _ *grid.Engine, p probes) query { return p.index(true) }),
		probing("index float32 points", model.Float32, func(_ tester, _ *grid.Engine, p probes) query { return p.index(false) }),
		probing("index float64 points", model.Float64, func(_ tester, _ *grid.Engine, p probes) query { return p.index(true) }),
		probing("index neighbours", model.Int32, func(_ tester, _ *grid.Engine, p probes) query { return p.neighbors(1, 0, false) }),
		probing("count points", model.Float32, func(_ tester, _ *grid.Engine, p probes) query { return p.count() }),
		mapping("kernel map", false), mapping("transposed kernel map", true),
		injecting("inject", payload{grid.Uint8, 3, model.Replace, 1, strided}),
		injecting("inject sums", payload{grid.Float32, 2, model.Sum, 2, layout{}}),
		reducing("reduce to means", model.Float32, payload{grid.Uint8, 3, model.Mean, 3, strided}),
		reducing("reduce to sums", model.Int32, payload{grid.Float32, 2, model.Sum, 4, layout{}}),
		reducing("reduce to minima", model.Float64, payload{grid.Int16, 1, model.Min, 5, layout{}}),
	}
}

// convolved is the kernel map from o to at most so many voxels of each member of
// its own convolution grid, or to o's voxels where that would leave int32.
func (o *operand) convolved(t tester, e *grid.Engine, kernel, stride grid.Extent, transposed, global bool, most int) query {
	t.Helper()
	step := steps.Conv(kernel, stride)
	if transposed {
		step = steps.ConvTranspose(kernel, stride)
	}
	out := o.with(func(i int, voxels []model.Voxel) []model.Voxel {
		voxels = voxels[max(0, len(voxels)-most):]
		if grids, ok := step.Apply(batch{{o.batch[i].frame, voxels}}.grids()); ok {
			voxels = listOf(grids[0].Voxels)
		}
		return voxels[:min(len(voxels), most)]
	})
	return o.kernelMap(newOperand(t, e, out), kernel, stride, transposed, global)
}

func (s *engineSuite) testQueries(t *testing.T, _ *grid.Engine) {
	for n, scene := range s.scenes() {
		s.run(t, scene.name, func(t *testing.T, e *grid.Engine) {
			o := newOperand(t, e, scene.batch)
			for _, kind := range plainQueries() {
				t.Run(kind.name, func(t *testing.T) { kind.of(t, e, o).check(t, e, layout{Gap: n % 3, Lead: n % 2}) })
			}
			require(t, judgeGrid(t.Context(), e, o.grid, o.grids.Bytes()))
		})
	}
	s.run(t, "every scalar", s.testEveryScalar)
	s.run(t, "usual and wide kernels", func(t *testing.T, e *grid.Engine) {
		o := newOperand(t, e, batchOf(blot(home, 7)))
		for i, kernel := range []grid.Extent{{3, 3, 3}, {2, 2, 2}, {5, 5, 5}, {1, 1, 1}, {9, 9, 9}, {2, 1, 40}} {
			for _, stride := range []int{1, 2, 3}[:s.scaled(2, 3)] {
				most := s.scaled(3000, 30_000) / (kernel[0] * kernel[1] * kernel[2])
				for _, transposed := range []bool{false, true} {
					o.convolved(t, e, kernel, grid.Cube(stride), transposed, false, most).check(t, e, layout{Gap: 1, Lead: i})
				}
			}
		}
	})
	if !s.short {
		s.run(t, "many leaves and probes", func(t *testing.T, e *grid.Engine) {
			o := newOperand(t, e, manyLeaves())
			p := o.stageProbes(t, e, o.probesNear(model.Float32, 70_000, 1), layout{})
			for _, q := range slices.Concat(o.listLeaves(), o.voxelBlocks(512), []query{
				o.listVoxels(), p.index(true), p.count(), p.reduce(t, e, payload{grid.Float32, 2, model.Mean, 1, layout{}}),
				o.inject(t, e, newOperand(t, e, o.nearby(1)), payload{grid.Int16, 3, model.Max, 1, layout{}}),
				o.kernelMap(o, grid.Extent{2, 1, 2}, grid.Cube(1), false, true),
			}) {
				q.check(t, e, layout{})
			}
		})
	}
}

// testEveryScalar walks through the types, and the widths and alignments at
// which an engine may copy rows in wider words.
func (s *engineSuite) testEveryScalar(t *testing.T, e *grid.Engine) {
	in := batchOf(blot(home, 5))
	o, other := newOperand(t, e, in), newOperand(t, e, in.nearby(3))
	p := o.stageProbes(t, e, o.probesNear(model.Int32, 400, 4), layout{})
	widths, layouts := []int{1, 3, 4, 2, 16, 37}, []layout{{}, {Gap: 1}, {Lead: 1}, {Gap: 4, Lead: 4}, {}}
	n := 0
	for _, scalar := range allScalars {
		t.Run(scalar.String(), func(t *testing.T) {
			for _, reduction := range []model.Reduction{model.Replace, model.Sum, model.Min, model.Max, model.Mean} {
				for range s.scaled(1, len(widths)) {
					n++
					load, into := payload{scalar, widths[n%len(widths)], reduction, uint64(n / 2), layouts[n/3%len(layouts)]}, layouts[n/2%len(layouts)]
					if reduction == model.Replace || reduction != model.Mean && scalar != grid.Bool {
						o.inject(t, e, other, load).check(t, e, into)
					}
					if reduction != model.Replace && scalar != grid.Bool {
						p.reduce(t, e, load).check(t, e, into)
					}
				}
			}
		})
	}
}

func drawPayload(t *rapid.T, allowed ...model.Reduction) payload {
	p := payload{Reduction: oneOf(t, "reduction", allowed...), Width: oneOf(t, "width", 1, 3, 2, 4, 8, 33), Seed: drawSeed(t), layout: drawLayout(t, 0)}
	scalars := slices.DeleteFunc(slices.Clone(allScalars), func(s grid.Scalar) bool { return s == grid.Bool && p.Reduction != model.Replace })
	p.Scalar = oneOf(t, "scalar", scalars...)
	return p
}

func (s *engineSuite) testRandomQueries(t *testing.T, _ *grid.Engine) {
	property := func(name string, draw func(t *rapid.T, e *grid.Engine, o *operand, global bool) []query) {
		s.checkSome(t, name, 3, 20, func(t *rapid.T, e *grid.Engine) {
			for _, q := range draw(t, e, newOperand(t, e, s.drawBatch(t)), rapid.Bool().Draw(t, "global")) {
				q.check(t, e, drawLayout(t, 0))
			}
		})
	}
	drawProbes := func(t *rapid.T, o *operand, kinds ...model.Kind) batchJob {
		return o.probesNear(oneOf(t, "kind", kinds...), oneOf(t, "probes", 100, 1, 0, 257, s.scaled(33, 3000)), drawSeed(t))
	}
	property("lists and voxel blocks", func(t *rapid.T, _ *grid.Engine, o *operand, _ bool) []query {
		return slices.Concat([]query{o.listVoxels()}, o.listLeaves(), o.voxelBlocks(oneOf(t, "width", 64, 128, 512, 1024, 1<<16)))
	})
	property("indexes and counts", func(t *rapid.T, e *grid.Engine, o *operand, global bool) []query {
		p := o.stageProbes(t, e, drawProbes(t, o, allKinds...), drawLayout(t, 0))
		return []query{p.index(global), p.count()}
	})
	property("neighbours", func(t *rapid.T, e *grid.Engine, o *operand, global bool) []query {
		radius, shift := oneOf(t, "radius", 1, 0, 2, 5), oneOf(t, "shift", 0, 1, 3, 12, 30)
		jobs := o.probesNear(model.Int32, 300/(1+radius*radius), drawSeed(t)).shifted(shift)
		return []query{o.stageProbes(t, e, jobs, drawLayout(t, 0)).neighbors(radius, shift, global)}
	})
	property("kernel maps", func(t *rapid.T, e *grid.Engine, o *operand, global bool) []query {
		kernel, stride := drawExtent(t, "kernel", 9, 18), drawExtent(t, "stride", 8, 9, 129)
		most := s.scaled(5000, 20_000) / (kernel[0] * kernel[1] * kernel[2])
		return []query{o.convolved(t, e, kernel, stride, false, global, most), o.convolved(t, e, kernel, stride, true, global, most)}
	})
	property("inject", func(t *rapid.T, e *grid.Engine, o *operand, _ bool) []query {
		from := o.nearby(drawSeed(t))
		from[0].frame = skewFrame // transforms do not count
		return []query{o.inject(t, e, newOperand(t, e, from), drawPayload(t, model.Replace, model.Sum, model.Min, model.Max))}
	})
	property("reduce", func(t *rapid.T, e *grid.Engine, o *operand, _ bool) []query {
		p := o.stageProbes(t, e, drawProbes(t, o, allKinds...), drawLayout(t, 0))
		return []query{p.reduce(t, e, drawPayload(t, model.Mean, model.Sum, model.Min, model.Max))}
	})
	s.checkSome(t, "the two kernel maps list the same pairs", 2, 20, s.checkPairs)
}

// checkPairs needs no model: fine voxel i is tap k of coarse voxel c in one map
// exactly when c is tap k of i in the other.
func (s *engineSuite) checkPairs(t *rapid.T, e *grid.Engine) {
	a := s.newAlgebra(t, e)
	kernel, stride := drawExtent(t, "kernel"), drawExtent(t, "stride")
	fine := a.draw(300)
	coarse := a.do(fine, steps.Conv(kernel, stride))
	down := valuesOf[int32](t, e)(e.KernelMap(t.Context(), fine, coarse, kernel, stride))
	up := valuesOf[int32](t, e)(e.TransposedKernelMap(t.Context(), coarse, fine, kernel, stride))
	taps := kernel[0] * kernel[1] * kernel[2]
	for _, maps := range [][2][]int32{{down, up}, {up, down}} {
		for at, index := range maps[0] {
			if row, tap := at/taps, at%taps; index >= 0 && int(maps[1][int(index)*taps+tap]) != row {
				t.Fatalf("tap %d of voxel %d is voxel %d, but the other map has %d there", tap, row, index, maps[1][int(index)*taps+tap])
			}
		}
	}
}
