package winding

import "math"

const lanes = 4

// Step is a point of each of four walks, which together take every edge of the rim.
type Step struct {
	x, y, z [lanes]float64
	// joined has all bits set if an edge leads here from the walk's last point.
	joined [lanes]uint64
}

// MostSteps returns the room that WalkRim needs for so many edges.
func MostSteps(edges int) int {
	if edges > maxExactRim {
		return 0
	}
	return 2 * ((edges + lanes - 1) / lanes)
}

// WalkRim orders the rim, and sets the Steps in room, which has MostSteps zero rows.
func (t *Tree) WalkRim(room []Step) {
	if len(room) == 0 {
		return
	}
	t.chainRim()
	longest := 0
	for lane := range lanes {
		edges, at := t.Rim[len(t.Rim)*lane/lanes:len(t.Rim)*(lane+1)/lanes], 0
		add := func(p Vec, joined uint64) {
			s := &room[at]
			s.x[lane], s.y[lane], s.z[lane], s.joined[lane], at = p.X, p.Y, p.Z, joined, at+1
		}
		for i, edge := range edges {
			if i == 0 || edge[0] != edges[i-1][1] {
				add(edge[0], 0)
			}
			add(edge[1], math.MaxUint64)
		}
		longest = max(longest, at)
	}
	t.Steps = room[:longest]
}

// fraction returns the winding number but for a whole number. That depends on the rim
// alone, so it is that of strips from the open edges up to infinity. Their angles add
// up as those of complex factors.
func (t *Tree) fraction(p Vec) float64 {
	var products [2][lanes]float64
	multiplyStrips(&products, t.Steps, &p)
	all := complex(1, 0)
	for lane := range lanes {
		all *= complex(products[0][lane], products[1][lane])
	}
	return math.Atan2(imag(all), real(all)) / (2 * math.Pi)
}

// multiplyStripsInGo gives each walk's product, times some power of two. No product is fused,
// so that the vector path has the same bits.
func multiplyStripsInGo(products *[2][lanes]float64, steps []Step, p *Vec) {
	for lane := range lanes {
		var ax, ay, ah float64
		re, im := 1.0, 0.0
		for i := range steps {
			s := &steps[i]
			x, y, z := s.x[lane]-p.X, s.y[lane]-p.Y, s.z[lane]-p.Z
			h := math.Sqrt(float64(x*x)+float64(y*y)+float64(z*z)) + z
			c, d := 1.0, 0.0
			if s.joined[lane] != 0 {
				c, d = float64(ax*x)+float64(ay*y)+float64(ah*h), float64(ax*y)-float64(ay*x)
			}
			re, im, ax, ay, ah = float64(re*c)-float64(im*d), float64(re*d)+float64(im*c), x, y, h
			if (len(steps)-1-i)%4 == 0 {
				scale := scaleOf(re, im)
				re, im = re*scale, im*scale
			}
		}
		products[0][lane], products[1][lane] = re, im
	}
}
