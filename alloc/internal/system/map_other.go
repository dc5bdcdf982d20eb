//go:build !unix && !windows

package system

import "unsafe"

// Map returns size bytes at a multiple of align, from the Go heap.
func Map(size, align int) (Mapping, error) {
	return aligned(unsafe.Pointer(unsafe.SliceData(make([]byte, size+align))), size, align), nil
}

// Unmap leaves the memory to the collector.
func (Mapping) Unmap() error { return nil }
