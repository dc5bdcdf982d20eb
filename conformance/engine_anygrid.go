package conformance

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

func (s *engineSuite) testAnyGrid(t *testing.T, _ *grid.Engine) {
	s.run(t, "golden", s.testGoldenInputs)
	s.run(t, "tiles and inactive values", func(t *testing.T, e *grid.Engine) { checkAnyGrid(t, e, sampleForeign()) })
	s.run(t, "nothing is active", func(t *testing.T, e *grid.Engine) {
		checkAnyGrid(t, e, model.Foreign{Map: unitFrame.model, Background: 2})
		checkAnyGrid(t, e, model.Foreign{Map: unitFrame.model, Cells: []model.Cell{{Edge: 1, Value: 3}, {Origin: model.Voxel{least}, Edge: upperEdge, Value: 4}}})
	})
	s.checkProperty(t, "any cells give the model's voxels and values", func(t *rapid.T, e *grid.Engine) {
		voxels := drawVoxels(t)
		checkAnyGrid(t, e, foreignAround(seeded(rapid.Uint64Range(0, 999).Draw(t, "seed")), voxels[:min(len(voxels), 600)]))
	})
	s.run(t, "a tile of an upper node", testUpperTile)
	s.run(t, "too many voxels under tiles", testTileLimit)
	s.run(t, "a batch of values", testValueBatch)
	s.run(t, "a stack keeps values and tiles", testForeignStack)
	s.run(t, "trials", func(t *testing.T, _ *grid.Engine) { s.tryAll(t, anyGridOperations()) })
}

// foreignAround returns a grid with cells at some voxels, and in place of a few, tiles.
func foreignAround(r *rand.Rand, voxels []model.Voxel) model.Foreign {
	f := model.Foreign{Map: skewFrame.model, Background: -7}
	// Each cube is a cell or has smaller ones, as its first voxel decides.
	isCell, activeTiles := map[model.Cell]bool{}, 0
	for _, v := range voxels {
		for _, edge := range []int32{upperEdge, lowerEdge, leafEdge, 1} {
			cube := model.Cell{Origin: model.Voxel{v[0] & -edge, v[1] & -edge, v[2] & -edge}, Edge: edge}
			if _, known := isCell[cube]; !known {
				if isCell[cube] = edge == 1 || r.IntN(int(max(edge, 48))/8) == 0 && len(f.Cells) > 0; isCell[cube] {
					cell := cube
					cell.Value, cell.Active = r.Float32(), edge == 1 && r.IntN(3) > 0 || edge == leafEdge && activeTiles < 3
					if f.Cells = append(f.Cells, cell); edge == leafEdge {
						activeTiles++
					}
				}
			}
			if isCell[cube] {
				break
			}
		}
	}
	return f
}

func sampleForeign() model.Foreign {
	return model.Foreign{Map: skewFrame.model, Background: 0.5, Cells: []model.Cell{
		{Origin: model.Voxel{0, 0, 0}, Edge: 1, Active: true, Value: 1},
		{Origin: model.Voxel{0, 0, 1}, Edge: 1, Value: 2},
		{Origin: model.Voxel{7, 7, 7}, Edge: 1, Active: true, Value: float32(math.Inf(-1))},
		{Origin: model.Voxel{0, 0, 8}, Edge: leafEdge, Active: true, Value: 4},
		{Origin: model.Voxel{0, 8, 0}, Edge: leafEdge, Value: 5},
		{Origin: model.Voxel{8, 0, 0}, Edge: 1, Value: 6},   // in an empty leaf
		{Origin: model.Voxel{200, 0, 0}, Edge: 1, Value: 7}, // in an empty lower node
		{Origin: model.Voxel{0, 0, -8}, Edge: leafEdge, Active: true, Value: 8},
		{Origin: model.Voxel{0, -lowerEdge, 0}, Edge: lowerEdge, Value: 9}, // in an empty upper node
		{Origin: model.Voxel{-upperEdge, 0, 0}, Edge: upperEdge, Value: 10},
	}}
}

// uploadBuffer returns a grid with the given bytes in the engine's space, until the end of the test.
func uploadBuffer(t tester, e *grid.Engine, buffer []byte) *grid.Grid {
	t.Helper()
	g, err := e.Upload(t.Context(), borrowGrid(t, buffer))
	require(t, err)
	closeAtEnd(t, g)
	return g
}

func floatsAt(f model.Foreign, voxels []model.Voxel) []byte {
	read, values := f.Reader(), make([]uint64, len(voxels))
	for i, v := range voxels {
		values[i] = uint64(math.Float32bits(read(v)))
	}
	return tableOf(grid.Float32, 1, values, layout{}).memory
}

// closers closes several results as one.
type closers []interface{ Close() error }

func (all closers) Close() (err error) {
	for _, c := range all {
		err = errors.Join(err, c.Close())
	}
	return err
}

func toIndexGridTrial(g *grid.Grid, wantGrid, wantValues []byte) trial {
	return func(ctx context.Context, e *grid.Engine) (outcome, error) {
		topology, values, err := e.ToIndexGrid(ctx, g)
		return outcome{closers{topology, values}, func(ctx context.Context) error {
			return errors.Join(judgeGrid(ctx, e, topology, wantGrid), judgeArray(ctx, e, values, wantValues))
		}}, err
	}
}

// tryOnce requires that a trial succeeds.
func tryOnce(t tester, e *grid.Engine, try trial) {
	t.Helper()
	result, err := try(t.Context(), e)
	require(t, err)
	require(t, errors.Join(result.judge(t.Context()), result.Close()))
}

func foreignTrials(t tester, e *grid.Engine, f model.Foreign) map[string]trial {
	g, topology := uploadBuffer(t, e, f.Bytes()), model.Grid{Voxels: f.Voxels(), Map: f.Map}
	voxels, step := topology.Voxels.Sorted(), steps.Erode(grid.Face, 1)
	eroded, _ := step.Apply(model.Batch{topology})
	box := model.Box{Min: model.Voxel{-2, -3, -9}, Max: model.Voxel{9, 8, 10}}
	if len(voxels) > 0 {
		box = boxAbout(voxels[len(voxels)/2], 9)
	}
	return map[string]trial{
		"to index grid": toIndexGridTrial(g, topology.Bytes(), floatsAt(f, voxels)),
		"erode any grid": gridTrial(eroded.Bytes(), func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
			return step.Run(ctx, e, steps.Operands{Grid: g})
		}),
		"list any grid": arrayTrial(tableOf(grid.Int32, 3, flatten(voxels), layout{}).memory, func(ctx context.Context, e *grid.Engine) (*grid.Array, error) {
			return e.ListVoxels(ctx, g)
		}),
		"values to dense": arrayTrial(floatsAt(f, denseOrder(box)), func(ctx context.Context, e *grid.Engine) (*grid.Array, error) {
			return e.ToDense(ctx, g, nil, gridBox(box))
		}),
	}
}

func checkAnyGrid(t tester, e *grid.Engine, f model.Foreign) {
	t.Helper()
	require(t, judgeBytes(f.Bytes(), bytesOf(t, e, uploadBuffer(t, e, f.Bytes()))))
	for _, try := range foreignTrials(t, e, f) {
		tryOnce(t, e, try)
	}
}

func testUpperTile(t *testing.T, e *grid.Engine) {
	low := model.Voxel{greatest - lowerEdge + 1, least, 0}
	f := model.Foreign{Map: unitFrame.model, Cells: []model.Cell{{Origin: low, Edge: lowerEdge, Active: true, Value: 3}}}
	g, c := uploadBuffer(t, e, f.Bytes()), calculator{t: t, e: e}
	solid := c.kept(e.FromBox(t.Context(), gridBox(model.Box{Min: low, Max: model.Voxel{greatest, least + lowerEdge - 1, lowerEdge - 1}}), unitFrame.transform))
	require(t, judgeGrid(t.Context(), e, c.kept(e.Merge(t.Context(), g)), bytesOf(t, e, solid)))
}

func testTileLimit(t *testing.T, e *grid.Engine) {
	f := model.Foreign{Map: unitFrame.model}
	for _, origin := range lattice(model.Voxel{}, lowerEdge, grid.MaxTileVoxels>>21+1) {
		f.Cells = append(f.Cells, model.Cell{Origin: origin, Edge: lowerEdge, Active: true, Value: 1})
	}
	for _, f.Cells = range [][]model.Cell{f.Cells, {{Edge: upperEdge, Active: true, Value: 1}}} {
		g := uploadBuffer(t, e, f.Bytes())
		_, _, fromConversion := e.ToIndexGrid(t.Context(), g)
		_, fromOperator := e.Dilate(t.Context(), g, grid.Face, 1)
		_, fromQuery := e.ListVoxels(t.Context(), g)
		for _, err := range []error{fromConversion, fromOperator, fromQuery} {
			if requireMessage(t, err, "active tiles", "4294967296"); !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%v is not ErrUnsupported", err)
			}
		}
		// Its values can be read all the same.
		box := boxAbout(model.Voxel{}, 2)
		tryOnce(t, e, arrayTrial(floatsAt(f, denseOrder(box)), func(ctx context.Context, e *grid.Engine) (*grid.Array, error) {
			return e.ToDense(ctx, g, nil, gridBox(box))
		}))
	}
}

// testValueBatch takes apart what the engine itself has put together.
func testValueBatch(t *testing.T, e *grid.Engine) {
	members := batch{{skewFrame, sampleVoxels(1)}, {unitFrame, nil}, {unitFrame, sampleVoxels(2)}}
	grids, rows := members.grids(), 0
	for _, g := range grids {
		rows += len(g.Voxels)
	}
	topology := members.build(t, e)
	for _, kind := range valueKinds {
		values := tableOf(kind.Scalar, kind.Width, randomValues(seeded(1), kind.Scalar, rows, kind.Width).Bits, layout{})
		g, err := e.ToValueGrid(t.Context(), topology, values.lend(t, e, true).all(t))
		require(t, err)
		tryOnce(t, e, toIndexGridTrial(g, grids.Bytes(), values.memory))
		require(t, g.Close())
	}
}

func testForeignStack(t *testing.T, e *grid.Engine) {
	var grids []*grid.Grid
	var topologies model.Batch
	var values []byte
	for _, f := range []model.Foreign{sampleForeign(), {Map: unitFrame.model}, foreignAround(seeded(1), sampleVoxels(3))} {
		grids, topologies = append(grids, uploadBuffer(t, e, f.Bytes())), append(topologies, model.Grid{Voxels: f.Voxels(), Map: f.Map})
		values = append(values, floatsAt(f, f.Voxels().Sorted())...)
	}
	c := calculator{t: t, e: e}
	stack := c.kept(e.Stack(t.Context(), grids...))
	tryOnce(t, e, toIndexGridTrial(stack, topologies.Bytes(), values))
	require(t, judgeBytes(sampleForeign().Bytes(), bytesOf(t, e, c.kept(e.Member(t.Context(), stack, 0)))))

	// Among grids of another type only the voxels count.
	grids[1] = uploadBuffer(t, e, topologies[1].Bytes())
	require(t, judgeGrid(t.Context(), e, c.kept(e.Stack(t.Context(), grids...)), topologies.Bytes()))
}

func anyGridOperations() (all []operation) {
	f := sampleForeign()
	f.Cells = slices.DeleteFunc(f.Cells, func(c model.Cell) bool { return c.Edge == lowerEdge })
	for _, name := range []string{"to index grid", "erode any grid", "values to dense"} {
		all = append(all, operation{name, func(t tester, e *grid.Engine) trial { return foreignTrials(t, e, f)[name] }})
	}
	return all
}
