package solid

import "slices"

// side is one face's use of an edge. From the top: the edge's greater point in 32 bits,
// the face in 29, its corner at which the edge starts in 2, and whether that is the greater point.
type side uint64

func (s side) face() uint32   { return uint32(s) >> 3 }
func (s side) corner() side   { return s >> 1 & 3 }
func (s side) descends() bool { return s&1 != 0 }

// orient turns the faces of each patch the way that most of its area has, and finds the open edges.
func (f *finder) orient() error {
	var ends list[uint32] // of the sides whose lesser point is each one
	var sides list[side]
	var votes list[float64]
	defer ends.release(f.Memory)
	defer sides.release(f.Memory)
	defer votes.release(f.Memory)
	faces, agreed := f.faces.rows, true // while the mesh is closed, and no face needs turning
	err := f.listSides(&ends, &sides)
	if err == nil {
		err = f.eachEdge(ends.rows, sides.rows, func(sides []side) {
			agreed = agreed && len(sides) == 2 && sides[0].descends() != sides[1].descends()
			if len(sides) == 2 {
				a, b := sides[0], sides[1]
				faces[a.face()].neighbours[a.corner()], faces[b.face()].neighbours[b.corner()] = b.face(), a.face()
				f.join(a.face(), b.face(), a.descends() == b.descends())
			}
		})
	}
	for i := range faces {
		faces[i].patch, faces[i].flipped = f.root(uint32(i))
	}
	if err != nil || agreed {
		return err
	}
	if err := votes.zeroed(f.Memory, len(faces)); err != nil {
		return err
	}
	for i := range faces {
		votes.rows[faces[i].patch] += sign(faces[i].flipped) * f.triangles.rows[i].Area()
	}
	for i := range faces {
		faces[i].flipped = faces[i].flipped != (votes.rows[faces[i].patch] < 0)
	}
	return f.eachEdge(ends.rows, sides.rows, func(sides []side) {
		balance := 0.0
		for _, s := range sides {
			balance += sign(s.descends() != faces[s.face()].flipped)
		}
		for i := 0; i < len(sides) && balance != 0; i++ {
			faces[sides[i].face()].open |= 1 << sides[i].corner()
		}
	})
}

func sign(negative bool) float64 {
	if negative {
		return -1
	}
	return 1
}

// listSides sorts the sides by their edges.
func (f *finder) listSides(ends *list[uint32], sides *list[side]) error {
	eachSide := func(visit func(lesser uint32, s side)) {
		for i := range f.faces.rows {
			for k, own := 0, &f.faces.rows[i]; k < 3 && !own.isCollapsed(); k++ {
				from, to := own.points[k], own.points[(k+1)%3]
				visit(min(from, to), side(max(from, to))<<32|side(i)<<3|side(k)<<1|side((to-from)>>31))
			}
		}
	}
	if err := ends.zeroed(f.Memory, len(f.points.rows)); err != nil {
		return err
	}
	eachSide(func(lesser uint32, _ side) { ends.rows[lesser]++ })
	total := uint32(0)
	for point, count := range ends.rows {
		ends.rows[point], total = total, total+count
	}
	if err := sides.zeroed(f.Memory, int(total)); err != nil {
		return err
	}
	eachSide(func(lesser uint32, s side) {
		sides.rows[ends.rows[lesser]] = s
		ends.rows[lesser]++
	})
	return f.each(len(ends.rows), 16<<10, func(from, to int) error {
		for point := from; point < to; point++ {
			slices.Sort(sidesOf(ends.rows, sides.rows, point))
		}
		return nil
	})
}

func sidesOf(ends []uint32, sides []side, point int) []side {
	if point == 0 {
		return sides[:ends[0]]
	}
	return sides[ends[point-1]:ends[point]]
}

func (f *finder) eachEdge(ends []uint32, sides []side, visit func([]side)) error {
	for point := range ends {
		for rest := sidesOf(ends, sides, point); len(rest) > 0; {
			count := 1
			for count < len(rest) && rest[count]>>32 == rest[0]>>32 {
				count++
			}
			visit(rest[:count])
			rest = rest[count:]
		}
		if err := f.look(point); err != nil {
			return err
		}
	}
	return nil
}

// root returns the root of a face's patch, and whether the face is the other way round. It halves the path.
func (f *finder) root(i uint32) (root uint32, flipped bool) {
	for faces := f.faces.rows; faces[i].patch != i; i = faces[i].patch {
		own := &faces[i]
		parent := &faces[own.patch]
		own.patch, own.flipped = parent.patch, own.flipped != parent.flipped
		flipped = flipped != own.flipped
	}
	return i, flipped
}

// join makes one patch of those of two faces, which may be opposed.
func (f *finder) join(a, b uint32, opposed bool) {
	rootA, flippedA := f.root(a)
	rootB, flippedB := f.root(b)
	if rootA != rootB {
		later := &f.faces.rows[max(rootA, rootB)]
		later.patch, later.flipped = min(rootA, rootB), opposed != (flippedA != flippedB)
	}
}
