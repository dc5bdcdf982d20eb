package conformance

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
)

// A tetrahedron whose coordinates float32 holds exactly.
var (
	tetraVertices = []float64{0.25, 0, 0.5, 9, 0.75, 0, 0, 10.5, 1, 1, 2, 8.25}
	tetraCorners  = []int32{0, 2, 1, 0, 1, 3, 1, 2, 3, 2, 0, 3}
)

func converted[To, From int32 | uint32 | int64 | uint64 | float32 | float64](values []From, gap int) (out []To) {
	for row := range slices.Chunk(values, 3) {
		out = append(append(out, To(row[0]), To(row[1]), To(row[2])), make([]To, gap)...)
	}
	return out
}

// placed returns the array, or a copy in the engine's space.
func placed(t tester, e *grid.Engine, a *grid.Array, upload bool) *grid.Array {
	if !upload {
		return a
	}
	copied, err := e.UploadArray(t.Context(), a)
	require(t, err)
	closeAtEnd(t, copied)
	return copied
}

func levelSetBytes(t tester, e *grid.Engine, vertices, triangles *grid.Array, options ...grid.BuildOption) []byte {
	t.Helper()
	g, err := e.MeshLevelSet(t.Context(), vertices, triangles, grid.Uniform(1), 2, options...)
	require(t, err)
	closeAtEnd(t, g)
	return bytesOf(t, e, g)
}

func (s *engineSuite) testMeshInputs(t *testing.T, e *grid.Engine) {
	plain, corners, unit := grid.Rows(tetraVertices, 3), grid.Rows(tetraCorners, 3), grid.Uniform(1)
	want, wantSigned := measureBand(t, e, plain, corners, unit, 2), levelSetBytes(t, e, plain, corners)
	for _, uploaded := range s.sides() {
		for _, input := range [][2]*grid.Array{
			{grid.Rows(converted[float32](tetraVertices, 0), 3), grid.Rows(converted[uint32](tetraCorners, 0), 3)},
			{grid.Rows(converted[float32](tetraVertices, 1), 4), grid.Rows(converted[int64](tetraCorners, 0), 3)},
			{grid.Rows(converted[float64](tetraVertices, 3), 6), grid.Rows(converted[uint64](tetraCorners, 0), 3)},
		} {
			vertices, triangles := placed(t, e, input[0], uploaded), placed(t, e, input[1], uploaded)
			measureBand(t, e, vertices, triangles, unit, 2).mustEqual(t, want)
			require(t, judgeBytes(wantSigned, levelSetBytes(t, e, vertices, triangles)))
		}
	}
}

// meshCalls runs each builder that takes a mesh, and returns its error.
func meshCalls(t tester, e *grid.Engine, vertices, triangles *grid.Array, at grid.Transform, width float64, options ...grid.BuildOption) [3]error {
	band, fromBand := e.FromMesh(t.Context(), vertices, triangles, at, width, options...)
	measured, distances, fromDistances := e.MeshDistances(t.Context(), vertices, triangles, at, width, options...)
	signed, fromLevelSet := e.MeshLevelSet(t.Context(), vertices, triangles, at, width, options...)
	require(t, closers{band, measured, distances, signed}.Close())
	return [...]error{fromBand, fromDistances, fromLevelSet}
}

func (s *engineSuite) testBadTriangles(t *testing.T, e *grid.Engine) {
	unit, good := grid.Uniform(1), grid.Rows(tetraCorners, 3)
	// Vertices 4 to 7 are bad, which matters only if a triangle uses them.
	xyz := slices.Concat(tetraVertices, []float64{1, math.NaN(), 2, math.Inf(-1), 0, 0, 3e9, 0, 0, 0, 0, math.MaxInt32 - 1})
	want, wantSigned := measureBand(t, e, grid.Rows(tetraVertices, 3), good, unit, 2), levelSetBytes(t, e, grid.Rows(tetraVertices, 3), good)
	for _, uploaded := range s.sides() {
		vertices := placed(t, e, grid.Rows(xyz, 3), uploaded)
		with := func(bad ...int32) *grid.Array {
			return placed(t, e, grid.Rows(slices.Concat(tetraCorners[:6], bad, tetraCorners[6:]), 3), uploaded)
		}
		for _, c := range []struct {
			bad           []int32
			options       []grid.BuildOption
			index, vertex int
			words         string
		}{
			{[]int32{0, 4, 1, 5, 5, 5}, nil, 2, 4, "grid.SkipNonFinite"},
			{[]int32{6, 5, 1}, []grid.BuildOption{grid.SkipOutOfRange(nil)}, 2, 5, "not finite"},
			{[]int32{0, 4, 1, 0, 1, 6}, []grid.BuildOption{grid.SkipNonFinite(nil)}, 3, 6, "origin"},
			{[]int32{7, 7, 7}, nil, 2, 7, "with its band"},
			{[]int32{4, 8, 1}, []grid.BuildOption{grid.SkipNonFinite(nil), grid.SkipOutOfRange(nil)}, 2, 8, "there are 8 vertices"},
			{[]int32{0, 1, -1}, nil, 2, -1, "there are 8 vertices"},
		} {
			for _, err := range meshCalls(t, e, vertices, with(c.bad...), unit, 2, c.options...) {
				if bad, ok := errors.AsType[*grid.TriangleError](err); !ok || bad.Row != c.index || bad.Vertex != int64(c.vertex) {
					t.Fatalf("with the corners %v: want a TriangleError for vertex %d of triangle %d, got %v", c.bad, c.vertex, c.index, err)
				}
				requireMessage(t, err, c.words)
			}
		}

		var counts [4]int
		triangles := with(0, 4, 1, 6, 5, 1, 0, 1, 6)
		measureBand(t, e, vertices, triangles, unit, 2, grid.SkipNonFinite(&counts[0]), grid.SkipOutOfRange(&counts[1])).mustEqual(t, want)
		require(t, judgeBytes(wantSigned, levelSetBytes(t, e, vertices, triangles, grid.SkipNonFinite(&counts[2]), grid.SkipOutOfRange(&counts[3]))))
		if counts != [...]int{2, 1, 2, 1} {
			t.Errorf("the counts of triangles not finite and out of range are %v, want 2 and 1 twice", counts)
		}
	}
	for _, err := range meshCalls(t, e, grid.Rows([]float32(nil), 3), good, unit, 2) {
		requireMessage(t, err, "there are 0 vertices")
	}
}

func (s *engineSuite) testMeshArguments(t *testing.T, e *grid.Engine) {
	vertices, triangles, unit := grid.Rows(tetraVertices, 3), grid.Rows(tetraCorners, 3), grid.Uniform(1)
	for words, errs := range map[string][3]error{
		"float32 or float64": meshCalls(t, e, triangles, triangles, unit, 2),
		"64-bit integers":    meshCalls(t, e, vertices, vertices, unit, 2),
		"cut polygons":       meshCalls(t, e, vertices, grid.Rows(tetraCorners, 4), unit, 2),
		"is nil":             meshCalls(t, e, vertices, nil, unit, 2),
		"NaN voxels wide":    meshCalls(t, e, vertices, triangles, unit, math.NaN()),
		"-1 voxels":          meshCalls(t, e, vertices, triangles, unit, -1),
		"voxel size":         meshCalls(t, e, vertices, triangles, grid.Uniform(0), 2),
		"for points":         meshCalls(t, e, vertices, triangles, unit, 2, grid.WholeLeaves()),
	} {
		for _, err := range errs {
			requireMessage(t, err, words)
		}
	}
	uneven := meshCalls(t, e, vertices, triangles, grid.PerAxis(grid.Vec3{1, 1, 2}), 2)
	require(t, uneven[0])
	requireMessage(t, uneven[1], "cubic voxels")
	requireMessage(t, uneven[2], "cubic voxels")
	requireMessage(t, meshCalls(t, e, vertices, triangles, unit, 1)[2], "at least 1.5")
	requireMessage(t, meshCalls(t, e, vertices, triangles, unit, 2, grid.AsType(grid.TypeMask))[2], "leave out AsType")

	// These would take hours, were they not refused before the search.
	limited := e.Using(alloc.Limit(s.Resource, 1<<30))
	for _, c := range []struct{ voxelSize, width float64 }{{1e-8, 3}, {2e-5, 3}, {1, 1e5}} {
		for _, err := range meshCalls(t, limited, vertices, triangles, grid.Uniform(c.voxelSize), c.width) {
			if requireMessage(t, err, "larger voxel size"); !errors.Is(err, alloc.ErrOutOfMemory) {
				t.Errorf("%v is not ErrOutOfMemory", err)
			}
		}
	}
}
