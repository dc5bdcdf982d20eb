//go:build !(cuda && cgo && linux)

package driver

import (
	"errors"
	"unsafe"
)

// Without the GPU build no Library can be loaded, so only openLibrary ever runs.

func openLibrary(string) (unsafe.Pointer, error) {
	return nil, errors.New("this program was built without the GPU backend; " +
		"build it on Linux with a C compiler and `go build -tags cuda`")
}

func findFunction(unsafe.Pointer, string) unsafe.Pointer { return nil }

func (*Library) invoke(symbol, uintptr, []uintptr) Code { return notFromDriver }

func (*Library) launch(uintptr, Kernel, int, Stream, unsafe.Pointer, uintptr) Code {
	return notFromDriver
}
