package cuda_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/grid"
)

// cloud is shuffled points in more leaves than a device's cache holds.
type cloud struct {
	xyz    []float32
	lowers int
}

// newCloud lays its lower nodes out in a square.
func newCloud(device *cuda.Device, leavesInLower, pointsInLeaf int) cloud {
	leaves := max(device.Driver().CacheSize/160, 52_000)
	c, random := cloud{lowers: leaves / leavesInLower}, rand.New(rand.NewPCG(1, 2))
	side := int(math.Sqrt(float64(c.lowers)))
	for range leaves * pointsInLeaf {
		lower, slot := random.IntN(c.lowers), random.IntN(leavesInLower)*3
		for _, leaf := range []int{16*(lower/side-side/2) + slot>>8, 16*(lower%side) + slot>>4&15, slot & 15} {
			c.xyz = append(c.xyz, float32(8*leaf+1+random.IntN(7)))
		}
	}
	return c
}

// buildLikeTheCPU returns the number of kernels that the build took.
func buildLikeTheCPU(t *testing.T, device *cuda.Device, points *grid.Array, options ...grid.BuildOption) int {
	engine, oracle := kept(cuda.New(device))(t), kept(cpu.New())(t)
	onDevice, before := kept(engine.UploadArray(t.Context(), points))(t), device.Driver().Launches()
	got := kept(engine.FromPoints(t.Context(), onDevice, unit, options...))(t)
	launches := device.Driver().Launches() - before
	if want := kept(oracle.FromPoints(t.Context(), points, unit, options...))(t); !bytes.Equal(bufferOf(t, engine, got), bufferOf(t, oracle, want)) {
		t.Error("the grid differs from the CPU's")
	}
	return launches
}

// checkShuffledPoints reaches the kernels of csrc/bulk.cu and notes.cu.
func checkShuffledPoints(t *testing.T, device *cuda.Device) {
	dense, sparse := newCloud(device, 1000, 14), newCloud(device, 24, 2)
	oneRound := buildLikeTheCPU(t, device, grid.Rows(sparse.xyz, 3))
	t.Run("several rounds", func(t *testing.T) {
		if launches := buildLikeTheCPU(t, device, grid.Rows(dense.xyz, 3)); launches <= oneRound && device.TakesNotes() {
			t.Errorf("the build took %d launches, and one round takes %d", launches, oneRound)
		}
	})
	t.Run("nearest eight", func(t *testing.T) {
		buildLikeTheCPU(t, device, grid.Rows(sparse.xyz, 3), grid.NearestEight())
	})
	t.Run("outliers and bad points", func(t *testing.T) {
		xyz := slices.Clone(dense.xyz)
		for i := 0; i < len(xyz); i += 3 * 1000 {
			xyz[i] = float32(math.NaN())
		}
		// So few escape the sample, and so the window.
		xyz[3*7], xyz[3*2007+1], xyz[3*4007+2] = -1e6, 1e6, 300
		buildLikeTheCPU(t, device, grid.Rows(xyz, 3), grid.SkipNonFinite(nil))
	})
	for name, gap := range map[string]float64{"in order, within a window": 1, "in order, too wide for a window": 1e6} {
		t.Run(name, func(t *testing.T) {
			xyz := make([]float64, len(dense.xyz))
			for i := range len(xyz) / 3 {
				line := i / 2000
				xyz[3*i], xyz[3*i+1], xyz[3*i+2] = float64(line), float64(i%2000/2), gap*float64(line%2)
			}
			buildLikeTheCPU(t, device, grid.Rows(xyz, 3))
		})
	}
	t.Run("runs in more words than a warp merges", func(t *testing.T) {
		xyz := slices.Clone(dense.xyz)
		for i := 3; i < len(xyz); i++ {
			if i/3%4 != 0 {
				xyz[i] = float32(int(xyz[i-3])&^7 | int(xyz[i])&7)
			}
		}
		buildLikeTheCPU(t, device, grid.Rows(xyz, 3))
	})
	t.Run("notes of far nodes side by side", func(t *testing.T) {
		const batch, sameLowBits = 16 << 10, 2048
		xyz, random := slices.Clone(sparse.xyz[:len(sparse.xyz)/(3*batch)*3*batch]), rand.New(rand.NewPCG(3, 4))
		for i := 0; i < len(xyz); i += 3 {
			xyz[i], xyz[i+1] = float32(128*random.IntN(sparse.lowers)), float32(int(xyz[i+1])%128)
		}
		xyz = append(xyz, 1, 0, 0, 128*sameLowBits+2, 0, 0)
		buildLikeTheCPU(t, device, grid.Rows(xyz, 3))
	})
}
