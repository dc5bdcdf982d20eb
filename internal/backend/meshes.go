package backend

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/layout"
)

// MaxTriangles is the most triangles that a call takes.
const MaxTriangles = 1<<29 - 1

// Voxelizer turns triangles into voxels and distances. Arrays are in the backend's space.
type Voxelizer interface {
	// Band makes the grid of the voxels within the mesh's band. A triangle that
	// Mesh.Corners refuses fails the call with a BadPointError, unless its kind is to be
	// skipped. It releases its scratch.
	Band(call *Call, mesh *Mesh, header layout.Header) (Band, error)
	// SignBand negates the distances of the voxels at which the winding number is at
	// least ½, or at most -½. The distances are to a surface that encloses those voxels.
	SignBand(call *Call, band *Band, unit float32, winding *Winding) error
	// FloodFill gives each inactive voxel and tile of Float or Double grids that Expand has
	// just made the sign that scan lines carry to it, and the size of the background.
	FloodFill(call *Call, grids Grids, f *layout.Format) error
	// HostThreads returns how many threads a call may use on the host.
	HostThreads() int
}

// Mesh is triangles, and the band that is wanted around them.
type Mesh struct {
	// Vertices has three Float32 or Float64 columns. Triangles has three of 32- or
	// 64-bit integers, or no Scalar, and then triangle i is vertices 3i to 3i+2.
	Vertices, Triangles Array
	// Map takes the vertices to index space.
	Map layout.Map
	// Width is in voxels, on each side.
	Width float64
	// DistanceUnit is the length of a voxel, or 0 if no distances are wanted.
	DistanceUnit                  float32
	SkipNonFinite, SkipOutOfRange bool
}

// Band is the result of Voxelizer.Band.
type Band struct {
	Grids   Grids
	Skipped Skipped
	// These two are set if the mesh has a DistanceUnit.
	Voxels        int
	DistanceBlock alloc.Block
}

// Grid returns the band's grid as an input.
func (b *Band) Grid() Grid {
	return Grid{Block: b.Grids.Block, Counts: b.Grids.Counts[0], Voxels: b.Voxels}
}

// Distances returns a row for each voxel.
func (b *Band) Distances() Array { return Packed(b.DistanceBlock, Float32, b.Voxels, 1) }

// Winding is a hierarchy for winding numbers, as a row of bytes for each of package winding's structs.
type Winding struct {
	Nodes, Faces, Rim Array
	// Steps stays on the host, which alone reads it.
	Steps Array
	// Buried says that the band's distances leave out some of the triangles.
	Buried bool
}

// Count returns the number of triangles.
func (m *Mesh) Count() int {
	if m.Triangles.Scalar == 0 {
		return m.Vertices.Rows / 3
	}
	return m.Triangles.Rows
}

// Reach is the width and a margin for rounding: no voxel beyond it is in the band.
func (m *Mesh) Reach() float64 { return m.Width + (1+m.Width/64)/128 }

// Flaw says why a triangle cannot be used. Of several, the greatest counts.
type Flaw int

// The flaws.
const (
	Sound Flaw = iota
	OutOfRange
	NonFinite
	NoSuchVertex
)

// Skips reports whether triangles with a flaw are left out, and counts one if so.
func (m *Mesh) Skips(flaw Flaw, skipped *Skipped) bool {
	switch {
	case flaw == NonFinite && m.SkipNonFinite:
		skipped.NonFinite++
	case flaw == OutOfRange && m.SkipOutOfRange:
		skipped.OutOfRange++
	default:
		return false
	}
	return true
}

// Corners returns a triangle of a host mesh in index space.
func (m *Mesh) Corners(triangle int) (corners [3][3]float64, flaw Flaw) {
	for k := range corners {
		vertex := int64(3*triangle + k)
		if m.Triangles.Scalar != 0 {
			vertex = IndexAt(m.Triangles, triangle, k)
		}
		if vertex < 0 || vertex >= int64(m.Vertices.Rows) {
			return corners, NoSuchVertex
		}
		var own Flaw
		corners[k][0], corners[k][1], corners[k][2], own = m.Place(&m.Vertices, int(vertex))
		flaw = max(flaw, own)
	}
	return corners, flaw
}

// Place takes a vertex of a host array to index space, where its band must lie within int32.
func (m *Mesh) Place(vertices *Array, row int) (x, y, z float64, flaw Flaw) {
	world, limit := PositionAt(*vertices, row), math.MaxInt32-m.Reach()
	switch x, y, z = m.Map.ToIndexXYZ(world[0], world[1], world[2]); {
	case math.Abs(x) <= limit && math.Abs(y) <= limit && math.Abs(z) <= limit:
		return x, y, z, Sound
	case math.IsNaN(world[0]*0 + world[1]*0 + world[2]*0):
		return x, y, z, NonFinite
	}
	return x, y, z, OutOfRange
}

// IndexAt returns an element of a host array of 32- or 64-bit integers.
func IndexAt(a Array, row, column int) int64 {
	switch at := row*a.Stride + column; a.Scalar {
	case Int32:
		return int64(*(*int32)(unsafe.Add(a.Host, 4*at)))
	case Uint32:
		return int64(*(*uint32)(unsafe.Add(a.Host, 4*at)))
	default:
		return *(*int64)(unsafe.Add(a.Host, 8*at))
	}
}

// PositionAt returns the first three columns of a row of a host array of floats.
func PositionAt(a Array, row int) [3]float64 {
	if a.Scalar == Float64 {
		return *(*[3]float64)(unsafe.Add(a.Host, 8*row*a.Stride))
	}
	p := (*[3]float32)(unsafe.Add(a.Host, 4*row*a.Stride))
	return [3]float64{float64(p[0]), float64(p[1]), float64(p[2])}
}

// Cells is the number and size of the cubes to which a search for a band's leaves has come down.
type Cells struct{ Count, Shift int }

// TopCell returns a cube of 1<<shift voxels a side, at least 16, that holds a box.
// Its eight parts are aligned to their size; those past the end of int32 wrap around.
func TopCell(box layout.Box) (origin layout.Coord, shift int) {
	for half := layout.LeafShift; ; half++ {
		covered := true
		for axis := range origin {
			covered = covered && int64(box.Max[axis]>>half)-int64(box.Min[axis]>>half) < 2
		}
		if covered {
			return layout.Origin(box.Min, half), half + 1
		}
	}
}

// ForeseeBand refuses a band that cannot fit, before a long search for its leaves.
// It guesses low: from the cells so far, the triangles' area in voxels and the width.
func (c *Call) ForeseeBand(cells Cells, area, width float64) error {
	const leafEdge, worthAsking = 1 << layout.LeafShift, 256 << 20
	spanned := math.Ldexp(float64(cells.Count), 2*(cells.Shift-layout.LeafShift))
	across := width / leafEdge
	leaves := max(min(spanned, area/(leafEdge*leafEdge))/4, 4*across*across*across)
	size := leaves * float64(layout.LeafSize)
	if size < worthAsking || cells.Count == 0 {
		return nil
	}
	err := alloc.ErrOutOfMemory
	if leaves <= MaxLeaves {
		var block alloc.Block
		block, err = c.Alloc(int(size))
		c.Release(block)
	}
	if errors.Is(err, alloc.ErrOutOfMemory) {
		err = fmt.Errorf("the result does not fit: it has about %.2g leaves or more, which take %.3g GB; "+
			"use a larger voxel size or a narrower band: %w", leaves, size/1e9, err)
	}
	return err
}
