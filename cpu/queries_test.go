package cpu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// sample is a batch of grids, and what a plain walk finds in each.
type sample struct {
	in     []backend.Grid
	voxels [][]layout.Coord
	ranks  []map[layout.Coord]int
	starts []int
}

func inputOf(t testing.TB, h *host, call *backend.Call, xyz []int32) backend.Grid {
	grids, _, err := buildOne(h, call, voxelsOf(xyz), unitHeader)
	check(t, err)
	return asInput(grids)
}

func asInput(grids backend.Grids) backend.Grid {
	return backend.Grid{Block: grids.Block, Counts: grids.Counts[0], Voxels: int(layout.At[layout.Header](grids.Block.Bytes(), 0).Voxels)}
}

func newSample(t *testing.T, members ...[]int32) (s sample) {
	for _, xyz := range members {
		g := inputOf(t, newHost(1), newCall(t), xyz)
		walk, voxels, ranks := layout.NewTree(g.Block.Bytes()), []layout.Coord(nil), map[layout.Coord]int{}
		for origin, leaf := range walk.Leaves() {
			for slot := range layout.SetSlots(leaf.Mask[:]) {
				ranks[layout.VoxelAt(origin, slot)] = len(voxels)
				voxels = append(voxels, layout.VoxelAt(origin, slot))
			}
		}
		// Another writer may leave anything in a table entry that has no child.
		nodes := newTree(g)
		for i := range nodes.uppers {
			spoil(nodes.uppers[i].Table[:], nodes.uppers[i].ChildMask[:])
		}
		for i := range nodes.lowers {
			spoil(nodes.lowers[i].Table[:], nodes.lowers[i].ChildMask[:])
		}
		s.in, s.voxels, s.ranks = append(s.in, g), append(s.voxels, voxels), append(s.ranks, ranks)
	}
	s.starts = offsetsOf(s.in, voxelCount)
	return s
}

func spoil(entries []int64, children []uint64) {
	for slot := range entries {
		if !layout.IsSet(children, slot) {
			entries[slot] = 0x5a5a5a5a5a5a5a5b
		}
	}
}

func (s sample) total() int { return s.starts[len(s.in)] }

// blob returns voxels around the origin, where nodes of every level meet.
func blob(seed uint64, n, reach int) []int32 {
	r, xyz := rand.New(rand.NewPCG(seed, 1)), make([]int32, 3*n)
	for i := range xyz {
		xyz[i] = int32(r.IntN(2*reach) - reach)
	}
	return xyz
}

var extremeVoxels = []int32{
	math.MaxInt32, math.MaxInt32, math.MaxInt32, math.MaxInt32 - 1, math.MaxInt32, math.MaxInt32,
	math.MinInt32, math.MaxInt32, math.MaxInt32, math.MinInt32, math.MinInt32, math.MinInt32, 0, 0, 0,
}

func variedSample(t *testing.T, seed uint64) sample {
	return newSample(t, blob(seed, 1500, 9), nil, extremeVoxels, blob(seed, 500, 40), blob(1, 9000, 4))
}

func flat(voxels []layout.Coord) (xyz []int32) {
	for _, c := range voxels {
		xyz = append(xyz, c[:]...)
	}
	return xyz
}

// gapped is an array that ends with its last row, and has gaps that hold 77.
type gapped[T number] struct {
	backend.Array
	table[T]
}

func newGapped[T number](scalar backend.Scalar, rows, width, gap int) gapped[T] {
	elements := slices.Repeat([]T{77}, max(0, rows*(width+gap)-gap))
	a := arrayOf(elements, scalar, 1)
	a.Rows, a.Width, a.Stride = rows, width, width+gap
	return gapped[T]{a, table[T]{elements, a.Stride}}
}

func (g gapped[T]) at(row int) []T { return g.row(row, g.Width) }

// want checks the rows, which follow one another in want, and the gaps.
func (g gapped[T]) want(t *testing.T, what string, want []T) {
	t.Helper()
	if len(want) != g.Rows*g.Width {
		t.Fatalf("%s: %d elements are wanted of %d", what, len(want), g.Rows*g.Width)
	}
	for i, got := range g.elements {
		row, column, v := i/g.Stride, i%g.Stride, T(77)
		if column < g.Width {
			v = want[row*g.Width+column]
		}
		if bothNaN := math.IsNaN(float64(got)) && math.IsNaN(float64(v)); !bothNaN && !bytes.Equal(asBytes([]T{got}), asBytes([]T{v})) {
			t.Fatalf("%s: row %d, column %d is %v, want %v", what, row, column, got, v)
		}
	}
}

func TestListsFollowTheTree(t *testing.T) {
	s, h := newSample(t, blob(1, 60_000, 60), nil, extremeVoxels), newHost(3)
	voxels := newGapped[int32](backend.Int32, s.total(), 3, 1)
	check(t, h.ListVoxels(newCall(t), s.in, voxels.Array))
	voxels.want(t, "voxels", flat(slices.Concat(s.voxels...)))

	var wantOrigins []int32
	var wantMasks []uint64
	summaries, err := h.Describe(newCall(t), s.in)
	check(t, err)
	for i, g := range s.in {
		walk, box := layout.NewTree(g.Block.Bytes()), layout.EmptyBox()
		for origin, leaf := range walk.Leaves() {
			wantOrigins, wantMasks = append(wantOrigins, origin[:]...), append(wantMasks, leaf.Mask[:]...)
		}
		for _, c := range s.voxels[i] {
			box.Include(layout.Box{Min: c, Max: c})
		}
		if got := summaries[i]; int(got.Voxels) != len(s.voxels[i]) || got.Box != box {
			t.Errorf("grid %d has %d voxels in %v, want %d in %v", i, got.Voxels, got.Box, len(s.voxels[i]), box)
		}
	}
	origins, masks := newGapped[int32](backend.Int32, len(wantMasks)/8, 3, 2), newGapped[uint64](backend.Uint64, len(wantMasks)/8, 8, 1)
	check(t, h.ListLeaves(newCall(t), s.in, origins.Array, masks.Array))
	origins.want(t, "origins", wantOrigins)
	masks.want(t, "masks", wantMasks)
}

func TestVoxelBlocksLeadToEachVoxelsLeaf(t *testing.T) {
	s := newSample(t, blob(1, 170_000, 50), nil, blob(1, 60_000, 8), extremeVoxels)
	for _, shift := range []int{6, 9} {
		var wantFirst []uint32
		var wantJumps []uint64
		for _, voxels := range s.voxels {
			leaf := -1
			for i, c := range voxels {
				starts, place := i == 0 || layout.Origin(c, 3) != layout.Origin(voxels[i-1], 3), i%(1<<shift)
				if starts {
					leaf++
				}
				if place == 0 {
					wantFirst, wantJumps = append(wantFirst, uint32(leaf)), append(wantJumps, make([]uint64, 1<<shift/64)...)
				} else if starts {
					wantJumps[len(wantJumps)-1<<shift/64+place/64] |= 1 << (place % 64)
				}
			}
		}
		first, jumps := newGapped[uint32](backend.Uint32, len(wantFirst), 1, 1), newGapped[uint64](backend.Uint64, len(wantFirst), 1<<shift/64, 1)
		check(t, newHost(2).VoxelBlocks(newCall(t), s.in, shift, first.Array, jumps.Array))
		first.want(t, "first", wantFirst)
		jumps.want(t, "jumps", wantJumps)
	}
}

func TestFillKeepsTheGaps(t *testing.T) {
	for _, rows := range []int{0, 1, 200_001} {
		for gap := range 2 {
			a, row := newGapped[int16](backend.Int16, rows, 3, gap), []int16{1, -2, 3}
			check(t, newHost(2).Fill(newCall(t), a.Array, asBytes(row)))
			a.want(t, "filled", slices.Repeat(row, rows))
		}
	}
}

// tapsOf returns the index of each tap of c by the definition.
func tapsOf(ranks map[layout.Coord]int, base int, c layout.Coord, taps backend.Taps) (indexes []int64) {
	var voxels [3][]int64
	for axis, stride := range taps.Stride {
		for d := taps.Low[axis]; d <= taps.High[axis]; d++ {
			v := stride*int64(c[axis]) + d
			if fine := int64(c[axis]) - d; taps.Transposed && fine%stride == 0 {
				v = fine / stride
			} else if taps.Transposed {
				v = math.MaxInt64
			}
			voxels[axis] = append(voxels[axis], v)
		}
	}
	for _, x := range voxels[0] {
		for _, y := range voxels[1] {
			for _, z := range voxels[2] {
				index := -1
				if rank, ok := ranks[layout.Coord{int32(x), int32(y), int32(z)}]; ok && min(x, y, z) >= math.MinInt32 && max(x, y, z) <= math.MaxInt32 {
					index = base + rank
				}
				indexes = append(indexes, int64(index))
			}
		}
	}
	return indexes
}

func cubeTaps(stride, low, high int64, transposed bool) backend.Taps {
	return backend.Taps{Stride: [3]int64{stride, stride, stride}, Low: [3]int64{low, low, low}, High: [3]int64{high, high, high}, Transposed: transposed}
}

func TestLookupGivesEveryTap(t *testing.T) {
	s, r := variedSample(t, 1), rand.New(rand.NewPCG(3, 4))
	var queries []layout.Coord
	offsets := []int{0}
	for i, voxels := range variedSample(t, 2).voxels {
		ordered := voxels[:min(len(voxels), 400)]
		queries = append(append(queries, ordered...), layout.Coord{1, 0, -1}, layout.Coord{5000, 0, 0})
		for range min(len(s.voxels[i]), 300) {
			queries = append(queries, s.voxels[i][r.IntN(len(s.voxels[i]))])
		}
		offsets = append(offsets, len(queries))
	}
	positions := backend.Positions{XYZ: arrayOf(flat(queries), backend.Int32, 3), Offsets: offsets}

	all := []backend.Taps{ownVoxel}
	for _, transposed := range []bool{false, true} {
		for _, c := range [][3]int64{{1, -1, 1}, {2, -1, 1}, {2, 0, 1}, {3, -2, 2}, {2, 0, 0}, {1 << 30, -1, 0}, {math.MaxInt32, 0, 1}, {1, math.MaxInt32 - 1, math.MaxInt32}} {
			all = append(all, cubeTaps(c[0], c[1], c[2], transposed))
		}
		all = append(all, backend.Taps{Stride: [3]int64{1, 1, 1}, Low: [3]int64{-280, 0, 0}, High: [3]int64{20, 0, 0}, Transposed: transposed})
		all = append(all, backend.Taps{Stride: [3]int64{1, 5, 2}, Low: [3]int64{0, -1, -9}, High: [3]int64{0, 2, 10}, Transposed: transposed})
	}
	for k, taps := range all {
		var want []int64
		global := k%2 == 0
		for i := range s.in {
			for _, c := range queries[offsets[i]:offsets[i+1]] {
				want = append(want, tapsOf(s.ranks[i], s.starts[i]*(1-k%2), c, taps)...)
			}
		}
		for _, path := range kernel.Paths() {
			h, wide := &host{threads: 3, path: path}, newGapped[int64](backend.Int64, len(queries), len(want)/len(queries), k%3)
			check(t, h.Lookup(newCall(t), s.in, positions, taps, global, wide.Array))
			wide.want(t, fmt.Sprint(path.Name, taps), want)

			// A budget shrinks the patch.
			narrow, call := newGapped[int32](backend.Int32, len(queries), wide.Width, 0), newCall(t)
			call.Budget = 256 << 10
			check(t, h.Lookup(call, s.in, positions, taps, global, narrow.Array))
			if !slices.EqualFunc(narrow.elements, want, func(a int32, b int64) bool { return int64(a) == b }) {
				t.Errorf("%s %v: the narrow indexes differ", path.Name, taps)
			}
		}
	}
}

func TestAPointWithoutAVoxelIsInNoGrid(t *testing.T) {
	s := newSample(t, extremeVoxels, extremeVoxels)
	xyz := slices.Repeat([]float64{0.9, 0, 0, math.NaN(), 0, 0, -1e30, -1e30, -1e30}, 40)
	positions := backend.Positions{
		XYZ: arrayOf(xyz, backend.Float64, 3), Offsets: []int{0, 60, 120},
		Maps: []layout.Map{unitHeader.Map, layout.ScaleMap([3]float64{2, 2, 2}, [3]float64{})},
	}
	for _, taps := range []backend.Taps{ownVoxel, cubeTaps(1, -1, 1, false)} {
		var want []int64
		for i, c := range []layout.Coord{{1, 0, 0}, {}} {
			row := tapsOf(s.ranks[i], 0, c, taps)
			want = append(want, slices.Repeat(append(row, slices.Repeat([]int64{-1}, 2*len(row))...), 20)...)
		}
		got := newGapped[int64](backend.Int64, 120, len(want)/120, 1)
		check(t, newHost(1).Lookup(newCall(t), s.in, positions, taps, false, got.Array))
		got.want(t, "indexes", want)
	}
}

// someValues holds few enough bits that float sums are exact in any order.
func someValues[T number](scalar backend.Scalar, rows, width, gap int) gapped[T] {
	g, r := newGapped[T](scalar, rows, width, gap), rand.New(rand.NewPCG(uint64(rows), 1))
	for row := range rows {
		for i := range width {
			g.at(row)[i] = T(r.Int64N(400) - 200)
			if r.IntN(50) == 0 && scalar >= backend.Float32 {
				g.at(row)[i] = T([]float64{math.NaN(), math.Copysign(0, -1), math.Inf(1)}[r.IntN(3)])
			}
		}
	}
	return g
}

func combined[T number](mode backend.Mode, a, b T) T {
	return [...]T{backend.Replace: b, backend.Sum: a + b, backend.Min: min(a, b), backend.Max: max(a, b)}[mode]
}

func checkInject[T number](t *testing.T, scalar backend.Scalar, width int, to, from sample) {
	for k := range 8 {
		mode, gap := backend.Mode(k/2), k%2
		into, values := someValues[T](scalar, to.total(), width, gap), someValues[T](scalar, from.total(), width, 2*gap)
		var want []T
		for i, voxels := range to.voxels {
			for rank, c := range voxels {
				partner, shared := from.ranks[i][c]
				for column, v := range into.at(to.starts[i] + rank) {
					if shared {
						v = combined(mode, v, values.at(from.starts[i] + partner)[column])
					}
					want = append(want, v)
				}
			}
		}
		paths := kernel.Paths()
		h := &host{threads: 3, path: paths[k/2%len(paths)]}
		check(t, h.Inject(newCall(t), to.in, into.Array, from.in, values.Array, mode))
		into.want(t, fmt.Sprint(scalar, " in mode ", mode), want)
	}
}

func TestInjectCombinesSharedVoxels(t *testing.T) {
	a, b := variedSample(t, 1), variedSample(t, 2)
	checkInject[uint8](t, backend.Uint8, 1, a, b)
	checkInject[int8](t, backend.Int8, 3, b, a)
	checkInject[int16](t, backend.Int16, 2, a, a)
	checkInject[float32](t, backend.Float32, 3, a, b)
	checkInject[uint64](t, backend.Uint64, 1, a, b)
	checkInject[float64](t, backend.Float64, 2, b, a)

	// Nearly equal grids, large enough to be shared out.
	xyz := blob(1, 30_000, 14)
	a, b = newSample(t, xyz), newSample(t, xyz[:len(xyz)-300])
	checkInject[int32](t, backend.Int32, 11, a, b)
}

// checkReduce takes the types of the values, of their sum, and of their mean.
func checkReduce[T, S, M number](t *testing.T, scalar backend.Scalar, s sample, p backend.Positions, rowsOf [][]int) {
	const width = 2
	values := someValues[T](scalar, p.XYZ.Rows, width, 1)
	var least, greatest []T
	var sums []S
	var means []M
	for _, rows := range rowsOf {
		for column := range width {
			var low, high T
			var sum float64
			for i, row := range rows {
				v := values.at(row)[column]
				if i == 0 {
					low, high = v, v
				}
				low, high, sum = min(low, v), max(high, v), sum+float64(v)
			}
			least, greatest = append(least, low), append(greatest, high)
			sums, means = append(sums, S(sum)), append(means, M(sum/float64(max(1, len(rows)))))
		}
	}
	wantReduced(t, s, p, values.Array, backend.Min, least)
	wantReduced(t, s, p, values.Array, backend.Max, greatest)
	wantReduced(t, s, p, values.Array, backend.Sum, sums)
	wantReduced(t, s, p, values.Array, backend.Mean, means)
}

func wantReduced[T number](t *testing.T, s sample, p backend.Positions, values backend.Array, mode backend.Mode, want []T) {
	for gap, threads := range []int{1, 4} {
		result := newGapped[T](mode.Result(values.Scalar), s.total(), len(want)/s.total(), gap)
		check(t, newHost(threads).Reduce(newCall(t), s.in, p, values, mode, result.Array))
		result.want(t, fmt.Sprint(values.Scalar, " in mode ", mode), want)
	}
}

func TestReduceGathersEachVoxelsRows(t *testing.T) {
	s := variedSample(t, 1)
	p, rowsOf := backend.Positions{Offsets: []int{0}}, make([][]int, s.total())
	var xyz []int32
	for i, member := range [][]int32{blob(5, 16_000, 10), {0, 0, 0}, extremeVoxels, nil, blob(6, 18_000, 2)} {
		for c := range slices.Chunk(member, 3) {
			if rank, ok := s.ranks[i][layout.Coord(c)]; ok {
				rowsOf[s.starts[i]+rank] = append(rowsOf[s.starts[i]+rank], len(xyz)/3)
			}
			xyz = append(xyz, c...)
		}
		p.Offsets = append(p.Offsets, len(xyz)/3)
	}
	p.XYZ = arrayOf(xyz, backend.Int32, 3)
	var counts []int64
	for _, rows := range rowsOf {
		counts = append(counts, int64(len(rows)))
	}
	wantReduced(t, s, p, backend.Array{}, backend.Count, counts)
	checkReduce[int8, int64, float32](t, backend.Int8, s, p, rowsOf)
	checkReduce[uint16, uint64, float32](t, backend.Uint16, s, p, rowsOf)
	checkReduce[uint32, uint64, float64](t, backend.Uint32, s, p, rowsOf)
	checkReduce[int64, int64, float64](t, backend.Int64, s, p, rowsOf)
	checkReduce[float32, float32, float32](t, backend.Float32, s, p, rowsOf)
	checkReduce[float64, float64, float64](t, backend.Float64, s, p, rowsOf)
}

func TestCancelledQueriesFail(t *testing.T) {
	s, h, call := newSample(t, extremeVoxels), newHost(2), newCall(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	call.Context = ctx
	p := backend.Positions{XYZ: arrayOf(extremeVoxels, backend.Int32, 3), Offsets: []int{0, 5}}
	a, b := newGapped[int64](backend.Int64, 5, 1, 0).Array, newGapped[int64](backend.Int64, 5, 1, 0).Array
	for name, err := range map[string]error{
		"Lookup": h.Lookup(call, s.in, p, ownVoxel, false, a),
		"Inject": h.Inject(call, s.in, a, s.in, b, backend.Sum),
		"Reduce": h.Reduce(call, s.in, p, b, backend.Mean, a),
		"Fill":   h.Fill(call, a, make([]byte, 8)),
	} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
