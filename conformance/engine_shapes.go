package conformance

import (
	"math/rand/v2"

	"github.com/voxtree/voxtree/internal/model"
)

// The edges of the nodes, in voxels.
const (
	leafEdge  = 8
	lowerEdge = 128
	upperEdge = 4096
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// lattice returns count voxels that lie step apart in a cube, in scan order.
// Coordinates wrap at the ends of int32.
func lattice(first model.Voxel, step int32, count int) []model.Voxel {
	side := int32(1)
	for int(side*side*side) < count {
		side++
	}
	voxels := make([]model.Voxel, count)
	for i := range int32(count) {
		voxels[i] = model.Voxel{first[0] + i/side/side*step, first[1] + i/side%side*step, first[2] + i%side*step}
	}
	return voxels
}

// scatter returns count voxels, maybe with repeats, within reach of a centre.
func scatter(r *rand.Rand, centre model.Voxel, reach int32, count int) []model.Voxel {
	voxels := make([]model.Voxel, count)
	for i := range voxels {
		for axis := range centre {
			voxels[i][axis] = centre[axis] + r.Int32N(2*reach+1) - reach
		}
	}
	return voxels
}

// walk returns a path that mostly goes along one axis and now and then stays,
// as the points of a scanner do.
func walk(r *rand.Rand, at model.Voxel, axis, count int) []model.Voxel {
	voxels := make([]model.Voxel, count)
	for i := range voxels {
		voxels[i] = at
		switch step := r.IntN(8); {
		case step < 5:
			at[axis]++
		case step == 5:
			at[r.IntN(3)] += r.Int32N(3) - 1
		}
	}
	return voxels
}

func shuffled(r *rand.Rand, voxels []model.Voxel) []model.Voxel {
	r.Shuffle(len(voxels), func(i, j int) { voxels[i], voxels[j] = voxels[j], voxels[i] })
	return voxels
}

// randomMask keeps two rows in three, with flags from 1 to greatestFlag.
func randomMask(r *rand.Rand, rows, greatestFlag int) []uint8 {
	mask := make([]uint8, rows)
	for i := range mask {
		if r.IntN(3) > 0 {
			mask[i] = uint8(1 + r.IntN(greatestFlag))
		}
	}
	return mask
}

// sampleVoxels returns a small input with two root tiles and several nodes in each.
func sampleVoxels(seed uint64) []model.Voxel {
	r := seeded(seed)
	return append(scatter(r, model.Voxel{0, 128, 64}, 20, 500), walk(r, model.Voxel{-100, 60, 60}, 0, 301)...)
}
