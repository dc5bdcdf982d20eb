package cuda_test

import (
	"slices"
	"testing"

	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/grid"
)

func checkLaunchesOfBatches(t *testing.T, device *cuda.Device) {
	engine, ctx := kept(cuda.New(device))(t), t.Context()
	launchesFor := func(members int) int {
		voxels, offsets := make([]grid.Coord, members), make([]int, members+1)
		for i := range voxels {
			voxels[i], offsets[i+1] = grid.Coord{X: int32(i) + 9, Y: 9, Z: 9}, i+1
		}
		input := kept(engine.UploadArray(ctx, grid.Coords(voxels)))(t)
		before := device.Driver().Launches()
		batch := kept(engine.FromVoxelBatch(ctx, input, offsets, []grid.Transform{unit}))(t)
		wide := kept(engine.Dilate(ctx, batch, grid.Vertex, 1))(t)
		kept(engine.Subtract(ctx, kept(engine.Merge(ctx, wide, batch))(t), batch))(t)
		kept(engine.KernelMap(ctx, batch, wide, grid.Cube(3), grid.Cube(1)))(t)
		return device.Driver().Launches() - before
	}
	// Both have too many parameters to pass in a launch.
	if few, many := launchesFor(30), launchesFor(90); few != many {
		t.Errorf("30 members take %d launches, and 90 take %d", few, many)
	}
}

// A graph replays a rebuild on whatever its input holds by then.
func checkRebuildInGraph(t *testing.T, device *cuda.Device) {
	stream, ctx := kept(device.NewStream())(t), t.Context()
	engine := kept(cuda.New(device, cuda.WithStream(stream)))(t)
	small := slices.Repeat([]grid.Coord{{X: 1}, {Y: 20}}, 2)
	other := []grid.Coord{{X: 3}, {X: 9}, {Z: 70}, {Z: 71}}
	tooLarge := []grid.Coord{{}, {X: 8}, {X: 16}, {X: 24}}
	input := kept(engine.UploadArray(ctx, grid.Coords(small)))(t)
	rebuilder := kept(engine.NewRebuilder(ctx, unit, grid.Capacity{Leaves: 3, LowerNodes: 1, UpperNodes: 1}))(t)

	handle := driver.Stream(stream.Handle())
	graph, err := device.Driver().Capture(handle, func() error { return rebuilder.FromVoxels(ctx, input) })
	check(t, err)
	defer func() { check(t, device.Driver().DestroyGraph(graph)) }()

	for _, step := range []struct {
		given, held []grid.Coord
		leaves      int
	}{{small, small, 2}, {other, other, 3}, {tooLarge, other, 4}, {small, small, 2}} {
		from, err := kept(engine.UploadArray(ctx, grid.Coords(step.given)))(t).Block()
		check(t, err)
		to, err := input.Block()
		check(t, err)
		queueCopy(t, device, to, from, stream)
		check(t, device.Driver().LaunchGraph(graph, handle))

		status, err := rebuilder.Status(ctx)
		check(t, err)
		if status.Needed.Leaves != step.leaves || status.Overflow != (step.leaves > 3) {
			t.Errorf("for %v: %+v, want %d leaves", step.given, status, step.leaves)
		}
		requireCPUBytes(t, engine, kept(rebuilder.Grid(ctx))(t), grid.Coords(step.held))
	}
}
