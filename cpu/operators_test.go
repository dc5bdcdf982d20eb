package cpu

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// wide is a voxel that may lie outside int32.
type wide = [3]int64

// operandOf builds a grid, and lists its voxels in order.
func operandOf(t *testing.T, xyz []int32) (g backend.Grid, voxels []wide) {
	built, _, err := buildOne(newHost(1), newCall(t), voxelsOf(xyz), unitHeader)
	check(t, err)
	tree := layout.NewTree(built.Block.Bytes())
	for origin, leaf := range tree.Leaves() {
		for slot := range layout.SetSlots(leaf.Mask[:]) {
			c := layout.VoxelAt(origin, slot)
			voxels = append(voxels, wide{int64(c[0]), int64(c[1]), int64(c[2])})
		}
	}
	return backend.Grid{Block: built.Block, Counts: built.Counts[0], Voxels: len(voxels)}, voxels
}

// clump returns voxels near a corner of nodes, which may be a corner of int32.
func clump(r *rand.Rand, n int) (xyz []int32) {
	var corner wide
	for axis := range corner {
		corner[axis] = []int64{0, 0, 0, 8, -128, 4096, math.MinInt32, math.MaxInt32}[r.IntN(6+r.IntN(3))]
	}
	radius := 1 + r.Int64N(3+r.Int64N(20))
	for i := range 3 * r.IntN(n) {
		xyz = append(xyz, int32(min(max(corner[i%3]+r.Int64N(2*radius)-radius, math.MinInt32), math.MaxInt32)))
	}
	return xyz
}

type operation func(*host, *backend.Call, []layout.Header) (backend.Grids, error)

// wantResult holds an operation, on every path, to the grids built from want.
func wantResult(t *testing.T, run operation, want ...[]wide) {
	t.Helper()
	var xyz []int32
	var wantErr error
	offsets, headers := []int{0}, slices.Repeat([]layout.Header{unitHeader}, len(want))
	for _, voxels := range want {
		for _, v := range voxels {
			xyz = append(xyz, int32(v[0]), int32(v[1]), int32(v[2]))
			if min(v[0], v[1], v[2]) < math.MinInt32 || max(v[0], v[1], v[2]) > math.MaxInt32 {
				wantErr = backend.ErrOutOfRange
			}
		}
		offsets = append(offsets, len(xyz)/3)
	}
	call := newCall(t)
	defer func() { check(t, call.FreeAll()) }()
	var built backend.Grids
	if wantErr == nil {
		var err error
		built, _, err = newHost(1).Build(call, voxelsOf(xyz), offsets, headers)
		check(t, err)
	}
	for _, path := range kernel.Paths() {
		got, err := run(&host{threads: 3, path: path}, call, headers)
		if !errors.Is(err, wantErr) || !bytes.Equal(got.Block.Bytes(), built.Block.Bytes()) {
			t.Fatalf("path %s: got %v and error %v, want %v and %v", path.Name, got.Counts, err, built.Counts, wantErr)
		}
	}
}

func spreadNaively(voxels []wide, rules [3]backend.Rule) (out []wide) {
	for _, v := range voxels {
		var images [3][]int64
		for axis, r := range rules {
			for scaled := r.Up*v[axis] + r.Low; scaled <= r.Up*v[axis]+r.High; scaled++ {
				if scaled%r.Down == 0 {
					images[axis] = append(images[axis], scaled/r.Down)
				}
			}
		}
		for _, x := range images[0] {
			for _, y := range images[1] {
				for _, z := range images[2] {
					out = append(out, wide{x, y, z})
				}
			}
		}
	}
	return out
}

func spreadOf(in []backend.Grid, targets []int, rules [3]backend.Rule) operation {
	return func(h *host, call *backend.Call, headers []layout.Header) (backend.Grids, error) {
		return h.Spread(call, in, targets, rules, headers)
	}
}

func dilationOf(in []backend.Grid, stencil backend.Stencil) operation {
	return func(h *host, call *backend.Call, headers []layout.Header) (backend.Grids, error) {
		return h.Dilate(call, in, stencil, headers)
	}
}

func subsetOf(in []backend.Grid, filter backend.Filter) operation {
	return func(h *host, call *backend.Call, headers []layout.Header) (backend.Grids, error) {
		return h.Filter(call, in, filter, headers)
	}
}

func TestSpreadFollowsItsRules(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		rules := [3]backend.Rule{backend.Same, backend.Same, backend.Same}
		for axis := range r.IntN(8) {
			factor, low := []int64{1, 2, 2, 3, 8, 19, 150}[r.IntN(7)], r.Int64N(20)-10
			rules[axis%3] = []backend.Rule{
				{Up: factor, Down: 1, Low: low, High: low + r.Int64N(1+r.Int64N(30))},
				{Up: 1, Down: factor, Low: low, High: low + r.Int64N(1+r.Int64N(30*factor))},
				{Up: min(factor, 9), Down: 1, High: min(factor, 9) - 1},
			}[r.IntN(3)]
		}
		in, targets, want := make([]backend.Grid, 3), [][]int{{0, 0, 2}, {0, 1, 2}}[r.IntN(2)], make([][]wide, 3)
		for i, target := range targets {
			var voxels []wide
			in[i], voxels = operandOf(t, clump(r, 30))
			want[target] = append(want[target], spreadNaively(voxels, rules)...)
		}
		wantResult(t, spreadOf(in, targets, rules), want...)
	}
}

func TestTheWorkOfOneLeafIsShared(t *testing.T) {
	g, voxels := operandOf(t, []int32{0, 0, 0, 1, 2, 3})
	rules := [3]backend.Rule{backend.Same, {Up: 9, Down: 1, Low: -3, High: 20}, {Up: 5000, Down: 1, Low: -2000, High: 2000}}
	s := &spread{job: newHost(3).begin(newCall(t)), grids: []backend.Grid{g}, rules: rules}
	defer s.end()
	if check(t, s.plan()); len(s.stamps) != 3 {
		t.Errorf("%d workers, want 3", len(s.stamps))
	}
	wantResult(t, spreadOf(s.grids, []int{0}, rules), spreadNaively(voxels, rules))
}

func TestOnlyAVoxelThatStaysCanBeOutOfRange(t *testing.T) {
	rules := [3]backend.Rule{{Up: math.MaxInt32, Down: 1}, {Up: 1, Down: 2}, backend.Same}
	for y := range int32(2) {
		g, voxels := operandOf(t, []int32{1, 0, 0, -1, 0, 0, 2, y, 0})
		wantResult(t, spreadOf([]backend.Grid{g}, []int{0}, rules), spreadNaively(voxels, rules))
	}
}

// impatient is a context that is cancelled after some looks at it.
type impatient struct {
	context.Context
	looks int
}

func (c *impatient) Err() error {
	if c.looks--; c.looks < 0 {
		return context.Canceled
	}
	return nil
}

func TestVastResultsEndEarly(t *testing.T) {
	g, _ := operandOf(t, []int32{0, 0, 0})
	for side, want := range map[int64]error{20_000: context.Canceled, 1 << 30: backend.ErrTooManyLowers} {
		call, rule := newCall(t), backend.Rule{Up: side, Down: 1, High: side - 1}
		call.Context, call.Budget = &impatient{t.Context(), 100}, 1<<20
		_, err := newHost(1).Spread(call, []backend.Grid{g}, []int{0}, [3]backend.Rule{rule, rule, rule}, []layout.Header{unitHeader})
		if !errors.Is(err, want) {
			t.Errorf("side %d: got %v, want %v", side, err, want)
		}
	}
	all := layout.Box{Min: layout.EmptyBox().Max, Max: layout.EmptyBox().Min}
	if _, err := newHost(1).FromBox(newCall(t), all, backend.Array{}, unitHeader); !errors.Is(err, backend.ErrTooManyLowers) {
		t.Errorf("all of int32: got %v", err)
	}
}

func randomStencil(r *rand.Rand) backend.Stencil {
	return backend.Stencil([]uint32{vertexStencil, faceStencil, r.Uint32(), r.Uint32() & r.Uint32() & r.Uint32()}[r.IntN(4)]&vertexStencil | kernel.Centre)
}

func neighboursOf(v wide, stencil backend.Stencil) (out []wide) {
	for bit := range int64(27) {
		if stencil>>bit&1 != 0 {
			out = append(out, wide{v[0] + bit/9 - 1, v[1] + bit/3%3 - 1, v[2] + bit%3 - 1})
		}
	}
	return out
}

func TestDilateByAnyStencil(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		stencil, in, want := randomStencil(r), make([]backend.Grid, 2), make([][]wide, 2)
		for i := range in {
			var voxels []wide
			in[i], voxels = operandOf(t, clump(r, 4<<r.IntN(8)))
			for _, v := range voxels {
				want[i] = append(want[i], neighboursOf(v, stencil)...)
			}
		}
		wantResult(t, dilationOf(in, stencil), want...)
	}
}

func TestEachKindOfFilter(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 48 {
		f := backend.Filter{Kind: backend.FilterKind(round % 6), Stencil: randomStencil(r), Box: randomBox(r, 0)}
		in, want, stride := make([]backend.Grid, 2), make([][]wide, 2), 1+r.IntN(2)
		var flags []byte
		var masks []uint64
		for i := range in {
			xyz := clump(r, 5000)
			g, voxels := operandOf(t, xyz)
			other, others := operandOf(t, xyz[:len(xyz)/3>>r.IntN(12)*3])
			in[i], f.Others = g, append(f.Others, other)
			isActive, isShared := setOf(voxels), setOf(others)
			for k, v := range voxels {
				if k == 0 || v[0]>>3 != voxels[k-1][0]>>3 || v[1]>>3 != voxels[k-1][1]>>3 || v[2]>>3 != voxels[k-1][2]>>3 {
					masks = append(masks, r.Uint64(), 0, 0, r.Uint64(), 0, 0, 0, r.Uint64(), 1)
				}
				flags = append(flags, []byte{byte(r.IntN(3)/2) << r.IntN(8), 1}[:stride]...)
				c := layout.Coord{int32(v[0]), int32(v[1]), int32(v[2])}
				if []bool{
					backend.KeepShared:   isShared[v],
					backend.KeepUnshared: !isShared[v],
					backend.KeepFlagged:  flags[len(flags)-stride] != 0,
					backend.KeepMasked:   layout.IsSet(masks[len(masks)-9:], layout.LeafSlot(c)),
					backend.KeepInBox:    !intersection(f.Box, layout.Box{Min: c, Max: c}).IsEmpty(),
					backend.KeepInterior: !slices.ContainsFunc(neighboursOf(v, f.Stencil), func(n wide) bool { return !isActive[n] }),
				}[f.Kind] {
					want[i] = append(want[i], v)
				}
			}
		}
		if f.Rows = columnsOf(flags, backend.Uint8, 1, stride); f.Kind == backend.KeepMasked {
			f.Rows = columnsOf(masks, backend.Uint64, 8, 9)
		}
		wantResult(t, subsetOf(in, f), want...)
	}
}

func setOf(voxels []wide) map[wide]bool {
	set := map[wide]bool{}
	for _, v := range voxels {
		set[v] = true
	}
	return set
}

func columnsOf[T any](values []T, scalar backend.Scalar, width, stride int) backend.Array {
	a := arrayOf(values, scalar, stride)
	a.Width = width
	return a
}

// randomBox returns a box that holds a coordinate on each axis.
func randomBox(r *rand.Rand, at int64) (box layout.Box) {
	for axis := range box.Min {
		box.Min[axis], box.Max[axis] = int32(max(at-r.Int64N(20), math.MinInt32)), int32(min(at+r.Int64N(20), math.MaxInt32))
	}
	return box
}

func TestFromBoxWithAndWithoutFlags(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		box, oneIn := randomBox(r, []int64{0, 128, math.MinInt32, math.MaxInt32}[round%4]), []int{1, 2, 500}[round%3]
		var rules [3]backend.Rule
		for axis := range rules {
			rules[axis] = backend.Rule{Up: 1, Down: 1, Low: int64(box.Min[axis]), High: int64(box.Max[axis])}
		}
		var flags []byte
		want := slices.DeleteFunc(spreadNaively([]wide{{}}, rules), func(wide) bool {
			flags = append(flags, byte(1-min(r.IntN(oneIn), 1)))
			return flags[len(flags)-1] == 0
		})
		if oneIn == 1 {
			flags = nil
		}
		wantResult(t, func(h *host, call *backend.Call, headers []layout.Header) (backend.Grids, error) {
			return h.FromBox(call, box, arrayOf(flags, backend.Uint8, 1), headers[0])
		}, want)
	}
}

func TestFromLeavesUnitesRepeatsAndSkipsEmptyMasks(t *testing.T) {
	r, offsets := rand.New(rand.NewPCG(1, 2)), []int{3, 10, 10, 4 * grainLeaves}
	origins, masks, want := make([]int32, 4*offsets[3]), make([]uint64, 9*offsets[3]), make([][]wide, 3)
	for grid := range want {
		for row := offsets[grid]; row < offsets[grid+1]; row++ {
			voxel, slot := layout.Coord{r.Int32N(200) - 100, r.Int32N(200), r.Int32N(50)}, r.IntN(2*layout.LeafSlots)
			if copy(origins[4*row:], voxel[:]); slot < layout.LeafSlots {
				masks[9*row+slot/64] = 1 << (slot % 64)
				c := layout.VoxelAt(layout.Origin(voxel, layout.LeafShift), slot)
				want[grid] = append(want[grid], wide{int64(c[0]), int64(c[1]), int64(c[2])})
			}
		}
	}
	wantResult(t, func(h *host, call *backend.Call, headers []layout.Header) (backend.Grids, error) {
		return h.FromLeaves(call, columnsOf(origins, backend.Int32, 3, 4), columnsOf(masks, backend.Uint64, 8, 9), offsets, headers)
	}, want...)
}
