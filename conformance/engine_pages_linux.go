package conformance

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/voxtree/voxtree/alloc"
)

// untouchedPages maps zeros that take no memory until they are written.
func untouchedPages(t tester, size int) (alloc.Block, bool) {
	pages, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return alloc.Block{}, false
	}
	t.Cleanup(func() { require(t, unix.Munmap(pages)) })
	_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // only saves page faults
	return alloc.Block{Host: unsafe.Pointer(unsafe.SliceData(pages)), Size: size}, true
}
