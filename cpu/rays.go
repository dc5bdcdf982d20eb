package cpu

import (
	"math"

	"github.com/voxtree/voxtree/internal/backend"
)

// grainRays is small, since one ray may cross many nodes.
const grainRays = 256

// eachRay shares out rays, and passes on the march of each that is wanted.
func (h *host) eachRay(call *backend.Call, f *backend.Field, rays *backend.Rays, wanted func(ray int) bool, follow func(m *march, ray int)) error {
	j := h.begin(call)
	defer j.end()
	all, origins, directions := newFields(f), vectorsOf(rays.Origins), vectorsOf(rays.Directions)
	return j.eachSpan(rays.Offsets, grainRays, func(_, grid, from, to int) error {
		m := newMarch(all.open(grid))
		for ray := from; ray < to; ray++ {
			if wanted == nil || wanted(ray) {
				m.begin(origins(ray), directions(ray), &rays.Maps[grid].F64)
				follow(m, ray)
			}
		}
		return nil
	})
}

func vectorsOf(a backend.Array) func(row int) [3]float64 {
	if a.Scalar == backend.Float64 {
		wide := tableOf[float64](a)
		return func(row int) [3]float64 { return [3]float64(wide.row(row, 3)) }
	}
	narrow := tableOf[float32](a)
	return func(row int) [3]float64 {
		v := narrow.row(row, 3)
		return [3]float64{float64(v[0]), float64(v[1]), float64(v[2])}
	}
}

// hits calls keep for at most limit hits, and returns their number.
func (m *march) hits(rays *backend.Rays, limit int, keep func(n int, t0, t1 float64)) (n int) {
	for found := m.next(); found; {
		t0, t1 := m.t0, m.t
		if rays.Join {
			for found = m.next(); found && m.t0 == t1; found = m.next() {
				t1 = m.t
			}
		}
		if t1-t0 >= rays.Epsilon {
			keep(n, t0, t1)
			if n++; n == limit {
				break
			}
		}
		if !rays.Join {
			found = m.next()
		}
	}
	return n
}

func (h *host) CountHits(call *backend.Call, f backend.Field, rays backend.Rays, offsets backend.Array) (total int, err error) {
	counts := backend.Elements[int64](offsets)
	counts[0] = 0
	err = h.eachRay(call, &f, &rays, nil, func(m *march, ray int) {
		counts[ray+1] = int64(m.hits(&rays, rays.Limit, func(int, float64, float64) {}))
	})
	if err != nil {
		return 0, err
	}
	for i, n := range counts {
		total += int(n)
		counts[i] = int64(total)
	}
	return total, nil
}

func (h *host) ListHits(call *backend.Call, f backend.Field, rays backend.Rays, hits backend.Hits) error {
	offsets, times := backend.Elements[int64](hits.Offsets), backend.Elements[float64](hits.Times)
	voxels, indexes := backend.Elements[int32](hits.Voxels), backend.Elements[int64](hits.Indexes)
	return h.eachRay(call, &f, &rays, func(ray int) bool { return offsets[ray] < offsets[ray+1] }, func(m *march, ray int) {
		first, base := int(offsets[ray]), 0
		if hits.Global {
			base = m.firstRow
		}
		m.hits(&rays, int(offsets[ray+1])-first, func(n int, t0, t1 float64) {
			row := first + n
			if times[2*row], times[2*row+1] = t0, t1; !rays.Join {
				voxels[3*row], voxels[3*row+1], voxels[3*row+2] = m.x, m.y, m.z
				indexes[row] = int64(base + indexIn(m.spot.Leaf, slotInLeaf(m.x, m.y, m.z)))
			}
		})
	})
}

func (h *host) ZeroCrossings(call *backend.Call, f backend.Field, rays backend.Rays, times backend.Array) error {
	result, cross := tableOf[float64](times), zeroCrossing[float32]
	if f.Values.Scalar == backend.Float64 {
		cross = zeroCrossing[float64]
	}
	return h.eachRay(call, &f, &rays, nil, func(m *march, ray int) { result.row(ray, 1)[0] = cross(m, rays.Epsilon) })
}

func zeroCrossing[V float](m *march, epsilon float64) float64 {
	// signed is the first value that has a sign. The rest describe the hit before this one.
	var signed, before, middleBefore float64
	for endBefore := -1.0; m.next(); {
		if m.t-m.t0 < epsilon {
			continue
		}
		value, middle := float64(*(*V)(m.row(m.spot, slotInLeaf(m.x, m.y, m.z), &m.decoded))), float64((m.t0+m.t)*0.5)
		if signed > 0 && value < 0 || signed < 0 && value > 0 {
			t := middleBefore + float64(before/(before-value)*(middle-middleBefore)) // the conversion forbids fusing
			if endBefore == m.t0 && math.Abs(t) <= math.MaxFloat64 {
				return t
			}
			return m.t0
		}
		if signed == 0 && !math.IsNaN(value) {
			signed = value
		}
		before, middleBefore, endBefore = value, middle, m.t
	}
	return -1
}
