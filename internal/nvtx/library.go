//go:build cuda && cgo && linux

package nvtx

/*
#cgo LDFLAGS: -ldl
#cgo noescape start_range
#cgo nocallback start_range
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

// The layout of an NVTX event's attributes, up to the message.
typedef struct {
	uint16_t version, size;
	uint32_t category_and_colour[3];
	int32_t payload_type, reserved;
	uint64_t payload;
	int32_t message_type;
	const char *message;
} attributes;

enum { nvtx_version = 3, ascii_message = 1 };

static void *(*create_domain)(const char *);
static uint64_t (*start_in_domain)(void *, const attributes *);
static void (*end_in_domain)(void *, uint64_t);
static void *domain;

static int load_library(void) {
	void *library = dlopen("libnvtx3interop.so.1", RTLD_NOW | RTLD_LOCAL);
	if (!library) library = dlopen("libnvToolsExt.so.1", RTLD_NOW | RTLD_LOCAL);
	if (!library) return 0;
	create_domain = dlsym(library, "nvtxDomainCreateA");
	start_in_domain = dlsym(library, "nvtxDomainRangeStartEx");
	end_in_domain = dlsym(library, "nvtxDomainRangeEnd");
	if (!create_domain || !start_in_domain || !end_in_domain) return 0;
	domain = create_domain("voxtree");
	return 1;
}

// A profiler copies the name during the call. A very long one is cut short.
static uint64_t start_range(_GoString_ name) {
	char text[256];
	size_t length = _GoStringLen(name) < sizeof text ? _GoStringLen(name) : sizeof text - 1;
	if (length) memcpy(text, _GoStringPtr(name), length);
	text[length] = 0;
	attributes event = {.version = nvtx_version, .size = sizeof event, .message_type = ascii_message, .message = text};
	return start_in_domain(domain, &event);
}

static void end_range(uint64_t id) { end_in_domain(domain, id); }
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"sync"
)

// A profiler names its library in this variable when it starts a process.
var profiled = os.Getenv("NVTX_INJECTION64_PATH") != ""

// Enabled reports whether a profiler receives the ranges.
func Enabled() bool { return profiled && connected() }

var connected = sync.OnceValue(func() bool {
	err := Load()
	if err != nil {
		fmt.Fprintln(os.Stderr, "voxtree: the profile will have no ranges:", err)
	}
	return err == nil
})

// Load loads the toolkit's NVTX library, once. Enabled calls it when needed.
func Load() error { return load() }

var load = sync.OnceValue(func() error {
	if C.load_library() == 0 {
		return errors.New("nvtx: cannot load libnvtx3interop.so.1 or libnvToolsExt.so.1; " +
			"add the CUDA toolkit's library folder, or that of conda-forge's cuda-nvtx, to LD_LIBRARY_PATH")
	}
	return nil
})

func startRange(name string) uint64 { return uint64(C.start_range(name)) }

func endRange(id uint64) { C.end_range(C.uint64_t(id)) }
