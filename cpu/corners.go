package cpu

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
)

type float = kernel.Float

const (
	// cellsAtOnce is how many points go down the tree together, so that their cache misses overlap.
	cellsAtOnce = 128
	// The rows of cellsInUse points are used while those of the next arrive. A
	// processor drops the prefetches of many more.
	cellsInUse = 8
	// It finds the rest of a long row by itself.
	prefetchedBytes = 512
)

// sampler is one goroutine's means to find the rows that points of a grid read.
// Both kinds of nearest leave theirs in corner 0.
type sampler struct {
	cells [cellsAtOnce]kernel.Cell
	*field
	*locator
	path    *kernel.Path
	how     backend.Interpolation
	placer  kernel.Placer
	samples kernel.Samples
	sidecar kernel.Sidecar
	mixer   kernel.Mixer

	// These are made when a value grid, or floats of 16 bits, first need them.
	stored *storedRoom
	halves *halfRoom
}

// eachCells shares out points, and passes on the cells of at most cellsInUse at a time, from a row on.
func (j job) eachCells(f *backend.Field, points backend.Positions, how backend.Interpolation, use func(s *sampler, cells []kernel.Cell, row int)) error {
	all, grain, size := newFields(f), cellGrain(f), min(f.Values.RowSize(), prefetchedBytes)
	locators, err := j.hireLocators(points.XYZ.Rows, grain)
	if err != nil {
		return err
	}
	samplers, mixer := make([]*sampler, len(locators)), j.path.Mixer(f.Values.Scalar == backend.Float64, how == backend.Gradient)
	xyz, pitch, double := backend.Elements[byte](points.XYZ), points.XYZ.Pitch(), points.XYZ.Scalar == backend.Float64
	return j.eachSpan(points.Offsets, grain, func(worker, grid, from, to int) error {
		if samplers[worker] == nil {
			samplers[worker] = &sampler{locator: &locators[worker], path: j.path, how: how, mixer: mixer}
		}
		s := samplers[worker]
		s.field = all.open(grid)
		s.sidecar = kernel.Sidecar{Rows: s.rows, Background: s.background, Pitch: s.pitch}
		s.placer.Set(&points.Maps[grid], how == backend.Nearest)
		s.samples.SetInverse(&points.Maps[grid].F64.Inverse)
		for from < to {
			cells := s.path.Place(s.cells[:min(to-from, cellsAtOnce)], &s.Block, kernel.Rows{Bytes: xyz[from*pitch:], Pitch: pitch}, double, &s.placer)
			s.findRows(cells, grid)
			for some := cells[:0]; len(some)+len(cells) > 0; {
				next := cells[:min(len(cells), cellsInUse)]
				kernel.PrefetchRows(next, size, isNearest(how))
				if len(some) > 0 {
					use(s, some, from)
				}
				from, some, cells = from+len(some), next, cells[len(next):]
			}
		}
		return nil
	})
}

func cellGrain(f *backend.Field) int { return max(1, min(grainPoints/2, 8*grainPoints/f.Values.Width)) }

func isNearest(how backend.Interpolation) bool {
	return how == backend.Nearest || how == backend.NearestActive
}

// findRows sets the corners of the cells that have just been placed.
func (s *sampler) findRows(cells []kernel.Cell, grid int) {
	if s.hasSidecar {
		s.descend(s.path, &s.own, grid)
		s.path.FindRows(cells, &s.Search, s.own.leaves, &s.sidecar, s.how == backend.Nearest)
	} else {
		s.findStored(cells, grid)
	}
	for i := range cells {
		c := &cells[i]
		for outside := ^c.Inside; outside != 0; outside &= outside - 1 {
			c.Corners[bits.TrailingZeros8(outside)%8], c.Active = s.background, c.Active&c.Inside
		}
		if s.how == backend.NearestActive {
			s.chooseNearest(c)
		}
	}
}

// chooseNearest moves a cell's nearest active corner, or else the background, to corner 0.
func (s *sampler) chooseNearest(c *kernel.Cell) {
	nearest, least := s.background, math.Inf(1)
	for rest := c.Active; rest != 0; rest &= rest - 1 {
		// The way to a corner is the share of the one opposite.
		k := bits.TrailingZeros8(rest) % 8
		dx, dy, dz := c.Shares[0][^k>>2&1], c.Shares[1][^k>>1&1], c.Shares[2][^k&1]
		if distance := float64(dx*dx) + float64(dy*dy) + float64(dz*dz); distance <= least { // the conversions forbid fusing
			nearest, least = c.Corners[k], distance
		}
	}
	c.Corners[0], c.Active = nearest, min(c.Active, 1)
}

// over points the sampler's Samples at some rows, for a field of some width.
func (s *sampler) over(rows unsafe.Pointer, pitch, width int) *kernel.Samples {
	s.samples.Rows, s.samples.Pitch, s.samples.Width = rows, pitch, width
	return &s.samples
}

// partsOf returns how many numbers a sample has for each column of the field.
func partsOf(how backend.Interpolation) int {
	if how == backend.Gradient {
		return 3
	}
	return 1
}
