package cpu

import (
	"math"

	"github.com/voxtree/voxtree/internal/layout"
)

// track is a ray's motion along one axis. It is mirrored if need be, so that
// the ray never goes back; that keeps the borders of nodes where they are.
type track struct {
	start, speed float64
	// The ray is in cell until next, and leaves last, and so the grid, at exit.
	cell, last int64
	next, exit float64
	// mirror is -1 if cell stands for the voxel ^cell, and else 0.
	mirror int64
}

// time returns when the ray enters a cell. It never falls as the cell rises.
func (a *track) time(cell int64) float64 { return (float64(cell) - a.start) / a.speed }

func (a *track) voxel() int32 { return int32(a.cell ^ a.mirror) }

// aim starts a track before the voxels from low through high, and returns when it enters them.
func (a *track) aim(start, speed float64, low, high int32) float64 {
	*a = track{start: start, speed: math.Abs(speed), cell: int64(low), last: int64(high)}
	if speed < 0 {
		a.start, a.cell, a.last, a.mirror = -start, ^a.last, ^a.cell, -1
	} else if speed == 0 {
		a.start = math.Floor(start) + 0.5 // off every plane, so that each time is infinite
	}
	a.next, a.exit = a.time(a.cell+1), a.time(a.last+1)
	return a.time(a.cell)
}

// seek goes to the last cell that the ray enters by t, where next <= t < exit.
// Its guess only saves time: the answer is the one that single steps would give.
func (a *track) seek(t float64) {
	low, high := a.cell+1, a.last+1
	if a.cell, a.next = low, a.time(low+1); a.next > t {
		return
	}
	low, a.next = low+1, a.exit
	probe := int64(min(max(math.Floor(a.start+t*a.speed), float64(low)), float64(high)))
	for tries := 0; high-low > 1; tries++ {
		if tries > 2 {
			probe = (low + high) >> 1
		}
		probe = min(max(probe, low+1), high-1)
		if at := a.time(probe); at <= t {
			low = probe
		} else {
			high, a.next = probe, at
		}
	}
	a.cell = low
}

// march lists the active voxels along a ray. CUDA twin: csrc/march.cuh.
type march struct {
	*field
	bounds layout.Box
	tracks [3]track
	t, end float64
	// misses counts the empty cubes of the root since the ray last met a tile.
	misses int

	// The voxel that the ray was last in. After a hit it was there from t0 to t.
	x, y, z int32
	spot    layout.Spot
	t0      float64
	decoded uint64 // room for its value
}

func newMarch(f *field) *march {
	m := &march{field: f, bounds: layout.RootBox(f.grid)}
	if layout.At[layout.Header](f.grid, 0).Flags&layout.FlagHasBoxes == 0 {
		m.bounds.Min, m.bounds.Max = layout.EmptyBox().Max, layout.EmptyBox().Min
	}
	return m
}

func (m *march) begin(origin, direction [3]float64, to *layout.Affine[float64]) {
	x, y, z := origin[0]-to.Translation[0], origin[1]-to.Translation[1], origin[2]-to.Translation[2]
	t, end, moves, finite := 0.0, math.Inf(1), false, true
	for axis := range m.tracks {
		// The conversions forbid fusing.
		r, a := to.Inverse[3*axis:][:3], &m.tracks[axis]
		start := float64(x*r[0]) + float64(y*r[1]) + float64(z*r[2]) + 0.5
		speed := float64(direction[0]*r[0]) + float64(direction[1]*r[1]) + float64(direction[2]*r[2])
		moves, finite = moves || speed != 0, finite && math.Abs(start) <= math.MaxFloat64 && math.Abs(speed) <= math.MaxFloat64
		t = max(t, a.aim(start, speed, m.bounds.Min[axis], m.bounds.Max[axis]))
		end = min(end, a.exit)
	}
	if !moves || !finite || m.bounds.IsEmpty() {
		t, end = 0, 0
	}
	m.end, m.misses, m.spot = end, 0, layout.Spot{}
	m.advance(t)
}

func (m *march) advance(t float64) {
	if m.t = t; t >= m.end {
		return
	}
	for axis := range m.tracks {
		if a := &m.tracks[axis]; a.next <= t {
			a.seek(t)
		}
	}
}

// next goes through the next active voxel, and reports whether there was one.
func (m *march) next() bool {
	a, b, c := &m.tracks[0], &m.tracks[1], &m.tracks[2]
	for m.t < m.end {
		x, y, z := a.voxel(), b.voxel(), c.voxel()
		if m.spot.Leaf == nil || ((x^m.x)|(y^m.y)|(z^m.z))>>layout.LeafShift != 0 {
			m.spot = m.find(x, y, z)
		}
		m.x, m.y, m.z, m.t0 = x, y, z, m.t
		if m.spot.Leaf == nil && !m.spot.TileIsActive {
			m.advance(m.skip())
			continue
		}
		m.advance(earliest(a.next, b.next, c.next))
		if isActiveIn(m.spot, slotInLeaf(x, y, z)) {
			return true
		}
	}
	return false
}

// earliest is min without its care for NaN and -0.
func earliest(a, b, c float64) float64 {
	if b < a {
		a = b
	}
	if c < a {
		return c
	}
	return a
}

// skip returns when the ray leaves the empty space that it is in. Once steps
// through the root have cost as much as a look at each of its tiles, it takes that look.
func (m *march) skip() float64 {
	if m.spot.Shift < layout.UpperShift {
		m.misses = 0
	} else if m.misses++; m.misses > m.any.RootTiles() {
		return m.nextTile()
	}
	return m.crossEmpty(m.spot.Shift)
}

// crossEmpty returns when the ray leaves its empty node and, below the root, those
// of the same size that follow. It steps by whole nodes, at one division each.
func (m *march) crossEmpty(shift int) float64 {
	a, b, c, edge := &m.tracks[0], &m.tracks[1], &m.tracks[2], int64(1)<<shift
	x, y, z := a.cell|(edge-1), b.cell|(edge-1), c.cell|(edge-1) // the node's last cell
	tx, ty, tz := a.time(x+1), b.time(y+1), c.time(z+1)
	for {
		t := earliest(tx, ty, tz)
		switch {
		case t >= m.end || shift == layout.UpperShift:
			return t
		case t == tx:
			x += edge
			tx = a.time(x + 1)
		case t == ty:
			y += edge
			ty = b.time(y + 1)
		default:
			z += edge
			tz = c.time(z + 1)
		}
		if spot := m.find(int32(x^a.mirror), int32(y^b.mirror), int32(z^c.mirror)); spot.Leaf != nil || spot.TileIsActive || spot.Shift != shift {
			return t
		}
	}
}

// nextTile returns when the ray next enters a root tile.
func (m *march) nextTile() float64 {
	const edge = 1 << layout.UpperShift
	m.misses = 0
	first := m.end
	for i := range m.any.RootTiles() {
		enter, leave := 0.0, math.Inf(1)
		for axis, origin := range m.any.RootTileOrigin(i) {
			a := &m.tracks[axis]
			cell := (int64(origin) ^ a.mirror) &^ (edge - 1)
			enter, leave = max(enter, a.time(cell)), min(leave, a.time(cell+edge))
		}
		if enter > m.t && enter < leave {
			first = min(first, enter)
		}
	}
	return first
}
