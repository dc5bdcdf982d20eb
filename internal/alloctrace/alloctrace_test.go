package alloctrace

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
)

type namedStream struct{ alloc.Stream }

func (namedStream) Handle() uintptr { return 0xabc }

func TestLevels(t *testing.T) {
	lines := []string{
		"voxtree: device 0: allocate 100 bytes at 0x1000100 for count, stream none, live 100 bytes\n",
		"voxtree: device 0: allocate 262144 bytes (256 KiB) at 0x1000100 for build, stream 0xabc, live 256.1 KiB\n",
		"voxtree: device 1: allocate failure 600 bytes for build, stream none, live 0 bytes: " +
			"out of device 1 memory: asked for 600 bytes with 0 bytes in use and a limit of 512 bytes\n",
		"voxtree: device 0: free 262144 bytes (256 KiB) at 0x1000100 for build, stream 0xabc, live 100 bytes\n",
		"voxtree: device 0: free 100 bytes at 0x1000100 for count, stream none, live 0 bytes\n",
	}
	for level, want := range map[string][]string{"1": lines[1:4], "2": lines} {
		var out strings.Builder
		tracer, s := newTracer(level, &out), namedStream{alloctest.NewStream()}
		first := tracer.wrap(alloctest.NewDevice(0, 1<<20))
		second := tracer.wrap(tracer.wrap(alloctest.NewDevice(0, 1<<20)))
		small, _ := first.Allocate(alloc.Request{Size: 100, Op: "count"})
		large, _ := second.Allocate(alloc.Request{Size: 256 << 10, Stream: s, Op: "build"})
		_, _ = tracer.wrap(alloctest.NewDevice(1, 512)).Allocate(alloc.Request{Size: 600, Op: "build"})
		_, _ = second.Free(large, s), first.Free(small, nil)
		if diff := cmp.Diff(strings.Join(want, ""), out.String()); diff != "" {
			t.Errorf("level %s: %s", level, diff)
		}
	}
}

func TestOffLeavesTheResourceAlone(t *testing.T) {
	for level, notes := range map[string]int{"": 0, "0": 0, "yes": 1, "20": 1} {
		var out strings.Builder
		if r := alloc.Heap(); newTracer(level, &out).wrap(r) != r || strings.Count(out.String(), "\n") != notes {
			t.Errorf("level %q: wrapped, or printed %q", level, out.String())
		}
	}
}
