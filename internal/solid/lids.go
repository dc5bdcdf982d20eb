package solid

import (
	"math"

	"github.com/voxtree/voxtree/internal/winding"
)

// Across a hole the winding number passes a half smoothly, on a sheet that hangs from the
// rim. A lid is such a sheet between inside and outside. It is followed from the rim through
// the cells of a lattice, and meshed with a vertex in each cell and a square about each edge.

// latticeShift keeps the lattice's points off the faces of meshes that are aligned to voxels.
var latticeShift = winding.Vec{X: 0.3719, Y: 0.4142, Z: 0.2887}

func positionOf(k key) winding.Vec {
	return winding.Vec{X: float64(k.x), Y: float64(k.y), Z: float64(k.z)}.Plus(latticeShift)
}

// beside returns the lattice point that lies along an axis and the two after it.
func beside(k key, axis, along, next, last int) key {
	switch axis {
	case 0:
		return k.plus(along, next, last)
	case 1:
		return k.plus(last, along, next)
	}
	return k.plus(next, last, along)
}

// sheetBetween reports whether a sheet passes between neighbouring points with two winding
// numbers, whether that is a lid, and at what part of the way.
func sheetBetween(from, to float64) (isSheet, isLid bool, at float64) {
	jump := math.RoundToEven(to - from)
	first, second := math.RoundToEven(from), math.RoundToEven(to-jump)
	if first == second {
		return false, false, 0
	}
	return true, jump == 0 && (first == 0 || second == 0), ((first+second)/2 - from) / (to - jump - from)
}

type tracer struct {
	*finder
	lattice lattice
	cells   list[key] // in the order in which they were reached
}

func (f *finder) addLids() error {
	t := &tracer{finder: f}
	defer t.lattice.release(f.Memory)
	defer t.cells.release(f.Memory)
	err := t.reachRim()
	for done, known, fitted := 0, 0, 0; done < len(t.cells.rows) && err == nil; {
		err = t.findWindings(t.lattice.bricks.rows[fitted:], t.lattice.points.rows[known:])
		known, fitted = len(t.lattice.points.rows), len(t.lattice.bricks.rows)
		for end := len(t.cells.rows); done < end && err == nil; done++ {
			err = t.follow(t.cells.rows[done])
		}
	}
	for i := 0; i < 3*len(t.cells.rows) && err == nil; i++ {
		if err = f.look(i); err == nil {
			err = t.addSquare(t.cells.rows[i/3], i%3)
		}
	}
	return err
}

func (t *tracer) findWindings(bricks []entry[brick], points []latticePoint) error {
	err := t.each(len(bricks), 1, func(i, _ int) error {
		t.tree.Fit(&bricks[i].value.smooth, positionOf(bricks[i].key))
		return nil
	})
	if err != nil {
		return err
	}
	return t.each(len(points), 64, func(from, to int) error {
		for i := from; i < to; i++ {
			p := &points[i]
			p.winding = t.tree.At(positionOf(p.at), &t.lattice.bricks.rows[p.brick].value.smooth)
		}
		return nil
	})
}

func (t *tracer) reachRim() error {
	visited := 0
	for _, edge := range t.tree.Rim {
		span := edge[1].Minus(edge[0])
		for step, steps := 0.0, math.Ceil(span.Length()); step < steps; step, visited = step+1, visited+1 {
			if err := t.look(visited); err != nil {
				return err
			}
			if err := t.reach(latticeKey(edge[0].Plus(span.Times(step / steps)).Minus(latticeShift))); err != nil {
				return err
			}
		}
	}
	return nil
}

// reach queues a cell, and its corners, unless that has been done.
func (t *tracer) reach(cell key) error {
	point, err := t.lattice.point(t.Memory, cell)
	if err != nil || point.reached {
		return err
	}
	point.reached = true
	for corner := 1; corner < 8; corner++ {
		if _, err := t.lattice.point(t.Memory, cell.plus(corner>>2, corner>>1&1, corner&1)); err != nil {
			return err
		}
	}
	return t.cells.add(t.Memory, cell)
}

// follow places the vertex of a cell, and reaches the cells into which its sheets go on.
func (t *tracer) follow(cell key) error {
	var windings [8]float64
	for corner := range windings {
		windings[corner] = t.lattice.known(cell.plus(corner>>2, corner>>1&1, corner&1)).winding
	}
	var sum winding.Vec
	crossings := 0.0
	for i := range 8 * 3 {
		corner, axis := i/3, i%3
		if corner&(4>>axis) != 0 {
			continue
		}
		isSheet, isLid, at := sheetBetween(windings[corner], windings[corner|4>>axis])
		if !isSheet {
			continue
		}
		start := cell.plus(corner>>2, corner>>1&1, corner&1)
		if isLid {
			from, to := positionOf(start), positionOf(beside(start, axis, 1, 0, 0))
			sum, crossings = sum.Plus(from).Plus(to.Minus(from).Times(at)), crossings+1
		}
		for around := range 4 {
			if err := t.reach(beside(start, axis, 0, -(around >> 1), -(around & 1))); err != nil {
				return err
			}
		}
	}
	if crossings > 0 {
		t.lattice.known(cell).vertex = sum.Times(1 / crossings)
	}
	return nil
}

// addSquare joins the vertices of the four cells about an edge, if a lid crosses that.
func (t *tracer) addSquare(start key, axis int) error {
	if _, isLid, _ := sheetBetween(t.lattice.known(start).winding, t.lattice.known(beside(start, axis, 1, 0, 0)).winding); !isLid {
		return nil
	}
	vertex := func(next, last int) winding.Vec { return t.lattice.known(beside(start, axis, 0, next, last)).vertex }
	if err := t.triangles.add(t.Memory, winding.Triangle{vertex(0, 0), vertex(-1, 0), vertex(-1, -1)}); err != nil {
		return err
	}
	return t.triangles.add(t.Memory, winding.Triangle{vertex(0, 0), vertex(-1, -1), vertex(0, -1)})
}
