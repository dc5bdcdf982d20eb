// Package system is what package alloc needs from the operating system: pages,
// the amount of memory, and a thread's number.
package system

import "unsafe"

// HugePage is the size of a transparent huge page on amd64 and most arm64.
const HugePage = 2 << 20

// Mapping is a run of readable and writable pages.
type Mapping struct {
	// Start is aligned as asked, and Size bytes follow it.
	Start unsafe.Pointer
	Size  int

	// What was reserved, which includes the slack for alignment. The slack is
	// never touched, so it takes addresses but no memory.
	base   unsafe.Pointer
	length int
}

func aligned(base unsafe.Pointer, size, align int) Mapping {
	return Mapping{Start: unsafe.Add(base, -uintptr(base)&uintptr(align-1)), Size: size, base: base, length: size + align}
}
