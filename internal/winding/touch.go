package winding

import (
	"math"
	"math/bits"
	"slices"
)

// Touches calls touch for the pairs of faces that may meet or come within gap of each other, other
// than at the corners that they share. It takes the faces of one node, and pairs them with each
// other and with those of later nodes. It returns its work, in comparisons of boxes.
func (t *Tree) Touches(node int, gap float64, touch func(a, b *Face)) (work int) {
	const workOfAPair = 10
	own := t.facesOf(uint32(node))
	if len(own) == 0 {
		return 0
	}
	var boxes [facesPerNode]Bounds
	for k := range own {
		boxes[k] = own[k].bounds().grown(gap)
	}
	around := t.Nodes[node].Bounds.grown(gap)
	for i, end := uint32(0), t.end(); i < end; {
		if n := &t.Nodes[i]; n.Next <= uint32(node) || !n.Bounds.meets(&around) {
			i = n.Next
			continue
		}
		others := t.facesOf(i)
		for j := range others {
			box, partners := others[j].bounds(), own
			if i == uint32(node) {
				partners = own[:j]
			} else if work++; !box.meets(&around) {
				continue
			}
			for k := range partners {
				if work++; !boxes[k].meets(&box) {
					continue
				}
				if work += workOfAPair; !areApart(&own[k].Triangle, &others[j].Triangle, gap) {
					touch(&own[k], &others[j])
				}
			}
		}
		i++
	}
	return work
}

// areApart looks for a plane between two triangles, on which lie only the corners that they share.
// It tries the likely ones, so it may miss one.
func areApart(a, b *Triangle, gap float64) bool {
	as0, as1, as2 := a.cornersAt(&b[0]), a.cornersAt(&b[1]), a.cornersAt(&b[2])
	ofA, ofB := as0|as1|as2, (as0+7)>>3|(as1+7)>>3<<1|(as2+7)>>3<<2 // a bit for each shared corner
	switch {
	case ofA == 7 || ofB == 7:
		return false
	case a.fencesOff(b, ofA, ofB, gap) || b.fencesOff(a, ofB, ofA, gap):
		return true
	case ofA != 0:
		return bits.OnesCount(ofA) == 1 && pointApart(a, b, bits.TrailingZeros(ofA), bits.TrailingZeros(ofB), gap)
	}
	for i := range 9 {
		if apartAlong(a, b, a[(i/3+1)%3].Minus(a[i/3]).Cross(b[(i+1)%3].Minus(b[i%3])), gap) {
			return true
		}
	}
	return false
}

// cornersAt returns a bit for each corner that is p. It takes no branch, which would be hard to foresee.
func (t *Triangle) cornersAt(p *Vec) uint {
	x, y, z := math.Float64bits(p.X), math.Float64bits(p.Y), math.Float64bits(p.Z)
	is := func(c *Vec) uint {
		differs := (math.Float64bits(c.X) ^ x) | (math.Float64bits(c.Y) ^ y) | (math.Float64bits(c.Z) ^ z)
		return uint(^(differs | -differs) >> 63)
	}
	return is(&t[0]) | is(&t[1])<<1 | is(&t[2])<<2
}

// fencesOff tries the triangle's own plane, and those that stand upright on its edges.
func (t *Triangle) fencesOff(other *Triangle, shared, sharedOfOther uint, gap float64) bool {
	isBeyond := func(from, direction Vec) bool {
		least := gap * gap * direction.Dot(direction)
		for k := range other {
			if height := other[k].Minus(from).Dot(direction); sharedOfOther>>k&1 == 0 && (height <= 0 || height*height <= least) {
				return false
			}
		}
		return true
	}
	normal := t.Normal()
	for k, from := range [...]int{1, 2, 0} { // the edge that faces corner k
		if shared>>k&1 == 0 && isBeyond(t[from], t[3-k-from].Minus(t[from]).Cross(normal)) {
			return true
		}
	}
	return isBeyond(t[0], normal) || isBeyond(t[0], normal.Times(-1))
}

// pointApart looks for a way that leads from a shared corner into one triangle and away from
// the other. It turns a first guess towards each edge that disagrees.
func pointApart(a, b *Triangle, cornerOfA, cornerOfB int, gap float64) bool {
	const tries = 8
	tip := a[cornerOfA]
	edges := [...]Vec{a[(cornerOfA+1)%3].Minus(tip), a[(cornerOfA+2)%3].Minus(tip), tip.Minus(b[(cornerOfB+1)%3]), tip.Minus(b[(cornerOfB+2)%3])}
	way := edges[0].unit().Plus(edges[1].unit()).Plus(edges[2].unit()).Plus(edges[3].unit())
	for range tries {
		least := gap * way.Length()
		wrong := slices.IndexFunc(edges[:], func(edge Vec) bool { return !(way.Dot(edge) > least) })
		if wrong < 0 {
			return true
		}
		way = way.Plus(edges[wrong].unit().Times(0.5))
	}
	return false
}

// apartAlong reports whether the shadows of two triangles on a line leave a gap.
func apartAlong(a, b *Triangle, line Vec, gap float64) bool {
	shadow := func(t *Triangle) (low, high float64) {
		p, q, r := t[0].Minus(a[0]).Dot(line), t[1].Minus(a[0]).Dot(line), t[2].Minus(a[0]).Dot(line)
		return min(p, q, r), max(p, q, r)
	}
	lowA, highA := shadow(a)
	lowB, highB := shadow(b)
	return max(lowA-highB, lowB-highA) > gap*line.Length()
}

// NearLids calls visit for the faces below a node that a lid may pass within gap of. Near the
// others, the winding number passes a half only by its jumps at faces.
func (t *Tree) NearLids(node int, gap float64, visit func(*Face)) {
	for i, end := uint32(node), t.Nodes[node].Next; i < end; {
		n := &t.Nodes[i]
		first := &t.Faces[n.First]
		if drift := t.Drift(n.Centre, float64(n.Radius)+gap); drift < 0.5 && first.Area() > 0 {
			if _, margin := t.Turns(first.Centroid().Plus(first.Normal().unit().Times(gap/2)), nil); drift <= margin {
				i = n.Next
				continue
			}
		}
		faces := t.facesOf(i)
		for k := range faces {
			visit(&faces[k])
		}
		i++
	}
}

// Branches returns the highest nodes that have at most so many faces, or no children. Together they have all.
func (t *Tree) Branches(faces int) (nodes []int) {
	for i, end := uint32(0), t.end(); i < end; {
		if n := &t.Nodes[i]; n.Next == i+1 || int(t.Nodes[n.Next].First-n.First) <= faces {
			nodes, i = append(nodes, int(i)), n.Next
		} else {
			i++
		}
	}
	return nodes
}
