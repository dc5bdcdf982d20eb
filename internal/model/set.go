// Package model says what a grid must be, in the plainest code that can say it.
// Tests judge the engines by it, so it shares nothing with them: it has its own
// order, its own arithmetic and its own writer of NanoVDB's bytes.
package model

import (
	"cmp"
	"maps"
	"slices"
)

// Voxel is x, y and z in index space.
type Voxel = [3]int32

// Set is a topology: the active voxels.
type Set map[Voxel]struct{}

// SetOf returns the set of the given voxels.
func SetOf(voxels ...Voxel) Set {
	s := Set{}
	for _, v := range voxels {
		s.Add(v)
	}
	return s
}

// Add puts v in the set.
func (s Set) Add(v Voxel) { s[v] = struct{}{} }

// Has reports whether v is in the set.
func (s Set) Has(v Voxel) bool {
	_, has := s[v]
	return has
}

// Sorted returns the voxels in the order of their indexes.
func (s Set) Sorted() []Voxel { return slices.SortedFunc(maps.Keys(s), Compare) }

// The edges of the nodes, in voxels.
const (
	leafEdge  = 8
	lowerEdge = 128
	upperEdge = 4096
)

// Compare orders voxels by their upper node, then lower node, leaf and own
// position, each by x, then y, then z.
func Compare(a, b Voxel) int {
	for _, edge := range [...]int32{upperEdge, lowerEdge, leafEdge, 1} {
		for axis := range 3 {
			if p, q := a[axis]&-edge, b[axis]&-edge; p != q {
				return cmp.Compare(p, q)
			}
		}
	}
	return 0
}

// corner rounds v down to multiples of edge, a power of two.
func corner(v Voxel, edge int32) Voxel { return Voxel{v[0] & -edge, v[1] & -edge, v[2] & -edge} }

// slotOf numbers the cubes of childEdge within a node of edge, z fastest.
func slotOf(v Voxel, edge, childEdge int32) (slot int) {
	for axis, least := range corner(v, edge) {
		slot = slot*int(edge/childEdge) + int((v[axis]-least)/childEdge)
	}
	return slot
}
