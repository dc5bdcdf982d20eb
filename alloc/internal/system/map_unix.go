//go:build unix

package system

import (
	"os"

	"golang.org/x/sys/unix"
)

// Map returns size bytes of fresh pages at a multiple of align.
func Map(size, align int) (Mapping, error) {
	base, err := unix.MmapPtr(-1, 0, nil, uintptr(size+align), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return Mapping{}, os.NewSyscallError("mmap", err)
	}
	m := aligned(base, size, align)
	adviseHugePages(m)
	return m, nil
}

// Unmap gives the pages back.
func (m Mapping) Unmap() error {
	return os.NewSyscallError("munmap", unix.MunmapPtr(m.base, uintptr(m.length)))
}
