package model

import (
	"maps"
	"math"
)

// Extent is a number of voxels along x, y and z.
type Extent = [3]int

// wide is a voxel that may lie outside int32.
type wide = [3]int64

func widen(v Voxel) wide { return wide{int64(v[0]), int64(v[1]), int64(v[2])} }

func narrow(w wide) (Voxel, bool) {
	return Voxel{int32(w[0]), int32(w[1]), int32(w[2])}, min(w[0], w[1], w[2]) >= math.MinInt32 && max(w[0], w[1], w[2]) <= math.MaxInt32
}

func sum(a, b wide) wide { return wide{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

// offsets lists the box from low to high, x slowest and z fastest.
func offsets(low, high wide) (all []wide) {
	for x := low[0]; x <= high[0]; x++ {
		for y := low[1]; y <= high[1]; y++ {
			for z := low[2]; z <= high[2]; z++ {
				all = append(all, wide{x, y, z})
			}
		}
	}
	return all
}

// neighborhood lists 0 and the offsets of a voxel's 6, 18 or 26 neighbours.
func neighborhood(neighbors int) (all []wide) {
	steps := map[int]int64{6: 1, 18: 2, 26: 3}[neighbors]
	for _, d := range offsets(wide{-1, -1, -1}, wide{1, 1, 1}) {
		if d[0]*d[0]+d[1]*d[1]+d[2]*d[2] <= steps {
			all = append(all, d)
		}
	}
	return all
}

func floorDiv(a, b int64) int64 { return (a - (a%b+b)%b) / b }

// taps returns how far a kernel reaches below and above its centre.
func taps(kernel int) (below, above int64) { return int64(kernel-1) / 2, int64(kernel) / 2 }

// Where returns the voxels that pass a test.
func (s Set) Where(keep func(Voxel) bool) Set {
	kept := Set{}
	for v := range s {
		if keep(v) {
			kept.Add(v)
		}
	}
	return kept
}

// Union returns the voxels that are in s or in any of the others.
func (s Set) Union(others ...Set) Set {
	all := Set{}
	for _, one := range append([]Set{s}, others...) {
		maps.Copy(all, one)
	}
	return all
}

// Intersect returns the voxels that are in both sets.
func (s Set) Intersect(other Set) Set { return s.Where(other.Has) }

// Subtract returns the voxels of s that are not in other.
func (s Set) Subtract(other Set) Set { return s.Where(func(v Voxel) bool { return !other.Has(v) }) }

// Clip returns the voxels in a box.
func (s Set) Clip(b Box) Set {
	return s.Where(func(v Voxel) bool {
		return b.Min[0] <= v[0] && v[0] <= b.Max[0] && b.Min[1] <= v[1] && v[1] <= b.Max[1] && b.Min[2] <= v[2] && v[2] <= b.Max[2]
	})
}

func (s Set) holds(w wide) bool {
	v, ok := narrow(w)
	return ok && s.Has(v)
}

// Erode keeps the voxels whose neighbours are all active, some times over.
func (s Set) Erode(neighbors, steps int) Set {
	around := neighborhood(neighbors)
	for ; steps > 0 && len(s) > 0; steps-- {
		s = s.Where(func(v Voxel) bool {
			for _, d := range around {
				if !s.holds(sum(widen(v), d)) {
					return false
				}
			}
			return true
		})
	}
	return s
}

// Shrink keeps each v for which all of v + [low, high]³ is active. A box is the
// sum of its three edges, so it takes one axis at a time.
func (s Set) Shrink(low, high int) Set {
	for axis := range 3 {
		s = s.Where(func(v Voxel) bool {
			w := widen(v)
			for w[axis] += int64(low); w[axis] <= int64(v[axis])+int64(high); w[axis]++ {
				if !s.holds(w) {
					return false
				}
			}
			return true
		})
	}
	return s
}

// The operators below report false if a voxel of the result lies outside int32.

// Dilate adds every voxel's neighbours, some times over.
func (s Set) Dilate(neighbors, steps int) (Set, bool) {
	around := neighborhood(neighbors)
	for ; steps > 0 && len(s) > 0; steps-- {
		grown := make(Set, 2*len(s))
		for v := range s {
			for _, d := range around {
				near, ok := narrow(sum(widen(v), d))
				if !ok {
					return nil, false
				}
				grown.Add(near)
			}
		}
		s = grown
	}
	return s, true
}

// boxes replaces each voxel by the box whose edges span gives, an axis at a time.
func (s Set) boxes(span func(axis int, i int64) (from, to int64)) (Set, bool) {
	current := make(map[wide]struct{}, len(s))
	for v := range s {
		current[widen(v)] = struct{}{}
	}
	for axis := range 3 {
		next := make(map[wide]struct{}, len(current))
		for w := range current {
			from, to := span(axis, w[axis])
			for w[axis] = from; w[axis] <= to; w[axis]++ {
				next[w] = struct{}{}
			}
		}
		current = next
	}
	result := make(Set, len(current))
	for w := range current {
		v, ok := narrow(w)
		if !ok {
			return nil, false
		}
		result.Add(v)
	}
	return result, true
}

// Pad returns s + [low, high]³.
func (s Set) Pad(low, high int) (Set, bool) {
	return s.boxes(func(_ int, i int64) (int64, int64) { return i + int64(low), i + int64(high) })
}

// Refine returns f·s + [0, f-1].
func (s Set) Refine(f Extent) (Set, bool) {
	return s.boxes(func(axis int, i int64) (int64, int64) { return i * int64(f[axis]), (i+1)*int64(f[axis]) - 1 })
}

// Coarsen returns each floor(i / f).
func (s Set) Coarsen(f Extent) (Set, bool) {
	return s.boxes(func(axis int, i int64) (int64, int64) {
		c := floorDiv(i, int64(f[axis]))
		return c, c
	})
}

// Conv returns each c for which stride·c + tap is in s, for some tap of the kernel.
func (s Set) Conv(kernel, stride Extent) (Set, bool) {
	return s.boxes(func(axis int, i int64) (int64, int64) {
		below, above := taps(kernel[axis])
		return -floorDiv(above-i, int64(stride[axis])), floorDiv(i+below, int64(stride[axis]))
	})
}

// ConvTranspose returns stride·s + taps.
func (s Set) ConvTranspose(kernel, stride Extent) (Set, bool) {
	return s.boxes(func(axis int, i int64) (int64, int64) {
		below, above := taps(kernel[axis])
		return int64(stride[axis])*i - below, int64(stride[axis])*i + above
	})
}
