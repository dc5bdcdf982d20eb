package conformance

import (
	"math"
	"os"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/model"
)

// largeCase has enough of something to make a table grow, or to fill several
// of the pieces in which an engine takes its input. An n of 0 leaves it out.
type largeCase struct {
	name        string
	short, full int
	job         func(n int) job
}

var largeCases = []largeCase{
	{"many root tiles", 40, 300, func(n int) job {
		return voxelJob(scatter(seeded(3), model.Voxel{}, 1<<30-1, n))
	}},
	{"many lower nodes from few points", 1100, 2500, func(n int) job {
		j := voxelJob(shuffled(seeded(4), lattice(model.Voxel{-700, 50, 3500}, lowerEdge, n)))
		j.checksum = true
		return j
	}},
	{"many leaves, some lower nodes full of them", 10_000, 280_000, func(n int) job {
		return voxelJob(shuffled(seeded(5), lattice(model.Voxel{-125, 2, 7}, leafEdge, n)))
	}},
	{"every voxel of a lower node, in scan order", 0, lowerEdge * lowerEdge * lowerEdge, func(n int) job {
		// Three more rows end the input on no round number.
		return voxelJob(append(lattice(model.Voxel{-lowerEdge, 0, lowerEdge}, 1, n), lattice(model.Voxel{}, 1, 3)...))
	}},
	{"a long masked scan with bad points", 30_001, 1_200_001, func(n int) job {
		r := seeded(6)
		j := jobAt(model.Float32, uniformFrame(0.05, grid.Vec3{1.3, 0, -2}), lattice(model.Voxel{-9, 100, 100}, 2, n/4+1))
		once := j.Rows
		j.Rows = make([][3]float64, n)
		for i := range j.Rows {
			j.Rows[i] = once[i/4]
			if i%1001 == 1000 {
				j.Rows[i][i%3] = badValues[r.IntN(len(badValues))]
			}
		}
		j.Mask, j.SkipNonFinite, j.SkipOutOfRange = randomMask(r, n, 1), true, true
		return j
	}},
	{"a bad point late in a long input", 0, 1_200_000, func(n int) job {
		j := job{Points: model.Points{Kind: model.Float64, Rows: make([][3]float64, n)}, frame: unitFrame}
		j.Rows[n-50_001][2], j.Rows[n-1][0] = math.Inf(1), math.NaN()
		return j
	}},
}

// hugeCases take gigabytes.
var hugeCases = []largeCase{
	{"thousands of root tiles", 5000, 5000, largeCases[0].job},
	{"a grid of more than 2^32 bytes", 130_000, 130_000, largeCases[1].job},
}

func wantsHuge() bool { return os.Getenv("VOXTREE_HUGE") == "1" }

func (s *engineSuite) testLarge(t *testing.T, e *grid.Engine) {
	s.runLarge(t, largeCases)
	t.Run("copies of a long array", func(t *testing.T) {
		for _, stride := range []int{3, 5} {
			for _, uploaded := range s.sides() {
				shape := grid.Shape{Scalar: grid.Float64, Rows: s.scaled(10_001, 400_001), Width: 3, Stride: stride}
				requireCopies(t, e, randomTable(shape, 1), uploaded)
			}
		}
	})
	if wantsHuge() {
		s.runLarge(t, hugeCases)
		s.run(t, "more than 2^31 rows", s.testManyRows)
	}
}

func (s *engineSuite) runLarge(t *testing.T, cases []largeCase) {
	for _, c := range cases {
		n := s.scaled(c.short, c.full)
		if n == 0 {
			continue
		}
		s.run(t, c.name, func(t *testing.T, e *grid.Engine) {
			j := c.job(n)
			want := j.answer()
			for _, uploaded := range s.sides() {
				staged := j.stage(t, e, layout{Uploaded: uploaded})
				s.checkWithinScratch(t, staged, want)
				staged.Chunked, staged.Cuts = true, []int{len(j.Rows) / 50, len(j.Rows) / 3}
				s.checkWithinScratch(t, staged, want)
			}
		})
	}
}

// scratchLimit is what a call may take besides the grids that it reads and writes.
func (s *engineSuite) scratchLimit(gridBytes int) int {
	if s.Engine.Space().IsHost() {
		return 256_000_000 + gridBytes
	}
	return 32_000_000 + gridBytes/2
}

// checkWithinScratch also requires that scratch follows the nodes, not the points.
func (s *engineSuite) checkWithinScratch(t *testing.T, staged stagedJob, want answer) {
	t.Helper()
	stats := alloc.NewStats(s.Resource)
	require(t, staged.check(t, s.Engine.Using(stats), want).Close())
	size := len(want.buffer)
	limit := s.scratchLimit(size)
	if h := model.HeaderOf(want.buffer); staged.Chunked {
		limit += 100*int(h.Leaves) + 1024*int(h.Lowers)
	}
	if usage := stats.Usage(); usage.PeakBytes-size > limit || usage.Blocks != 0 {
		t.Errorf("%+v: a grid of %d bytes took %d bytes of scratch, of %d allowed, and left %d blocks live",
			staged.layout, size, usage.PeakBytes-size, limit, usage.Blocks)
	}
}

// testManyRows has zeros but for its last rows, which no 32-bit count reaches.
func (s *engineSuite) testManyRows(t *testing.T, e *grid.Engine) {
	const rows, rowSize = 1<<31 + 1000, 12
	block := s.zeros(t, rows*rowSize)
	require(t, s.Fill(backend.SubBlock(block, (rows-3)*rowSize, rowSize), e.Stream(), 0x41)) // 12.08 as a float32
	require(t, s.Fill(backend.SubBlock(block, (rows-1)*rowSize, rowSize), e.Stream(), 0xFF)) // NaN
	input := func(scalar grid.Scalar) *grid.Array {
		array, err := grid.BorrowArray(e.Space(), block, grid.Shape{Scalar: scalar, Rows: rows, Width: 3})
		require(t, err)
		return array
	}
	g, err := e.FromVoxels(t.Context(), input(grid.Int32), unitFrame.transform)
	require(t, err)
	closeAtEnd(t, g)
	want := voxelJob([]model.Voxel{{0, 0, 0}, {0x41414141, 0x41414141, 0x41414141}, {-1, -1, -1}})
	require(t, judgeGrid(t.Context(), e, g, want.answer().buffer))

	_, err = e.FromPoints(t.Context(), input(grid.Float32), unitFrame.transform)
	requireMessage(t, err, "point 2147484647 ")
}

// zeros returns zeroed memory of the engine's space, until the end of the test.
func (s *engineSuite) zeros(t tester, size int) alloc.Block {
	if s.Engine.Space().IsHost() {
		if block, ok := untouchedPages(t, size); ok {
			return block
		}
	}
	stream := s.Engine.Stream()
	block, err := s.Resource.Allocate(alloc.Request{Size: size, Stream: stream})
	require(t, err)
	t.Cleanup(func() { require(t, s.Resource.Free(block, stream)) })
	require(t, s.Fill(block, stream, 0))
	return block
}
