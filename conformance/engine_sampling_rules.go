package conformance

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

func (c calculator) floats(width int, values ...float64) *grid.Array {
	return c.uploaded(grid.Rows(values, width))
}

func (c calculator) read(a *grid.Array, err error) []float64 {
	c.t.Helper()
	return valuesOf[float64](c.t, c.e)(a, err)
}

// onX returns the grid of some voxels on the x axis.
func (c calculator) onX(xs ...int32) *grid.Grid {
	var voxels []model.Voxel
	for _, x := range xs {
		voxels = append(voxels, model.Voxel{x})
	}
	return c.of(voxels...)
}

func (c calculator) pointsOnX(xs ...float64) *grid.Array {
	var xyz []float64
	for _, x := range xs {
		xyz = append(xyz, x, 0, 0)
	}
	return c.floats(3, xyz...)
}

func (c calculator) pooled(to, from *grid.Grid, values *grid.Array, p grid.Pooling) ([]float64, *grid.Grid) {
	c.t.Helper()
	rows, derived, err := c.e.Pool(c.t.Context(), to, from, values, p)
	return c.read(rows, err), c.kept(derived, err)
}

// samplingExamples are worked out by hand.
var samplingExamples = map[string]func(c calculator){
	"a point on a face is nearest to the voxel that a builder gives it": func(c calculator) {
		g, values := c.onX(-2, -1, 0, 1, 2, 3), c.floats(1, -2, -1, 0, 1, 2, 3)
		for _, how := range []grid.Interpolation{grid.Nearest, grid.NearestActive} {
			requireList(c.t, "Sample", c.read(c.e.Sample(c.t.Context(), g, values, c.pointsOnX(-1.5, -0.5, 0.5, 2.5), how)), -1, 0, 1, 3)
		}
	},
	"an inactive corner counts as the background, and is never the nearest active one": func(c calculator) {
		g, values, points, fill := c.onX(0), c.floats(1, 8), c.pointsOnX(0.75, 1, math.NaN(), 1e30), grid.WithFill(grid.Rows([]float64{4}, 1))
		requireList(c.t, "Trilinear", c.read(c.e.Sample(c.t.Context(), g, values, points, grid.Trilinear)), 2, 0, 0, 0)
		requireList(c.t, "Trilinear with a background", c.read(c.e.Sample(c.t.Context(), g, values, points, grid.Trilinear, fill)), 5, 4, 4, 4)
		requireList(c.t, "Nearest", c.read(c.e.Sample(c.t.Context(), g, values, points, grid.Nearest, fill)), 4, 4, 4, 4)
		requireList(c.t, "NearestActive", c.read(c.e.Sample(c.t.Context(), g, values, points, grid.NearestActive, fill)), 8, 4, 4, 4)
		requireList(c.t, "Splat", c.read(c.e.Splat(c.t.Context(), g, points, c.floats(1, 8, 1, 1, 1), grid.Trilinear)), 2)
	},
	"the ends of int32 have neighbours only on one side": func(c calculator) {
		points := c.pointsOnX(least-0.25, least, greatest, greatest+0.25)
		requireList(c.t, "Sample", c.read(c.e.Sample(c.t.Context(), c.onX(least, greatest), c.floats(1, 4, 8), points, grid.Trilinear)), 3, 4, 8, 6)
	},
	"a gradient is by world units": func(c calculator) {
		c.frame = uniformFrame(0.25, grid.Vec3{})
		requireList(c.t, "SampleGradient", c.read(c.e.SampleGradient(c.t.Context(), c.onX(0, 1), c.floats(1, 1, 3), c.pointsOnX(0.125))), 8, -8, -8)
	},
	"a mean is over the whole window, and an empty one has the maximum -Inf": func(c calculator) {
		g, values := c.onX(1), c.floats(1, 8)
		means, derived := c.pooled(nil, g, values, grid.Pooling{Reduction: grid.Mean, Window: grid.Cube(2)})
		requireList(c.t, "Mean", means, 1)
		c.equal(derived, c.kept(c.e.Coarsen(c.t.Context(), g, grid.Cube(2))))
		maxima, _ := c.pooled(c.onX(0, 1), g, values, grid.Pooling{Reduction: grid.Max, Window: grid.Cube(2)})
		requireList(c.t, "Max", maxima, 8, math.Inf(-1))
	},
	"voxel 2 lies from 1.5 to 2.5 along x": func(c calculator) {
		hits, err := c.e.RayVoxels(c.t.Context(), c.onX(2), c.pointsOnX(0), c.pointsOnX(1, 2, -1, 0))
		require(c.t, err)
		closeAtEnd(c.t, hits)
		requireList(c.t, "offsets", valuesOf[int64](c.t, c.e)(hits.Offsets, nil), 0, 1, 2, 2, 2)
		requireList(c.t, "times", c.read(hits.Times, nil), 1.5, 2.5, 0.75, 1.25)
	},
	"a zero crossing is interpolated only between voxels that touch": func(c calculator) {
		g := c.onX(1, 2, 3, 5)
		for want, values := range map[float64][]float64{2.25: {0, 1, -3, 1}, 2: {1, 0, -1, 1}, 2.5: {1, math.NaN(), -1, 1}, 4.5: {-1, -1, -1, 1}, -1: {0, 1, 0, 1}} {
			requireList(c.t, fmt.Sprint(values), c.read(c.e.RayZeroCrossings(c.t.Context(), g, c.floats(1, values...), c.pointsOnX(0), c.pointsOnX(1))), want)
		}
	},
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func (c calculator) requireNear(what string, got, want float64) {
	c.t.Helper()
	if !(math.Abs(got-want) <= 1e-8*(1+math.Abs(want))) {
		c.t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func (s *engineSuite) checkSamplingLaws(t *rapid.T, e *grid.Engine) {
	c, ctx, r := calculator{t, e, nthFrame(rapid.IntRange(0, 3).Draw(t, "frame"))}, t.Context(), seeded(drawSeed(t))
	random := func(n int) (values []float64) {
		for range n {
			values = append(values, r.NormFloat64())
		}
		return values
	}
	xyz, slope := random(3*50), random(3)
	points := c.floats(3, xyz...)
	whole := c.kept(e.FromPoints(ctx, points, c.transform, grid.NearestEight()))
	var affine []float64
	for _, v := range c.list(whole) {
		centre := c.transform.Center(coordOf(v))
		affine = append(affine, 1, 7+dot(slope, centre[:]))
	}
	field := c.floats(2, affine...)
	samples, gradients := c.read(e.Sample(ctx, whole, field, points, grid.Trilinear)), c.read(e.SampleGradient(ctx, whole, field, points))
	for i := range len(xyz) / 3 {
		c.requireNear("the sum of the weights", samples[2*i], 1)
		c.requireNear("an affine field", samples[2*i+1], 7+dot(slope, xyz[3*i:]))
		for axis, want := range slope {
			c.requireNear("its gradient", gradients[6*i+3+axis], want)
		}
	}

	holed := c.of(shuffled(r, c.list(whole))[:len(affine)/4]...)
	v, y, y3 := random(c.count(holed)), random(len(xyz)/3), random(len(xyz))
	for _, how := range interpolations {
		c.requireNear("<v, splat(y)>", dot(v, c.read(e.Splat(ctx, holed, points, c.floats(1, y...), how))), dot(y, c.read(e.Sample(ctx, holed, c.floats(1, v...), points, how))))
	}
	c.requireNear("<v, splat gradient(y)>", dot(v, c.read(e.SplatGradient(ctx, holed, points, c.floats(3, y3...)))),
		dot(y3, c.read(e.SampleGradient(ctx, holed, c.floats(1, v...), points))))
}

func (s *engineSuite) checkPoolingLaw(t *rapid.T, e *grid.Engine) {
	c, r, factor := calculator{t, e, skewFrame}, seeded(drawSeed(t)), drawExtent(t, "factor")
	coarse := c.of(scatter(r, model.Voxel{0, 60, 60}, 9, 40)...)
	var values []float64
	for range 2 * c.count(coarse) {
		values = append(values, float64(r.IntN(2001)-1000)) // whose sums are exact
	}
	upsampled, fine, err := e.Upsample(t.Context(), nil, coarse, c.floats(2, values...), factor)
	c.kept(fine, err)
	closeAtEnd(t, upsampled)
	for _, reduction := range []grid.Reduction{grid.Max, grid.Mean} {
		pooled, derived := c.pooled(nil, fine, upsampled, grid.Pooling{Reduction: reduction, Window: factor})
		c.agree(derived, coarse)
		c.holds("the values come back", slices.Equal(pooled, values))
	}
}

func testSamplingArguments(t *testing.T, e *grid.Engine) {
	c, ctx := calculator{t, e, unitFrame}, t.Context()
	g, one, two, point := c.onX(0), c.floats(1, 1), c.floats(2, 1, 2), c.pointsOnX(0)
	pair, integer, three := c.kept(e.Stack(ctx, g, g)), c.uploaded(grid.Rows([]int32{1}, 1)), c.pointsOnX(1, 2, 3)
	byMax := grid.Pooling{Reduction: grid.Max, Window: grid.Cube(2)}
	second := func(_ any, err error) error { return err }
	third := func(_ *grid.Array, _ *grid.Grid, err error) error { return err }
	for words, err := range map[string]error{
		"holds none":                 second(e.Sample(ctx, g, nil, point, grid.Nearest)),
		"the grid is nil":            second(e.Sample(ctx, nil, nil, point, grid.Nearest)),
		"no interpolation 3":         second(e.Sample(ctx, g, one, point, 3)),
		"or sample with Nearest":     second(e.Sample(ctx, g, integer, point, grid.Trilinear)),
		"one for each voxel":         second(e.SampleGradient(ctx, g, three, point)),
		"at least x, y and z":        second(e.Sample(ctx, g, one, two, grid.Nearest)),
		"the array of points is nil": second(e.Splat(ctx, g, nil, one, grid.Nearest)),
		"one row of 1 float64":       second(e.Sample(ctx, g, one, point, grid.Nearest, grid.WithFill(grid.Rows([]float32{1}, 1)))),
		"shares memory":              second(e.Sample(ctx, g, one, point, grid.Nearest, grid.Into(one))),
		"WithOffsets":                second(e.Splat(ctx, pair, point, one, grid.Trilinear)),
		"one for each point":         second(e.Splat(ctx, g, three, one, grid.Trilinear)),
		"multiple of three":          second(e.SplatGradient(ctx, g, point, two)),
		"cannot pool":                third(e.Pool(ctx, nil, g, one, grid.Pooling{Window: grid.Cube(2)})),
		"the window":                 third(e.Pool(ctx, nil, g, one, grid.Pooling{Reduction: grid.Max})),
		"arithmetic on floats":       third(e.Pool(ctx, nil, g, integer, byMax)),
		"the factor":                 third(e.Upsample(ctx, nil, g, one, grid.Cube(0))),
		"members":                    third(e.Upsample(ctx, pair, g, one, grid.Cube(2))),
		"the original array is nil":  second(e.Unpool(ctx, g, g, one, nil, byMax)),
		"the one that was pooled":    second(e.Unpool(ctx, g, g, one, two, byMax)),
		"3 origins for 1 directions": second(e.RayVoxels(ctx, g, three, point)),
		"takes no Into":              second(e.RayVoxels(ctx, g, point, point, grid.Into(one))),
		"epsilon is NaN":             second(e.RaySegments(ctx, g, point, point, grid.WithEpsilon(math.NaN()))),
		"limit of hits is 0":         second(e.RaySegments(ctx, g, point, point, grid.WithHitLimit(0))),
		"give one column":            second(e.RayZeroCrossings(ctx, g, two, point, point)),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("want an error that says %q, got %v", words, err)
		}
	}
}
