package alloc_test

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/replay"
)

func TestStatsScopes(t *testing.T) {
	stats := alloc.NewStats(alloctest.NewDevice(0, mib))
	early := get(t, stats, 1000, nil)
	outer := stats.Begin()
	get(t, stats, 10, nil)
	inner := stats.Begin()
	scratch := get(t, stats, 300, nil)
	must(t, stats.Free(scratch, nil))
	mentions(t, stats.Free(scratch, nil), "no live block")
	refused(t, stats, 2*mib)
	inner.End()
	must(t, stats.Free(early, nil))
	for name, c := range map[string][2]alloc.Usage{
		"inner": {inner.End(), {PeakBytes: 300, TotalBytes: 300, PeakBlocks: 1, TotalBlocks: 1}},
		"outer": {outer.End(), {Bytes: -990, PeakBytes: 310, TotalBytes: 310, PeakBlocks: 2, TotalBlocks: 2}},
		"whole": {stats.Usage(), {Bytes: 10, PeakBytes: 1310, TotalBytes: 1310, Blocks: 1, PeakBlocks: 3, TotalBlocks: 3}},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %+v, want %+v", name, c[0], c[1])
		}
	}
}

func TestLimitCountsRoundedBytes(t *testing.T) {
	r := alloc.Limit(alloctest.RefuseNth(device(), 1), kib)
	refused(t, r, kib) // by upstream, which must not use up the budget
	b := get(t, r, 513, nil)
	refused(t, r, 257, "257 bytes", "768 bytes in use", "limit of 1 KiB")
	must(t, r.Free(b, nil))
	mentions(t, r.Free(b, nil), "no live block")
	get(t, r, kib, nil)
	refused(t, r, 1)
	refused(t, alloc.Limit(device(), 0), 1, "no memory at all")
}

// TestAFreeIsNotedBeforeItIsPassedOn allocates the same address again inside the
// gap that another goroutine could find.
func TestAFreeIsNotedBeforeItIsPassedOn(t *testing.T) {
	var top alloc.Resource
	base := device()
	stats := alloc.NewStats(alloc.Callback(base.Space(), base.Allocate, func(b alloc.Block, s alloc.Stream) error {
		must(t, base.Free(b, s))
		get(t, top, kib, nil)
		return nil
	}))
	var log strings.Builder
	logger := alloc.NewLogger(alloc.Limit(alloc.NewTracker(stats), kib), &log)
	top = logger
	must(t, errors.Join(top.Free(get(t, top, kib, nil), nil), logger.Flush()))
	_, err := replay.Parse(strings.NewReader(log.String()))
	if peak := stats.Usage().PeakBlocks; err != nil || peak != 1 {
		t.Errorf("%d blocks were on the books at once; the log: %v", peak, err)
	}
}

// nextLine names the line after its call.
func nextLine() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", file, line+1)
}

func TestLeaksNameTheLine(t *testing.T) {
	tracker := alloc.NewTracker(device())
	stack := alloctest.RefuseNth(alloc.NewStats(alloc.Limit(tracker, mib)), 0)
	line := nextLine()
	buffer, err := alloc.NewBuffer(stack, alloc.Request{Size: 100, Op: "dilate"})
	must(t, err)
	mentions(t, tracker.Leaks(), "100 bytes for dilate, allocated at "+line)
	must(t, errors.Join(buffer.Free(nil), buffer.Free(nil), tracker.Leaks()))

	// Here it is library code that allocates, on behalf of this test.
	log, err := replay.Parse(strings.NewReader("Thread,Time,Action,Pointer,Size,Stream\n1,t,allocate,0x100,8,0\n"))
	must(t, err)
	leaky := alloc.Callback(tracker.Space(), tracker.Allocate, func(alloc.Block, alloc.Stream) error { return nil })
	line = nextLine()
	_, err = log.Run(t.Context(), leaky, nil)
	must(t, err)
	mentions(t, tracker.Leaks(), "replay/run.go:", "called from "+line)

	for range 14 {
		get(t, tracker, 1, nil)
	}
	mentions(t, tracker.Leaks(), "22 bytes", "15 block", "and 5 more")
}

func TestTrackerSeesAnAddressHandedOutTwice(t *testing.T) {
	tracker := alloc.NewTracker(answering(alloc.Block{Device: 0x100}, nil, new(int)))
	get(t, tracker, 1, nil)
	_, err := tracker.Allocate(alloc.Request{Size: 1})
	mentions(t, err, "still live")
}

func TestLoggerFormat(t *testing.T) {
	var log strings.Builder
	logger, s := alloc.NewLogger(alloctest.NewDevice(0, kib), &log), alloctest.NewStream()
	b := get(t, logger, 1000, s)
	refused(t, logger, 500)
	must(t, errors.Join(logger.Free(b, s), logger.Flush()))
	got := regexp.MustCompile(`(?m)^[1-9]\d*,\d\d:\d\d:\d\d\.\d{6},`).ReplaceAllString(log.String(), "")
	want := fmt.Sprintf("Thread,Time,Action,Pointer,Size,Stream\n"+
		"allocate,%#[1]x,1000,%#[2]x\nallocate failure,(nil),500,0\nfree,%#[1]x,1000,%#[2]x\n", b.Device, s.Handle())
	if got != want {
		t.Errorf("without thread and time, got\n%swant\n%s", got, want)
	}
}

func TestLoggerKeepsAWriteErrorForFlush(t *testing.T) {
	reader, broken := io.Pipe()
	must(t, reader.Close())
	logger := alloc.NewLogger(device(), broken)
	for range 500 {
		must(t, logger.Free(get(t, logger, 1, nil), nil))
	}
	if err := logger.Flush(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("Flush gave %v", err)
	}
}

// answering is a foreign pool that always gives the same answer.
func answering(b alloc.Block, err error, frees *int) alloc.Resource {
	return alloc.Callback(alloc.Device(0),
		func(alloc.Request) (alloc.Block, error) { return b, err },
		func(alloc.Block, alloc.Stream) error { *frees++; return nil })
}

func TestCallbackChecksEveryAnswer(t *testing.T) {
	frees := 0
	for want, b := range map[string]alloc.Block{
		"null address":        {},
		"not aligned to 1024": {Device: 0x1100},
		"wrong address":       {Host: unsafe.Pointer(new(int))},
	} {
		_, err := answering(b, nil, &frees).Allocate(alloc.Request{Size: 8, Align: 1024})
		mentions(t, err, want)
	}
	// An address that comes with an error is garbage, and must not be freed.
	refused(t, answering(alloc.Block{Device: 0x100}, fmt.Errorf("torch: %w", alloc.ErrOutOfMemory), &frees), 9, "torch")
	if frees != 2 {
		t.Errorf("%d frees of two bad addresses", frees)
	}
}

func TestCallbackPanicsAreErrors(t *testing.T) {
	r := alloc.Callback(alloc.Device(0),
		func(alloc.Request) (alloc.Block, error) { panic(io.EOF) },
		func(alloc.Block, alloc.Stream) error { panic("boom") })
	if _, err := r.Allocate(alloc.Request{Size: 1}); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
	mentions(t, r.Free(alloc.Block{Device: 0x100, Size: 1}, nil), "free callback panicked: boom")
}

func TestOnlyTheAdaptersStall(t *testing.T) {
	p, s := fixedPool(t, mib), alloctest.NewStream()
	ran := pending(s)
	bound := alloc.Bind(p, s)
	b, err := bound.Allocate(mib, 0)
	if must(t, errors.Join(err, bound.Free(b))); *ran || s.Counts().Records != 1 {
		t.Errorf("a bound resource waited, or did not use its stream: %+v", s.Counts())
	}
	synchronous := alloc.Synchronous(p, s)
	b, err = synchronous.AllocateSync(mib, 0)
	if must(t, err); !*ran {
		t.Error("Synchronous returned before its stream had drained")
	}
	other := alloctest.NewStream()
	ran = pending(other)
	if must(t, alloc.StreamOrdered(synchronous).Free(b, other)); !*ran {
		t.Error("StreamOrdered freed before the stream had drained")
	}
}
