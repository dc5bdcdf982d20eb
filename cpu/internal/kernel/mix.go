package kernel

import (
	"math"
	"math/bits"
	"unsafe"
)

// Samples is a row for each of some cells: what is read at it, or to be splatted.
//
// Every step of the loops on them is rounded, and every NaN that they make has all
// its bits set, so that all paths give the same bytes.
type Samples struct {
	Rows  unsafe.Pointer
	Pitch int
	// Width is that of the field. A row of gradients has three numbers for each column.
	Width int
	// axes has each row of the map's inverse twice.
	axes [3][6]float64
}

// SetInverse gives the map by which gradients turn to the world's axes.
func (s *Samples) SetInverse(inverse *[9]float64) {
	for i, v := range inverse {
		s.axes[i/3][i%3], s.axes[i/3][i%3+3] = v, v
	}
}

// Mixer is the loops for one type of number, and for values or for gradients.
// Neither takes an empty list of cells.
type Mixer struct {
	// Sample writes the row of each cell.
	Sample func(cells []Cell, s *Samples)
	// Splat is its adjoint. It adds to the Active corners whose address >> shift is
	// stripe, and takes them out of Active. It stops at the first cell that has
	// others too, and returns the number of cells before that one.
	Splat func(cells []Cell, s *Samples, stripe uintptr, shift uint) int
}

// Mixer returns the loops for float32 or float64.
func (p *Path) Mixer(double, gradient bool) Mixer {
	switch {
	case double && gradient:
		return p.gradients64
	case double:
		return p.values64
	case gradient:
		return p.gradients32
	}
	return p.values32
}

func rowOf[V Float](s *Samples, i, width int) []V {
	return unsafe.Slice((*V)(unsafe.Add(s.Rows, i*s.Pitch)), width)
}

func numberAt[V Float](row unsafe.Pointer, column int) V {
	var number V
	return *(*V)(unsafe.Add(row, column*int(unsafe.Sizeof(number))))
}

func times[V Float](a, b V) V { return V(a * b) } //nolint:unconvert // it forbids fusing

// settle gives all NaNs the same bits, which would else depend on the order of operands.
func settle[V Float](v V) V {
	if v != v { //nolint:gocritic // true of a NaN
		return V(math.Float64frombits(math.MaxUint64))
	}
	return v
}

func cornerProducts(products *[8]float64, x, y, z *[2]float64) {
	a, b, c, d := x[0]*y[0], x[0]*y[1], x[1]*y[0], x[1]*y[1]
	products[0], products[1], products[2], products[3] = a*z[0], a*z[1], b*z[0], b*z[1]
	products[4], products[5], products[6], products[7] = c*z[0], c*z[1], d*z[0], d*z[1]
}

func blend[V Float](cells []Cell, s *Samples) {
	var w [8]float64
	for i := range cells {
		c, row := &cells[i], rowOf[V](s, i, s.Width)
		cornerProducts(&w, &c.Shares[0], &c.Shares[1], &c.Shares[2])
		w0, w1, w2, w3, w4, w5, w6, w7 := V(w[0]), V(w[1]), V(w[2]), V(w[3]), V(w[4]), V(w[5]), V(w[6]), V(w[7])
		c0, c1, c2, c3, c4, c5, c6, c7 := c.Corners[0], c.Corners[1], c.Corners[2], c.Corners[3], c.Corners[4], c.Corners[5], c.Corners[6], c.Corners[7]
		for j := range row {
			row[j] = settle((times(w0, numberAt[V](c0, j)) + times(w1, numberAt[V](c1, j))) + (times(w2, numberAt[V](c2, j)) + times(w3, numberAt[V](c3, j))) +
				((times(w4, numberAt[V](c4, j)) + times(w5, numberAt[V](c5, j))) + (times(w6, numberAt[V](c6, j)) + times(w7, numberAt[V](c7, j)))))
		}
	}
}

func between(a, b float64, shares *[2]float64) float64 {
	return times(shares[0], a) + times(shares[1], b)
}

func (s *Samples) along(axis int, x, y, z float64) float64 {
	return times(s.axes[0][axis], x) + times(s.axes[1][axis], y) + times(s.axes[2][axis], z)
}

// differentiate subtracts values before it weighs them, which gives a constant
// field no gradient at all.
func differentiate[V Float](cells []Cell, s *Samples) {
	for i := range cells {
		c, row := &cells[i], rowOf[V](s, i, 3*s.Width)
		tx, ty, tz := &c.Shares[0], &c.Shares[1], &c.Shares[2]
		for j := range s.Width {
			value := func(k int) float64 { return float64(numberAt[V](c.Corners[k], j)) }
			v0, v1, v2, v3, v4, v5, v6, v7 := value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)
			x := between(between(v4-v0, v5-v1, tz), between(v6-v2, v7-v3, tz), ty)
			y := between(between(v2-v0, v3-v1, tz), between(v6-v4, v7-v5, tz), tx)
			z := between(between(v1-v0, v3-v2, ty), between(v5-v4, v7-v6, ty), tx)
			for axis := range 3 {
				row[3*j+axis] = settle(V(s.along(axis, x, y, z)))
			}
		}
	}
}

// claim takes the corners that lie in a stripe out of Active, and returns them.
func (c *Cell) claim(stripe uintptr, shift uint) (corners uint8) {
	for rest := c.Active; rest != 0; rest &= rest - 1 {
		if uintptr(c.Corners[bits.TrailingZeros8(rest)%8])>>(shift%64) == stripe {
			corners |= rest & -rest
		}
	}
	c.Active &^= corners
	return corners
}

func splat[V Float](cells []Cell, s *Samples, stripe uintptr, shift uint) int {
	var weights [8]float64
	for i := range cells {
		c, row := &cells[i], rowOf[V](s, i, s.Width)
		cornerProducts(&weights, &c.Shares[0], &c.Shares[1], &c.Shares[2])
		for rest := c.claim(stripe, shift); rest != 0; rest &= rest - 1 {
			k := bits.TrailingZeros8(rest) % 8
			sums, w := unsafe.Slice((*V)(c.Corners[k]), len(row)), V(weights[k])
			for j, v := range row {
				sums[j] = settle(sums[j] + times(w, v))
			}
		}
		if c.Active != 0 {
			return i
		}
	}
	return len(cells)
}

func splatGradients[V Float](cells []Cell, s *Samples, stripe uintptr, shift uint) int {
	var dx, dy, dz [8]float64
	slope := &[2]float64{-1, 1}
	for i := range cells {
		c, row := &cells[i], rowOf[V](s, i, 3*s.Width)
		cornerProducts(&dx, slope, &c.Shares[1], &c.Shares[2])
		cornerProducts(&dy, &c.Shares[0], slope, &c.Shares[2])
		cornerProducts(&dz, &c.Shares[0], &c.Shares[1], slope)
		for rest := c.claim(stripe, shift); rest != 0; rest &= rest - 1 {
			k := bits.TrailingZeros8(rest) % 8
			x, y, z := V(s.along(0, dx[k], dy[k], dz[k])), V(s.along(1, dx[k], dy[k], dz[k])), V(s.along(2, dx[k], dy[k], dz[k]))
			sums := unsafe.Slice((*V)(c.Corners[k]), s.Width)
			for j := range sums {
				sums[j] = settle(sums[j] + (times(x, row[3*j]) + times(y, row[3*j+1]) + times(z, row[3*j+2])))
			}
		}
		if c.Active != 0 {
			return i
		}
	}
	return len(cells)
}
