package winding

import (
	"math/rand/v2"
	"testing"
)

// Corners on a small lattice give many triangles that share a plane, a line or corners.
func TestTrianglesThatAreApartShareNoInnerPoint(t *testing.T) {
	r, apart := rand.New(rand.NewPCG(7, 8)), [4]int{}
	point := func() Vec { return Vec{float64(r.IntN(5)), float64(r.IntN(5)), float64(r.IntN(3))} }
	for trial := range 20_000 {
		a, b, shared := Triangle{point(), point(), point()}, Triangle{point(), point(), point()}, trial%4
		for k, order := 0, r.Perm(3); k < shared; k++ {
			b[order[k]] = a[(k+trial)%3]
		}
		if a.Area() == 0 || b.Area() == 0 || !areApart(&a, &b, 0.01) {
			continue
		}
		apart[shared]++
		for range 10 {
			within := func(t *Triangle) Vec {
				u, v, w := r.Float64()+0.01, r.Float64()+0.01, r.Float64()+0.01
				return t[0].Times(u).Plus(t[1].Times(v)).Plus(t[2].Times(w)).Times(1 / (u + v + w))
			}
			inA, inB := [2]Vec{within(&a), within(&a)}, within(&b)
			lift := b.Normal().unit().Times(1e-7)
			through, _ := b.crossing(inA[0], inA[1].Minus(inA[0]))
			onTop, _ := a.crossing(inB.Minus(lift), lift.Times(2))
			if flat := a.Normal().Cross(b.Normal()) == (Vec{}); !flat && through != 0 || flat && onTop != 0 {
				t.Fatalf("%v and %v meet, and are taken to be apart", a, b)
			}
		}
	}
	if min(apart[0], apart[1], apart[2]) < 1000 || apart[3] > 0 {
		t.Errorf("by the corners that they share, %v pairs are apart", apart)
	}
}
