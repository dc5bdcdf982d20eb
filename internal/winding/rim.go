package winding

import (
	"math"
	"slices"
)

// chainRim puts each edge of the rim after one that ends where it starts, which spares fraction half its roots.
func (t *Tree) chainRim() {
	for i := 1; i < len(t.Rim); i++ {
		end, rest := t.Rim[i-1][1], t.Rim[i:]
		if next := slices.IndexFunc(rest, func(e Edge) bool { return e[0] == end }); next > 0 {
			rest[0], rest[next] = rest[next], rest[0]
		}
	}
}

// CellEdge is the size of a Cell, in voxels.
const CellEdge = 8

// Cell interpolates the fraction within a cube, where that is smooth. A wide hole needs it at
// hundreds of points of each cube that its lid passes through, and each takes the whole rim.
type Cell struct {
	centre Vec
	// samples lie at the cube's corners and halfway between, z fastest.
	samples [3][3][3]float64
	// doubt is several times the error that was found, or 0 if the cell is of no use.
	doubt float64
	// isWhole says that no face is near, and the samples are the winding numbers themselves.
	isWhole bool
}

// Fit makes c the cell whose least corner is at low.
func (t *Tree) Fit(c *Cell, low Vec) {
	const (
		half = CellEdge / 2
		// An edge nearer to the centre could hide its effect between the samples.
		clearance = 3 * half
		// A parabola through three samples is at its worst here.
		worst = 0.577 * half
	)
	c.centre, c.doubt, c.isWhole = low.Plus(Vec{half, half, half}), 0, false
	if len(t.Rim) > maxExactRim || slices.ContainsFunc(t.Rim, func(e Edge) bool { return e.distanceTo(c.centre) < clearance }) {
		return
	}
	middle, spread, off := t.fraction(c.centre), 0.0, 0.0
	isEmpty := !t.hasFaceIn(Bounds{c.centre, c.centre}.grown(half))
	if isEmpty {
		middle += math.Round(t.sum(c.centre, farRadii) - middle)
	}
	sample := func(step Vec) float64 { return middle + math.Remainder(t.fraction(c.centre.Plus(step))-middle, 1) }
	for i := range 27 {
		x, y, z := i/9, i/3%3, i%3
		c.samples[x][y][z] = sample(Vec{float64(x - 1), float64(y - 1), float64(z - 1)}.Times(half))
		spread = max(spread, math.Abs(c.samples[x][y][z]-middle))
	}
	for i := range 8 {
		step := Vec{float64(i>>2*2 - 1), float64(i&2 - 1), float64(i&1*2 - 1)}.Times(worst)
		off = max(off, math.Abs(c.interpolate(step)-sample(step)))
	}
	// The spread is that of some five voxels, so the error moves a lid by a twentieth of one.
	if spread < 0.25 && off <= spread/100 {
		c.doubt, c.isWhole = 4*off+1e-9, isEmpty
	}
}

// hasFaceIn reports whether the bounds of a face meet a box.
func (t *Tree) hasFaceIn(box Bounds) bool {
	for i, end := uint32(0), t.end(); i < end; {
		if n := &t.Nodes[i]; !n.Bounds.meets(&box) {
			i = n.Next
			continue
		}
		if slices.ContainsFunc(t.facesOf(i), func(f Face) bool { own := f.bounds(); return own.meets(&box) }) {
			return true
		}
		i++
	}
	return false
}

func (c *Cell) interpolate(step Vec) float64 {
	parabola := func(at *[3]float64, along float64) float64 {
		along *= 2.0 / CellEdge
		return at[1] + along*(at[2]-at[0]+along*(at[2]+at[0]-2*at[1]))/2
	}
	var planes, rows [3]float64
	for x := range planes {
		for y := range rows {
			rows[y] = parabola(&c.samples[x][y], step.Z)
		}
		planes[x] = parabola(&rows, step.Y)
	}
	return parabola(&planes, step.X)
}

// fraction is that of the tree, if it is surely on the same side of a half.
func (c *Cell) fraction(p Vec) (part float64, sure bool) {
	if c == nil || c.doubt == 0 {
		return 0, false
	}
	part = c.interpolate(p.Minus(c.centre))
	return part, fromHalf(part) > c.doubt
}
