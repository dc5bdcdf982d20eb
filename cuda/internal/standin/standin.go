// Package standin builds a stand-in for libcuda.so.1, with which tests run the
// real backend, kernels included, on a machine without a GPU.
//
// It runs the threads of a block in turns and all work at once, so it finds
// faults of logic and of the driver's use, but no race and no fault of stream
// order. It does not replace a run on a GPU.
package standin

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// FaultVariable names the environment variable that makes the stand-in fail:
// stub, no-device, mismatch, old-driver, old-gpu, no-pools, capturing or sticky.
const FaultVariable = "STANDIN_FAULT"

// Library returns the path of the stand-in, which it compiles unless the same
// sources are in the cache. It skips the test where it cannot be built.
func Library(t testing.TB) string {
	t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	own := filepath.Join(filepath.Dir(thisFile), "src")
	sources, _ := filepath.Glob(filepath.Join(own, "*"))
	kernels, _ := filepath.Glob(filepath.Join(own, "../../../../csrc/*"))
	if _, err := exec.LookPath("g++"); err != nil || runtime.GOARCH != "amd64" || len(kernels) == 0 {
		t.Skip("the stand-in driver needs g++, x86-64 and the source tree")
	}
	args := strings.Fields("-std=c++17 -O1 -g -shared -fPIC -ffp-contract=off -fno-strict-aliasing -fwrapv -fcf-protection=none " +
		"-fsanitize=alignment -fsanitize-undefined-trap-on-error -Wl,-Bsymbolic -x c++")
	digest := sha256.New()
	fmt.Fprint(digest, args)
	for _, path := range append(sources, kernels...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		digest.Write(text)
		if extension := filepath.Ext(path); extension == ".cpp" || extension == ".cu" {
			args = append(args, path)
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = t.TempDir()
	}
	library := filepath.Join(cache, "voxtree", fmt.Sprintf("standin-%.8x", digest.Sum(nil)), "libcuda.so.1")
	if _, err := os.Stat(library); err != nil {
		compile(t, library, append(args, "-include", filepath.Join(own, "device.h")))
	}
	return library
}

// compile renames at the end, since several test binaries may be at it at once.
func compile(t testing.TB, library string, args []string) {
	t.Helper()
	partial := fmt.Sprintf("%s.%d", library, os.Getpid())
	if err := os.MkdirAll(filepath.Dir(library), 0o755); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("g++", append(args, "-o", partial, "-ldl")...).CombinedOutput(); err != nil {
		t.Fatalf("g++: %v\n%s", err, output)
	}
	if err := os.Rename(partial, library); err != nil {
		t.Fatal(err)
	}
}
