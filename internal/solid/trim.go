package solid

import (
	"math"
	"slices"
	"sync"

	"github.com/voxtree/voxtree/internal/winding"
)

// Sizes in voxels.
const (
	// probeCell is the spacing at which each sheet of the mesh is first tried.
	probeCell = 8
	// Where both exposed and buried probes are near, a piece must be this small to be
	// kept on the word of four of its points, to be dropped, and to be kept in any case.
	keptPiece, droppedPiece, leastPiece = 4, 2, 0.5
	// clearance is how far from a face its two sides are tried.
	clearance = 1.0 / 128
)

// exposure says what is found on a piece of the mesh. It is buried where both its sides are inside.
type exposure uint8

const (
	exposed exposure = 1 << iota
	buried
	partlyBuried = exposed | buried
)

type probe struct {
	at, lift winding.Vec
	found    exposure
}

// trim cuts the buried parts out of the triangles. A mesh without any costs at most the probes.
func (f *finder) trim() error {
	defer f.faces.release(f.Memory)
	t := &trimmer{finder: f}
	defer t.probes.release(f.Memory)
	defer t.cells.release(f.Memory)
	err := f.findOpenFaces()
	if err == nil {
		err = t.probe()
	}
	f.buried = slices.ContainsFunc(t.probes.rows, func(p entry[probe]) bool { return p.value.found == buried })
	if err != nil || !f.buried {
		return err
	}
	if err := t.fillCells(); err != nil {
		return err
	}
	err = f.each(len(f.triangles.rows), 16, func(from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			whole, found := &f.triangles.rows[i], exposed
			if f.faces.rows[i].standing != inTheOpen {
				found, err = t.cut(whole, liftOf(whole), false)
			}
			if found == exposed && err == nil {
				err = t.keep(whole)
			}
		}
		return err
	})
	f.triangles.release(f.Memory)
	f.triangles = t.kept
	return err
}

// probe tries one point in each cell, for each patch and each way that its faces look.
func (t *trimmer) probe() (err error) {
	last := key{tag: -1}
	for i := 0; i < len(t.faces.rows) && err == nil; i++ {
		whole, own := &t.triangles.rows[i], &t.faces.rows[i]
		if own.standing == inTheOpen {
			continue
		}
		tag := int64(own.patch)*6 + facing(whole.Normal().Times(sign(own.flipped)))
		err = t.eachPiece(whole, func(centroid winding.Vec) error {
			cell := cellOf(centroid)
			if cell.tag = tag; cell == last {
				return nil
			}
			last = cell
			known := len(t.probes.rows)
			id, err := t.probes.insert(t.Memory, cell)
			if err == nil && id == known {
				t.probes.rows[id].value = probe{at: centroid, lift: liftOf(whole).Times(sign(own.flipped))}
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	return t.each(len(t.probes.rows), 64, func(from, to int) error {
		for i := from; i < to; i++ {
			p := &t.probes.rows[i].value
			p.found = t.exposureAt(p.at, p.lift)
		}
		return nil
	})
}

// fillCells notes what is known to lie in each cell.
func (t *trimmer) fillCells() (err error) {
	note := func(at winding.Vec, found exposure) error {
		id, err := t.cells.insert(t.Memory, cellOf(at))
		if err == nil {
			t.cells.rows[id].value |= found
		}
		return err
	}
	for i := 0; i < len(t.probes.rows) && err == nil; i++ {
		err = note(t.probes.rows[i].value.at, t.probes.rows[i].value.found)
	}
	for i := 0; i < len(t.faces.rows) && err == nil; i++ {
		if t.faces.rows[i].standing == inTheOpen {
			err = t.eachPiece(&t.triangles.rows[i], func(centroid winding.Vec) error { return note(centroid, exposed) })
		}
	}
	return err
}

// eachPiece halves a triangle until its pieces are no longer than a cell.
func (t *trimmer) eachPiece(piece *winding.Triangle, visit func(centroid winding.Vec) error) error {
	start, square := longestEdge(piece)
	if square <= probeCell*probeCell {
		if t.pieces++; t.look(t.pieces) != nil {
			return t.Context.Err()
		}
		return visit(piece.Centroid())
	}
	halves := halve(piece, start)
	if err := t.eachPiece(&halves[0], visit); err != nil {
		return err
	}
	return t.eachPiece(&halves[1], visit)
}

func cellOf(at winding.Vec) key { return latticeKey(at.Times(1.0 / probeCell)) }

// liftOf returns the way from a triangle to just in front of it.
func liftOf(t *winding.Triangle) winding.Vec {
	normal := t.Normal()
	if normal.Length() < 1e-9 {
		normal = winding.Vec{X: 0.48, Y: 0.6, Z: 0.64} // along no axis, so unlikely to lie in a face
	}
	return normal.Times(clearance / normal.Length())
}

// facing returns which of the six directions of the axes is nearest to v.
func facing(v winding.Vec) int64 {
	axis, along := int64(0), v.X
	if math.Abs(v.Y) > math.Abs(along) {
		axis, along = 1, v.Y
	}
	if math.Abs(v.Z) > math.Abs(along) {
		axis, along = 2, v.Z
	}
	return 2*axis + int64(math.Float64bits(along)>>63)
}

// longestEdge returns the corner at which that starts, and the square of its length.
func longestEdge(t *winding.Triangle) (start int, square float64) {
	a, b, c := t[1].Minus(t[0]), t[2].Minus(t[1]), t[0].Minus(t[2])
	square = a.Dot(a)
	if b.Dot(b) > square {
		start, square = 1, b.Dot(b)
	}
	if c.Dot(c) > square {
		start, square = 2, c.Dot(c)
	}
	return start, square
}

// halve cuts a triangle at the middle of the edge that starts at a corner.
func halve(t *winding.Triangle, start int) [2]winding.Triangle {
	a, b, c := t[start], t[(start+1)%3], t[(start+2)%3]
	middle := a.Plus(b).Times(0.5)
	return [2]winding.Triangle{{a, middle, c}, {middle, b, c}}
}

func (f *finder) exposureAt(at, lift winding.Vec) exposure {
	front, back := at.Plus(lift), at.Minus(lift)
	turns, _ := f.tree.Turns(front, nil)
	if turns == 0 {
		return exposed
	}
	change, sure := f.tree.Crossings(front, back)
	if turns += change; !sure {
		turns, _ = f.tree.Turns(back, nil)
	}
	if turns == 0 {
		return exposed
	}
	return buried
}

type trimmer struct {
	*finder
	probes table[probe]
	cells  table[exposure] // what is known to lie in each
	pieces int

	mu   sync.Mutex
	kept list[winding.Triangle]
	err  error
}

func (t *trimmer) keep(piece *winding.Triangle) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err == nil {
		t.err = t.kept.add(t.Memory, *piece)
	}
	return t.err
}

// cut judges a piece. Of one that is partly buried it keeps the exposed parts, as large as they come.
func (t *trimmer) cut(piece *winding.Triangle, lift winding.Vec, inDoubt bool) (found exposure, err error) {
	start, square := longestEdge(piece)
	longest := math.Sqrt(square)
	switch {
	case longest > 16*probeCell:
		err = t.Context.Err()
	case longest <= probeCell && !inDoubt:
		if found, inDoubt = t.around(cellOf(piece.Centroid())), true; found != partlyBuried {
			return found, nil
		}
	}
	if longest <= keptPiece {
		switch found = t.sample(piece, lift, longest); {
		case found == exposed, found == buried && longest <= droppedPiece:
			return found, nil
		case longest <= leastPiece:
			return exposed, nil
		}
	}
	halves, parts := halve(piece, start), [2]exposure{}
	for k := 0; k < 2 && err == nil; k++ {
		parts[k], err = t.cut(&halves[k], lift, inDoubt)
	}
	found = parts[0] | parts[1]
	for k := 0; k < 2 && err == nil && found == partlyBuried; k++ {
		if parts[k] == exposed {
			err = t.keep(&halves[k])
		}
	}
	return found, err
}

// around returns what the probes found in a cell and its neighbours.
func (t *trimmer) around(cell key) (found exposure) {
	for i := range 27 {
		if own := t.cells.find(cell.plus(i/9-1, i/3%3-1, i%3-1)); own != nil {
			found |= *own
		}
	}
	return found
}

// sample tries the centroid and points near the corners, until the piece's fate is clear.
func (t *trimmer) sample(piece *winding.Triangle, lift winding.Vec, longest float64) exposure {
	centroid := piece.Centroid()
	found := t.exposureAt(centroid, lift)
	if found == exposed && longest <= leastPiece || found == buried && longest > droppedPiece {
		return found
	}
	for k := 0; k < 3 && found != partlyBuried; k++ {
		found |= t.exposureAt(piece[k].Plus(centroid.Minus(piece[k]).Times(1.0/16)), lift)
	}
	return found
}
