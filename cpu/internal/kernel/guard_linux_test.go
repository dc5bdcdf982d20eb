package kernel

import (
	"sync"
	"syscall"
	"testing"
)

const guardedSize = 64 << 10 // a whole number of pages anywhere

var guarded = sync.OnceValues(func() ([]byte, error) {
	pages, err := syscall.Mmap(-1, 0, 2*guardedSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	return pages[:guardedSize], syscall.Mprotect(pages[guardedSize:], syscall.PROT_NONE)
})

// atPageEnd returns a copy of data, valid until the next call, after which any read faults.
func atPageEnd(t *testing.T, data []byte) []byte {
	pages, err := guarded()
	if err != nil {
		t.Fatal(err)
	}
	end := pages[len(pages)-len(data):]
	copy(end, data)
	return end
}
