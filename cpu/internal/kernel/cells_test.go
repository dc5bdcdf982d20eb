package kernel

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

func checkPlacing[P Float](t *testing.T, p *Path, r *rand.Rand, n int) {
	size, stride := int(unsafe.Sizeof(P(0))), 3+r.IntN(3)
	values := make([]P, (n-1)*stride+3)
	for i := range values {
		switch values[i] = P(r.NormFloat64() * math.Exp2(r.Float64()*24)); {
		case r.IntN(32) == 0:
			values[i] = P(hardValues[r.IntN(len(hardValues))])
		case r.IntN(4) < n%4: // such cells fill the block early
			values[i] = P(8*r.IntN(9)) - 0.25
		}
	}
	points := Rows{atPageEnd(t, bytesOf(values)), stride * size}
	for k := range 2 * len(testMaps) {
		var placer Placer
		placer.Set(&testMaps[k/2], k%2 == 1)
		gotBlock, wantBlock := walk(r, 9), walk(r, 1)
		got := p.Place(make([]Cell, n), gotBlock, points, size == 8, &placer)
		want := portable.Place(make([]Cell, n), wantBlock, points, size == 8, &placer)
		wantEqual(t, "cells", bytesOf(got), bytesOf(want))
		wantEqual(t, "voxels", voxelsOf(gotBlock), voxelsOf(wantBlock))
		if len(got) < n && gotBlock.N <= BlockSize-8 {
			t.Fatalf("%d of %d points are placed, though the block has only %d voxels", len(got), n, gotBlock.N)
		}
		for i := 0; k == 0 && i < len(got); i++ {
			checkCorners(t, &got[i], gotBlock, values[i*stride:][:3])
		}
	}
}

// checkCorners holds a cell to its position in index space.
func checkCorners[P Float](t *testing.T, c *Cell, b *Block, position []P) {
	for k := range 8 {
		var corner [3]float64
		for axis, u := range position {
			corner[axis] = math.Floor(float64(u)) + float64(k>>(2-axis)&1)
		}
		want, inside := layout.Round(corner)
		if c.Inside>>k&1 != 0 != inside || inside && (!sameLeaf(b.Voxel(c.Probe(k)), want) || c.Slot(k) != layout.LeafSlot(want)) {
			t.Fatalf("corner %d at %v is slot %d near %v, and the corners inside are %#x", k, position, c.Slot(k), b.Voxel(c.Probe(k)), c.Inside)
		}
	}
}

func TestPlace(t *testing.T) {
	eachPath(t, checkPlacing[float32])
	eachPath(t, checkPlacing[float64])
}

// randomCells returns up to n cells, whose leaves b lists.
func randomCells(r *rand.Rand, n int, b *Block, nearest bool) []Cell {
	var placer Placer
	placer.Set(&testMaps[0], nearest)
	points := make([]float64, 3*n)
	for i := range points {
		points[i] = 16 * r.Float64()
	}
	return portable.Place(make([]Cell, n), b, Rows{bytesOf(points), 24}, true, &placer)
}

// guardedCopy is atPageEnd for any elements.
func guardedCopy[T any](t *testing.T, elements []T) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&atPageEnd(t, bytesOf(elements))[0])), len(elements))
}

func TestFindRows(t *testing.T) {
	const pitch = 3
	rows := make([]byte, pitch*(4*layout.LeafSlots+1))
	sidecar := Sidecar{Rows: unsafe.Pointer(&rows[pitch]), Background: unsafe.Pointer(&rows[0]), Pitch: pitch}
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		leaves, s, nearest := guardedCopy(t, junk[layout.Leaf](r, 4)), &junk[Search](r, 1)[0], n%5 == 0
		for i := range leaves {
			leaf, count := &leaves[i], 0
			leaf.First, leaf.Counts = uint64(1+i*layout.LeafSlots), 0
			for x, word := range leaf.Mask[:7] {
				count += bits.OnesCount64(word)
				leaf.Counts |= uint64(count) << (9 * x)
			}
		}
		cells := randomCells(r, n, &s.Block, nearest)
		var found [BlockSize]*layout.Leaf
		for i := range s.N {
			s.Links[i], found[i] = 0, new(layout.Leaf)
			if leaf := r.IntN(len(leaves) + 1); leaf < len(leaves) {
				s.Links[i], found[i] = Link(leaf*layout.LeafSize+1), &leaves[leaf]
			}
		}
		want := slices.Clone(cells)
		for i := range want {
			for k, c := 0, &want[i]; k == 0 || k < 8 && !nearest; k++ {
				index := found[c.Probe(k)].Index(c.Slot(k))
				c.Corners[k], c.Active = unsafe.Pointer(&rows[pitch*index]), c.Active|uint8(min(index, 1))<<k
			}
		}
		p.FindRows(cells, s, leaves, &sidecar, nearest)
		wantEqual(t, "cells", cells, want)
	})
}
