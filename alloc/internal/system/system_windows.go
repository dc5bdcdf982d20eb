package system

import (
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Map returns size bytes of fresh pages at a multiple of align.
func Map(size, align int) (Mapping, error) {
	base, err := windows.VirtualAlloc(0, uintptr(size+align), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return Mapping{}, os.NewSyscallError("VirtualAlloc", err)
	}
	m := aligned(*(*unsafe.Pointer)(unsafe.Pointer(&base)), size, align)
	if _, err := windows.VirtualAlloc(uintptr(m.Start), uintptr(size), windows.MEM_COMMIT, windows.PAGE_READWRITE); err != nil {
		_ = m.Unmap() // the refusal is the error worth reporting
		return Mapping{}, os.NewSyscallError("VirtualAlloc", err)
	}
	return m, nil
}

// Unmap gives the pages back.
func (m Mapping) Unmap() error {
	return os.NewSyscallError("VirtualFree", windows.VirtualFree(uintptr(m.base), 0, windows.MEM_RELEASE))
}

// Memory returns the bytes of physical memory, or MaxInt if they are unknown.
func Memory() int {
	var status struct { // MEMORYSTATUSEX
		length, load  uint32
		totalPhysical uint64
		_             [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	if ok, _, _ := query.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return math.MaxInt
	}
	return int(min(status.totalPhysical, math.MaxInt))
}

// ThreadID returns the OS thread that the caller is on.
func ThreadID() int { return int(windows.GetCurrentThreadId()) }
