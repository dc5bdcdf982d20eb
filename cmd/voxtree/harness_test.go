package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/bench"
	"github.com/voxtree/voxtree/internal/gridinfo"
	"github.com/voxtree/voxtree/internal/resident"
)

// asCommand makes the test binary act as the command, so that tests of a real
// process need no Go toolchain.
const asCommand = "VOXTREE_TEST_AS_COMMAND"

// peakFile names a file to which such a process writes its peak memory, even if it fails.
const peakFile = "VOXTREE_TEST_PEAK_FILE"

func TestMain(m *testing.M) {
	if path := os.Getenv(peakFile); path != "" {
		status := run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)
		_ = os.WriteFile(path, fmt.Append(nil, resident.Peak()), 0o644) // the test will miss it
		os.Exit(status)
	}
	if os.Getenv(asCommand) != "" {
		main()
	}
	// Cobra keeps every command that has completions, so here the heap is many small
	// objects, which each large buffer would have the collector trace again.
	debug.SetGCPercent(400)
	bench.LeastTotal = 0
	os.Exit(m.Run())
}

// outcome is a finished call of the command.
type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

// voxtree runs the command in this process. The line is split at spaces, and
// the further arguments are not.
func voxtree(t *testing.T, line string, more ...string) outcome {
	return voxtreeUntil(t.Context(), t, line, more...)
}

func voxtreeUntil(ctx context.Context, t *testing.T, line string, more ...string) outcome {
	var stdout, stderr strings.Builder
	status := run(ctx, append(strings.Fields(line), more...), &stdout, &stderr)
	return outcome{t, status, stdout.String(), stderr.String()}
}

// start runs the command as a process of its own.
func start(t *testing.T, line string, environment ...string) (process *os.Process, wait func() outcome) {
	t.Helper()
	child, wait := prepare(t, line, environment...)
	must(t, child.Start())
	return child.Process, wait
}

// prepare is start for a process that is yet to be started.
func prepare(t *testing.T, line string, environment ...string) (child *exec.Cmd, wait func() outcome) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	var stdout, stderr strings.Builder
	child = exec.CommandContext(t.Context(), self, strings.Fields(line)...)
	child.Env = append(append(os.Environ(), asCommand+"=1"), environment...)
	child.Stdout, child.Stderr = &stdout, &stderr
	return child, func() outcome {
		_ = child.Wait() // the status says it all
		return outcome{t, child.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func (o outcome) succeeds(phrases ...string) outcome {
	o.t.Helper()
	if o.status != 0 {
		o.t.Fatalf("exit status %d: %s", o.status, o.stderr)
	}
	mentions(o.t, o.stdout, phrases...)
	return o
}

// fails checks for the status, no result, and one line with the phrases.
func (o outcome) fails(status int, phrases ...string) {
	o.t.Helper()
	line, ended := strings.CutSuffix(o.stderr, "\n")
	if o.status != status || o.stdout != "" || !ended || strings.ContainsFunc(line, unicode.IsControl) {
		o.t.Fatalf("want exit status %d and one line on standard error; got %d, %q and the result %q", status, o.status, o.stderr, o.stdout)
	}
	mentions(o.t, line, phrases...)
}

func parsed[T any](o outcome) (result T) {
	o.t.Helper()
	must(o.t, json.Unmarshal([]byte(o.succeeds().stdout), &result))
	return result
}

func describeOnly(t *testing.T, path string) gridinfo.Description {
	t.Helper()
	grids := parsed[struct{ Grids []gridinfo.Description }](voxtree(t, "info --json --digest", path)).Grids
	if len(grids) != 1 {
		t.Fatalf("%s has %d grids, want 1", path, len(grids))
	}
	return grids[0]
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from %q", phrase, text)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(operatorSummary{}), cmpopts.EquateEmpty(), cmp.AllowUnexported(operatorSummary{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// inEmptyFolder moves the test to a folder of its own.
func inEmptyFolder(t *testing.T) { t.Chdir(t.TempDir()) }

// folderHolds checks that there are no other files, hidden ones included.
func folderHolds(t *testing.T, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	equal(t, "files", names, want)
}

func put(t *testing.T, name string, contents []byte) {
	t.Helper()
	must(t, os.WriteFile(name, contents, 0o644))
}

func get(t *testing.T, name string) []byte {
	t.Helper()
	contents, err := os.ReadFile(name)
	must(t, err)
	return contents
}

func sameFiles(t *testing.T, a, b string) {
	t.Helper()
	if !bytes.Equal(get(t, a), get(t, b)) {
		t.Errorf("%s and %s differ", a, b)
	}
}

// plyOf returns a binary PLY file of float64 points.
func plyOf(points ...grid.Vec3) []byte {
	file := fmt.Appendf(nil, "ply\nformat binary_little_endian 1.0\nelement vertex %d\n"+
		"property double x\nproperty double y\nproperty double z\nend_header\n", len(points))
	file, _ = binary.Append(file, binary.LittleEndian, points)
	return file
}

// lattice returns side³ points that lie step apart.
func lattice(side int, step float64) (points []grid.Vec3) {
	for i := range side * side * side {
		points = append(points, grid.Vec3{float64(i%side) * step, float64(i/side%side) * step, float64(i/side/side) * step})
	}
	return points
}

// balancedLog checks that each allocation in log.csv has its free, and counts them.
func balancedLog(t *testing.T) (allocations int) {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(get(t, "log.csv"))).ReadAll()
	must(t, err)
	equal(t, "heading", rows[0], []string{"Thread", "Time", "Action", "Pointer", "Size", "Stream"})
	live := map[string]string{}
	for _, row := range rows[1:] {
		switch action, pointer, size := row[2], row[3], row[4]; action {
		case "allocate":
			live[pointer] = size
			allocations++
		case "free":
			equal(t, "size freed at "+pointer, size, live[pointer])
			delete(live, pointer)
		}
	}
	equal(t, "blocks never freed", live, nil)
	return allocations
}
