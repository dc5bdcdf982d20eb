package kernel

import (
	"math"

	"github.com/voxtree/voxtree/internal/layout"
)

// A Facet measures distances to one triangle. CUDA twin: csrc/facet.cuh, with which
// every result agrees bit for bit. So each inexact product is converted before it is
// added, which forbids the compiler to fuse the two.
//
// A point's distance follows from seven linear functions: its height over the plane, and
// for each edge how far it lies outside that edge and along it. Their values at a leaf's
// origin are found in float64, so float32 suffices within the leaf, however far off that is.
type Facet struct {
	// The longest edge leads from corner along u, and the third corner lies towards v.
	corner, u, v, normal vector
	length               float64
	// sides lead from the end and from the start of that edge to the third corner.
	sides  [2]struct{ u, v, length float64 }
	slopes Slopes
}

// Slopes has, for x, y and z, the steps of the seven functions: height, three times
// outside, three times along. They have 21 bits, so their products with 0 to 7 are exact.
type Slopes [3][7]float32

// vector is no array, so that it stays in registers.
type vector struct{ x, y, z float64 }

func vectorOf(p *[3]float64) vector { return vector{p[0], p[1], p[2]} }

func mix(a, b, c, d float64) float64 { return float64(a*b) + float64(c*d) }
func dot(a, b vector) float64        { return mix(a.x, b.x, a.y, b.y) + float64(a.z*b.z) }
func less(a, b vector) vector        { return vector{a.x - b.x, a.y - b.y, a.z - b.z} }

func cross(a, b vector) vector {
	return vector{mix(a.y, b.z, -a.z, b.y), mix(a.z, b.x, -a.x, b.z), mix(a.x, b.y, -a.y, b.x)}
}

// tiny is a length in voxels that has no direction worth keeping.
const tiny = 0x1p-30

// direction returns a unit vector along a, or along x if a is tiny, and a's length.
func direction(a vector) (vector, float64) {
	length := math.Sqrt(dot(a, a))
	if length < tiny {
		return vector{1, 0, 0}, 0
	}
	return vector{a.x / length, a.y / length, a.z / length}, length
}

// Set makes f the facet of a triangle, which may be a segment or a point.
func (f *Facet) Set(corners *[3][3]float64) {
	start, longest := 0, -1.0
	for k := range corners {
		if edge := less(vectorOf(&corners[(k+1)%3]), vectorOf(&corners[k])); dot(edge, edge) > longest {
			start, longest = k, dot(edge, edge)
		}
	}
	f.corner = vectorOf(&corners[start])
	f.u, f.length = direction(less(vectorOf(&corners[(start+1)%3]), f.corner))
	third := less(vectorOf(&corners[(start+2)%3]), f.corner)
	var height float64
	if f.v, height = direction(cross(cross(f.u, third), f.u)); height == 0 {
		f.v, _ = direction(cross(f.u, axisAcross(f.u)))
	}
	f.normal = cross(f.u, f.v)
	for k, from := range [...]float64{f.length, 0} {
		side, length := direction(vector{dot(third, f.u) - from, height, 0})
		if length == 0 && k == 0 {
			side.x = -1
		}
		f.sides[k].u, f.sides[k].v, f.sides[k].length = side.x, side.y, length
	}
	for axis, step := range [...]vector{{f.u.x, f.v.x, f.normal.x}, {f.u.y, f.v.y, f.normal.y}, {f.u.z, f.v.z, f.normal.z}} {
		var slopes [7]float64
		f.functions(&slopes, step.x, step.y, step.z, 0)
		for k, slope := range &slopes {
			f.slopes[axis][k] = float32(math.Floor(float64(slope*0x1p20)+0.5) * 0x1p-20)
		}
	}
}

// axisAcross returns an axis that is far from parallel to a unit vector.
func axisAcross(u vector) vector {
	if math.Abs(u.x) < 0.5 {
		return vector{1, 0, 0}
	}
	return vector{0, 1, 0}
}

// functions gives the seven at a position in the facet's frame, whose first edge is so long.
func (f *Facet) functions(out *[7]float64, u, v, height, length float64) {
	b, a, past := &f.sides[0], &f.sides[1], u-length
	out[0] = height
	out[1], out[2], out[3] = -v, mix(past, b.v, -v, b.u), mix(v, a.u, -u, a.v)
	out[4], out[5], out[6] = u, mix(past, b.u, v, b.v), mix(u, a.u, v, a.v)
}

func (f *Facet) functionsAt(out *[7]float64, x, y, z float64) {
	to := less(vector{x, y, z}, f.corner)
	f.functions(out, dot(to, f.u), dot(to, f.v), dot(to, f.normal), f.length)
}

// Near returns the squared distance to the centre of a cube, whose voxels lie up to half
// from it on each axis. It reports false if none of them is within reach.
func (f *Facet) Near(centre *[3]float64, half, reach float64) (square float64, near bool) {
	var at [7]float64
	f.functionsAt(&at, centre[0], centre[1], centre[2])
	if math.Abs(at[0]) > reach+half*(math.Abs(f.normal.x)+math.Abs(f.normal.y)+math.Abs(f.normal.z)) {
		return 0, false
	}
	if at[1] > 0 || at[2] > 0 || at[3] > 0 || at[4] < 0 || at[4] > f.length {
		square = math.MaxFloat64
		for k, length := range [...]float64{f.length, f.sides[0].length, f.sides[1].length} {
			// This is the overshoot past either end, without a branch.
			beyond := (math.Abs(at[4+k]) + math.Abs(at[4+k]-length) - length) / 2
			if toEdge := at[1+k]*at[1+k] + beyond*beyond; toEdge < square {
				square = toEdge
			}
		}
	}
	square += at[0] * at[0]
	reach += half * Sqrt3
	return square, square <= reach*reach
}

// Sqrt3 is a little more than the diagonal of a unit cube.
const Sqrt3 = 1.7320508076

// Squares has a squared distance for each voxel of a leaf.
type Squares [layout.LeafSlots]float32

// Sweep is a facet as one leaf sees it.
type Sweep struct {
	// Starts has the height and the three distances outside, at the leaf's origin.
	Starts [4]float32
	// Edge k spans [Low[k], High[k]] of a function along it that is 0 at the leaf's origin.
	Low, High [3]float32
	// The rows along z to visit are those of these x and y, ends included.
	FirstX, LastX, FirstY, LastY int
}

// Sweep lowers the squares of the leaf at origin to those of the facet, at least within a box.
func (p *Path) Sweep(squares *Squares, s *Sweep, f *Facet, origin *layout.Coord, box *layout.Box) {
	var at [7]float64
	f.functionsAt(&at, float64(origin[0]), float64(origin[1]), float64(origin[2]))
	s.Starts[0], s.Starts[1], s.Starts[2], s.Starts[3] = float32(at[0]), float32(at[1]), float32(at[2]), float32(at[3])
	s.Low[0], s.Low[1], s.Low[2] = float32(-at[4]), float32(-at[5]), float32(-at[6])
	s.High[0], s.High[1], s.High[2] = float32(f.length-at[4]), float32(f.sides[0].length-at[5]), float32(f.sides[1].length-at[6])
	s.FirstX, s.LastX = max(int(box.Min[0])-int(origin[0]), 0), min(int(box.Max[0])-int(origin[0]), 7)
	s.FirstY, s.LastY = max(int(box.Min[1])-int(origin[1]), 0), min(int(box.Max[1])-int(origin[1]), 7)
	p.sweep(squares, &f.slopes, s)
}

func sweep(squares *Squares, slopes *Slopes, s *Sweep) {
	var starts, row [7]float32
	copy(starts[:], s.Starts[:])
	for y := s.FirstY; y <= s.LastY; y++ {
		for z := range 8 {
			for k := range row {
				row[k] = starts[k] + slopes[2][k]*float32(z) + slopes[1][k]*float32(y)
			}
			for x := s.FirstX; x <= s.LastX; x++ {
				steps := float32(x)
				edge := func(k int) (outside, beyond, square float32) {
					outside, along := row[1+k]+slopes[0][1+k]*steps, row[4+k]+slopes[0][4+k]*steps
					beyond = along - min(max(along, s.Low[k]), s.High[k])
					beyond = float32(beyond * beyond)
					return outside, beyond, float32(outside*outside) + beyond
				}
				// Rounding could stretch a sharp tip, were it not for the longest edge's ends.
				outside0, beyond, square0 := edge(0)
				outside1, _, square1 := edge(1)
				outside2, _, square2 := edge(2)
				height := row[0] + slopes[0][0]*steps
				square := float32(height * height)
				if max(outside0, outside1, outside2, beyond) > 0 {
					square += min(square0, square1, square2)
				}
				least := &squares[(x<<6|y<<3|z)%layout.LeafSlots]
				*least = min(*least, square)
			}
		}
	}
}

// Within finds the voxels whose squares are at most limit.
func (p *Path) Within(out *layout.Mask, squares *Squares, limit float32) {
	p.within(out, squares, limit)
}

func within(out *layout.Mask, squares *Squares, limit float32) {
	*out = layout.Mask{}
	for slot, square := range squares {
		if square <= limit {
			out[slot/64] |= 1 << (slot % 64)
		}
	}
}
