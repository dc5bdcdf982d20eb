package replay_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/replay"
)

const header = "Thread,Time,Action,Pointer,Size,Stream\n"

const sample = header + `7,10:00:00.000001,free,0x900,64,0
7,10:00:00.000002,allocate,0x1000,1000,0xa0
8,10:00:00.000003,allocate,0x2000,3000,0xb0
8,10:00:00.000004,allocate failure,(nil),999999,0xb0
8,10:00:00.000005,free,0x1000,1000,0xb0
7,10:00:00.000006,allocate,(nil),0,0
7,10:00:00.000007,allocate,0x1000,500,0
7,10:00:00.000008,free,0x2000,3000,0xb0
`

func parse(t testing.TB, text string) *replay.Log {
	t.Helper()
	log, err := replay.Parse(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestRunKeepsOrderAndStreams(t *testing.T) {
	a, b := alloctest.NewStream(), alloctest.NewStream()
	streams := map[uintptr]alloc.Stream{0xa0: a, 0xb0: b}
	names := map[alloc.Stream]string{a: "a", b: "b", nil: "host"}
	var calls []string
	r := alloc.Observe(alloctest.NewDevice(0, 1<<20), func(c alloc.Call) {
		sign := map[alloc.Action]string{alloc.Allocated: "+", alloc.Freeing: "-"}[c.Action]
		calls = append(calls, fmt.Sprint(sign, c.Block.Size, " ", names[c.Stream]))
	})
	log := parse(t, strings.ReplaceAll(sample, "\n", "\r\n"))
	got, err := log.Run(t.Context(), r, func(handle uintptr) (alloc.Stream, error) { return streams[handle], nil })
	if err != nil {
		t.Fatal(err)
	}
	want := replay.Summary{Allocations: 3, Frees: 2, Skipped: 3, PeakBytes: 4000, LeakedBlocks: 1, LeakedBytes: 500}
	if got.Summary != want {
		t.Errorf("got %+v, want %+v", got.Summary, want)
	}
	if diff := cmp.Diff([]string{"+1000 a", "+3000 b", "-1000 b", "+500 host", "-3000 b", "-500 host"}, calls); diff != "" {
		t.Error(diff)
	}
	if waits := b.Counts().Waits; waits != 1 {
		t.Errorf("the stream that freed another's block waited %d times", waits)
	}
}

func TestFailedRunGivesEverythingBack(t *testing.T) {
	log, tracker := parse(t, sample), alloc.NewTracker(alloc.Heap())
	_, err := log.Run(t.Context(), alloctest.RefuseNth(tracker, 2), nil)
	if !errors.Is(err, alloc.ErrOutOfMemory) || !strings.Contains(err.Error(), "line 4") {
		t.Errorf("a refusal gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := log.Run(ctx, tracker, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
	noStream := func(uintptr) (alloc.Stream, error) { return nil, errors.ErrUnsupported }
	if _, err := log.Run(t.Context(), tracker, noStream); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a missing stream gave %v", err)
	}
	if err := tracker.Leaks(); err != nil {
		t.Error(err)
	}
}

func TestDamagedLogs(t *testing.T) {
	const first = header + "1,t,allocate,0x100,8,0\n"
	for text, want := range map[string]string{
		"":                                 "not an allocation log",
		"ply\n":                            "not an allocation log",
		first + "1,t,free,0x1":             "line 3: 4 fields",
		first + "1,t,resize,0x100,8,0":     "unknown action",
		first + "1,t,free,0xZZ,8,0":        "pointer",
		first + "1,t,free,0x100,-8,0":      "size",
		first + "1,t,free,0x100,8,":        "stream",
		first + "1,t,free,0x100,9,0":       "line 2 allocated 8",
		first + "1,t,allocate,0x100,8,0":   "allocated again",
		first + strings.Repeat("x", 1<<17): "line 3",
	} {
		if _, err := replay.Parse(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

// record returns the log of eight goroutines sharing a pool, and their usage.
func record(t testing.TB) (string, alloc.Usage) {
	t.Helper()
	var text bytes.Buffer
	pool, err := alloc.NewPool(alloctest.NewDevice(0, 1<<30))
	logger := alloc.NewLogger(pool, &text)
	stats := alloc.NewStats(logger)
	var script []alloctest.Step
	for i := range 300 {
		script = append(script, alloctest.Step{Verb: alloctest.Verb(i % 3 / 2), Stream: i % 5, Size: 1 + i*i, Block: i})
	}
	streams := []alloc.Stream{alloctest.NewStream(), alloctest.NewStream()}
	if err := errors.Join(err, alloctest.Play(stats, streams, slices.Repeat([][]alloctest.Step{script}, 8)...), logger.Flush()); err != nil {
		t.Fatal(err)
	}
	return text.String(), stats.Usage()
}

func TestConcurrentLogPairsUp(t *testing.T) {
	text, usage := record(t)
	log := parse(t, text)
	if log.Allocations != usage.TotalBlocks || log.Frees != usage.TotalBlocks || log.Skipped != 0 || log.LeakedBlocks != 0 {
		t.Errorf("the log says %+v of %+v", log.Summary, usage)
	}
	stats := alloc.NewStats(alloctest.NewDevice(0, 1<<30))
	if _, err := log.Run(t.Context(), stats, nil); err != nil {
		t.Fatal(err)
	}
	if got := stats.Usage(); got.TotalBytes != usage.TotalBytes || got.PeakBytes != log.PeakBytes {
		t.Errorf("the replay used %+v; want a total of %d and a peak of %d", got, usage.TotalBytes, log.PeakBytes)
	}
}

func FuzzReplay(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		log, err := replay.Parse(strings.NewReader(text))
		if err != nil {
			return
		}
		tracker := alloc.NewTracker(alloctest.NewDevice(0, 1<<30))
		if _, err := log.Run(t.Context(), tracker, nil); err != nil && !errors.Is(err, alloc.ErrOutOfMemory) {
			t.Error(err)
		}
		if err := tracker.Leaks(); err != nil {
			t.Error(err)
		}
	})
}
