//go:build cuda && cgo && linux

package driver

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

// Every function we bind takes only integers and pointers, so on the 64-bit
// Linux ABIs one prototype with enough words calls them all.
typedef uintptr_t word;
typedef int (*function)(word, word, word, word, word, word);
typedef struct { word at[6]; } arguments;
typedef struct { void *get, *push, *pop; } context_functions;

static int call(void *f, const word *a) {
	return ((function)f)(a[0], a[1], a[2], a[3], a[4], a[5]);
}

// A goroutine may change threads between two calls, so the context is made
// current and restored within one.
static int call_in(context_functions c, word context, void *f, arguments a) {
	if (!context) return call(f, a.at);
	word current = 0;
	int code = ((int (*)(word *))c.get)(&current);
	if (code) return code;
	if (current == context) return call(f, a.at);
	if ((code = ((int (*)(word))c.push)(context))) return code;
	code = call(f, a.at);
	((int (*)(word *))c.pop)(&current);
	return code;
}

static int launch_in(context_functions c, word context, void *f, word kernel, unsigned blocks, unsigned threads, unsigned shared,
		bool overlaps, word stream, void *parameters, size_t size) {
	enum { END, BUFFER_POINTER, BUFFER_SIZE };
	enum { PROGRAMMATIC_STREAM_SERIALIZATION = 6 };
	void *extra[] = {(void *)BUFFER_POINTER, parameters, (void *)BUFFER_SIZE, &size, (void *)END};
	struct { word id, value[8]; } overlap = {PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
	struct {
		unsigned blocks[3], threads[3], shared;
		word stream;
		void *attributes;
		unsigned attributeCount;
	} config = {{blocks, 1, 1}, {threads, 1, 1}, shared, stream, &overlap, overlaps};
	arguments a = {{(word)&config, kernel, 0, (word)extra}};
	return call_in(c, context, f, a);
}

#cgo noescape launch_in
#cgo nocallback launch_in
*/
import "C"

import (
	"fmt"
	"runtime"
	"unsafe"
)

var cuCtxGetCurrent = declare("cuCtxGetCurrent")

func openLibrary(path string) (unsafe.Pointer, error) {
	runtime.LockOSThread() // dlerror belongs to the thread
	defer runtime.UnlockOSThread()
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	handle := C.dlopen(name, C.RTLD_NOW|C.RTLD_LOCAL)
	if handle == nil {
		return nil, fmt.Errorf("the NVIDIA driver is missing (%s); install driver 525 or later, "+
			"and start a container with --gpus", C.GoString(C.dlerror()))
	}
	return handle, nil
}

func findFunction(library unsafe.Pointer, function string) unsafe.Pointer {
	name := C.CString(function)
	defer C.free(unsafe.Pointer(name))
	return C.dlsym(library, name)
}

func (l *Library) contextFunctions() C.context_functions {
	return C.context_functions{get: l.functions[cuCtxGetCurrent], push: l.functions[cuCtxPushCurrent], pop: l.functions[cuCtxPopCurrent]}
}

// invoke calls a function with context current, unless that is 0.
func (l *Library) invoke(function symbol, context uintptr, args []uintptr) Code {
	var words C.arguments
	for i, arg := range args {
		words.at[i] = C.word(arg)
	}
	return Code(C.call_in(l.contextFunctions(), C.word(context), l.functions[function], words))
}

func (l *Library) launch(context uintptr, kernel Kernel, blocks int, stream Stream, parameters unsafe.Pointer, size uintptr) Code {
	return Code(C.launch_in(l.contextFunctions(), C.word(context), l.functions[cuLaunchKernelEx],
		C.word(kernel.handle), C.uint(blocks), C.uint(kernel.Threads), C.uint(kernel.shared), C.bool(kernel.overlaps),
		C.word(stream), parameters, C.size_t(size)))
}
