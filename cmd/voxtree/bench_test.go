package main

import (
	"testing"

	"github.com/voxtree/voxtree/internal/bench"
)

func TestBenchGivesNanoVDBsResult(t *testing.T) { benchFrame(t, "cpu") }

func benchFrame(t *testing.T, backend string) {
	for _, flags := range []string{"--op build", "--input host --memory-limit 32MiB"} {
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

func TestBenchTable(t *testing.T) {
	voxtree(t, "bench --workload frame --backend cpu").succeeds("workload", "frame", "4.8 MiB", "90,076", "a0a8167969f1")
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
