// Package nvtxtest runs test code under a stand-in profiler, through the real
// NVTX library, and returns the ranges that arrived. It needs no GPU.
package nvtxtest

import (
	"cmp"
	_ "embed" // for the tool's source
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/internal/nvtx"
)

const logVariable = "NVTXTEST_LOG"

//go:embed testdata/tool.c
var toolSource string

// Range is one that the profiler saw start and end.
type Range struct {
	Name string
	// Start and End are places in the sequence of all starts and ends.
	Start, End int
}

// Contains reports whether inner started and ended while r was open.
func (r Range) Contains(inner Range) bool { return r.Start < inner.Start && inner.End < r.End }

// Record returns the ranges that work marks, in the order they started. It fails
// t unless each is in the domain "voxtree" and ends exactly once.
//
// A profiler attaches when a process starts, so Record runs t again in a child
// process. There it calls work and ends the test; here it does not call work.
// Call it once in a test, and put all that marks ranges inside work.
//
// It skips t outside the GPU build. It also does if the NVTX library is not on
// the loader's path, unless VOXTREE_REQUIRE_NVTX=1 makes that a failure.
func Record(t *testing.T, work func()) []Range {
	t.Helper()
	if os.Getenv(logVariable) != "" {
		work()
		t.SkipNow()
	}
	_ = os.Getenv("LD_LIBRARY_PATH") // only a read from Go makes go test's cache depend on it
	if err := nvtx.Load(); err != nil {
		if os.Getenv("VOXTREE_REQUIRE_NVTX") == "1" && !errors.Is(err, errors.ErrUnsupported) {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	log, err := profile(t)
	if err != nil {
		t.Fatal(err)
	}
	ranges, err := parse(log)
	if err != nil {
		t.Fatal(err)
	}
	return ranges
}

// profile builds the tool, runs t under it and returns its log.
func profile(t *testing.T) (string, error) {
	dir := t.TempDir()
	tool, log := filepath.Join(dir, "tool.so"), filepath.Join(dir, "ranges")
	cc := append(strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc")), "-shared", "-fPIC", "-o", tool, "-xc", "-")
	compile := exec.CommandContext(t.Context(), cc[0], cc[1:]...)
	compile.Stdin = strings.NewReader(toolSource)
	if out, err := compile.CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling the stand-in profiler: %w\n%s", err, out)
	}
	self, err := os.Executable()
	if err = errors.Join(err, os.WriteFile(log, nil, 0o600)); err != nil {
		return "", err
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	child := exec.CommandContext(t.Context(), self, "-test.run="+pattern)
	child.Env = append(os.Environ(), "NVTX_INJECTION64_PATH="+tool, logVariable+"="+log)
	if out, err := child.CombinedOutput(); err != nil {
		return "", fmt.Errorf("under the stand-in profiler: %w\n%s", err, out)
	}
	text, err := os.ReadFile(log)
	return string(text), err
}

func parse(log string) ([]Range, error) {
	var ranges []Range
	open := make(map[string]int) // from id to index in ranges
	place := 0
	for line := range strings.Lines(log) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 4) // verb, id, domain, name
		if len(fields) != 4 || fields[2] != "voxtree" {
			return nil, fmt.Errorf("the profiler got %q, which is not in the domain voxtree", line)
		}
		switch i, isOpen := open[fields[1]]; {
		case fields[0] == "start":
			open[fields[1]] = len(ranges)
			ranges = append(ranges, Range{Name: fields[3], Start: place})
		case fields[0] == "end" && isOpen:
			ranges[i].End = place
			delete(open, fields[1])
		default:
			return nil, fmt.Errorf("the profiler got %q, which neither starts a range nor ends an open one", line)
		}
		place++
	}
	for _, r := range ranges {
		if r.End == 0 {
			return nil, fmt.Errorf("range %q never ended", r.Name)
		}
	}
	return ranges, nil
}
