package system

import (
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Memory returns the bytes that the process can use: physical memory, or its
// cgroup's limit if that is lower.
func Memory() int {
	limit := cgroupLimit(os.DirFS("/"))
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		limit = min(limit, uint64(info.Totalram)*uint64(info.Unit)) //nolint:unconvert // 32 bits on some ports
	}
	return int(min(limit, math.MaxInt))
}

// ThreadID returns the OS thread that the caller is on.
func ThreadID() int { return unix.Gettid() }

func adviseHugePages(m Mapping) {
	// A kernel without huge pages refuses, and small ones serve as well.
	_ = unix.Madvise(unsafe.Slice((*byte)(m.Start), m.Size), unix.MADV_HUGEPAGE)
}
