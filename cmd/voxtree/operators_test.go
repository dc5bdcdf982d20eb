package main

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/gputest"
)

var (
	cross = voxels{at(0, 0, 0), at(-1, 0, 0), at(1, 0, 0), at(0, -1, 0), at(0, 1, 0), at(0, 0, -1), at(0, 0, 1)}
	cube  = block(at(-1, -1, -1), at(1, 1, 1))
	// rounded is the cube less its corners.
	rounded = slices.DeleteFunc(slices.Clone(cube), func(c grid.Coord) bool { return c.X*c.Y*c.Z != 0 })
)

func TestDilateAndErode(t *testing.T) {
	inEmptyFolder(t)
	dot := sketch{voxels: alongX(0)}
	putGrids(t, "dot.nvdb", dot)
	gives(t, "dilate dot.nvdb", sketch{voxels: cube}).succeeds("got.nvdb: from 1 to 27 voxels in 8 leaves", " ms on ")
	gives(t, "dilate dot.nvdb --neighbors 18", sketch{voxels: rounded})
	gives(t, "dilate dot.nvdb --neighbors 6", sketch{voxels: cross})
	gives(t, "dilate dot.nvdb --steps 0", dot)
	gives(t, "dilate dot.nvdb --steps 9", sketch{voxels: block(at(-9, -9, -9), at(9, 9, 9))})

	putGrids(t, "rounded.nvdb", sketch{voxels: rounded})
	gives(t, "erode rounded.nvdb", sketch{}).succeeds("from 19 to 0 voxels")
	gives(t, "erode rounded.nvdb --neighbors 18", dot)
	gives(t, "erode rounded.nvdb --neighbors 6", dot)
	putGrids(t, "brick.nvdb", sketch{voxels: block(at(-2, -2, -2), at(4, 2, 2))})
	gives(t, "erode brick.nvdb --steps 2", sketch{voxels: alongX(0, 1, 2)})
}

func TestRefineAndCoarsenLeaveTheShapeInPlace(t *testing.T) {
	inEmptyFolder(t)
	placed := func(size, origin grid.Vec3) grid.Transform { return grid.PerAxis(size).WithOrigin(origin) }
	putGrids(t, "one.nvdb", sketch{voxels: alongX(-1)})
	gives(t, "refine one.nvdb", sketch{voxels: block(at(-2, 0, 0), at(-1, 1, 1)), transform: placed(grid.Vec3{0.5, 0.5, 0.5}, grid.Vec3{-0.25, -0.25, -0.25})})
	gives(t, "refine one.nvdb --factor 4,1,2", sketch{voxels: block(at(-4, 0, 0), at(-1, 0, 1)), transform: placed(grid.Vec3{0.25, 1, 0.5}, grid.Vec3{-0.375, 0, -0.25})})
	putGrids(t, "row.nvdb", sketch{voxels: alongX(-4, -3, -1, 0, 2, 3)})
	gives(t, "coarsen row.nvdb", sketch{voxels: alongX(-2, -1, 0, 1), transform: placed(grid.Vec3{2, 2, 2}, grid.Vec3{0.5, 0.5, 0.5})})
	gives(t, "coarsen row.nvdb --factor 3,1,1", sketch{voxels: alongX(-2, -1, 0, 1), transform: placed(grid.Vec3{3, 1, 1}, grid.Vec3{1, 0, 0})})
}

func TestMergeIntersectAndSubtract(t *testing.T) {
	inEmptyFolder(t)
	putGrids(t, "a.nvdb", sketch{voxels: alongX(-9, 0, 1, 2, 5000), name: "first"})
	putGrids(t, "b.nvdb", sketch{voxels: alongX(1, 2, 3), name: "second"})
	putGrids(t, "c.nvdb", sketch{voxels: alongX(2, 4, 5000)})
	for line, want := range map[string]voxels{
		"merge a.nvdb b.nvdb":            alongX(-9, 0, 1, 2, 3, 5000),
		"merge a.nvdb b.nvdb c.nvdb":     alongX(-9, 0, 1, 2, 3, 4, 5000),
		"intersect a.nvdb b.nvdb":        alongX(1, 2),
		"intersect a.nvdb b.nvdb c.nvdb": alongX(2),
		"subtract a.nvdb b.nvdb":         alongX(-9, 0, 5000),
		"subtract a.nvdb b.nvdb c.nvdb":  alongX(-9, 0),
		"subtract a.nvdb a.nvdb":         nil,
	} {
		gives(t, line, sketch{voxels: want, name: "first"})
	}
	got := parsed[operatorSummary](voxtree(t, "merge a.nvdb b.nvdb --json --backend cpu -o out.nvdb"))
	equal(t, "summary", got, operatorSummary{
		provenance: provenance{Output: "out.nvdb", Backend: "cpu", Device: got.Device, Allocator: "sync"}, Millis: got.Millis,
		Grids: 1, InputVoxels: 8, Voxels: 6, Leaves: 3, Size: describeOnly(t, "out.nvdb").Size,
	})
	quiet := voxtree(t, "merge a.nvdb b.nvdb --quiet -o out.nvdb").succeeds()
	equal(t, "what --quiet printed", quiet.stdout+quiet.stderr, "")
}

func TestClip(t *testing.T) {
	inEmptyFolder(t)
	tenth, mirror := grid.Uniform(0.1), grid.Affine([3][3]float64{{0, 0, 1}, {-2, 0, 0}, {0, 1, 0}})
	survey := grid.Uniform(0.05).WithOrigin(grid.Vec3{637000.1, 0, 0})
	slanted := grid.Affine([3][3]float64{{0.1, -0.1, 0}, {0.1, 0.1, 0}, {0, 0, 1}})
	row := alongX(math.MinInt32, -4, -3, 0, 2, 3, 4, math.MaxInt32)
	for _, c := range []struct {
		transform grid.Transform
		flags     string
		want      voxels
	}{
		{tenth, "--min -0.3,0,0 --max 0.3,0,0", alongX(-3, 0, 2, 3)},
		{tenth, "--min -0.299999,0,0 --max 0.299999,0,0", alongX(0, 2)},
		{tenth, "--min 0.21,-1,-1 --max 0.29,1,1", nil},
		{tenth, "--min -inf,-1e999,-1e30 --max inf,1e999,1e30", row},
		{tenth, "--min 0.35,0,0", alongX(4, math.MaxInt32)},
		{tenth, "--min 1e30,0,0", nil},
		{tenth, "--max -1e30,0,0", nil},
		{tenth, "--index --min -3.5,0,0 --max 2.9,0,0", alongX(-3, 0, 2)},
		{tenth, "--index --max -2147483648,0,0", alongX(math.MinInt32)},
		{tenth, "--index --min 2147483648,0,0", nil},
		{survey, "--min 636999.95,0,0 --max 637000.25,0,0", alongX(-3, 0, 2, 3)},
		{mirror, "--min 0,-4,0 --max 0,6,0", alongX(-3, 0, 2)},
		{slanted, "--min -0.3,-1,0 --max 1,0.3,0", alongX(-3, 0, 2, 3)},
		{slanted, "--index --min 3,0,0 --max 4,0,0", alongX(3, 4)},
	} {
		putGrids(t, "in.nvdb", sketch{voxels: row, transform: c.transform})
		gives(t, "clip in.nvdb "+c.flags, sketch{voxels: c.want, transform: c.transform})
	}
	// A square of the world is a diamond of this grid, which no box of voxels is.
	putGrids(t, "in.nvdb", sketch{voxels: block(at(-9, -9, -1), at(9, 9, 1)), transform: slanted})
	gives(t, "clip in.nvdb --min -0.1,-0.1,0 --max 0.1,0.1,0", sketch{voxels: cross[:5], transform: slanted})
	mentions(t, gives(t, "clip in.nvdb --min 1,0,0 --max 0,0,0", sketch{transform: slanted}).stderr, "the box is empty")
}

func TestFilesOfSeveralGrids(t *testing.T) {
	inEmptyFolder(t)
	half := grid.Uniform(0.5)
	putGrids(t, "a.nvdb", sketch{voxels: alongX(0), name: "dot", checksum: true}, sketch{transform: half})
	putGrids(t, "b.nvdb", sketch{voxels: alongX(1)}, sketch{voxels: alongX(7), transform: half, checksum: true})
	gives(t, "dilate a.nvdb", sketch{voxels: cube, name: "dot", checksum: true}, sketch{transform: half}).succeeds("of 2 grids")
	gives(t, "merge a.nvdb b.nvdb", sketch{voxels: alongX(0, 1), name: "dot", checksum: true}, sketch{voxels: alongX(7), transform: half, checksum: true})

	putGrids(t, "one.nvdb", sketch{})
	putGrids(t, "units.nvdb", sketch{}, sketch{})
	for _, verb := range []string{"merge -o out.nvdb", "intersect -o out.nvdb", "subtract -o out.nvdb", "diff"} {
		voxtree(t, verb+" a.nvdb one.nvdb").fails(exitFailure, "a.nvdb has 2 grids and one.nvdb has 1", "equally many")
	}
	voxtree(t, "merge a.nvdb units.nvdb -o out.nvdb").fails(exitFailure, "grid 1 of a.nvdb", "grid 1 of units.nvdb")
}

func TestFailedOperatorLeavesTheOutputAsItWas(t *testing.T) {
	inEmptyFolder(t)
	putGrids(t, "a.nvdb", sketch{voxels: cube})
	putGrids(t, "moved.nvdb", sketch{voxels: cube, transform: grid.Uniform(1).WithOrigin(grid.Vec3{0, 0.5, 0})})
	putGrids(t, "edge.nvdb", sketch{voxels: cube}, sketch{voxels: alongX(math.MaxInt32)})
	put(t, "cut.nvdb", get(t, "a.nvdb")[:1000])
	put(t, "out.nvdb", []byte("old"))
	differ := []string{"transforms differ", "a.nvdb has voxel size 1,1,1 at origin 0,0,0", "moved.nvdb has voxel size 1,1,1 at origin 0,0.5,0"}
	for line, want := range map[string][]string{
		"merge a.nvdb a.nvdb moved.nvdb":                {differ[0], differ[2]},
		"intersect a.nvdb moved.nvdb":                   differ,
		"subtract a.nvdb moved.nvdb":                    differ,
		"dilate edge.nvdb":                              {"grid 1 of edge.nvdb", "int32", "fewer --steps"},
		"refine edge.nvdb":                              {"grid 1 of edge.nvdb", "int32", "smaller --factor"},
		"merge a.nvdb cut.nvdb":                         {"cut.nvdb", "truncated"},
		"erode absent.nvdb":                             {"absent.nvdb", "check the name"},
		"coarsen a.nvdb --memory-limit 1MiB":            {"a.nvdb", "limit of 1 MiB", "raise --memory-limit"},
		"refine a.nvdb --factor 99 --memory-limit 4MiB": {"a.nvdb", "limit of 4 MiB", "smaller --factor, or raise --memory-limit"},
	} {
		t.Run(line, func(t *testing.T) { voxtree(t, line+" -o out.nvdb").fails(exitFailure, want...) })
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	voxtreeUntil(cancelled, t, "dilate a.nvdb -o out.nvdb").fails(exitFailure, "interrupted")
	equal(t, "output", string(get(t, "out.nvdb")), "old")
	folderHolds(t, "a.nvdb", "cut.nvdb", "edge.nvdb", "moved.nvdb", "out.nvdb")
}

func TestGPUOperatorsGiveTheCPUsFiles(t *testing.T) {
	gputest.Device(t)
	inEmptyFolder(t)
	voxtree(t, "demo --backend cpu -o a.nvdb").succeeds()
	voxtree(t, "dilate a.nvdb --backend cpu -o wide.nvdb").succeeds()
	putGrids(t, "b.nvdb", sketch{voxels: block(at(-40, -40, -20), at(40, 40, -10)), transform: grid.PerAxis(grid.Vec3(describeOnly(t, "a.nvdb").VoxelSize)), checksum: true})
	putGrids(t, "slanted.nvdb", sketch{voxels: voxelsIn(t, "a.nvdb"), transform: grid.Affine([3][3]float64{{3, -4, 0}, {4, 3, 0}, {0, 1, 5}})}, sketch{})
	for _, line := range []string{
		"dilate a.nvdb --steps 3 --neighbors 18", "erode wide.nvdb", "refine a.nvdb --factor 3,2,1", "coarsen slanted.nvdb --factor 3",
		"clip a.nvdb --min -5,-inf,-1.7 --max 9,3,2", "clip slanted.nvdb --min -300,-200,-99 --max 400,500,99",
		"merge a.nvdb b.nvdb wide.nvdb", "intersect wide.nvdb b.nvdb a.nvdb", "subtract wide.nvdb a.nvdb b.nvdb",
	} {
		t.Run(line, func(t *testing.T) {
			voxtree(t, line+" --backend cpu -o cpu.nvdb").succeeds()
			voxtree(t, line+" --backend cuda -o cuda.nvdb --alloc-log log.csv").succeeds("on cuda")
			sameFiles(t, "cpu.nvdb", "cuda.nvdb")
			balancedLog(t)
		})
	}
	voxtree(t, "coarsen a.nvdb --backend cpu -o coarse.nvdb").succeeds()
	for _, other := range []string{"a.nvdb", "b.nvdb", "coarse.nvdb"} {
		want, got := voxtree(t, "diff --backend cpu a.nvdb", other), voxtree(t, "diff --backend cuda a.nvdb", other)
		equal(t, "diff with "+other, []any{got.status, got.stdout}, []any{want.status, want.stdout})
	}
}
