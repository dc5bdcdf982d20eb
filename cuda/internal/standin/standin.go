// Package standin builds a stand-in for libcuda.so.1, with which tests run the
// real backend, kernels included, on a machine without a GPU.
//
// It runs the threads of a block in turns and all work at once, so it finds
// faults of logic and of the driver's use, but no race and no fault of stream
// order. It does not replace a run on a GPU.
package standin

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
)

// FaultVariable names the environment variable that makes the stand-in fail:
// stub, no-device, mismatch, old-driver, old-gpu, no-pools, little-shared, capturing or sticky.
// With peers or no-peers there are two GPUs, which can or cannot reach each other.
const FaultVariable = "STANDIN_FAULT"

var (
	flags = strings.Fields("-std=c++17 -O1 -g1 -fPIC -ffp-contract=off -fno-strict-aliasing -fwrapv -fcf-protection=none " +
		"-fsanitize=alignment -fsanitize-undefined-trap-on-error")
	lineMarker = regexp.MustCompile(`(?m)^# .*$`)
)

// Library returns the path of the stand-in, which it compiles from whatever is
// not in the cache. It skips the test where that cannot be done.
func Library(t testing.TB) string {
	t.Helper()
	if _, err := exec.LookPath("g++"); err != nil || runtime.GOARCH != "amd64" {
		t.Skip("the stand-in driver needs g++ and x86-64")
	}
	library, err := Build()
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the stand-in driver needs the source tree")
	}
	if err != nil {
		t.Fatal(err)
	}
	return library
}

// Build is Library outside a test.
var Build = sync.OnceValues(func() (string, error) {
	own, err := sourceFolder()
	if err != nil {
		return "", err
	}
	driver, _ := filepath.Glob(filepath.Join(own, "*.cpp"))
	kernels, _ := filepath.Glob(filepath.Join(own, "../../../../csrc/*.cu"))
	sources := append(driver, kernels...)
	objects := make([]string, len(sources))
	var jobs errgroup.Group
	jobs.SetLimit(runtime.NumCPU())
	for i, source := range sources {
		jobs.Go(func() error {
			args := slices.Concat(flags, []string{"-include", filepath.Join(own, "device.h"), "-x", "c++", source})
			text, err := gxx(append(args, "-E")...)
			if err == nil {
				objects[i], err = cached("object.o", fmt.Sprint(flags, string(lineMarker.ReplaceAll(text, nil))), append(args, "-c"))
			}
			return err
		})
	}
	if err := jobs.Wait(); err != nil {
		return "", err
	}
	return cached("libcuda.so.1", fmt.Sprint(objects), append(objects, "-shared", "-Wl,-Bsymbolic", "-ldl"))
})

// sourceFolder looks upward from the folder in which a test runs, since a build
// with -trimpath does not know where its files lie.
func sourceFolder() (string, error) {
	folder, err := os.Getwd()
	for err == nil {
		own := filepath.Join(folder, "cuda/internal/standin/src")
		if _, err := os.Stat(own); err == nil || folder == filepath.Dir(folder) {
			return own, err
		}
		folder = filepath.Dir(folder)
	}
	return "", err
}

// cached returns the file that g++ makes from args, for which key stands.
func cached(name, key string, args []string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	digest := sha256.Sum256([]byte(key))
	path := filepath.Join(cache, "voxtree", fmt.Sprintf("standin-%x", digest[:12]), name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// Several test binaries may be at this at once.
	partial := fmt.Sprintf("%s.%d", path, os.Getpid())
	if _, err := gxx(append(args, "-o", partial)...); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

func gxx(args ...string) ([]byte, error) {
	output, err := exec.Command("g++", args...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("g++: %w\n%s", err, output)
	}
	return output, nil
}
