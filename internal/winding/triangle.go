package winding

import (
	"math"

	"github.com/voxtree/voxtree/internal/layout"
)

// Vec is a position or a direction in index space. It is no array, so that it stays in registers.
type Vec struct{ X, Y, Z float64 }

// Plus returns a + b.
func (a Vec) Plus(b Vec) Vec { return Vec{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }

// Minus returns a - b.
func (a Vec) Minus(b Vec) Vec { return Vec{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }

// Times returns s·a.
func (a Vec) Times(s float64) Vec { return Vec{a.X * s, a.Y * s, a.Z * s} }

// Dot returns a·b.
func (a Vec) Dot(b Vec) float64 { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }

// Cross returns a×b. No product is fused, so that b×a is exactly its opposite.
func (a Vec) Cross(b Vec) Vec {
	return Vec{float64(a.Y*b.Z) - float64(a.Z*b.Y), float64(a.Z*b.X) - float64(a.X*b.Z), float64(a.X*b.Y) - float64(a.Y*b.X)}
}

// Length returns |a|.
func (a Vec) Length() float64 { return math.Sqrt(a.Dot(a)) }

func (a Vec) unit() Vec { return a.Times(1 / a.Length()) }

// Centre returns where to ask about a voxel: a hair off its centre, through which
// the faces and edges of many meshes pass exactly.
func Centre(c layout.Coord) Vec {
	return Vec{float64(c[0]) + 3.1415927e-5, float64(c[1]) + 1.7320508e-5, float64(c[2]) + 2.2360680e-5}
}

// Triangle has its corners anticlockwise, seen from the front.
type Triangle [3]Vec

// TriangleOf returns the triangle with those corners.
func TriangleOf(c [3][3]float64) *Triangle {
	return &Triangle{{c[0][0], c[0][1], c[0][2]}, {c[1][0], c[1][1], c[1][2]}, {c[2][0], c[2][1], c[2][2]}}
}

// Normal points to the front, and is twice the area long.
func (t *Triangle) Normal() Vec { return t[1].Minus(t[0]).Cross(t[2].Minus(t[0])) }

// Area returns the area.
func (t *Triangle) Area() float64 { return t.Normal().Length() / 2 }

// Centroid returns the mean of the corners.
func (t *Triangle) Centroid() Vec { return t[0].Plus(t[1]).Plus(t[2]).Times(1.0 / 3) }

// shares sums the parts of all directions from a point in which triangles show their backs, less those
// in which they show their fronts. Each is the angle of a complex factor, so one arc tangent serves all.
type shares struct {
	re, im float64
	turns  int64 // how often the product has passed the negative axis
}

// add takes in faces as p sees them. The formula is Van Oosterom and Strackee's.
func (s *shares) add(faces []Face, p Vec) {
	re, im := s.re, s.im
	for k := range faces {
		t := &faces[k].Triangle
		a, b, c := t[0].Minus(p), t[1].Minus(p), t[2].Minus(p)
		la, lb, lc := a.Length(), b.Length(), c.Length()
		x, y := la*lb*lc+a.Dot(b)*lc+b.Dot(c)*la+c.Dot(a)*lb, a.Dot(b.Cross(c))
		if x == 0 && y == 0 {
			continue
		}
		before := signOf(im)
		re, im = re*x-im*y, re*y+im*x
		s.turns += (before - signOf(im)) &^ (before ^ signOf(y))
	}
	scale := scaleOf(re, im)
	s.re, s.im = re*scale, im*scale
}

func (s *shares) total() float64 { return float64(s.turns) + turn(s.im, s.re) }

// signOf returns -1 if the sign bit is set, and else 0.
func signOf(v float64) int64 { return int64(math.Float64bits(v)) >> 63 }

// scaleOf returns a power of two that brings a complex number near 1 in size.
func scaleOf(re, im float64) float64 {
	const exponent, ofTwoOnes = 0x7ff << 52, 0x7fe << 52
	return math.Float64frombits(ofTwoOnes - math.Float64bits(math.Abs(re)+math.Abs(im))&exponent)
}

// turn is atan2 in whole turns, within 0.03%, and several times as fast as package math's.
func turn(y, x float64) float64 {
	switch height := math.Abs(y); {
	case height < x:
		return smallTurn(y / x)
	case height < -x:
		return math.Copysign(0.5, y) + smallTurn(y/x)
	case height == 0:
		return 0
	}
	return math.Copysign(0.25, y) - smallTurn(x/y)
}

// smallTurn is atan in whole turns for |r| <= 1: a convergent of its continued fraction.
func smallTurn(r float64) float64 {
	s := r * r
	return r * (945 + s*(735+s*64)) / (2 * math.Pi * (945 + s*(1050+s*225)))
}

// crossing returns by how much the winding number grows on the way from p by step, and
// false if the way grazes the triangle.
func (t *Triangle) crossing(p, step Vec) (change int, sure bool) {
	a, b, c := t[0].Minus(p), t[1].Minus(p), t[2].Minus(p)
	bc := b.Cross(c)
	u, v, w := step.Dot(bc), step.Dot(c.Cross(a)), step.Dot(a.Cross(b))
	if (u < 0 || v < 0 || w < 0) && (u > 0 || v > 0 || w > 0) {
		return 0, true
	}
	switch along := a.Dot(bc) / (u + v + w); {
	case along < 0 || along > 1:
		return 0, true
	case u == 0 || v == 0 || w == 0 || along == 0 || along == 1:
		return 0, false
	case u > 0:
		return -1, true
	}
	return 1, true
}

// Edge leads from its first point to its second.
type Edge [2]Vec

func (e *Edge) distanceTo(p Vec) float64 {
	span, to := e[1].Minus(e[0]), p.Minus(e[0])
	return to.Minus(span.Times(min(max(to.Dot(span)/span.Dot(span), 0), 1))).Length()
}

// Bounds is a box, which may be empty.
type Bounds struct{ Low, High Vec }

// NoBounds returns the empty box.
func NoBounds() Bounds {
	const far = math.MaxFloat64
	return Bounds{Vec{far, far, far}, Vec{-far, -far, -far}}
}

// Include grows b to hold p.
func (b *Bounds) Include(p Vec) {
	widen := func(low, high *float64, v float64) {
		if v < *low {
			*low = v
		}
		if v > *high {
			*high = v
		}
	}
	widen(&b.Low.X, &b.High.X, p.X)
	widen(&b.Low.Y, &b.High.Y, p.Y)
	widen(&b.Low.Z, &b.High.Z, p.Z)
}

func (t *Triangle) bounds() Bounds {
	a, b, c := &t[0], &t[1], &t[2]
	return Bounds{Vec{min(a.X, b.X, c.X), min(a.Y, b.Y, c.Y), min(a.Z, b.Z, c.Z)}, Vec{max(a.X, b.X, c.X), max(a.Y, b.Y, c.Y), max(a.Z, b.Z, c.Z)}}
}

func (b Bounds) grown(by float64) Bounds {
	return Bounds{b.Low.Minus(Vec{by, by, by}), b.High.Plus(Vec{by, by, by})}
}

func (b *Bounds) meets(o *Bounds) bool {
	return b.Low.X <= o.High.X && b.High.X >= o.Low.X && b.Low.Y <= o.High.Y && b.High.Y >= o.Low.Y && b.Low.Z <= o.High.Z && b.High.Z >= o.Low.Z
}
