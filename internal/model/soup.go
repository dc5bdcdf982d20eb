package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// Soup is triangles in index space, anticlockwise when seen from outside.
type Soup []r3.Triangle

// Distance returns the distance from p to the nearest triangle.
func (m Soup) Distance(p r3.Vec) float64 {
	least := math.Inf(1)
	for _, t := range m {
		least = min(least, distanceToTriangle(t, p))
	}
	return least
}

// length is r3.Norm without its slow care for overflow.
func length(v r3.Vec) float64 { return math.Sqrt(r3.Norm2(v)) }

func distanceToTriangle(t r3.Triangle, p r3.Vec) float64 {
	normal := r3.Cross(r3.Sub(t[1], t[0]), r3.Sub(t[2], t[0]))
	least, above := math.Inf(1), length(normal) > 1e-9
	for k := range t {
		edge, to := r3.Sub(t[(k+1)%3], t[k]), r3.Sub(p, t[k])
		above = above && r3.Dot(r3.Cross(edge, to), normal) > 0
		if square := r3.Norm2(edge); square > 0 {
			to = r3.Sub(to, r3.Scale(min(max(r3.Dot(to, edge)/square, 0), 1), edge))
		}
		least = min(least, r3.Norm2(to))
	}
	if above {
		return math.Abs(r3.Dot(r3.Sub(p, t[0]), normal)) / length(normal)
	}
	return math.Sqrt(least)
}

// Band returns the distance of each voxel within width of a triangle.
func (m Soup) Band(width float64) map[Voxel]float64 {
	band := map[Voxel]float64{}
	for _, t := range m {
		low := r3.Vec{X: min(t[0].X, t[1].X, t[2].X), Y: min(t[0].Y, t[1].Y, t[2].Y), Z: min(t[0].Z, t[1].Z, t[2].Z)}
		high := r3.Vec{X: max(t[0].X, t[1].X, t[2].X), Y: max(t[0].Y, t[1].Y, t[2].Y), Z: max(t[0].Z, t[1].Z, t[2].Z)}
		for x := math.Ceil(low.X - width); x <= high.X+width; x++ {
			for y := math.Ceil(low.Y - width); y <= high.Y+width; y++ {
				for z := math.Ceil(low.Z - width); z <= high.Z+width; z++ {
					v := Voxel{int32(x), int32(y), int32(z)}
					if d := distanceToTriangle(t, r3.Vec{X: x, Y: y, Z: z}); d <= width {
						if known, found := band[v]; !found || d < known {
							band[v] = d
						}
					}
				}
			}
		}
	}
	return band
}

// Winding returns the generalised winding number at p: the sum of the triangles' solid angles, over 4π.
func (m Soup) Winding(p r3.Vec) (w float64) {
	towards := func(corner r3.Vec) r3.Vec {
		way := r3.Sub(corner, p)
		return r3.Scale(1/length(way), way)
	}
	for _, t := range m {
		a, b, c := towards(t[0]), towards(t[1]), towards(t[2])
		w += math.Atan2(r3.Dot(a, r3.Cross(b, c)), 1+r3.Dot(a, b)+r3.Dot(b, c)+r3.Dot(c, a))
	}
	return w / (2 * math.Pi)
}

// Moved returns the mesh with each corner passed through move.
func (m Soup) Moved(move func(r3.Vec) r3.Vec) Soup {
	moved := make(Soup, len(m))
	for i, t := range m {
		moved[i] = r3.Triangle{move(t[0]), move(t[1]), move(t[2])}
	}
	return moved
}

// Flipped returns the mesh with every nth triangle the other way round.
func (m Soup) Flipped(nth int) Soup {
	m = slices.Clone(m)
	for i := 0; i < len(m); i += nth {
		m[i][0], m[i][1] = m[i][1], m[i][0]
	}
	return m
}

// Cuboid returns the surface of a box, each side cut into squares along both its axes. The
// sides come in the order -x, +x, -y, +y, -z, +z.
func Cuboid(low, high r3.Vec, squares int) (m Soup) {
	size := r3.Sub(high, low)
	for side := range 6 {
		at := func(i, j int) r3.Vec {
			if side%2 == 0 {
				i, j = j, i
			}
			var part [3]float64
			part[side/2], part[(side/2+1)%3], part[(side/2+2)%3] = float64(side%2), float64(i)/float64(squares), float64(j)/float64(squares)
			return r3.Add(low, r3.Vec{X: size.X * part[0], Y: size.Y * part[1], Z: size.Z * part[2]})
		}
		for k := range squares * squares {
			i, j := k/squares, k%squares
			m = append(m, r3.Triangle{at(i, j), at(i+1, j), at(i+1, j+1)}, r3.Triangle{at(i, j), at(i+1, j+1), at(i, j+1)})
		}
	}
	return m
}

// Ball returns a cuboid's surface blown up to a sphere.
func Ball(centre r3.Vec, radius float64, squares int) Soup {
	return Cuboid(r3.Vec{X: -1, Y: -1, Z: -1}, r3.Vec{X: 1, Y: 1, Z: 1}, squares).Moved(func(p r3.Vec) r3.Vec {
		return r3.Add(centre, r3.Scale(radius, r3.Unit(p)))
	})
}
