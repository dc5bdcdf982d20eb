package model

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// estimate is a float of a grid that may be off by a share of the largest key it describes.
type estimate struct {
	offset         int
	number         Number
	value, largest float64
}

func (n Number) bitsAt(bytes []byte) uint64 {
	var word [8]byte
	copy(word[:], bytes[:n.Size])
	return binary.LittleEndian.Uint64(word[:])
}

// accepts reports whether the grid's own figure will do.
func (e estimate) accepts(grid []byte) bool {
	got := e.number.Float(e.number.bitsAt(grid[e.offset:]))
	if math.IsNaN(e.largest) || math.IsInf(e.largest, 0) {
		return math.IsNaN(got) || math.IsInf(got, 0)
	}
	if e.number.Size == 4 {
		return math.Abs(got-e.value) <= 1e-6*e.largest+math.SmallestNonzeroFloat32
	}
	return math.Abs(got-e.value) <= 1e-12*e.largest+1e-150
}

// key returns the bits of the number by which a value compares.
func (t Type) key(value []byte) (key uint64) {
	if t.Width == 1 {
		return t.bitsAt(value)
	}
	for part := range slices.Chunk(value, t.Size) {
		x := t.Float(t.bitsAt(part))
		key = t.Round(t.Float(key) + t.Float(t.Round(float64(x*x))))
	}
	return key
}

// extreme returns the first value with the least key, or with a sign of -1 the greatest.
func (t Type) extreme(values [][]byte, sign int) []byte {
	return slices.MinFunc(values, func(a, b []byte) int {
		p, q := t.key(a), t.key(b)
		x, y := t.Float(p), t.Float(q)
		switch {
		case t.Class == Signed:
			return sign * cmp.Compare(int64(t.extend(p)), int64(t.extend(q)))
		case math.IsNaN(x) || math.IsNaN(y):
			return cmp.Compare(y, x) // by which a NaN is least, so here last
		}
		return sign * cmp.Compare(x, y)
	})
}

func (n *node) voxels() (count int) {
	for _, word := range n.mask {
		count += bits.OnesCount64(word)
	}
	for _, child := range n.children {
		count += child.voxels()
	}
	return count
}

// writeStatistics takes each node's from all the voxels below it. It leaves the estimates out.
func (g ValueGrid) writeStatistics(grid []byte, t tree) (estimates []estimate) {
	const flagsAt, hasMinMax, hasMoments = 20, 4, 8 + 16
	if !g.MinMax {
		return nil
	}
	if grid[flagsAt] |= hasMinMax; g.Moments {
		grid[flagsAt] |= hasMoments
	}
	f, size := g.Type, g.Type.ValueSize()
	for _, l := range []struct {
		nodes        []*node
		min, average int
	}{
		{t.leaves, leafMin, f.leafAverage}, {t.lowers, upperMin - lowerIsShorter, f.upperAverage - lowerIsShorter},
		{t.uppers, upperMin, f.upperAverage}, {[]*node{{offset: rootStart, children: t.uppers}}, f.background + size, f.rootAverage},
	} {
		rest := slices.Collect(slices.Chunk(g.Values, size))
		for _, n := range l.nodes {
			values := rest[:n.voxels()]
			if rest = rest[len(values):]; len(values) == 0 {
				values = [][]byte{g.Background}
			} else if g.Moments {
				estimates = append(estimates, f.moments(values, n.offset+l.average)...)
			}
			copy(grid[n.offset+l.min:], slices.Concat(f.extreme(values, 1), f.extreme(values, -1)))
		}
	}
	return estimates
}

func (t Type) moments(values [][]byte, offset int) []estimate {
	var mean, squares, largest float64
	for i, value := range values {
		key := t.Float(t.key(value))
		distance := key - mean
		mean += distance / float64(i+1)
		squares, largest = squares+distance*(key-mean), max(largest, math.Abs(key))
	}
	number := Number{Float, max(t.Size, 4)}
	return []estimate{{offset, number, mean, largest}, {offset + number.Size, number, math.Sqrt(squares / float64(len(values))), largest}}
}
