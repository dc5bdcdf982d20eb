package solid

import (
	"math"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/winding"
)

// weldSteps divides a voxel. Vertices that round to one step are one point, which
// closes the seams of files that repeat them.
const weldSteps = 4096

// face is a triangle between welded points.
type face struct {
	points [3]uint32
	// neighbours has the one other face at each edge, or else this face.
	neighbours [3]uint32
	// Faces that share edges in pairs make a patch: a tree, of which this is the parent
	// or at last the root. Flipped says that the face is the other way round than that.
	patch    uint32
	standing uint32
	flipped  bool
	open     uint8 // as in winding.Face, before any flip
}

func (f *face) isCollapsed() bool {
	return f.points[0] == f.points[1] || f.points[1] == f.points[2] || f.points[2] == f.points[0]
}

type welder struct {
	*finder
	// firstUse has 4 times a face plus its corner plus 1 for each vertex that has been placed.
	firstUse list[uint32]
	bounds   winding.Bounds
}

func (f *finder) weld() error {
	w, count := welder{finder: f, bounds: winding.NoBounds()}, f.mesh.Count()
	defer w.firstUse.release(f.Memory)
	err := f.triangles.reserve(f.Memory, count)
	if err == nil {
		err = f.faces.reserve(f.Memory, count)
	}
	if err == nil {
		err = w.firstUse.zeroed(f.Memory, f.mesh.Vertices.Rows)
	}
	if err == nil { // a closed mesh has half as many points as triangles
		err = f.points.expect(f.Memory, min(f.mesh.Vertices.Rows, count))
	}
	for i := 0; i < count && err == nil; i++ {
		if err = f.look(i); err == nil {
			err = w.add(i)
		}
	}
	if err != nil || len(f.faces.rows) == 0 {
		return err
	}
	_, shift := math.Frexp(w.bounds.High.Minus(w.bounds.Low).Length())
	return f.ForeseeBand(backend.Cells{Count: 1, Shift: shift}, f.area, f.mesh.Width)
}

// add makes a face of a row of the mesh, unless that is skipped or refused.
func (w *welder) add(row int) error {
	id := uint32(len(w.faces.rows))
	triangles, faces := w.triangles.rows[:id+1], w.faces.rows[:id+1]
	triangle, own := &triangles[id], &faces[id]
	*own = face{patch: id, neighbours: [3]uint32{id, id, id}}
	var unwelded [3]*uint32
	flaw := backend.Sound
	for k := range triangle {
		vertex := backend.IndexAt(w.mesh.Triangles, row, k)
		if uint64(vertex) >= uint64(len(w.firstUse.rows)) {
			return &backend.BadPointError{Row: row}
		}
		if use := w.firstUse.rows[vertex]; use != 0 {
			triangle[k], own.points[k] = triangles[use/4][use%4-1], faces[use/4].points[use%4-1]
			continue
		}
		x, y, z, ofVertex := w.mesh.Place(&w.mesh.Vertices, int(vertex))
		triangle[k], unwelded[k], flaw = winding.Vec{X: x, Y: y, Z: z}, &w.firstUse.rows[vertex], max(flaw, ofVertex)
	}
	if flaw != backend.Sound {
		if w.mesh.Skips(flaw, &w.skipped) {
			return nil
		}
		return &backend.BadPointError{Row: row}
	}
	for k, use := range &unwelded {
		if use == nil {
			continue
		}
		point, err := w.points.insert(w.Memory, latticeKey(triangle[k].Times(weldSteps).Plus(winding.Vec{X: 0.5, Y: 0.5, Z: 0.5})))
		if err != nil {
			return err
		}
		own.points[k], *use = uint32(point), 4*id+uint32(k)+1
		w.bounds.Include(triangle[k])
	}
	w.triangles.rows, w.faces.rows, w.area = triangles, faces, w.area+triangle.Area()
	return nil
}

func latticeKey(p winding.Vec) key {
	return key{x: int64(math.Floor(p.X)), y: int64(math.Floor(p.Y)), z: int64(math.Floor(p.Z))}
}

// welded makes w a face as winding numbers see it.
func (f *finder) welded(w *winding.Face, i uint32) {
	own := &f.faces.rows[i]
	w.Open, w.Source = uint32(own.open), i
	for k, point := range &own.points {
		at := &f.points.rows[point].key
		w.Triangle[k] = winding.Vec{X: float64(at.x), Y: float64(at.y), Z: float64(at.z)}.Times(1.0 / weldSteps)
	}
	if own.flipped {
		w.Triangle[1], w.Triangle[2] = w.Triangle[2], w.Triangle[1]
		w.Open = w.Open>>2 | w.Open&2 | w.Open&1<<2
	}
}
