package conformance

import (
	"fmt"
	"maps"
	"slices"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// member is a grid that is yet to be built: alone, or as part of a batch.
type member struct {
	frame
	voxels []model.Voxel
}

// batch is the members of an operand. A single grid is a batch of one.
type batch []member

const operandName = "operand"

func single(voxels []model.Voxel) batch { return batch{{unitFrame, voxels}} }

func listOf(s model.Set) []model.Voxel { return slices.SortedFunc(maps.Keys(s), compareVoxels) }

func compareVoxels(a, b model.Voxel) int { return slices.Compare(a[:], b[:]) }

// grids returns the batch as the model knows it.
func (b batch) grids() model.Batch {
	grids := make(model.Batch, len(b))
	for i, m := range b {
		grids[i] = model.Grid{Voxels: model.SetOf(m.voxels...), Map: m.model, Name: operandName}
	}
	return grids
}

// with returns a batch of the same transforms and other voxels.
func (b batch) with(voxels func(i int, old []model.Voxel) []model.Voxel) batch {
	other := slices.Clone(b)
	for i, m := range b {
		other[i].voxels = voxels(i, m.voxels)
	}
	return other
}

// nearby returns a batch that shares some voxels, leaves and lower nodes with b,
// lacks others, and has some of its own.
func (b batch) nearby(seed uint64) batch {
	r := seeded(seed)
	return b.with(func(_ int, old []model.Voxel) (voxels []model.Voxel) {
		step := [...]int32{1, 3, leafEdge, 20}[r.IntN(4)]
		for _, v := range old[len(old)/4:] {
			if r.IntN(3) == 0 {
				v[r.IntN(3)] += step
			}
			voxels = append(voxels, v)
		}
		return voxels
	})
}

// jobs returns the members' voxels, or points at their centres.
func (b batch) jobs(kind model.Kind) batchJob {
	jobs := make(batchJob, len(b))
	for i, m := range b {
		jobs[i] = jobAt(kind, m.frame, m.voxels)
		jobs[i].name = operandName
	}
	return jobs
}

// build returns the batch in e's space, until the end of the test.
func (b batch) build(t tester, e *grid.Engine) *grid.Grid {
	t.Helper()
	g, err := b.jobs(model.Int32).stage(t, e, layout{}).build(t.Context(), t, e, nil)
	require(t, err)
	closeAtEnd(t, g)
	return g
}

// GoString keeps the log of a random case short.
func (b batch) GoString() string { return b.String() }

func (b batch) String() string {
	text := fmt.Sprintf("%d members", len(b))
	for _, m := range b[:min(len(b), 6)] {
		text += fmt.Sprintf("; %d voxels %v", len(m.voxels), m.voxels[:min(len(m.voxels), 3)])
	}
	return text
}

// home is on the borders of lower nodes, and so deep in its root tile that
// dilating, coarsening and refining a little all leave a grid with one.
var home = model.Voxel{3 * lowerEdge, 2 * lowerEdge, lowerEdge + 64}

func moved(voxels []model.Voxel, by model.Voxel) []model.Voxel {
	shifted := make([]model.Voxel, len(voxels))
	for i, v := range voxels {
		shifted[i] = model.Voxel{v[0] + by[0], v[1] + by[1], v[2] + by[2]}
	}
	return shifted
}

// cubeAround returns a solid cube.
func cubeAround(centre model.Voxel, edge int32) []model.Voxel {
	return moved(lattice(centre, 1, int(edge*edge*edge)), model.Voxel{-edge / 2, -edge / 2, -edge / 2})
}

// blot is a solid cube, which erosion leaves something of, in a little dust.
func blot(centre model.Voxel, edge int32) []model.Voxel {
	return append(scatter(seeded(uint64(edge)), centre, edge, 30), cubeAround(centre, edge)...)
}

// leavesAt has exactly count leaves, each with a few voxels on its faces.
func leavesAt(first model.Voxel, count int) (voxels []model.Voxel) {
	r := seeded(uint64(count))
	for _, origin := range lattice(first, leafEdge, count) {
		for range 1 + r.IntN(2) {
			voxels = append(voxels, model.Voxel{origin[0] + 7*r.Int32N(2), origin[1] + r.Int32N(8), origin[2] + 7*r.Int32N(2)})
		}
	}
	return voxels
}

// nthFrame gives neighbouring members different transforms.
func nthFrame(n int) frame {
	if n%4 == 3 {
		return skewFrame
	}
	return scaleFrame(grid.Vec3{0.1, 0.25, 0.3 * float64(1+n%7)}, grid.Vec3{float64(n), -1.3, 0})
}

func batchOf(members ...[]model.Voxel) (b batch) {
	for i, voxels := range members {
		b = append(b, member{nthFrame(i), voxels})
	}
	return b
}

// manyLeaves has full lower nodes, and enough leaves to be shared out among threads.
func manyLeaves() batch {
	return batchOf(leavesAt(model.Voxel{-64, 0, 8}, 9001), nil, leavesAt(home, 700))
}

// scene is an input that every operator and query faces.
type scene struct {
	name string
	batch
}

func (s *engineSuite) scenes() []scene {
	counted := func(counts ...int) (members [][]model.Voxel) {
		for _, count := range counts {
			members = append(members, leavesAt(home, count))
		}
		return members
	}
	crowd := make([][]model.Voxel, 300)
	for i := 1; i < len(crowd); i += s.scaled(149, 7) {
		crowd[i] = cubeAround(model.Voxel{70 + int32(i%9), 70, 70}, int32(1+i%5))
	}
	scenes := []scene{
		{"an empty grid", single(nil)},
		{"only empty members", batchOf(nil, nil, nil)},
		{"one root tile", batchOf(blot(home, 11))},
		{"hundreds of members", batchOf(crowd...)},
		{"leaf counts around 256", batchOf(counted(255, 0, 258)...)},
	}
	if s.short {
		return scenes
	}
	return append(scenes,
		scene{"eight root tiles", batch{{skewFrame, blot(model.Voxel{}, 14)}}},
		scene{"both ends of int32", single(append(cubeAround(model.Voxel{greatest, 60, 60}, 8), cubeAround(model.Voxel{60, 60, least}, 8)...))},
		scene{"leaf counts around multiples of 256", batchOf(counted(0, 256, 1, 255, 0, 0, 513, 0)...)},
	)
}
