package model

import (
	"cmp"
	"math"
	"slices"
)

// Ray is a ray in index space, moved by half a voxel so that voxel i covers [i, i+1).
type Ray struct{ start, speed [3]float64 }

// Hit is a voxel, and when a ray is in it.
type Hit struct {
	Voxel  Voxel
	T0, T1 float64
}

// NewRay returns the ray of a world origin and direction.
func NewRay(m Map, origin, direction [3]float64) (r Ray) {
	for i, entry := range m.F64.Inverse {
		r.start[i/3] += product(origin[i%3]-m.F64.Translation[i%3], entry)
		r.speed[i/3] += product(direction[i%3], entry)
	}
	r.start = [3]float64{r.start[0] + 0.5, r.start[1] + 0.5, r.start[2] + 0.5}
	return r
}

func (r Ray) exists() bool {
	return r.speed != [3]float64{} && isFinite(r.start[0], r.start[1], r.start[2]) && isFinite(r.speed[0], r.speed[1], r.speed[2])
}

// between returns when the ray is in the slab of one coordinate.
func (r Ray) between(axis int, c int64) (from, to float64) {
	if r.speed[axis] == 0 {
		if math.Floor(r.start[axis]) == float64(c) {
			return math.Inf(-1), math.Inf(1)
		}
		return math.Inf(1), math.Inf(-1)
	}
	a, b := (float64(c)-r.start[axis])/r.speed[axis], (float64(c+1)-r.start[axis])/r.speed[axis]
	return min(a, b), max(a, b)
}

// Hits tries the ray on each voxel, and sorts those that it spends time in.
func (r Ray) Hits(voxels []Voxel) (hits []Hit) {
	for _, v := range voxels {
		hit := Hit{v, 0, math.Inf(1)}
		for axis, c := range v {
			from, to := r.between(axis, int64(c))
			hit.T0, hit.T1 = max(hit.T0, from), min(hit.T1, to)
		}
		if hit.T0 < hit.T1 && r.exists() {
			hits = append(hits, hit)
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Compare(a.T0, b.T0) })
	return hits
}

// Walk is Hits by a plain DDA, a voxel at a time, for active voxels that lie in a
// box. The ray must start near that box.
func (r Ray) Walk(box Box, isActive func(Voxel) bool) (hits []Hit) {
	var at wide
	for axis, start := range r.start {
		at[axis] = int64(math.Floor(start))
	}
	for t := 0.0; r.exists() && !math.IsInf(t, 1); {
		axis, leave := 0, math.Inf(1)
		for a, c := range at {
			if c < int64(box.Min[a]) && r.speed[a] <= 0 || c > int64(box.Max[a]) && r.speed[a] >= 0 {
				return hits
			}
			if _, to := r.between(a, c); to < leave {
				axis, leave = a, to
			}
		}
		if v, ok := narrow(at); ok && leave > t && isActive(v) {
			hits = append(hits, Hit{v, t, leave})
		}
		t, at[axis] = max(t, leave), at[axis]+int64(math.Copysign(1, r.speed[axis]))
	}
	return hits
}

// Segments joins the hits that touch.
func Segments(hits []Hit) (segments []Hit) {
	for i, hit := range hits {
		if i > 0 && hits[i-1].T1 == hit.T0 {
			segments[len(segments)-1].T1 = hit.T1
		} else {
			segments = append(segments, hit)
		}
	}
	return segments
}

// Lasting leaves out the hits that are shorter than epsilon.
func Lasting(hits []Hit, epsilon float64) []Hit {
	return slices.DeleteFunc(slices.Clone(hits), func(h Hit) bool { return h.T1-h.T0 < epsilon })
}

// ZeroCrossing returns where a field of single floats first changes sign along some hits, or -1.
func (f *Field) ZeroCrossing(hits []Hit) float64 {
	value := func(h Hit) float64 {
		row, _ := f.At(h.Voxel)
		return f.Float(row[0])
	}
	positive := slices.IndexFunc(hits, func(h Hit) bool { return value(h) > 0 })
	negative := slices.IndexFunc(hits, func(h Hit) bool { return value(h) < 0 })
	if positive < 0 || negative < 0 {
		return -1
	}
	a, b := hits[max(positive, negative)-1], hits[max(positive, negative)]
	from, to := (a.T0+a.T1)/2, (b.T0+b.T1)/2
	if t := from + product(value(a)/(value(a)-value(b)), to-from); a.T1 == b.T0 && isFinite(t, 0, 0) {
		return t
	}
	return b.T0
}
