package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// writingCalls has every verb with an output, and every kind of output. Each ends in
// the output's name, and reads the files that putInputs makes.
var writingCalls = []string{
	"demo -o out.nvdb",
	"build in.las --voxel-size 1 --attributes count -o out.nvdb", "build in.las --voxel-size 1 --shift auto -o out.vdb",
	"sdf in.obj --voxel-size 1 -o out.nvdb",
	"fuse in.frames --voxel-size 0.1 -o out.nvdb", "fuse in.scans --voxel-size 1 --mode occupancy -o out.vdb",
	"convert in.nvdb --codec zip -o out.nvdb", "convert in.nvdb -o out.vdb",
	"convert in.nvdb -o out.csv", "convert in.nvdb -o out.ply", "convert in.nvdb -o out.npy",
	"dilate in.nvdb -o out.nvdb", "erode in.nvdb -o out.nvdb", "refine in.nvdb -o out.nvdb", "coarsen in.nvdb -o out.nvdb",
	"mesh in.nvdb -o out.ply", "mesh in.nvdb -o out.obj", "render in.nvdb --size 300 -o out.png",
	"esdf in.nvdb --reach 2 -o out.nvdb", "redistance in.vdb -o out.nvdb",
	"clip in.nvdb --min 0,0,0 -o out.nvdb",
	"merge in.nvdb in.nvdb -o out.nvdb", "intersect in.nvdb in.nvdb -o out.nvdb", "subtract in.nvdb in.nvdb -o out.nvdb",
}

// putInputs returns the names of its files.
func putInputs(t *testing.T) []string {
	put(t, "in.las", lasOf(zone32, street...))
	voxtree(t, "build in.las --voxel-size 1 -o in.nvdb"+allAttributes).succeeds()
	put(t, "in.obj", []byte(cubeOBJ))
	voxtree(t, "sdf in.obj --voxel-size 0.5 -o in.vdb").succeeds()
	putFrames(t, "in.frames", 0, 2)
	putScans(t, "in.scans", 0, 2)
	return []string{"in.frames", "in.las", "in.nvdb", "in.obj", "in.scans", "in.vdb"}
}

func TestEveryVerbThatWritesIsTried(t *testing.T) {
	for _, verb := range newRoot(&console{}).Commands() {
		isTried := slices.ContainsFunc(writingCalls, func(line string) bool { return strings.HasPrefix(line, verb.Name()+" ") })
		if verb.Flags().Lookup("output") != nil && !isTried {
			t.Errorf("add a call of %s to writingCalls", verb.Name())
		}
	}
}

// eachWritingCall checks that a call which spoil makes fail leaves its folder as it was,
// with an old output and without.
func eachWritingCall(t *testing.T, spoil func(t *testing.T, line, output string)) {
	originals := t.TempDir()
	t.Chdir(originals)
	inputs := putInputs(t)
	for _, line := range writingCalls {
		t.Run(line, func(t *testing.T) {
			inEmptyFolder(t)
			must(t, os.CopyFS(".", os.DirFS(originals)))
			_, output, _ := strings.Cut(line, "-o ")
			spoil(t, line, output)
			folderHolds(t, inputs...)
			put(t, output, []byte("old"))
			spoil(t, line, output)
			equal(t, "output", string(get(t, output)), "old")
			folderHolds(t, append(inputs, output)...)
		})
	}
}

// impatient is a context that ends when it is looked at and isTime says so.
type impatient struct {
	context.Context
	cancel func()
	isTime func() bool
}

func (c impatient) Err() error {
	if c.isTime() {
		c.cancel()
	}
	return c.Context.Err()
}

func interruptWhen(t *testing.T, line string, isTime func() bool) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	voxtreeUntil(impatient{ctx, cancel, isTime}, t, line).fails(exitFailure, "interrupted")
}

func TestInterruptLeavesTheOutputAsItWas(t *testing.T) {
	eachWritingCall(t, func(t *testing.T, line, _ string) {
		var looks atomic.Int64
		interruptWhen(t, line, func() bool { return looks.Add(1) > 1 })
		interruptWhen(t, line, func() bool { // a part of the output is on the disk
			partial, _ := filepath.Glob(".voxtree-*")
			return slices.ContainsFunc(partial, func(name string) bool {
				info, err := os.Stat(name)
				return err == nil && info.Size() > 0
			})
		})
	})
}

func TestFailureLeavesTheOutputAsItWas(t *testing.T) {
	eachWritingCall(t, func(t *testing.T, line, _ string) {
		voxtree(t, line+" --memory-limit 1KiB").fails(exitFailure, "--memory-limit")
		input := strings.Fields(line)[1]
		if whole, err := os.ReadFile(input); err == nil {
			put(t, input, whole[:len(whole)-9])
			voxtree(t, line).fails(exitFailure, input)
			put(t, input, whole)
		}
	})
}
