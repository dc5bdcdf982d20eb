package nvtx_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/nvtx"
	"github.com/voxtree/voxtree/internal/nvtx/nvtxtest"
	"github.com/voxtree/voxtree/internal/resourcetest"
)

func TestProfilerReceivesRanges(t *testing.T) {
	got := nvtxtest.Record(t, func() {
		r := nvtx.Resource(alloc.Limit(alloc.Heap(), 1024))
		build := nvtx.Start("build")
		for _, size := range []int{100, 0, 4096} { // granted, empty, refused
			b, _ := r.Allocate(alloc.Request{Size: size})
			if err := r.Free(b, nil); err != nil {
				t.Error(err)
			}
		}
		long := nvtx.Start(strings.Repeat("x", 1000))
		var other sync.WaitGroup
		other.Go(build.End)
		other.Wait()
		long.End()
		nvtx.Range{}.End()
	})
	want := []nvtxtest.Range{
		{Name: "build", Start: 0, End: 8},
		{Name: "allocate", Start: 1, End: 2},
		{Name: "free", Start: 3, End: 4},
		{Name: "allocate", Start: 5, End: 6},
		{Name: strings.Repeat("x", 255), Start: 7, End: 9},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
	if !got[0].Contains(got[1]) || got[0].Contains(got[4]) {
		t.Error("Contains does not tell a nested range from an overlapping one")
	}
}

func TestResourceConformsUnderProfiler(t *testing.T) {
	ranges := nvtxtest.Record(t, func() {
		resourcetest.Run(t, nvtx.Resource(alloctest.NewDevice(0, 1<<30)), alloctest.NewStream(), alloctest.NewStream())
	})
	if len(ranges) == 0 {
		t.Error("no range arrived")
	}
}

func TestNoCostWithoutProfiler(t *testing.T) {
	if nvtx.Enabled() {
		t.Skip("a profiler is attached")
	}
	if n := testing.AllocsPerRun(100, func() { nvtx.Start("stage").End() }); n != 0 {
		t.Errorf("a range makes %v heap allocations", n)
	}
	if r := alloc.Heap(); nvtx.Resource(r) != r {
		t.Error("the resource is wrapped for nothing")
	}
}

func BenchmarkRange(b *testing.B) {
	for b.Loop() {
		nvtx.Start("stage").End()
	}
}
