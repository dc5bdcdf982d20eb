package main

import (
	"encoding/json"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/gridops"
)

// differs checks for status 1 with a result and no complaint, and returns the result.
func differs(t *testing.T, line string) string {
	t.Helper()
	o := voxtree(t, "diff --quiet "+line)
	equal(t, "status and standard error", []any{o.status, o.stderr}, []any{exitFailure, ""})
	return o.stdout
}

func TestDiffIgnoresNamesChecksumsAndRounding(t *testing.T) {
	inEmptyFolder(t)
	putGrids(t, "a.nvdb", sketch{voxels: cube, transform: grid.Uniform(0.9), name: "a"})
	putGrids(t, "b.nvdb", sketch{voxels: cube, transform: grid.Uniform(0.8999999999999999), checksum: true})
	voxtree(t, "diff a.nvdb b.nvdb").succeeds("a.nvdb and b.nvdb: the same transform and the same 27 voxels")
	equal(t, "what --quiet printed", voxtree(t, "diff --quiet a.nvdb b.nvdb").succeeds().stdout, "")
	equal(t, "same", parsed[diffReport](voxtree(t, "diff --json a.nvdb b.nvdb")).Same, true)
	voxtree(t, "diff a.nvdb absent.nvdb").fails(exitFailure, "absent.nvdb")
}

func TestDiffSaysHowVoxelsDiffer(t *testing.T) {
	inEmptyFolder(t)
	putGrids(t, "a.nvdb", sketch{voxels: alongX(-9, 0, 1, 2, 3, 4, 5, 6)})
	putGrids(t, "b.nvdb", sketch{voxels: alongX(0, 1, 5000)})
	equal(t, "report", differs(t, "a.nvdb b.nvdb"), `a.nvdb and b.nvdb: not the same
  only in a.nvdb: 6 voxels (-9,0,0) (2,0,0) (3,0,0) (4,0,0) (5,0,0) ...
  only in b.nvdb: 1 voxel (5000,0,0)
  shared: 2 voxels
  the transforms agree: voxel size 1,1,1 at origin 0,0,0
`)
	var report diffReport
	must(t, json.Unmarshal([]byte(differs(t, "--json b.nvdb a.nvdb")), &report))
	equal(t, "same, and transforms agree", []bool{report.Same, report.Grids[0].TransformsAgree}, []bool{false, true})
	equal(t, "voxels", report.Grids[0].Comparison, gridops.Comparison{
		Shared: 2,
		OnlyA:  gridops.Leftover{Count: 1, Examples: [][3]int32{{5000}}},
		OnlyB:  gridops.Leftover{Count: 6, Examples: [][3]int32{{-9}, {2}, {3}, {4}, {5}}},
	})
}

func TestDiffSaysHowTransformsDiffer(t *testing.T) {
	inEmptyFolder(t)
	turned := grid.Affine([3][3]float64{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}).WithOrigin(grid.Vec3{7, 0, 0})
	putGrids(t, "a.nvdb", sketch{voxels: cube}, sketch{voxels: cross}, sketch{})
	putGrids(t, "b.nvdb", sketch{voxels: cube}, sketch{voxels: cross, transform: turned}, sketch{})
	equal(t, "report", differs(t, "a.nvdb b.nvdb --alloc-log log.csv"), `grid 1 of a.nvdb and b.nvdb: not the same
  only in a.nvdb: 0 voxels
  only in b.nvdb: 0 voxels
  shared: 7 voxels
  the transforms differ, and voxels were matched by their coordinates
    a.nvdb: voxel size 1,1,1 at origin 0,0,0
    b.nvdb: matrix 0,-1,0 / 1,0,0 / 0,0,1 at origin 7,0,0
`)
	balancedLog(t)
}
