package alloc_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/voxtree/voxtree/alloc"
)

func TestRepeatedWorkTakesNoPageFault(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	m := closing(t, alloc.NewMapped())
	faults := func() int {
		var before, after unix.Rusage
		var blocks []alloc.Block
		for size := 256; size < 40*mib; size += size/2 + 1 {
			blocks = append(blocks, get(t, m, size, nil))
		}
		must(t, unix.Getrusage(unix.RUSAGE_THREAD, &before))
		for _, b := range blocks {
			clear(b.Bytes())
		}
		must(t, unix.Getrusage(unix.RUSAGE_THREAD, &after))
		for _, b := range blocks {
			must(t, m.Free(b, nil))
		}
		return int(after.Minflt - before.Minflt)
	}
	// The kernel may take pages away on its own, but not in every round.
	if cold, warm := faults(), min(faults(), faults(), faults()); warm != 0 {
		t.Errorf("%d page faults when warm, and %d when cold", warm, cold)
	}
}

func TestAnAddressSpaceLimitIsARefusal(t *testing.T) {
	statm, err := os.ReadFile("/proc/self/statm")
	must(t, err)
	var pages uint64
	_, err = fmt.Sscan(string(statm), &pages)
	must(t, err)
	var old unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_AS, &old))
	must(t, unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: min(old.Cur, pages*uint64(os.Getpagesize())+300*mib), Max: old.Max}))
	defer func() { must(t, unix.Setrlimit(unix.RLIMIT_AS, &old)) }()
	refused(t, alloc.Heap(), 500*mib)
	refused(t, closing(t, alloc.NewMapped()), 500*mib)
}
