package grid_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

var skew = [3][3]float64{{0.08, -0.11, 0.21}, {0.05, 0.2, -0.39}, {0, 0.07, 1.4}}

func TestSizeAndOriginComeBackBitForBit(t *testing.T) {
	e, _ := newEngine(t)
	origin := grid.Vec3{6543210.123, -0.1, 1e-300}
	for _, size := range []grid.Vec3{{0.05, 0.05, 0.05}, {0.1, 1.0 / 3, 7}, {1e-200, 1, 1e200}} {
		g := must(e.FromVoxels(t.Context(), grid.Coords(someVoxels), grid.PerAxis(size).WithOrigin(origin)))(t)
		if got := g.Transform(); got.VoxelSize() != size || got.Origin() != origin {
			t.Errorf("size %v at %v came back as %v at %v", size, origin, got.VoxelSize(), got.Origin())
		}
	}
	if got := unit.WithOrigin(grid.Vec3{math.Copysign(0, -1)}).Origin()[0]; math.Signbit(got) {
		t.Error("the origin -0 is kept, so equal grids could have different bytes")
	}
}

func TestAnAffineTransformStepsAlongItsColumns(t *testing.T) {
	matrix := [3][3]float64{{0, -3, 0}, {2, 0, 0}, {0, 4, 0.5}}
	tr := grid.Affine(matrix).WithOrigin(grid.Vec3{10, 20, 30})
	voxel, centre := grid.Coord{X: 1, Y: 2, Z: -4}, grid.Vec3{4, 22, 36}
	if tr.Matrix() != matrix || tr.VoxelSize() != (grid.Vec3{2, 5, 0.5}) || tr.Center(voxel) != centre {
		t.Errorf("the matrix is %v, the voxel size %v and the centre of %v at %v", tr.Matrix(), tr.VoxelSize(), voxel, tr.Center(voxel))
	}
	if got, ok := tr.Voxel(centre); got != voxel || !ok {
		t.Errorf("%v lies in %v, %t", centre, got, ok)
	}
	inverse := grid.Affine(skew).InverseMatrix()
	for i := range 9 {
		row, column := inverse[i/3], i%3
		product := row[0]*skew[0][column] + row[1]*skew[1][column] + row[2]*skew[2][column]
		if want := unit.Matrix()[i/3][column]; math.Abs(product-want) > 1e-14 {
			t.Errorf("entry %d of the inverse times the matrix is %v, want %v", i, product, want)
		}
	}
}

func TestValidateSaysWhatIsWrong(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, good := range []grid.Transform{unit, grid.Uniform(1e-300), grid.Affine(skew), grid.Affine([3][3]float64{{0: -1}, {1: 1}, {2: 1}})} {
		require(t, good.Validate())
	}
	for want, transforms := range map[string][]grid.Transform{
		"give a finite size above 0": {
			{}, grid.Uniform(0), grid.Uniform(-1), grid.Uniform(nan), grid.Uniform(inf), grid.Uniform(math.SmallestNonzeroFloat64),
			grid.PerAxis(grid.Vec3{1, -1, 1}), grid.PerAxis(grid.Vec3{1, 1, 0}), grid.PerAxis(grid.Vec3{1, nan, 1}),
		},
		"has no inverse": {
			grid.Affine([3][3]float64{{1, 2, 3}, {2, 4, 6}, {0, 0, 1}}),
			grid.Affine([3][3]float64{{0.1, 0.2, 0.3}, {0.4, 0.5, 0.6}, {0.7, 0.8, 0.9}}), // singular but for rounding
			grid.Affine([3][3]float64{{nan, 1, 0}, {0, 1, 0}, {0, 0, 1}}),
			grid.Affine([3][3]float64{{1, inf, 0}, {0, 1, 0}, {0, 0, 1}}),
		},
		"the origin": {unit.WithOrigin(grid.Vec3{0, nan, 0}), grid.Affine(skew).WithOrigin(grid.Vec3{0, 0, -inf})},
	} {
		for _, tr := range transforms {
			wantError(t, tr.Validate(), want)
		}
	}
}

func TestTransformsRoundAsTheModelDoes(t *testing.T) {
	origin := grid.Vec3{0.05, -1.3, 7}
	affine := grid.Affine(skew).WithOrigin(origin)
	transforms := []grid.Transform{grid.Uniform(0.007).WithOrigin(origin), affine}
	maps := []model.Map{model.ScaleMap(grid.Vec3{0.007, 0.007, 0.007}, origin), model.MatrixMap(skew, affine.InverseMatrix(), origin)}
	halves := rapid.Map(rapid.Int32(), func(i int32) float64 { return float64(i) + 0.5 })
	cases := rapid.SliceOfN(rapid.OneOf(halves, rapid.Float64Range(-1e4, 1e4), rapid.Float64()), 3, 3)
	for seed := range 2000 {
		tr, m, index := transforms[seed%2], &maps[seed%2], grid.Vec3(cases.Example(seed))
		world := tr.ToWorld(index)
		narrow := [3]float32{float32(world[0]), float32(world[1]), float32(world[2])}
		got, ok := tr.Voxel(world)
		got32, ok32 := tr.Voxel32(narrow)
		want, wantOK := m.F64.Bin(world)
		want32, wantOK32 := m.F32.Bin(narrow)
		if ok != wantOK || ok32 != wantOK32 || voxelOf(got) != want || voxelOf(got32) != want32 {
			t.Fatalf("%v lies in %v (%t), and in float32 %v (%t); want %v (%t) and %v (%t)", world, got, ok, got32, ok32, want, wantOK, want32, wantOK32)
		}
		if ok && (world != m.F64.ToWorld(index) || tr.ToIndex(world) != m.F64.ToIndex(world)) {
			t.Fatalf("%v goes to %v and back to %v; want %v and %v", index, world, tr.ToIndex(world), m.F64.ToWorld(index), m.F64.ToIndex(world))
		}
	}
}

func voxelOf(c grid.Coord) model.Voxel { return model.Voxel{c.X, c.Y, c.Z} }

func TestBoxesIncludeBothEnds(t *testing.T) {
	point := grid.Box{Min: grid.Coord{X: -3, Z: 5}, Max: grid.Coord{X: -3, Z: 5}}
	other := grid.Box{Min: grid.Coord{Y: -2}, Max: grid.Coord{X: math.MaxInt32, Z: 1}}
	empty := grid.Box{Min: grid.Coord{X: -100, Y: 1}, Max: grid.Coord{X: 100}} // on one axis only
	if point.IsEmpty() || (grid.Box{}).IsEmpty() || !empty.IsEmpty() || !empty.Union(empty).IsEmpty() {
		t.Error("a box is empty exactly if Min passes Max on an axis")
	}
	if point.Union(empty) != point || empty.Union(point) != point {
		t.Errorf("an empty box enlarged %v to %v and %v", point, point.Union(empty), empty.Union(point))
	}
	if want := (grid.Box{Min: grid.Coord{X: -3, Y: -2}, Max: grid.Coord{X: math.MaxInt32, Z: 5}}); point.Union(other) != want {
		t.Errorf("the union is %v, want %v", point.Union(other), want)
	}
}
