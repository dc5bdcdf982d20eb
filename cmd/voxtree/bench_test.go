package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/internal/bench"
)

func TestBenchGivesNanoVDBsResult(t *testing.T) { benchFrame(t, "cpu") }

func benchFrame(t *testing.T, backend string) {
	for _, flags := range []string{"--op build", "--op build --input host --memory-limit 32MiB"} {
		row := parsed[map[string]any](voxtree(t, "bench --json --workload frame --backend "+backend+" "+flags))
		for _, key := range []string{"ms", "scratch_bytes", "device"} {
			if value := row[key]; value == nil || value == 0.0 || value == "" {
				t.Errorf("%s is %v", key, value)
			}
			delete(row, key)
		}
		equal(t, flags, row, map[string]any{
			"workload": "frame", "op": "build", "backend": backend, "grid_bytes": 5045472.0, "voxels": 90076.0, "leaves": 10263.0,
			"sha256": "a0a8167969f134654f0e71788f338809b43578092ee70c81139705a162066d7b",
		})
	}
}

func TestBenchOperatorsAndQueries(t *testing.T) { benchOps(t, "cpu") }

func benchOps(t *testing.T, backend string) {
	inEmptyFolder(t)
	// Bytes, voxels and leaves. Those of grids are NanoVDB's.
	want := map[string][3]int{
		"dilate26": {5344320, 1303923, 13376}, "dilate6": {5235552, 506281, 12243}, "merge": {5298048, 178216, 12894},
		"prune": {4967712, 45172, 9453}, "refine": {11344320, 720608, 33556}, "coarsen": {2705952, 68812, 2821},
		"rebuild": {5045472, 90076, 10263}, "kernelmap": {90076 * 27 * 4, 90076, 10263}, "lookup": {100_000 * 8, 90076, 10263},
		"reduce": {90076 * 3 * 4, 90076, 10263}, "tofloat": {26064064, 90076, 10263}, "inject": {1303923 * 16 * 4, 90076, 10263},
		"sample": {100_000 * 4 * 4, 90076, 10263},
	}
	ops := strings.Join(slices.Collect(maps.Keys(want)), ",")
	got := map[string][3]int{}
	for line := range strings.Lines(voxtree(t, "bench --json --workload frame --input host --alloc-log log.csv --backend "+backend+" --op "+ops).succeeds().stdout) {
		var row bench.Row
		must(t, json.Unmarshal([]byte(line), &row))
		got[row.Op] = [3]int{row.Size, row.Voxels, row.Leaves}
	}
	equal(t, "rows", got, want)
	balancedLog(t)
}

func TestBenchTable(t *testing.T) {
	voxtree(t, "bench --workload frame --op build --backend cpu").succeeds("workload", "frame", "4.8 MiB", "90,076", "a0a8167969f1")
}

func TestBenchHonoursTheLimit(t *testing.T) {
	voxtree(t, "bench --workload frame --input host --memory-limit 4MiB").fails(exitFailure, "frame", "limit of 4 MiB", "raise --memory-limit")
}

func TestBenchReplaysALog(t *testing.T) {
	replayDemo(t, "cpu", "pool", "sync")
	put(t, "bad.csv", []byte("not,a,log\n"))
	voxtree(t, "bench --replay bad.csv").fails(exitFailure, "bad.csv")
	voxtree(t, "bench --replay absent.csv").fails(exitFailure, "absent.csv")
	voxtree(t, "bench --replay log.csv --memory-limit 1KiB").fails(exitFailure, "log.csv", "raise --memory-limit")
	voxtree(t, "bench --replay log.csv").succeeds("allocations", "0 bytes never freed")
}

func replayDemo(t *testing.T, backend string, allocators ...string) {
	inEmptyFolder(t)
	built := parsed[buildSummary](voxtree(t, "demo --json --alloc-log log.csv --backend "+backend))
	calls := balancedLog(t)
	for _, allocator := range allocators {
		got := parsed[bench.Replayed](voxtree(t, "bench --json --replay log.csv --backend "+backend+" --allocator "+allocator))
		equal(t, "replay", got, bench.Replayed{
			Backend: backend, Device: built.Device, Allocator: allocator, Millis: got.Millis,
			Allocations: calls, Frees: calls, PeakBytes: built.Scratch + built.Size,
		})
	}
}
