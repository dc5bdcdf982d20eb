package main

import (
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
)

func TestWrongCalls(t *testing.T) {
	inEmptyFolder(t)
	put(t, "in.ply", plyOf(grid.Vec3{}))
	const build = "build in.ply --voxel-size 1 -o out.nvdb "
	for line, want := range map[string]string{
		"built":                                  `did you mean "build"`,
		"zzzzzzzz":                               "no verb",
		"--nonsense":                             "unknown flag",
		"build --voxel-size 1 -o out.nvdb":       "at least one input",
		"build in.ply -o out.nvdb":               "give --voxel-size",
		"build in.ply --voxel-size 1":            "give -o",
		build + "--voxel-size":                   "needs an argument",
		build + "--voxel-size 0":                 "above 0",
		build + "--voxel-size -1":                "above 0",
		build + "--voxel-size 1,0,1":             "above 0",
		build + "--voxel-size NaN":               "finite",
		build + "--voxel-size 1e-320":            "--voxel-size",
		build + "--voxel-size 1,2":               "or three",
		build + "--voxel-size 5cm":               "such as 0.1",
		build + "--origin 1":                     "three finite",
		build + "--origin 1,2,Inf":               "three finite",
		build + "--origin 1,2,3,":                "three finite",
		build + "--backend gpu":                  "auto, cpu, cuda",
		build + "--allocator fast":               "auto, async, pool, sync",
		build + "--codec lz4":                    "none, zip, blosc",
		build + "--threads 0":                    "from 1",
		build + "--threads 1.5":                  "whole number",
		build + "--threads 1000000":              "to 4096",
		build + "--memory-limit lots":            "512MiB",
		build + "--memory-limit -1":              "512MiB",
		build + "--memory-limit 0":               "above 0",
		build + "--checksum=maybe":               "--checksum",
		build + "--output=":                      "name of a file",
		build + "-o -":                           "name of a file",
		build + "-o out.LAS":                     "end the name with .nvdb",
		build + "-o ./in.ply":                    "would replace in.ply",
		build + "--alloc-log in.ply":             "would replace in.ply",
		build + "--alloc-log ./out.nvdb":         "would replace out.nvdb",
		"demo extra":                             "no arguments",
		"demo --backend cpu --allocator async":   "use --allocator auto, pool or sync",
		"info":                                   "one file",
		"info a b":                               "one file",
		"info a --voxel-size 1":                  "unknown flag",
		"devices extra":                          "no arguments",
		"bench frame":                            "no arguments",
		"bench --workload frame,moon":            `no workload "moon"; choose from frame`,
		"bench --op fly":                         `no op "fly"; choose from build`,
		"bench --input disk":                     "device, host",
		"bench --replay log --op build":          "leave out --op",
		"bench --replay log --alloc-log log":     "would replace log",
		"bench --workload frame --op build-loop": "no row of build-loop on frame",
	} {
		t.Run(line, func(t *testing.T) { voxtree(t, line).fails(exitWrongCall, want, "--help") })
	}
	folderHolds(t, "in.ply")
}

func TestWrongCallsOfOperators(t *testing.T) {
	inEmptyFolder(t)
	for line, want := range map[string]string{
		"dilate a":                        "give -o",
		"dilate a b -o c":                 "one file, and got 2",
		"dilate a -o a":                   "would replace a",
		"dilate a -o c --steps -1":        "whole number from 0",
		"erode a -o c --steps 1.5":        "whole number from 0",
		"erode a -o c --steps 2147483648": "to 2147483647",
		"erode a -o c --neighbors 8":      "26, 18, 6",
		"refine a -o c --factor 0":        "from 1",
		"refine a -o c --factor 2,2":      "or three",
		"coarsen a -o c --factor 2,-2,2":  "from 1",
		"coarsen a -o c --factor 0.5":     "whole number",
		"coarsen a -o c.obj":              "end the name with .nvdb",
		"clip a -o c":                     "give --min and --max",
		"clip a -o c --min 0,0":           "three numbers",
		"clip a -o c --max 0,0,nan":       "three numbers",
		"merge a -o c":                    "at least two files",
		"intersect a b -o b":              "would replace b",
		"subtract a b -o c --alloc-log b": "would replace b",
		"diff a b c":                      "two files",
		"diff a b -o c":                   "unknown shorthand",
		"diff a b --alloc-log a":          "would replace a",
	} {
		t.Run(line, func(t *testing.T) { voxtree(t, line).fails(exitWrongCall, want, "--help") })
	}
	folderHolds(t)
}

func TestHelp(t *testing.T) {
	verbs := strings.Fields("demo build info diff dilate erode refine coarsen clip merge intersect subtract devices bench")
	voxtree(t, "--help").succeeds(verbs...)
	for _, verb := range verbs {
		voxtree(t, verb+" --help").succeeds("Examples:\n  voxtree " + verb)
	}
	bare := voxtree(t, "")
	equal(t, "exit status without a verb", bare.status, exitWrongCall)
	mentions(t, bare.stderr, verbs...)
}
