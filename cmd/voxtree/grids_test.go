package main

import (
	"bytes"
	"testing"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
)

type voxels = []grid.Coord

func at(x, y, z int32) grid.Coord { return grid.Coord{X: x, Y: y, Z: z} }

func alongX(xs ...int32) (row voxels) {
	for _, x := range xs {
		row = append(row, at(x, 0, 0))
	}
	return row
}

// block returns the voxels of a box, ends included.
func block(low, high grid.Coord) (all voxels) {
	for x := low.X; x <= high.X; x++ {
		for y := low.Y; y <= high.Y; y++ {
			for z := low.Z; z <= high.Z; z++ {
				all = append(all, at(x, y, z))
			}
		}
	}
	return all
}

// sketch is a grid to be. A zero transform is that of unit voxels.
type sketch struct {
	voxels    voxels
	transform grid.Transform
	name      string
	checksum  bool
}

// putGrids writes a file of grids that were built straight from their voxels.
func putGrids(t *testing.T, name string, sketches ...sketch) {
	t.Helper()
	engine, err := cpu.New()
	must(t, err)
	defer engine.Close()
	grids := make([]*grid.Grid, len(sketches))
	for i, s := range sketches {
		if s.transform == (grid.Transform{}) {
			s.transform = grid.Uniform(1)
		}
		options := []grid.BuildOption{grid.WithName(s.name)}
		if s.checksum {
			options = append(options, grid.WithChecksum())
		}
		grids[i], err = engine.FromVoxels(t.Context(), grid.Coords(s.voxels), s.transform, options...)
		must(t, err)
	}
	var file bytes.Buffer
	must(t, nvdb.Write(t.Context(), &file, grids...))
	must(t, closeAll(grids))
	put(t, name, file.Bytes())
}

// gives checks that a call writes the very file of those grids, and leaks nothing.
func gives(t *testing.T, line string, want ...sketch) outcome {
	t.Helper()
	putGrids(t, "want.nvdb", want...)
	o := voxtree(t, line+" -o got.nvdb --alloc-log log.csv").succeeds()
	if !bytes.Equal(get(t, "want.nvdb"), get(t, "got.nvdb")) {
		t.Errorf("%s gave other bytes; %s", line, voxtree(t, "diff want.nvdb got.nvdb").stdout)
	}
	balancedLog(t)
	return o
}

func voxelsIn(t *testing.T, file string) (all voxels) {
	t.Helper()
	must(t, new(gridInput).each(t.Context(), file, func(g *grid.Grid) error {
		accessor, err := g.Accessor()
		must(t, err)
		for c := range accessor.Voxels() {
			all = append(all, c)
		}
		return accessor.Close()
	}))
	return all
}
