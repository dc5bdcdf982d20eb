//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package system

import (
	"math"

	"golang.org/x/sys/unix"
)

// Memory returns the bytes of physical memory, or MaxInt if they are unknown.
func Memory() int {
	for _, name := range []string{"hw.memsize", "hw.physmem64", "hw.physmem"} {
		if bytes, err := unix.SysctlUint64(name); err == nil && bytes > 0 {
			return int(min(bytes, math.MaxInt))
		}
	}
	return math.MaxInt
}
