package cpu

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

func TestGoHeapUseIsSmallAndLevel(t *testing.T) {
	mapped := alloc.NewMapped()
	defer mapped.Close()
	heapUse := func(points int) uint64 {
		xyz, call := generate("shell", points), newCall(t)
		call.Resource = mapped
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := buildOne(newHost(2), call, voxelsOf(xyz), unitHeader)
		runtime.ReadMemStats(&after)
		check(t, errors.Join(err, call.FreeAll()))
		return after.TotalAlloc - before.TotalAlloc
	}
	heapUse(50_000) // the resource sets itself up
	if small, large := heapUse(50_000), heapUse(500_000); large > 32<<10 || large > small+8<<10 {
		t.Errorf("a build takes %d bytes of Go heap, and %d for ten times the points", small, large)
	}
}

func TestQueriesAndRebuildsTakeLittleGoHeap(t *testing.T) {
	mapped := alloc.NewMapped()
	t.Cleanup(func() { check(t, mapped.Close()) })
	xyz, h, call := blob(1, 300_000, 50), newHost(2), newCall(t)
	call.Resource = mapped
	in, p := []backend.Grid{inputOf(t, h, call, xyz)}, positionsOf(voxelsOf(xyz).XYZ)
	sparse := []backend.Grid{inputOf(t, h, call, xyz[:90_000])}
	indexes, means := newGapped[int32](backend.Int32, p.XYZ.Rows, 8, 0).Array, newGapped[float64](backend.Float64, in[0].Voxels, 3, 0).Array
	values := newGapped[float64](backend.Float64, sparse[0].Voxels, 3, 0).Array
	r, err := h.NewRebuilder(call, in[0].Counts, unitHeader, nil)
	check(t, err)
	for name, run := range map[string]func() error{
		"Lookup":  func() error { return h.Lookup(call, in, p, cubeTaps(1, 0, 1, false), false, indexes) },
		"Reduce":  func() error { return h.Reduce(call, in, p, p.XYZ, backend.Mean, means) },
		"Inject":  func() error { return h.Inject(call, in, means, sparse, values, backend.Max) },
		"Rebuild": func() error { return r.Rebuild(call, backend.Points{XYZ: p.XYZ}) },
	} {
		var before, after runtime.MemStats
		check(t, run()) // the resource sets itself up
		runtime.ReadMemStats(&before)
		check(t, run())
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 16<<10 {
			t.Errorf("%s takes %d bytes of Go heap", name, used)
		}
	}
}

func TestATinyGridNeedsLittleMoreThanItself(t *testing.T) {
	for _, points := range []int{0, 1, 200_000} {
		xyz, h, call := make([]int32, 3*points), newHost(64), newCall(t)
		call.Budget = layout.Counts{Uppers: 1, Lowers: 1, Leaves: 1}.Size() + 64<<10
		_, _, err := buildOne(h, call, voxelsOf(xyz), unitHeader)
		check(t, errors.Join(err, call.FreeAll()))
		voxels := h.NewAccumulator()
		_, err = voxels.Add(call, voxelsOf(xyz), &unitHeader.Map)
		check(t, err)
		_, err = voxels.Build(call, unitHeader)
		check(t, err)
	}
}

func TestFarFlungPointsAreRefusedAfterLittleScratch(t *testing.T) {
	const points = 20_000
	var xyz []int32
	for i := range int32(points) {
		xyz = append(xyz, i%100*10_000, i/100%100*10_000, i/10_000*10_000)
	}
	call, stats := newCall(t), alloc.NewStats(alloc.Limit(alloc.Heap(), 1<<30))
	call.Resource = stats
	_, _, err := buildOne(newHost(2), call, voxelsOf(xyz), unitHeader)
	if !errors.Is(err, alloc.ErrOutOfMemory) || !strings.Contains(err.Error(), "the result does not fit") {
		t.Errorf("got %v", err)
	}
	if each := stats.Usage().PeakBytes / points; each > 1100 {
		t.Errorf("%d bytes of scratch for each lower node", each)
	}
}

func TestTheAccumulatorKeepsAboutAHundredBytesALeaf(t *testing.T) {
	call, stats := newCall(t), alloc.NewStats(alloc.Heap())
	call.Resource = stats
	voxels := newHost(4).NewAccumulator()
	const chunk = 20_000
	for x := range int32(8) {
		var xyz []int32
		for i := range int32(chunk) {
			xyz = append(xyz, 8*x, 8*i, 0)
		}
		_, err := voxels.Add(call, voxelsOf(xyz), &unitHeader.Map)
		check(t, err)
		if each := stats.Usage().Bytes / (chunk * int(x+1)); each > 102 {
			t.Errorf("%d bytes a leaf after %d chunks", each, x+1)
		}
	}
}

func TestARefusalOnAnyGoroutineEndsTheCall(t *testing.T) {
	xyz := make([]int32, 3*4*grainPoints)
	for i := range xyz {
		xyz[i] = int32(i*i%997) % 400
	}
	for n := 1; ; n += 1 + n/16 {
		h, call, stats := newHost(4), newCall(t), alloc.NewStats(alloc.Heap())
		refuser := alloctest.RefuseNth(stats, n)
		call.Resource = refuser
		_, _, err := buildOne(h, call, voxelsOf(xyz), unitHeader)
		if err == nil {
			_, err = h.NewAccumulator().Add(call, voxelsOf(xyz), &unitHeader.Map)
		}
		size, refused := refuser.Refused()
		if !refused {
			check(t, err)
			return
		}
		check(t, alloctest.CheckRefusal(err, alloc.Host(), size))
		check(t, call.FreeAll())
		if granted := stats.Usage().TotalBlocks; granted != n-1 {
			t.Fatalf("%d blocks were taken after request %d was refused", granted-n+1, n)
		}
	}
}
