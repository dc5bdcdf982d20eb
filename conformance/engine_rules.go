package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

const (
	least    = math.MinInt32
	greatest = math.MaxInt32
)

type nodeCounts struct{ leaves, lowers, uppers int }

// voxelRules are worked out by hand. Want lists the voxels by index.
var voxelRules = []struct {
	name         string
	voxels, want []model.Voxel
	nodes        nodeCounts
}{
	{name: "no voxels give an empty grid"},
	{
		name:   "duplicates count once",
		voxels: slices.Repeat([]model.Voxel{{1, 2, 3}}, 67), want: []model.Voxel{{1, 2, 3}},
		nodes: nodeCounts{1, 1, 1},
	},
	{
		// Division would truncate -1/8 to 0 and put both voxels in one leaf.
		name:   "negative coordinates round down to their leaf",
		voxels: []model.Voxel{{-1, 0, 0}, {0, 0, 0}, {-1, 0, 0}, {-8, 0, 0}}, want: []model.Voxel{{-8, 0, 0}, {-1, 0, 0}, {0, 0, 0}},
		nodes: nodeCounts{2, 2, 2},
	},
	{
		// The stored keys are unsigned, and would put negatives last.
		name:   "root tiles are in signed order, x first",
		voxels: []model.Voxel{{0, 0, 0}, {0, 0, -1}, {0, -1, 0}, {-1, 0, 0}}, want: []model.Voxel{{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}, {0, 0, 0}},
		nodes: nodeCounts{4, 4, 4},
	},
	{
		name:   "a node is numbered whole before the next",
		voxels: []model.Voxel{{0, 0, 4096}, {128, 0, 0}, {0, 0, 128}, {8, 0, 0}, {0, 0, 8}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
		want:   []model.Voxel{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}, {0, 0, 8}, {8, 0, 0}, {0, 0, 128}, {128, 0, 0}, {0, 0, 4096}},
		nodes:  nodeCounts{6, 4, 2},
	},
	{
		name:   "nodes end after 7, 127 and 4095",
		voxels: []model.Voxel{{4096, 4096, 4096}, {4095, 4095, 4095}, {128, 128, 128}, {127, 127, 127}, {8, 8, 8}, {7, 7, 7}},
		want:   []model.Voxel{{7, 7, 7}, {8, 8, 8}, {127, 127, 127}, {128, 128, 128}, {4095, 4095, 4095}, {4096, 4096, 4096}},
		nodes:  nodeCounts{6, 4, 2},
	},
	{
		// Keys of all zeros and of all ones tempt a table to take them for empty.
		name:   "every corner of int32 is a voxel",
		voxels: []model.Voxel{{greatest, greatest, greatest}, {0, 0, 0}, {greatest, least, -1}, {-1, -1, -1}, {least, least, least}},
		want:   []model.Voxel{{least, least, least}, {-1, -1, -1}, {0, 0, 0}, {greatest, least, -1}, {greatest, greatest, greatest}},
		nodes:  nodeCounts{5, 5, 5},
	},
	{
		name:   "the highest bits of each axis tell nodes apart",
		voxels: []model.Voxel{{1 << 30, 0, 0}, {0, 1 << 30, 0}, {0, 0, 1 << 30}, {0, 0, 0}, {0, 0, least}, {0, least, 0}, {least, 0, 0}},
		want:   []model.Voxel{{least, 0, 0}, {0, least, 0}, {0, 0, least}, {0, 0, 0}, {0, 0, 1 << 30}, {0, 1 << 30, 0}, {1 << 30, 0, 0}},
		nodes:  nodeCounts{7, 7, 7},
	},
	{
		name:   "a full leaf counts to 512",
		voxels: shuffled(seeded(1), lattice(model.Voxel{-8, 8, 120}, 1, 512)), want: lattice(model.Voxel{-8, 8, 120}, 1, 512),
		nodes: nodeCounts{1, 1, 1},
	},
}

var bothFloats = []model.Kind{model.Float32, model.Float64}

// pointRules are worked out by hand. Point i lies in voxel want[i].
var pointRules = []struct {
	name   string
	kinds  []model.Kind
	frame  frame
	points [][3]float64
	want   []model.Voxel
}{
	{name: "no points give an empty grid", kinds: bothFloats, frame: skewFrame},
	{
		name: "halves go up on both sides of zero", kinds: bothFloats, frame: unitFrame,
		points: [][3]float64{{0.5, -0.5, 1.5}, {-1.5, 2.5, -2.5}, {0.25, -0.75, -0.25}},
		want:   []model.Voxel{{1, 0, 2}, {-1, 3, -2}, {0, -1, 0}},
	},
	{
		name: "1 at size 0.05 is voxel 20", kinds: bothFloats, frame: uniformFrame(0.05, grid.Vec3{}),
		points: [][3]float64{{1, -1, 0}}, want: []model.Voxel{{20, -20, 0}},
	},
	{
		// 0.15 / 0.1 and 0.35 / 0.1 fall just short of the half that the products reach.
		name: "points are multiplied by the inverse, not divided", kinds: []model.Kind{model.Float64}, frame: uniformFrame(0.1, grid.Vec3{}),
		points: [][3]float64{{0.15, 0.35, 0}}, want: []model.Voxel{{2, 4, 0}},
	},
	{
		name: "the half is added in float32", kinds: []model.Kind{model.Float32}, frame: unitFrame,
		points: [][3]float64{{0.49999997, 8388609, -8388609}}, want: []model.Voxel{{1, 8388610, -8388608}},
	},
	{
		name: "the half is added in float64", kinds: []model.Kind{model.Float64}, frame: unitFrame,
		points: [][3]float64{{0.49999999999999994, 0.49999997, 8388609}}, want: []model.Voxel{{1, 0, 8388609}},
	},
	{
		// The product is just below -0.5, and rounds to it. Fused with the half it would stay below 0.
		name: "the product is rounded before the half is added", kinds: bothFloats, frame: uniformFrame(0.1, grid.Vec3{}),
		points: [][3]float64{{-0.05, -0.05, -0.05}}, want: []model.Voxel{{0, 0, 0}},
	},
	{
		name: "each axis has its own size and origin", kinds: bothFloats, frame: scaleFrame(grid.Vec3{0.5, 2, 4}, grid.Vec3{1, -2, 100}),
		points: [][3]float64{{1, -2, 100}, {2, 2, 90}}, want: []model.Voxel{{0, 0, 0}, {2, 2, -2}},
	},
	{
		// A step in i goes 2 along world y, and a step in j goes 1 against world x.
		name: "a matrix holds the steps in its columns", kinds: bothFloats,
		frame:  affineFrame([3][3]float64{{0, -1, 0}, {2, 0, 0}, {0, 0, 4}}, grid.Vec3{10, 0, 0}),
		points: [][3]float64{{7, 4, 8}, {10.5, 1, 2}}, want: []model.Voxel{{2, 3, 2}, {1, 0, 1}},
	},
	{
		// In float32 all of these would be one point.
		name: "survey coordinates keep their centimetres", kinds: []model.Kind{model.Float64},
		frame:  uniformFrame(0.05, grid.Vec3{6543210.123, 6543210.123, 0}),
		points: [][3]float64{{6543210.123, 6543210.143, 0}, {6543210.153, 6543210.073, 0}, {6543210.223, 6543210.023, 0}},
		want:   []model.Voxel{{0, 0, 0}, {1, -1, 0}, {2, -2, 0}},
	},
	{
		name: "an origin nearby brings far points into range", kinds: bothFloats, frame: uniformFrame(0.1, grid.Vec3{3e8, 0, 0}),
		points: [][3]float64{{3e8, 1, 0}, {3e8 + 32, 0, 0}}, want: []model.Voxel{{0, 10, 0}, {320, 0, 0}},
	},
	{
		name: "float64 reaches both ends of int32", kinds: []model.Kind{model.Float64}, frame: unitFrame,
		points: [][3]float64{{greatest + 0.49, least - 0.5, 0}}, want: []model.Voxel{{greatest, least, 0}},
	},
	{
		name: "float32 reaches as far into int32 as it can", kinds: []model.Kind{model.Float32}, frame: unitFrame,
		points: [][3]float64{{1<<31 - 128, least, 0}}, want: []model.Voxel{{1<<31 - 128, least, 0}},
	},
	{
		// Flushed to zero, the subnormal coordinates would give voxel 0.
		name: "subnormal numbers are not zero", kinds: []model.Kind{model.Float32}, frame: uniformFrame(0x1p-126, grid.Vec3{}),
		points: [][3]float64{{0x1.8p-127, -0x1.8p-127, 0x1p-125}}, want: []model.Voxel{{1, -1, 2}},
	},
}

func (s *engineSuite) testRules(t *testing.T, e *grid.Engine) {
	for _, rule := range voxelRules {
		t.Run(rule.name, func(t *testing.T) {
			s.checkEveryWay(t, e, voxelJob(rule.voxels), func(g *grid.Grid) error {
				info, err := g.Info(t.Context())
				require(t, err)
				if got := (nodeCounts{info.Leaves, info.LowerNodes, info.UpperNodes}); got != rule.nodes {
					return fmt.Errorf("the grid has the nodes %+v, want %+v", got, rule.nodes)
				}
				return judgeOrder(t.Context(), e, g, rule.want)
			})
		})
	}
	for _, rule := range pointRules {
		for _, kind := range rule.kinds {
			t.Run(fmt.Sprintf("%s, %v", rule.name, kind), func(t *testing.T) {
				j := job{Points: model.Points{Kind: kind, Rows: rule.points}, frame: rule.frame}
				s.checkEveryWay(t, e, j, func(g *grid.Grid) error {
					for i, p := range rule.points {
						if got, _ := voxelOfPoint(g.Transform(), kind, p); got != coordOf(rule.want[i]) {
							return fmt.Errorf("the grid's transform puts %v in %v, want %v", p, got, rule.want[i])
						}
					}
					return errors.Join(judgeOrder(t.Context(), e, g, model.SetOf(rule.want...).Sorted()), judgeFile(t.Context(), e, g, j.transform))
				})
			})
		}
	}
	t.Run("the index box includes its maximum and the world box adds 1", func(t *testing.T) { s.testBoxes(t, e) })
	t.Run("names and checksums are stored", func(t *testing.T) { s.testNamesAndChecksums(t, e) })
	t.Run("a mask of zeros gives an empty grid", func(t *testing.T) {
		j := voxelJob(sampleVoxels(1))
		j.Mask = make([]uint8, len(j.Rows))
		s.checkEveryWay(t, e, j, func(g *grid.Grid) error { return judgeOrder(t.Context(), e, g, nil) })
	})
	t.Run("a builder without chunks gives an empty grid", func(t *testing.T) {
		builder, err := e.NewBuilder(unitFrame.transform)
		require(t, err)
		closeAtEnd(t, builder)
		requireBuilt(t, e, builder, voxelJob(nil).answer().buffer)
	})
	t.Run("chunks may differ in type and reuse their memory", func(t *testing.T) { testMixedChunks(t, e) })
}

func voxelOfPoint(t grid.Transform, kind model.Kind, p [3]float64) (grid.Coord, bool) {
	if kind == model.Float32 {
		return t.Voxel32([3]float32{float32(p[0]), float32(p[1]), float32(p[2])})
	}
	return t.Voxel(p)
}

func requireBuilt(t tester, e *grid.Engine, builder *grid.Builder, want []byte) {
	t.Helper()
	g, err := builder.Build(t.Context())
	require(t, err)
	closeAtEnd(t, g)
	require(t, judgeGrid(t.Context(), e, g, want))
}

func (s *engineSuite) testBoxes(t *testing.T, e *grid.Engine) {
	voxel := grid.Coord{X: -3, Z: 5}
	want := grid.Box{Min: voxel, Max: voxel}
	f := uniformFrame(2, grid.Vec3{})
	s.checkEveryWay(t, e, jobAt(model.Int32, f, []model.Voxel{{-3, 0, 5}}), func(g *grid.Grid) error {
		info, err := g.Info(t.Context())
		if err == nil && (info.Bounds != want || info.WorldMin != grid.Vec3{-6, 0, 10} || info.WorldMax != grid.Vec3{-4, 2, 12}) {
			err = fmt.Errorf("one voxel at %v has the boxes of %+v", voxel, info)
		}
		return err
	})
	s.checkEveryWay(t, e, jobAt(model.Int32, f, nil), func(g *grid.Grid) error {
		info, err := g.Info(t.Context())
		if err == nil && (g.Size() != 832 || !info.Bounds.IsEmpty() || info.Bounds.Union(want) != want || info.WorldMin[0] <= info.WorldMax[0]) {
			err = fmt.Errorf("an empty grid has %d bytes and the boxes of %+v", g.Size(), info)
		}
		return err
	})
}

func (s *engineSuite) testNamesAndChecksums(t *testing.T, e *grid.Engine) {
	// The checksum works in pieces of 4096 bytes. With 72 leaves the last piece
	// is exactly that long, with 71 almost twice, and an empty grid has none.
	for leaves, name := range map[int]string{0: "empty", 1: strings.Repeat("n", 255), 71: "größe 体素", 72: "", 73: "x"} {
		j := voxelJob(lattice(model.Voxel{}, leafEdge, leaves))
		j.name, j.checksum = name, true
		s.checkEveryWay(t, e, j, nil)
	}
}

func testMixedChunks(t *testing.T, e *grid.Engine) {
	f := uniformFrame(0.5, grid.Vec3{})
	builder, err := e.NewBuilder(f.transform)
	require(t, err)
	closeAtEnd(t, builder)
	reused := make([]float32, 3)
	for i := range 3 {
		reused[0] = float32(i)
		require(t, builder.AddPoints(t.Context(), grid.Rows(reused, 3)))
		reused[0] = -100
	}
	require(t, builder.AddPoints(t.Context(), grid.Rows([]float64{0, 5, 0, 1, 0, 6, 0, 1}, 4), grid.WithMask(grid.Rows([]bool{false, true}, 1))))
	require(t, builder.AddVoxels(t.Context(), grid.Coords([]grid.Coord{{Z: 7}, {X: 2}})))
	requireBuilt(t, e, builder, jobAt(model.Int32, f, []model.Voxel{{0, 0, 0}, {2, 0, 0}, {4, 0, 0}, {0, 12, 0}, {0, 0, 7}}).answer().buffer)
}
