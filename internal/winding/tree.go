// Package winding finds generalised winding numbers: how many times a mesh wraps
// around a point. That is a whole number for a closed mesh, and changes smoothly
// across a hole. Far triangles count as one dipole, after Barill et al., "Fast Winding
// Numbers for Soups and Clouds". CUDA twin: csrc/winding.cu.
package winding

import (
	"math"
	"unsafe"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

const (
	// A node is far beyond so many of its radii: usually, and where the answer is close.
	farRadii, carefulRadii = 2, 5
	// roughError bounds what farRadii costs, and within closeCall of a half it is not enough.
	roughError, closeCall = 0.15, 0.25
	// maxExactRim is the most edges of holes for which a close answer is made exact.
	maxExactRim = 8192
)

// Node is a run of faces. Its first child follows it, unless the node at Next does.
type Node struct {
	Centre Vec
	// Dipole is the sum of area times normal, over 4π.
	Dipole [3]float32
	Radius float32
	// Next is the first node after those below this one. Its First ends this one's faces.
	Next, First uint32
	// Bounds and the length of the open edges serve the host alone.
	Bounds Bounds
	rim    float64
}

// Face is a triangle, with a bit for each edge from a corner to the next that is open:
// the faces at it do not cancel out.
type Face struct {
	Triangle
	Open uint32
	// Source is for the maker of the tree.
	Source uint32
}

// Tree is a hierarchy of faces. Its last node only ends the others.
type Tree struct {
	Nodes []Node
	Faces []Face
	Rim   []Edge // the open edges
	Steps []Step // the same, if there are few enough for exact answers
}

// Arrays returns the tree as a backend takes it.
func (t *Tree) Arrays() backend.Winding {
	return backend.Winding{Nodes: bytesOf(t.Nodes), Faces: bytesOf(t.Faces), Rim: bytesOf(t.Rim), Steps: bytesOf(t.Steps)}
}

// View returns the tree whose arrays are on the host.
func View(w *backend.Winding) *Tree {
	return &Tree{Nodes: rowsOf[Node](w.Nodes), Faces: rowsOf[Face](w.Faces), Rim: rowsOf[Edge](w.Rim), Steps: rowsOf[Step](w.Steps)}
}

func bytesOf[T any](rows []T) backend.Array {
	size := int(unsafe.Sizeof(rows[0]))
	return backend.Array{Host: unsafe.Pointer(unsafe.SliceData(rows)), Scalar: backend.Uint8, Rows: len(rows), Width: size, Stride: size}
}

func rowsOf[T any](a backend.Array) []T { return layout.Run[T](backend.Elements[byte](a), 0, a.Rows) }

// facesOf returns the faces of node i if it has no children.
func (t *Tree) facesOf(i uint32) []Face {
	if n := &t.Nodes[i]; n.Next == i+1 {
		return t.Faces[n.First:t.Nodes[i+1].First]
	}
	return nil
}

// IsOpen reports whether any face has an open edge.
func (t *Tree) IsOpen() bool { return t.Nodes[0].rim > 0 }

func (t *Tree) end() uint32 { return uint32(len(t.Nodes) - 1) }

// At returns the winding number at p. It is rough, but for values near a half.
// The cell, which may be nil, is the one that p lies in.
func (t *Tree) At(p Vec, cell *Cell) float64 {
	if cell != nil && cell.isWhole {
		w, sure := cell.fraction(p)
		if !sure {
			w += math.Remainder(t.fraction(p)-w, 1)
		}
		return w
	}
	w := t.sum(p, farRadii)
	switch {
	case len(t.Rim) == 0 || fromHalf(w) >= closeCall:
		return w
	case len(t.Rim) > maxExactRim:
		return t.sum(p, carefulRadii)
	}
	part, sure := cell.fraction(p)
	if !sure {
		part = t.fraction(p)
	}
	return part + math.Round(w-part)
}

func fromHalf(w float64) float64 { return math.Abs(w - math.Floor(w) - 0.5) }

// Turns returns the whole number nearest to the winding number at p, which is inside
// unless that is 0, and by how much at least that must change to give another.
func (t *Tree) Turns(p Vec, cell *Cell) (turns int, margin float64) {
	w := t.At(p, cell)
	if margin = fromHalf(w); margin >= closeCall && len(t.Rim) > 0 {
		margin -= roughError
	}
	return int(math.Round(w)), margin
}

func (t *Tree) sum(p Vec, radii float64) (w float64) {
	near := shares{re: 1}
	for i, end := uint32(0), t.end(); i < end; {
		n := &t.Nodes[i]
		to, far := n.Centre.Minus(p), radii*float64(n.Radius)
		if square := to.Dot(to); square > far*far {
			w += to.Dot(Vec{float64(n.Dipole[0]), float64(n.Dipole[1]), float64(n.Dipole[2])}) / (square * math.Sqrt(square))
			i = n.Next
			continue
		}
		if faces := t.facesOf(i); faces != nil {
			near.add(faces, p)
		}
		i++
	}
	return w + near.total()
}

// Drift bounds how much the winding number changes within a ball, apart from its
// jumps at faces. Its gradient is the field of a current in the open edges.
func (t *Tree) Drift(centre Vec, radius float64) float64 {
	field := 0.0
	for i, end := uint32(0), t.end(); i < end; {
		n := &t.Nodes[i]
		if n.rim == 0 {
			i = n.Next
			continue
		}
		if gap := n.Centre.Minus(centre).Length() - radius - float64(n.Radius); gap > 2*float64(n.Radius) {
			field, i = field+n.rim/(gap*gap), n.Next
			continue
		}
		faces := t.facesOf(i)
		for k := range faces {
			for edge := range faces[k].OpenEdges {
				gap := edge.distanceTo(centre) - radius
				if gap <= 0 {
					return math.Inf(1)
				}
				field += min(edge[1].Minus(edge[0]).Length()/gap, 2) / gap
			}
		}
		i++
	}
	return field / (4 * math.Pi) * 2 * radius
}

// OpenEdges yields the open edges.
func (f *Face) OpenEdges(yield func(Edge) bool) {
	for k := range f.Triangle {
		if f.Open>>k&1 != 0 && !yield(Edge{f.Triangle[k], f.Triangle[(k+1)%3]}) {
			return
		}
	}
}

// Crossings returns the sum of the winding number's jumps on the way from p to q, and
// false if the way grazes a face.
func (t *Tree) Crossings(p, q Vec) (change int, sure bool) {
	way, step := Bounds{p, p}, q.Minus(p)
	way.Include(q)
	for i, end := uint32(0), t.end(); i < end; {
		if n := &t.Nodes[i]; !n.Bounds.meets(&way) {
			i = n.Next
			continue
		}
		faces := t.facesOf(i)
		for k := range faces {
			own, sure := faces[k].crossing(p, step)
			if change += own; !sure {
				return 0, false
			}
		}
		i++
	}
	return change, true
}
