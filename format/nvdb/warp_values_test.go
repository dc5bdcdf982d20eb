package nvdb_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/grid"
)

// probed is a value grid, and the numbers that it must have at the probes.
type probed struct {
	*grid.Grid
	want []float64
}

// probedGrid numbers the voxels of g, column after column, over a background of 1, 2 and so on.
func probedGrid[T float32 | float64 | int32 | int64 | uint32](t *testing.T, g *grid.Grid, probes [][3]int32, width int) probed {
	info, err := g.Info(t.Context())
	must(t, err)
	rows := make([]T, (1+info.Voxels)*width) // the background comes first
	for i := range rows {
		rows[i] = T(1 + i)
	}
	all := grid.Rows(rows, width)
	filled, err := newEngine(t).ToValueGrid(t.Context(), g, all.Slice(1, 1+info.Voxels),
		grid.WithBackground(all.Slice(0, 1)), grid.WithStatistics(grid.AllStatistics), grid.WithChecksum())
	p := probed{Grid: closeLater(t, filled, err)}
	accessor, err := g.Accessor()
	closeLater(t, accessor, err)
	for _, c := range probes {
		for _, number := range rows[(1+accessor.Index(grid.Coord{X: c[0], Y: c[1], Z: c[2]}))*width:][:width] {
			p.want = append(p.want, float64(number))
		}
	}
	return p
}

func TestWarpReadsValues(t *testing.T) {
	python, voxels := warpPython(t), scatteredVoxels()
	// Beside each voxel, these reach empty slots of every level.
	var probes [][3]int32
	for _, c := range voxels {
		for _, step := range []int32{0, 1, 8, 128, 1 << 20} {
			probes = append(probes, [3]int32{c.X, c.Y ^ step, c.Z})
		}
	}
	g := build(t, voxels)
	cases := []probed{
		probedGrid[float32](t, g, probes, 1), probedGrid[float32](t, g, probes, 3), probedGrid[float32](t, g, probes, 4),
		probedGrid[float64](t, g, probes, 1), probedGrid[float64](t, g, probes, 3),
		probedGrid[int32](t, g, probes, 1), probedGrid[int64](t, g, probes, 1), probedGrid[uint32](t, g, probes, 1),
	}
	var grids []*grid.Grid
	for _, c := range cases {
		grids = append(grids, c.Grid)
	}

	folder := t.TempDir()
	file, input, result := filepath.Join(folder, "grids.nvdb"), filepath.Join(folder, "voxels.json"), filepath.Join(folder, "values.json")
	encoded, err := json.Marshal(probes)
	must(t, err)
	must(t, os.WriteFile(input, encoded, 0o600))
	must(t, os.WriteFile(file, fileOf(t, grids...), 0o600))
	var found [][]float64
	runWarp(t, python, &found, "testdata/warp_values.py", file, input, result)
	if len(found) != len(cases) {
		t.Fatalf("Warp finds %d grids, want %d", len(found), len(cases))
	}
	for i, c := range cases {
		if !slices.Equal(found[i], c.want) {
			t.Errorf("Warp finds other values in the %s grid", c.Type())
		}
	}
}

// runWarp runs a script whose last argument is the JSON file that it writes, and decodes that.
func runWarp(t *testing.T, python string, result any, arguments ...string) {
	if output, err := exec.CommandContext(t.Context(), python, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("Warp failed: %v\n%s", err, output)
	}
	encoded, err := os.ReadFile(arguments[len(arguments)-1])
	must(t, err)
	must(t, json.Unmarshal(encoded, result))
}
