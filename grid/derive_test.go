package grid_test

import (
	"math"
	"testing"

	"github.com/voxtree/voxtree/grid"
)

func placed(size, origin float64) grid.Transform {
	return grid.Uniform(size).WithOrigin(grid.Vec3{origin, origin, origin})
}

func TestOperatorsDeriveTheirTransforms(t *testing.T) {
	e, _ := newEngine(t)
	ctx, two := t.Context(), grid.Cube(2)
	g := must(e.FromVoxels(ctx, grid.Coords(someVoxels), grid.Uniform(0.1)))(t)
	for name, c := range map[string]struct {
		got  *grid.Grid
		want grid.Transform
	}{
		"coarsen":    {must(e.Coarsen(ctx, g, two))(t), placed(0.2, 0.05)},
		"refine":     {must(e.Refine(ctx, g, two))(t), placed(0.05, -0.025)},
		"per axis":   {must(e.Coarsen(ctx, g, grid.Extent{1, 2, 5}))(t), grid.PerAxis(grid.Vec3{0.1, 0.2, 0.5}).WithOrigin(grid.Vec3{0, 0.05, 0.2})},
		"dual":       {must(e.Dual(ctx, g))(t), placed(0.1, -0.05)},
		"inner dual": {must(e.InnerDual(ctx, g))(t), placed(0.1, -0.05)},
		"dual twice": {must(e.Dual(ctx, must(e.Dual(ctx, g))(t)))(t), placed(0.1, -0.1)},
		"conv":       {must(e.ConvGrid(ctx, g, grid.Cube(3), two))(t), placed(0.2, 0)},
		"transposed": {must(e.ConvTransposeGrid(ctx, g, grid.Cube(3), two))(t), placed(0.05, 0)},
	} {
		if got := c.got.Transform(); got != c.want {
			t.Errorf("%s gave the size %v at %v, want %v at %v", name, got.VoxelSize(), got.Origin(), c.want.VoxelSize(), c.want.Origin())
		}
	}
}

func TestAGeneralTransformKeepsTheShapeInPlace(t *testing.T) {
	e, _ := newEngine(t)
	ctx, factor := t.Context(), grid.Extent{3, 1, 5}
	sheared := grid.Affine([3][3]float64{{0.3, -0.4, 0}, {0.4, 0.3, 0.1}, {0, 0.2, -0.7}}).WithOrigin(grid.Vec3{5, 6, 7})
	g := must(e.FromVoxels(ctx, grid.Coords(someVoxels), sheared))(t)
	fine := must(e.Refine(ctx, g, factor))(t)
	// The centre of a voxel is that of the middle one of its parts.
	for axis, u := range fine.Transform().ToIndex(sheared.Center(grid.Coord{X: 2, Y: -4, Z: 1})) {
		if want := (grid.Vec3{7, -4, 7})[axis]; math.Abs(u-want) > 1e-12 {
			t.Errorf("on axis %d the centre lies at %v, want %v", axis, u, want)
		}
	}
	must(grid.Borrow(ctx, bytesOf(t, fine)))(t) // checks the stored inverse
	wantSameBytes(t, must(e.Merge(ctx, g, must(e.Coarsen(ctx, fine, factor))(t)))(t), g)
	if kept := must(e.ConvGrid(ctx, g, factor, one))(t).Transform(); kept != sheared {
		t.Errorf("a stride of 1 changed the matrix to %v", kept.Matrix())
	}
}

func TestTransformsAgreeUpToRounding(t *testing.T) {
	for _, c := range []struct {
		a, b grid.Transform
		want bool
	}{
		{placed(0.9, 0), placed(0.8999999999999999, 1e-17), true},
		{placed(0.05, 6543210.123), placed(0.05, math.Nextafter(6543210.123, 0)), true},
		{unit, grid.Affine(unit.Matrix()), true},
		{placed(0.05, 6543210.123), placed(0.05, 6543210.123001), false},
		{placed(0.1, 0), placed(float64(float32(0.1)), 0), false},
		{placed(1e-20, 0), placed(1e-20, 1e-21), false},
		{unit, grid.Affine([3][3]float64{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}}), false},
		{unit, placed(1, math.Inf(1)), false},
		{unit, placed(math.NaN(), 0), false},
	} {
		if c.a.Agrees(c.b) != c.want || c.b.Agrees(c.a) != c.want {
			t.Errorf("%v at %v and %v at %v: want agreement to be %t", c.a.Matrix(), c.a.Origin(), c.b.Matrix(), c.b.Origin(), c.want)
		}
	}
}

func TestABoxFitsItsWorldBounds(t *testing.T) {
	low, high := grid.Vec3{-1, 0, 2}, grid.Vec3{1, 8, 3}
	if got := grid.FitFaces(low, high, grid.Extent{4, 2, 0}); got != grid.PerAxis(grid.Vec3{0.5, 4, 1}).WithOrigin(grid.Vec3{-0.75, 2, 2.5}) {
		t.Errorf("by faces, the size is %v at %v", got.VoxelSize(), got.Origin())
	}
	if got := grid.FitCenters(low, high, grid.Extent{5, 2, 3}); got != grid.PerAxis(grid.Vec3{0.5, 8, 0.5}).WithOrigin(low) {
		t.Errorf("by centres, the size is %v at %v", got.VoxelSize(), got.Origin())
	}
	wantError(t, grid.FitFaces(high, low, grid.Cube(-2)).Validate(), "voxel size")
}
