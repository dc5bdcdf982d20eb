package conformance

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// topologyOperations lists the operators, the queries, and the builders other
// than those of single grids from points.
func (s *engineSuite) topologyOperations() (all []operation) {
	in := batchOf(blot(home, 7), nil, blot(model.Voxel{70, 70, 128}, 6))[:s.scaled(2, 3)]
	for _, step := range append(plainSteps(), steps.Dilate(grid.Face, 0), steps.Pad(-17, 1), steps.Shrink(0, 3)) {
		all = append(all, stepOperation(step.String(), caseOf(step, in)))
	}
	for _, step := range []steps.Step{steps.Dilate(grid.Face, 1), steps.Merge(1), steps.Erode(grid.Face, 1), steps.Refine(grid.Cube(2))} {
		all = append(all, stepOperation(step.String()+" of no voxels", caseOf(step, single(nil))))
	}
	for _, kind := range plainQueries() {
		all = append(all, operation{kind.name, func(t tester, e *grid.Engine) trial { return kind.of(t, e, newOperand(t, e, in)).trial() }})
	}

	nearest := posedJob(model.Float32, nthFrame(1), blot(home, 4), 1)
	nearest.Footprint = model.NearestEight
	whole := voxelJob(blot(home, 3))
	whole.Footprint = model.WholeLeaf
	box := model.Box{Min: moved([]model.Voxel{home}, model.Voxel{-3, -5, 2})[0], Max: moved([]model.Voxel{home}, model.Voxel{6, 4, 11})[0]}
	builders := []struct {
		name string
		call func(t tester, e *grid.Engine, l layout) gridCall
	}{
		{"build a batch", func(t tester, e *grid.Engine, l layout) gridCall {
			jobs := in.jobs(model.Float32)
			staged := jobs.stage(t, e, l)
			return gridCall{jobs.answer().buffer, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) { return staged.build(ctx, t, e, nil) }}
		}},
		{"build a masked box", func(t tester, e *grid.Engine, l layout) gridCall {
			return boxCall(t, e, voxelJob(nil), box, randomMask(seeded(1), 1000, 1), l)
		}},
		{"build from leaves", func(t tester, e *grid.Engine, l layout) gridCall {
			return leavesCall(t, e, voxelJob(nil), leavesAround(seeded(1), scatter(seeded(2), home, 12, 40)), l)
		}},
	}
	for _, uploaded := range s.sides() {
		l := layout{Uploaded: uploaded}
		all = append(all, buildOperation("build the nearest eight with a pose"+sideName(uploaded), nearest, l))
		for _, builder := range builders {
			all = append(all, operation{builder.name + sideName(uploaded), func(t tester, e *grid.Engine) trial { return builder.call(t, e, l).trial() }})
		}
	}
	return append(all,
		buildOperation("build whole leaves from chunks", whole, layout{Chunked: true, Cuts: []int{20}}),
		operation{"build a box", func(t tester, e *grid.Engine) trial { return boxCall(t, e, voxelJob(nil), box, nil, layout{}).trial() }},
		operation{"stack", func(t tester, e *grid.Engine) trial { return stackCall(t, e, single(nil), in).trial() }},
		operation{"take a member", func(t tester, e *grid.Engine) trial { return memberCall(in.build(t, e), in, 0).trial() }},
		operation{"rebuild", func(t tester, e *grid.Engine) trial { return rebuildTrial(t, e, nearest) }},
	)
}

func stepOperation(name string, c stepCase) operation {
	var want []byte
	return operation{name, func(t tester, e *grid.Engine) trial {
		if want == nil {
			want = c.want()
		}
		return gridTrial(want, c.stage(t, e).run)
	}}
}

// testOperatorScratch requires that scratch follows the nodes: not 27 coordinates
// for each voxel, and nothing dense for each root tile.
func (s *engineSuite) testOperatorScratch(t *testing.T, _ *grid.Engine) {
	inputs := map[string]func(c calculator) *grid.Grid{
		"a dense shell": func(c calculator) *grid.Grid {
			return c.do(c.of(sphere(model.Voxel{500, 500, 500}, float64(s.scaled(5, 100)))...), steps.Refine(grid.Cube(4)))
		},
		"far-flung voxels": func(c calculator) *grid.Grid {
			return c.of(lattice(model.Voxel{-30_001, -30_001, -30_001}, 10_000, s.scaled(5, 300))...)
		},
	}
	for name, input := range inputs {
		s.run(t, name, func(t *testing.T, e *grid.Engine) {
			c := calculator{t, e, unitFrame}
			g := input(c)
			all := []steps.Step{
				steps.Dilate(grid.Vertex, 1), steps.Dilate(grid.Face, 1), steps.Erode(grid.Face, 1), steps.Pad(-2, 3), steps.Merge(1), steps.Intersect(),
				steps.Coarsen(grid.Cube(2)), steps.Refine(grid.Cube(2)), steps.Conv(grid.Cube(3), grid.Cube(2)),
			}
			for _, step := range all[:s.scaled(1, len(all))] {
				stats := alloc.NewStats(s.Resource)
				result, err := step.Run(t.Context(), e.Using(stats), steps.Operands{Grid: g, Others: []*grid.Grid{g}})
				require(t, err)
				limit := s.scratchLimit((1+step.Others)*g.Size() + result.Size())
				if scratch := stats.Usage().PeakBytes - result.Size(); scratch > limit {
					t.Errorf("%v took %d bytes of scratch, of %d allowed, to make %d bytes from %d", step, scratch, limit, result.Size(), g.Size())
				}
				require(t, result.Close())
			}
		})
	}
	s.run(t, "a result that does not fit says so", func(t *testing.T, e *grid.Engine) {
		staged := caseOf(steps.ConvTranspose(grid.Cube(1), grid.Cube(upperEdge)), single(lattice(model.Voxel{}, 1, 1000))).stage(t, e)
		err := attempt(t.Context(), t, e, alloc.Limit(s.Resource, 200<<20), gridTrial(nil, staged.run))
		if !errors.Is(err, alloc.ErrOutOfMemory) {
			t.Fatalf("want an out-of-memory error, got %v", err)
		}
	})
}

// sphere returns the voxels near a sphere's surface.
func sphere(centre model.Voxel, radius float64) (voxels []model.Voxel) {
	reach := int32(radius) + 1
	for x := -reach; x <= reach; x++ {
		for y := -reach; y <= reach; y++ {
			for z := -reach; z <= reach; z++ {
				if math.Abs(math.Sqrt(float64(x*x+y*y+z*z))-radius) <= 0.5 {
					voxels = append(voxels, model.Voxel{centre[0] + x, centre[1] + y, centre[2] + z})
				}
			}
		}
	}
	return voxels
}
