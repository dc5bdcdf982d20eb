package geometry

import (
	"errors"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/hostmem"
)

// Mesh is a set of triangles in host memory. One from [NewMesh] or a reader owns
// its slices until Close. One written as a literal borrows them.
type Mesh struct {
	// Vertices has x, y and z of vertex i at 3*i.
	Vertices []float64
	// Triangles has the three vertices of triangle i at 3*i, counted from 0.
	Triangles []int32
	// Colors is empty, or has red, green and blue of vertex i at 3*i.
	Colors []uint8
	// Comments are the lines of remarks in a file's header. A writer turns
	// control characters into spaces.
	Comments []string

	memory *alloc.Buffer
}

// NewMesh returns a mesh of unspecified contents, with its memory from a host
// resource, which must outlive it. With nil the memory is mapped from the system.
func NewMesh(resource alloc.Resource, vertices, triangles int, colors bool) (*Mesh, error) {
	const most = min(math.MaxInt32, math.MaxInt/64)
	if vertices < 0 || vertices > most || triangles < 0 || triangles > most {
		return nil, fmt.Errorf("a mesh cannot have %d vertices and %d triangles; keep each from 0 to %d", vertices, triangles, most)
	}
	trianglesAt := 24 * vertices
	colorsAt := trianglesAt + 12*triangles
	size := colorsAt
	if colors {
		size += 3 * vertices
	}
	memory, err := hostmem.Allocate(resource, size, "mesh")
	if err != nil {
		return nil, err
	}
	data := memory.Block().Bytes()
	return &Mesh{
		Vertices:  hostmem.View[float64](data[:trianglesAt]),
		Triangles: hostmem.View[int32](data[trianglesAt:colorsAt]),
		Colors:    hostmem.View[uint8](data[colorsAt:]),
		memory:    memory,
	}, nil
}

// Validate checks that the slices fit together, and that every triangle's
// vertices exist. The readers return only meshes that pass.
func (m *Mesh) Validate() error {
	if m == nil {
		return errors.New("the mesh is nil; read one, or get one from geometry.NewMesh")
	}
	if len(m.Vertices)%3 != 0 || len(m.Triangles)%3 != 0 || len(m.Colors) != 0 && len(m.Colors) != len(m.Vertices) {
		return fmt.Errorf("a mesh cannot have %d coordinates, %d corners and %d colour values; give three for each vertex and triangle",
			len(m.Vertices), len(m.Triangles), len(m.Colors))
	}
	vertices := len(m.Vertices) / 3
	for i, v := range m.Triangles {
		if v < 0 || int(v) >= vertices {
			return fmt.Errorf("triangle %d has the vertex index %d, which is out of range: the mesh has %d vertices; count both from 0", i/3, v, vertices)
		}
	}
	return nil
}

// Close frees the memory that m owns, and empties m. It may be called again.
func (m *Mesh) Close() error {
	if m == nil {
		return nil
	}
	memory := m.memory
	*m = Mesh{}
	if memory == nil {
		return nil
	}
	return memory.Free(nil)
}
