package conformance

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// alongX makes an extent that leaves y and z alone.
func alongX(n int) grid.Extent { return grid.Extent{n, 1, 1} }

// axisExamples are worked out by hand, on the x axis.
var axisExamples = []struct {
	step     steps.Step
	in, want []int32
}{
	{steps.Pad(-1, 2), []int32{0, 5}, []int32{-1, 0, 1, 2, 4, 5, 6, 7}},
	{steps.Shrink(0, 1), []int32{0, 1, 2, 3}, []int32{0, 1, 2}},
	{steps.Dual(), []int32{0}, []int32{0, 1}},
	{steps.Coarsen(alongX(2)), []int32{-3, -2, -1, 0, 1}, []int32{-2, -1, 0}},
	{steps.Coarsen(alongX(3)), []int32{-4, -3, -1, 0, 2, 3}, []int32{-2, -1, 0, 1}},
	{steps.Coarsen(alongX(3)), []int32{-3, 2}, []int32{-1, 0}},
	{steps.Refine(alongX(3)), []int32{-1}, []int32{-3, -2, -1}},
	{steps.Clip(model.Box{Min: model.Voxel{1, 0, 0}, Max: model.Voxel{2, 9, 9}}), []int32{0, 1, 2, 3}, []int32{1, 2}},
	{steps.Clip(model.Box{Min: model.Voxel{0, 5, 0}, Max: model.Voxel{9, 4, 9}}), []int32{0, 1, 2, 3}, nil},
}

// convExamples take {-3, 2} down, and {-1, 2} up.
var convExamples = []struct {
	kernel, stride int
	down, up       []int32
}{
	{2, 1, []int32{-4, -3, 1, 2}, []int32{-1, 0, 2, 3}},
	{3, 1, []int32{-4, -3, -2, 1, 2, 3}, []int32{-2, -1, 0, 1, 2, 3}},
	{4, 1, []int32{-5, -4, -3, -2, 0, 1, 2, 3}, []int32{-2, -1, 0, 1, 2, 3, 4}},
	{2, 2, []int32{-2, 1}, []int32{-2, -1, 4, 5}},
	{3, 2, []int32{-2, -1, 1}, []int32{-3, -2, -1, 3, 4, 5}},
	{3, 3, []int32{-1, 1}, []int32{-4, -3, -2, 5, 6, 7}},
	{1, 2, []int32{1}, []int32{-2, 4}},
}

// requireAlongX applies a step to slabs of 2×2 voxels at some x, and requires slabs at others.
func (c calculator) requireAlongX(step steps.Step, in, want []int32) {
	c.t.Helper()
	var voxels []model.Voxel
	for _, x := range in {
		voxels = append(voxels, model.Voxel{x, 4, 4}, model.Voxel{x, 4, 5}, model.Voxel{x, 5, 4}, model.Voxel{x, 5, 5})
	}
	found := map[int32]bool{}
	for _, v := range c.list(c.do(c.of(voxels...), step)) {
		found[v[0]] = true
	}
	requireList(c.t, step.String(), slices.Sorted(maps.Keys(found)), want...)
}

func requireList[T comparable](t tester, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s gives %v, want %v", what, got, want)
	}
}

func (c calculator) requirePlace(t grid.Transform, size, origin float64) {
	c.t.Helper()
	if math.Abs(t.VoxelSize()[0]-size) > 1e-15 || math.Abs(t.Origin()[0]-origin) > 1e-15 {
		c.t.Fatalf("the voxel size is %v and the origin %v, want %v and %v along x", t.VoxelSize(), t.Origin(), size, origin)
	}
}

func (c calculator) uploaded(a *grid.Array) *grid.Array {
	c.t.Helper()
	copied, err := c.e.UploadArray(c.t.Context(), a)
	require(c.t, err)
	closeAtEnd(c.t, copied)
	return copied
}

var namedExamples = map[string]func(c calculator){
	"one voxel dilated once, twice and three times": func(c calculator) {
		for n, want := range map[grid.Neighborhood][]int{grid.Face: {7, 25, 63}, grid.Edge: {19, 93, 263}, grid.Vertex: {27, 125, 343}} {
			for i, count := range want {
				requireList(c.t, fmt.Sprint(steps.Dilate(n, i+1)), []int{c.count(c.do(c.of(home), steps.Dilate(n, i+1)))}, count)
			}
		}
	},
	"a dual is centred on the corners, and a second one on theirs": func(c calculator) {
		dual := c.do(c.of(home), steps.Dual())
		c.requirePlace(dual.Transform(), 1, -0.5)
		c.requirePlace(c.do(dual, steps.InnerDual()).Transform(), 1, -1)
	},
	"resampling keeps a shape in place, and a convolution keeps the origin": func(c calculator) {
		c.frame = uniformFrame(0.1, grid.Vec3{})
		g, two := c.of(), grid.Cube(2)
		c.requirePlace(c.do(g, steps.Coarsen(two)).Transform(), 0.2, 0.05)
		c.requirePlace(c.do(g, steps.Refine(two)).Transform(), 0.05, -0.025)
		c.requirePlace(c.do(g, steps.Conv(two, two)).Transform(), 0.2, 0)
		c.requirePlace(c.do(g, steps.ConvTranspose(two, two)).Transform(), 0.05, 0)
	},
	"a size of 0.9 comes back from thirds, but for rounding": func(c calculator) {
		c.frame = uniformFrame(0.9, grid.Vec3{})
		g := c.of(home)
		back := c.do(g, steps.Refine(grid.Cube(3)), steps.Coarsen(grid.Cube(3)))
		c.equal(c.common(g, back), g)
		c.equal(c.common(back, g), back)
	},
	"whole leaves take a voxel, not the number of a leaf": func(c calculator) {
		g := c.kept(c.e.FromVoxels(c.t.Context(), grid.Rows([]int32{-1, 0, 9}, 3), c.transform, grid.WholeLeaves()))
		requireList(c.t, "the voxel (-1, 0, 9)", c.list(g), lattice(model.Voxel{-8, 0, 8}, 1, 512)...)
	},
	"the nearest eight round down, and include corners of weight 0": func(c calculator) {
		want := model.SetOfBox(model.Box{Min: model.Voxel{-1, 3, 4}, Max: model.Voxel{0, 4, 5}}, nil).Sorted()
		for _, kind := range bothFloats {
			requireList(c.t, "the point (-0.2, 3, 4.9)", c.list(c.points(kind, [][3]float64{{-0.2, 3, 4.9}}, c.transform, grid.NearestEight())), want...)
		}
	},
	"a pose takes the sensor to the world": func(c calculator) {
		quarterTurn := grid.WithPose(grid.Pose{{0, -1, 0, 10}, {1, 0, 0, 20}, {0, 0, 1, 30}})
		for _, kind := range bothFloats {
			requireList(c.t, "the point (1, 2.5, 3)", c.list(c.points(kind, [][3]float64{{1, 2.5, 3}}, c.transform, quarterTurn)), model.Voxel{8, 21, 33})
		}
	},
	"a box fits its faces or its centres to world bounds": func(c calculator) {
		c.requirePlace(grid.FitFaces(grid.Vec3{1, 1, 1}, grid.Vec3{3, 3, 3}, grid.Cube(4)), 0.5, 1.25)
		c.requirePlace(grid.FitCenters(grid.Vec3{1, 1, 1}, grid.Vec3{3, 3, 3}, grid.Cube(5)), 0.5, 1)
	},
	"the mask of a box has z fastest": func(c calculator) {
		mask := grid.WithMask(grid.Rows([]uint8{0, 1, 0, 0, 0, 1}, 1))
		g := c.kept(c.e.FromBox(c.t.Context(), grid.Box{Min: grid.Coord{X: 4}, Max: grid.Coord{X: 5, Z: 2}}, c.transform, mask))
		requireList(c.t, "the box", c.list(g), model.Voxel{4, 0, 1}, model.Voxel{5, 0, 2})
	},
	"a box of no length is empty": func(c calculator) {
		c.equal(c.kept(c.e.FromBox(c.t.Context(), grid.Box{Max: grid.Coord{X: greatest, Y: -1, Z: greatest}}, c.transform, grid.WithName(operandName))), c.of())
	},
	"voxels are listed by nodes, negative ones first": func(c calculator) {
		want := []model.Voxel{{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}, {0, 0, 0}, {1, 0, 0}, {0, 0, 8}}
		requireList(c.t, "ListVoxels", c.list(c.of(shuffled(seeded(1), slices.Clone(want))...)), want...)
	},
	"neighbours and taps have z fastest": func(c calculator) {
		g, ctx := c.of(model.Voxel{4, 4, 4}, model.Voxel{4, 4, 5}, model.Voxel{5, 4, 4}), c.t.Context()
		want := slices.Repeat([]int64{-1}, 27)
		want[13], want[14], want[22] = 0, 1, 2
		requireList(c.t, "IndexNeighbors", valuesOf[int64](c.t, c.e)(c.e.IndexNeighbors(ctx, g, c.uploaded(grid.Rows([]int32{2, 2, 2}, 3)), 1, 1)), want...)
		coarse, kernel := c.of(model.Voxel{2, 2, 2}), grid.Extent{2, 1, 2}
		requireList(c.t, "KernelMap", valuesOf[int32](c.t, c.e)(c.e.KernelMap(ctx, g, coarse, kernel, grid.Cube(2))), 0, 1, 2, -1)
		requireList(c.t, "TransposedKernelMap", valuesOf[int32](c.t, c.e)(c.e.TransposedKernelMap(ctx, coarse, g, kernel, grid.Cube(2))),
			0, -1, -1, -1, -1, 0, -1, -1, -1, -1, 0, -1)
	},
	"leaves of 50, 30 and 60 voxels make three blocks of 64": func(c calculator) {
		g := c.of(slices.Concat(lattice(model.Voxel{}, 1, 50), lattice(model.Voxel{0, 0, 8}, 1, 30), lattice(model.Voxel{0, 0, 16}, 1, 60))...)
		first, jumps, err := c.e.VoxelBlocks(c.t.Context(), g, 64)
		requireList(c.t, "first", valuesOf[uint32](c.t, c.e)(first, err), 0, 1, 2)
		requireList(c.t, "jumps", valuesOf[uint64](c.t, c.e)(jumps, err), 1<<50, 1<<16, 0)
	},
	"values follow their voxels": func(c calculator) {
		from, to, ctx := c.of(model.Voxel{1}, model.Voxel{2}), c.of(model.Voxel{2}, model.Voxel{3}), c.t.Context()
		values, fill := c.uploaded(grid.Rows([]uint8{10, 200}, 1)), grid.WithFill(grid.Rows([]uint8{100}, 1))
		requireList(c.t, "Inject", valuesOf[uint8](c.t, c.e)(c.e.Inject(ctx, to, from, values, fill)), 200, 100)
		requireList(c.t, "adding", valuesOf[uint8](c.t, c.e)(c.e.Inject(ctx, to, from, values, fill, grid.Combine(grid.Sum))), 44, 100)
		points := c.uploaded(grid.Rows([]float32{2.4, 0, 0, 1.5, 0, 0}, 3))
		requireList(c.t, "the mean", valuesOf[float32](c.t, c.e)(c.e.ReducePoints(ctx, to, points, values, grid.Mean)), 105, 0)
		requireList(c.t, "the sum", valuesOf[uint64](c.t, c.e)(c.e.ReducePoints(ctx, to, points, values, grid.Sum)), 210, 0)
	},
}

func (s *engineSuite) testExamples(t *testing.T, _ *grid.Engine) {
	run := func(name string, example func(calculator)) {
		s.run(t, name, func(t *testing.T, e *grid.Engine) { example(calculator{t, e, unitFrame}) })
	}
	for _, x := range axisExamples {
		run(fmt.Sprintf("%v of %v", x.step, x.in), func(c calculator) { c.requireAlongX(x.step, x.in, x.want) })
	}
	for _, x := range convExamples {
		run(fmt.Sprintf("kernel %d, stride %d", x.kernel, x.stride), func(c calculator) {
			c.requireAlongX(steps.Conv(alongX(x.kernel), alongX(x.stride)), []int32{-3, 2}, x.down)
			c.requireAlongX(steps.ConvTranspose(alongX(x.kernel), alongX(x.stride)), []int32{-1, 2}, x.up)
		})
	}
	for _, name := range slices.Sorted(maps.Keys(namedExamples)) {
		run(name, namedExamples[name])
	}
}
