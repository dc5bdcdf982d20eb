//go:build !purego

package layout

import "github.com/klauspost/cpuid/v2"

func init() {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.POPCNT) {
		return
	}
	// An entry has a span's low end, and 32 bits higher its extent. No leaf matches entry 0.
	extents := [256]uint64{0xFF}
	for i, s := range spans[1:] {
		extents[1+i] = uint64(s.low) | uint64(s.high-s.low)<<32
	}
	sumUp := func(first *Leaf, count int, rules leafRules) (active, bool) {
		var sums leafSums
		ok := sumUpLeavesAVX2(first, count, &rules, &extents, &sums)
		return active{Box{Coord(sums.low[:3]), Coord(sums.high[:3])}, sums.voxels}, ok
	}
	vector = &vectorChecks{sumUp: sumUp, neverFalls: neverFallsAVX2}
}

type leafSums struct {
	low, high [4]int32
	voxels    uint64
}

//go:noescape
func sumUpLeavesAVX2(leaves *Leaf, count int, rules *leafRules, extents *[256]uint64, sums *leafSums) bool

//go:noescape
func neverFallsAVX2(running *[LeafSlots]uint16) bool
