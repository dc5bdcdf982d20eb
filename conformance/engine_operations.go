package conformance

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// operation is one way to use an engine. Each one in operations or topologyOperations
// faces every check of tryAll, so a new operation only needs an entry.
type operation struct {
	name string
	// prepare makes the inputs with e, and returns the call to put on trial.
	prepare func(t tester, e *grid.Engine) trial
}

// trial runs an operation, any number of times and on any view of the engine.
type trial func(ctx context.Context, e *grid.Engine) (outcome, error)

// outcome is the result of a trial, which can compare itself with the model's.
type outcome struct {
	io.Closer
	judge func(ctx context.Context) error
}

// gridTrial is the trial of a call that must give the buffer want.
func gridTrial(want []byte, call func(context.Context, *grid.Engine) (*grid.Grid, error)) trial {
	return func(ctx context.Context, e *grid.Engine) (outcome, error) {
		g, err := call(ctx, e)
		return outcome{g, func(ctx context.Context) error { return judgeGrid(ctx, e, g, want) }}, err
	}
}

// arrayTrial is the trial of a call that must give an array with the bytes want.
func arrayTrial(want []byte, call func(context.Context, *grid.Engine) (*grid.Array, error)) trial {
	return func(ctx context.Context, e *grid.Engine) (outcome, error) {
		a, err := call(ctx, e)
		return outcome{a, func(ctx context.Context) error { return judgeArray(ctx, e, a, want) }}, err
	}
}

func (s *engineSuite) operations() []operation {
	voxels := voxelJob(sampleVoxels(7))

	points := jobAt(model.Float32, uniformFrame(0.05, grid.Vec3{1, 2, 3}), sampleVoxels(8))
	points.Rows[100][1], points.SkipNonFinite = math.NaN(), true
	points.Mask, points.name, points.checksum = randomMask(seeded(8), len(points.Rows), 1), "scan", true

	skewed := jobAt(model.Float64, skewFrame, sampleVoxels(9))

	empty := voxelJob(nil)
	empty.checksum = true

	all := []operation{
		buildOperation("build from no voxels", empty, layout{}),
		buildOperation("build from an empty chunk", empty, layout{Chunked: true}),
		{"build from an owned array", func(t tester, e *grid.Engine) trial { return ownedInputTrial(t, e, voxels) }},
		{"build again after a failed Build", func(t tester, e *grid.Engine) trial { return retryTrial(t, e, points) }},
	}
	if !s.short {
		all = append(all, buildOperation("build with growing tables", voxelJob(lattice(model.Voxel{}, lowerEdge, 1100)), layout{}))
	}
	for _, uploaded := range s.sides() {
		side := sideName(uploaded)
		all = append(all,
			buildOperation("build from voxels"+side, voxels, layout{Uploaded: uploaded}),
			buildOperation("build from masked points"+side, points, layout{Uploaded: uploaded, Gap: 1, MaskGap: 1}),
			buildOperation("build from chunks"+side, skewed, layout{Uploaded: uploaded, Chunked: true, Cuts: []int{100, 500}, BuildAtCuts: true}))
		for _, way := range transfersOf(s.Engine) {
			all = append(all, way.ofGrid("a grid"+side, points, uploaded), way.ofArray("an array"+side, uploaded))
		}
	}
	for _, way := range transfersOf(s.Engine) {
		all = append(all, way.ofGrid("an empty grid", empty, true))
	}
	return all
}

func sideName(uploaded bool) string {
	return map[bool]string{false: " on the host", true: " on the device"}[uploaded]
}

func buildOperation(name string, j job, l layout) operation {
	return operation{name, func(t tester, e *grid.Engine) trial {
		staged := j.stage(t, e, l)
		return gridTrial(j.answer().buffer, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
			return staged.build(ctx, t, e, new(skipCounts))
		})
	}}
}

// ownedInputTrial leaves it to the engine to order the upload before the build.
func ownedInputTrial(t tester, e *grid.Engine, j job) trial {
	input, err := e.UploadArray(t.Context(), j.stage(t, e, layout{}).points.all(t))
	require(t, err)
	closeAtEnd(t, input)
	return gridTrial(j.answer().buffer, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
		return j.buildFrom(ctx, e, input, nil, new(skipCounts))
	})
}

// retryTrial requires that a Builder whose Build has failed is as good as before.
func retryTrial(t tester, e *grid.Engine, j job) trial {
	staged, want := j.stage(t, e, layout{}), j.answer().buffer
	return gridTrial(want, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
		builder, err := e.NewBuilder(j.transform, j.options(new(skipCounts))...)
		require(t, err)
		defer func() { require(t, builder.Close()) }()
		if err := j.add(ctx, builder, staged.points.all(t), staged.mask.all(t)); err != nil {
			return nil, err
		}
		g, failure := builder.Build(ctx)
		if failure != nil {
			again, err := builder.Build(t.Context())
			require(t, err)
			require(t, errors.Join(judgeGrid(t.Context(), e, again, want), again.Close()))
		}
		return g, failure
	})
}

// transfer is a direction of copying.
type transfer struct {
	name      string
	to        alloc.Space
	copyGrid  func(*grid.Engine, context.Context, *grid.Grid) (*grid.Grid, error)
	copyArray func(*grid.Engine, context.Context, *grid.Array) (*grid.Array, error)
}

func transfersOf(e *grid.Engine) []transfer {
	return []transfer{
		{"upload", e.Space(), (*grid.Engine).Upload, (*grid.Engine).UploadArray},
		{"download", alloc.Host(), (*grid.Engine).Download, (*grid.Engine).DownloadArray},
	}
}

// inputGrid builds the grid of a job, to be the input of an operation.
func inputGrid(t tester, e *grid.Engine, j job, inEngineSpace bool) *grid.Grid {
	t.Helper()
	g, err := j.stage(t, e, layout{}).build(t.Context(), t, e, new(skipCounts))
	require(t, err)
	closeAtEnd(t, g)
	if inEngineSpace {
		return g
	}
	host, err := e.Download(t.Context(), g)
	require(t, err)
	closeAtEnd(t, host)
	return host
}

func (way transfer) ofGrid(what string, j job, uploaded bool) operation {
	return operation{way.name + " " + what, func(t tester, e *grid.Engine) trial {
		source := inputGrid(t, e, j, uploaded)
		return gridTrial(j.answer().buffer, func(ctx context.Context, e *grid.Engine) (*grid.Grid, error) {
			g, err := way.copyGrid(e, ctx, source)
			if err == nil {
				require(t, judgeSpace(g.Space(), way.to))
			}
			return g, err
		})
	}}
}

func (way transfer) ofArray(what string, uploaded bool) operation {
	return operation{way.name + " " + what, func(t tester, e *grid.Engine) trial {
		tb := randomTable(grid.Shape{Scalar: grid.Int16, Rows: 1001, Width: 3, Stride: 5}, 1)
		source := tb.lend(t, e, uploaded).all(t)
		return arrayTrial(tb.packed(), func(ctx context.Context, e *grid.Engine) (*grid.Array, error) {
			return way.copyArray(e, ctx, source)
		})
	}}
}
