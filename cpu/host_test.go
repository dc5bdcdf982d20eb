package cpu

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/workloads"
)

var unitHeader = layout.NewHeader("", layout.ScaleMap([3]float64{1, 1, 1}, [3]float64{}))

func newHost(threads int) *host {
	paths := kernel.Paths()
	return &host{threads: threads, path: paths[len(paths)-1]}
}

// newCall returns a call on poisoned memory that the race detector can see.
func newCall(t testing.TB) *backend.Call {
	memory := &backend.Memory{Resource: alloctest.Poison(alloc.Heap(), nil)}
	t.Cleanup(func() { check(t, memory.FreeAll()) })
	return &backend.Call{Context: t.Context(), Memory: memory}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func arrayOf[T any](values []T, scalar backend.Scalar, width int) backend.Array {
	return backend.Packed(alloc.Block{Host: unsafe.Pointer(unsafe.SliceData(values))}, scalar, len(values)/width, width)
}

func voxelsOf(xyz []int32) backend.Points { return backend.Points{XYZ: arrayOf(xyz, backend.Int32, 3)} }

func generate(name string, points int) []int32 {
	w, _ := workloads.Find(name)
	return w.Resized(points).Generate()
}

func buildOne(h *host, call *backend.Call, points backend.Points, header layout.Header) (backend.Grids, backend.Skipped, error) {
	return h.Build(call, points, []int{0, points.XYZ.Rows}, []layout.Header{header})
}

// wantVoxels checks that a grid is valid and holds exactly the voxels in xyz.
func wantVoxels(t *testing.T, grid []byte, xyz []int32) {
	t.Helper()
	check(t, layout.Validate(t.Context(), grid))
	tree, indexes := layout.NewTree(grid), map[uint64]bool{}
	for c := range slices.Chunk(xyz, 3) {
		index, active := tree.Lookup(layout.Coord(c))
		if !active {
			t.Fatalf("voxel %v is missing", c)
		}
		indexes[index] = true
	}
	if voxels := int(layout.At[layout.Header](grid, 0).Voxels); voxels != len(indexes) {
		t.Fatalf("%d voxels, want %d", voxels, len(indexes))
	}
}

// mixedInput has a shuffled part, an ordered part that is rough and now and then
// shuffled too, and the corners of int32.
func mixedInput() []int32 {
	xyz, r := generate("frame", 30_000), rand.New(rand.NewPCG(1, 2))
	for i := range int32(30_000) {
		x := i/300 - 50
		if i%7000 > 6500 {
			x = r.Int32N(100)
		}
		xyz = append(xyz, x, i%300/2, r.Int32N(3)+i/1000)
	}
	return append(xyz, math.MinInt32, math.MaxInt32, 0, math.MaxInt32, math.MinInt32, math.MinInt32)
}

func TestEveryPathAndThreadCountGivesTheSameBytes(t *testing.T) {
	xyz := mixedInput()
	var want []byte
	for _, path := range kernel.Paths() {
		for _, threads := range []int{1, 2, 7, 5000} {
			h, call := &host{threads: threads, path: path}, newCall(t)
			atOnce, _, err := buildOne(h, call, voxelsOf(xyz), unitHeader)
			check(t, err)
			if want == nil {
				want = atOnce.Block.Bytes()
				wantVoxels(t, want, xyz)
			}
			voxels := h.NewAccumulator()
			for _, chunk := range [][]int32{xyz[:3], nil, xyz[3:150_000], xyz[90_000:]} {
				_, err = voxels.Add(call, voxelsOf(chunk), &unitHeader.Map)
				check(t, err)
			}
			inChunks, err := voxels.Build(call, unitHeader)
			check(t, err)
			if !bytes.Equal(atOnce.Block.Bytes(), want) || !bytes.Equal(inChunks.Block.Bytes(), want) {
				t.Errorf("path %s on %d threads gives other bytes", path.Name, threads)
			}
		}
	}
}

func TestBatchMembersEqualGridsBuiltAlone(t *testing.T) {
	// The members overlap in space, and their numbers fill all parts of a key.
	sizes := make([]int, 17_000)
	for _, member := range []int{1, 2, 129, 130, 1 << 14, 1<<14 + 1} {
		sizes[member] = 1 + member%7
	}
	sizes[3], sizes[200] = 40_000, grainPoints
	offsets, headers := []int{5}, []layout.Header(nil)
	for i, size := range sizes {
		s := 1 + float64(i%3)/2
		offsets = append(offsets, offsets[i]+size)
		headers = append(headers, layout.NewHeader(fmt.Sprint(i), layout.ScaleMap([3]float64{s, s, s}, [3]float64{})))
	}
	r, xyz := rand.New(rand.NewPCG(1, 2)), make([]float32, 3*offsets[len(sizes)])
	for i := range xyz {
		xyz[i] = 300*r.Float32() - 10
	}
	points, call := backend.Points{XYZ: arrayOf(xyz, backend.Float32, 3)}, newCall(t)
	batch, _, err := newHost(5).Build(call, points, offsets, headers)
	check(t, err)
	for i, size := range sizes {
		if size == 0 && i%1000 != 0 && i != len(sizes)-1 {
			continue
		}
		alone, _, err := buildOne(newHost(1), call, points.Slice(offsets[i], offsets[i+1]), headers[i])
		check(t, err)
		header := layout.At[layout.Header](alone.Block.Bytes(), 0)
		header.GridIndex, header.GridCount = uint32(i), uint32(len(sizes))
		if !bytes.Equal(gridBytes(batch, i), alone.Block.Bytes()) {
			t.Errorf("member %d of %d points differs", i, size)
		}
	}
}

func TestTablesGrowWhileThreadsReadThem(t *testing.T) {
	// A budget shrinks the first table and slab, and the result is large enough to stream.
	xyz, call := generate("terrain-scan", 40_000), newCall(t)
	for i := range xyz {
		xyz[i] %= 1400
	}
	call.Budget = 64 << 20
	grids, _, err := buildOne(newHost(4), call, voxelsOf(xyz), unitHeader)
	check(t, err)
	if lowers := grids.Counts[0].Lowers; lowers*entriesPerLower <= len(xyz)/3/32 || grids.Block.Size < streamedSize {
		t.Errorf("%d lower nodes are too few for this test", lowers)
	}
	wantVoxels(t, grids.Block.Bytes(), xyz)
}

// This one is for the race detector, which sees neither assembly nor mapped memory.
func TestSlabsArePublishedThroughGoMemory(t *testing.T) {
	mapped := alloc.NewMapped()
	t.Cleanup(func() { check(t, mapped.Close()) })
	xyz, call := blob(1, 8*grainPoints, 250), newCall(t)
	for i := range xyz {
		xyz[i] = xyz[i] * int32(i/3%grainPoints) / (grainPoints / 2) // each grain finds the same new nodes late
	}
	call.Resource = mapped
	grids, _, err := buildOne(&host{threads: 4, path: kernel.Paths()[0]}, call, voxelsOf(xyz), unitHeader)
	check(t, err)
	wantVoxels(t, grids.Block.Bytes(), xyz)
}

func TestTheLowestBadRowIsReported(t *testing.T) {
	const rows = 20 * grainPoints
	for _, first := range []int{0, grainPoints - 1, 3*grainPoints - 1, rows - 1} {
		xyz := make([]float64, 3*rows)
		for row := first; row < rows; row++ {
			xyz[3*row+row%3] = []float64{math.NaN(), 1e10}[(row-first)%2]
		}
		points := backend.Points{XYZ: arrayOf(xyz, backend.Float64, 3)}
		_, _, err := buildOne(newHost(8), newCall(t), points, unitHeader)
		if bad, ok := errors.AsType[*backend.BadPointError](err); !ok || bad.Row != first {
			t.Errorf("got %v, want row %d", err, first)
		}
		points.SkipNonFinite, points.SkipOutOfRange = true, true
		_, skipped, err := buildOne(newHost(8), newCall(t), points, unitHeader)
		if want := (backend.Skipped{NonFinite: (rows - first + 1) / 2, OutOfRange: (rows - first) / 2}); err != nil || skipped != want {
			t.Errorf("skipped %+v with error %v, want %+v", skipped, err, want)
		}
	}
}

func TestMasksOfAnyStride(t *testing.T) {
	xyz, r := generate("frame", 1003), rand.New(rand.NewPCG(1, 2))
	for stride := 1; stride <= 2; stride++ {
		mask := make([]byte, stride*1003)
		var kept []int32
		for row := 300; row < 1003; row++ {
			if r.IntN(2) == 0 {
				mask[stride*row], kept = 1<<r.IntN(8), append(kept, xyz[3*row:][:3]...)
			}
		}
		points := voxelsOf(xyz)
		points.Mask = arrayOf(mask, backend.Uint8, stride)
		points.Mask.Width = 1
		grids, _, err := buildOne(newHost(1), newCall(t), points, unitHeader)
		check(t, err)
		wantVoxels(t, grids.Block.Bytes(), kept)
	}
}

// fickleSource changes its points between the passes.
type fickleSource struct {
	*pointSource
	change func()
}

func (f fickleSource) fill(a *assembly) error {
	f.change()
	return f.pointSource.fill(a)
}

func TestInputThatChangesBetweenPassesIsAnError(t *testing.T) {
	for name, x := range map[string]int32{"to a new lower node": 500, "to a new leaf": 0, "out of its only leaf": 8} {
		xyz, j := []int32{8, 0, 0, 16, 0, 0}, newHost(1).begin(newCall(t))
		headers := []layout.Header{unitHeader}
		src, err := j.newPointSource(voxelsOf(xyz), []int{0, 2}, headers)
		check(t, err)
		if _, err = j.assemble(fickleSource{src, func() { xyz[3] = x }}, headers); !errors.Is(err, errInputChanged) {
			t.Errorf("a point moved %s: got %v", name, err)
		}
		j.end()
	}
}

func TestMoreRowsThanInt32Counts(t *testing.T) {
	// With a stride of 0 every row is the same, and the last few make the grid.
	xyz := []int32{1, 2, 3}
	points := voxelsOf(xyz)
	points.XYZ.Rows, points.XYZ.Stride = 1<<32+1000, 0
	grids, _, err := newHost(2).Build(newCall(t), points, []int{1<<32 - 20_000, points.XYZ.Rows}, []layout.Header{unitHeader})
	check(t, err)
	wantVoxels(t, grids.Block.Bytes(), xyz)
}

func TestSortKeysOrderNodesAsGridsHoldThem(t *testing.T) {
	type node struct {
		grid   int
		origin layout.Coord
	}
	r := rand.New(rand.NewPCG(1, 2))
	coordinate := func() int32 { return int32(r.Uint32()) >> r.IntN(32) }
	nodes, keys := make([]node, 5000), make([]sortKey, 5000)
	for i := range nodes {
		nodes[i] = node{r.IntN(2) << r.IntN(24), layout.Origin(layout.Coord{coordinate(), coordinate(), coordinate()}, layout.LowerShift)}
		keys[i] = newSortKey(nodes[i].grid, nodes[i].origin, i)
	}
	keys, err := sortKeys(t.Context(), keys, make([]sortKey, len(keys)))
	check(t, err)
	place := func(k sortKey) []int {
		n := nodes[k.payload()]
		return []int{n.grid, int(n.origin[0] >> 12), int(n.origin[1] >> 12), int(n.origin[2] >> 12), layout.UpperSlot(n.origin), k.payload()}
	}
	for i := 1; i < len(keys); i++ {
		if slices.Compare(place(keys[i-1]), place(keys[i])) >= 0 {
			t.Fatalf("%v comes before %v", place(keys[i-1]), place(keys[i]))
		}
	}
}

func TestLoopsVisitEachItemOnce(t *testing.T) {
	j := newHost(6).begin(newCall(t))
	defer j.end()
	for n := range 300 {
		visits, byWorker := make([]int, n), make([]int, j.workersFor(n, 7))
		check(t, j.each(n, 7, func(worker, from, to int) error {
			byWorker[worker]++ // a race, if two goroutines shared a number
			for i := from; i < to; i++ {
				visits[i]++
			}
			return nil
		}))
		if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Fatalf("visits of %d items: %v", n, visits)
		}
	}
}

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	j := (&host{threads: 2}).begin(&backend.Call{Context: t.Context()})
	defer j.crew.Dismiss()
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "a fault") {
			t.Errorf("recovered %s", cause)
		}
	}()
	var both sync.WaitGroup
	both.Add(2)
	t.Error("each returned", j.each(2, 1, func(worker, _, _ int) error {
		both.Done()
		if both.Wait(); worker == 1 {
			panic("a fault")
		}
		return nil
	}))
}
