package grid

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/voxtree/voxtree/internal/backend"
)

// TriangleError names the first triangle that cannot be used: it has a vertex that does
// not exist, is not finite, or lies where the band would leave int32.
type TriangleError struct {
	// Row counts triangles from 0, and Vertex is what the triangle has for its corner at fault.
	Row    int
	Vertex int64
	// Missing says that there is no such vertex. Otherwise it lies at Position.
	Missing  bool
	Position Vec3

	vertices int
}

// IsFinite reports whether the vertex is finite, or missing.
func (e *TriangleError) IsFinite() bool { return allFinite(e.Position[:]) }

func (e *TriangleError) Error() string {
	if e.Missing {
		return fmt.Sprintf("triangle %d has vertex %d, and there are %d vertices; give indexes that count them from 0", e.Row, e.Vertex, e.vertices)
	}
	corner := fmt.Sprintf("triangle %d has vertex %d (%g, %g, %g), which", e.Row, e.Vertex, e.Position[0], e.Position[1], e.Position[2])
	if !e.IsFinite() {
		return corner + " is not finite; remove it, or pass grid.SkipNonFinite"
	}
	return corner + " with its band lies more than 2^31 voxels from the origin; choose an origin near the mesh or a larger voxel size"
}

// describeBadTriangle turns a backend's row number into a TriangleError, and passes other errors on.
func (op *operation) describeBadTriangle(err error, mesh *backend.Mesh) error {
	bad, ok := errors.AsType[*backend.BadPointError](err)
	if !ok {
		return err
	}
	fetchRow := func(a backend.Array, row int) (backend.Array, error) {
		copied := backend.Array{Host: unsafe.Pointer(new([3]uint64)), Scalar: a.Scalar, Rows: 1, Width: 3, Stride: 3}
		return copied, op.backend.Copy(&op.Call, copied, a.Slice(row, row+1))
	}
	indexes, err := fetchRow(mesh.Triangles, bad.Row)
	described, worst := &TriangleError{Row: bad.Row}, backend.Sound
	for k := 0; k < 3 && err == nil; k++ {
		vertex := backend.IndexAt(indexes, 0, k)
		if vertex < 0 || vertex >= int64(mesh.Vertices.Rows) {
			return &TriangleError{Row: bad.Row, Vertex: vertex, Missing: true, vertices: mesh.Vertices.Rows}
		}
		var row backend.Array
		row, err = fetchRow(mesh.Vertices, int(vertex))
		if _, _, _, flaw := mesh.Place(&row, 0); flaw > worst {
			described.Vertex, described.Position, worst = vertex, backend.PositionAt(row, 0), flaw
		}
	}
	return backend.First(err, described)
}
