package nvdb_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/grid"
)

func TestWarpSamplesWhatWeSample(t *testing.T) {
	python, engine, ctx, random := warpPython(t), newEngine(t), t.Context(), rand.New(rand.NewPCG(3, 4))
	numbers := func(n int) (values []float32) {
		for range n {
			values = append(values, 2*random.Float32()-1)
		}
		return values
	}
	kept := func(g *grid.Grid, err error) *grid.Grid { return closeLater(t, g, err) }
	read := func(a *grid.Array, err error) []float32 {
		values, err := grid.Values[float32](closeLater(t, a, err))
		must(t, err)
		return values
	}
	// About half of the voxels are active, and the points reach beyond them.
	transform := grid.Affine([3][3]float64{{0.06, -0.08, 0}, {0.08, 0.06, 0.02}, {0, 0, -0.1}}).WithOrigin(grid.Vec3{0.3, -0.2, 0.1})
	g := kept(engine.FromPoints(ctx, grid.Rows(numbers(3*6000), 3), transform))
	info, err := g.Info(ctx)
	must(t, err)
	xyz := numbers(3 * 2000)
	for i := range xyz {
		xyz[i] *= 1.2
	}
	points, sidecar, background := grid.Rows(xyz, 3), numbers(info.Voxels), numbers(3)
	floats := kept(engine.ToValueGrid(ctx, g, grid.Rows(numbers(info.Voxels), 1), grid.WithBackground(grid.Rows(background[1:2], 1))))
	vectors := kept(engine.ToValueGrid(ctx, g, grid.Rows(numbers(3*info.Voxels), 3), grid.WithBackground(grid.Rows(background, 3))))
	ours := map[string][]float32{
		"index":   read(engine.Sample(ctx, g, grid.Rows(sidecar, 1), points, grid.Trilinear, grid.WithFill(grid.Rows(background[:1], 1)))),
		"float":   read(engine.Sample(ctx, floats, nil, points, grid.Trilinear)),
		"nearest": read(engine.Sample(ctx, floats, nil, points, grid.Nearest)),
		"vector":  read(engine.Sample(ctx, vectors, nil, points, grid.Trilinear)),
	}
	m := transform.Matrix()
	for world := range slices.Chunk(read(engine.SampleGradient(ctx, floats, nil, points)), 3) {
		for axis := range 3 { // Warp's is by index units
			ours["gradient"] = append(ours["gradient"], float32(m[0][axis])*world[0]+float32(m[1][axis])*world[1]+float32(m[2][axis])*world[2])
		}
	}

	folder := t.TempDir()
	file, input := filepath.Join(folder, "grids.nvdb"), filepath.Join(folder, "input.json")
	encoded, err := json.Marshal(map[string]any{"points": slices.Collect(slices.Chunk(xyz, 3)), "sidecar": sidecar, "background": background[0]})
	must(t, err)
	must(t, os.WriteFile(input, encoded, 0o600))
	must(t, os.WriteFile(file, fileOf(t, g, floats, vectors), 0o600))
	var theirs map[string][]float32
	runWarp(t, python, &theirs, "testdata/warp_sample.py", file, input, filepath.Join(folder, "samples.json"))
	for name, want := range ours {
		if !slices.EqualFunc(theirs[name], want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 2e-5 }) {
			t.Errorf("the %s samples differ: Warp's begin %v, and ours %v", name, theirs[name][:min(6, len(theirs[name]))], want[:6])
		}
	}
}
