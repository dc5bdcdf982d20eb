//go:build !(cuda && cgo && linux)

package nvtx

import (
	"errors"
	"fmt"
)

// Load reports that this build has no NVTX.
func Load() error {
	return fmt.Errorf("nvtx: ranges need the GPU build (-tags cuda, with cgo, on Linux): %w", errors.ErrUnsupported)
}

// Enabled reports whether a profiler receives the ranges: never, in this build.
func Enabled() bool { return false }

func startRange(string) uint64 { return 0 }

func endRange(uint64) {}
