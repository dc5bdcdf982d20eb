package cuda_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/gputest"
	"github.com/voxtree/voxtree/internal/resourcetest"
)

type namedResource struct {
	name string
	alloc.Resource
}

func deviceResources(t testing.TB, device *cuda.Device) []namedResource {
	pool := kept(device.NewPool())(t)
	return []namedResource{
		{"driver pool", pool},
		{"borrowed driver pool", kept(device.BorrowPool(pool.Handle()))(t)},
		{"driver pool with NVTX", cuda.NVTX(pool)},
		{"plain memory", plainMemory(device)},
		{"pool of plain memory", kept(alloc.NewPool(plainMemory(device)))(t)},
		{"pool of pinned memory", kept(alloc.NewPool(alloc.StreamOrdered(device.Pinned())))(t)},
	}
}

func checkResources(t *testing.T, device *cuda.Device) {
	own := kept(device.NewStream())(t)
	streams := []alloc.Stream{device.DefaultStream(), own, kept(device.BorrowStream(kept(device.NewStream())(t).Handle()))(t)}
	for _, r := range deviceResources(t, device) {
		t.Run(r.name, func(t *testing.T) { resourcetest.Run(t, r.Resource, streams...) })
	}
	t.Run("Malloc", func(t *testing.T) { resourcetest.RunSync(t, device.Malloc()) })
	t.Run("Pinned", func(t *testing.T) { resourcetest.RunSync(t, device.Pinned()) })
}

func freeMemory(t *testing.T, device *cuda.Device) int {
	check(t, device.DefaultStream().Synchronize())
	free, err := device.Driver().FreeMemory()
	check(t, err)
	return free
}

func checkDriverPool(t *testing.T, device *cuda.Device) {
	const size = 256 << 20
	use := func(pool *cuda.DriverPool) {
		block, err := pool.Allocate(alloc.Request{Size: size, Stream: device.DefaultStream()})
		check(t, err)
		check(t, pool.Free(block, device.DefaultStream()))
		check(t, device.DefaultStream().Synchronize())
	}
	before := freeMemory(t, device)
	keeping, shedding := kept(device.NewPool())(t), kept(device.NewPool(cuda.WithReleaseThreshold(0)))(t)
	use(keeping)
	check(t, keeping.Trim())
	use(shedding)
	if held := before - freeMemory(t, device); held >= size {
		t.Errorf("after Trim, and with a threshold of 0, the pools still hold %d bytes", held)
	}
	check(t, keeping.Close())
	if _, err := keeping.Allocate(alloc.Request{Size: 1}); !errors.Is(err, grid.ErrClosed) {
		t.Errorf("a closed pool answered %v", err)
	}
}

func checkNoDriverAllocation(t *testing.T, device *cuda.Device) {
	const size = 512 << 20
	fixed := kept(alloc.NewPool(plainMemory(device), alloc.WithInitialSize(size), alloc.WithMaxSize(size)))(t)
	engine := kept(cuda.New(device, cuda.WithResource(fixed)))(t)
	voxels, ctx := sphere(1_200_000), t.Context()
	before := device.Driver().Allocations()

	fromHost := kept(engine.FromVoxels(ctx, voxels, unit, grid.WithChecksum()))(t)
	_, err := fromHost.Info(ctx)
	check(t, err)
	onDevice := kept(engine.UploadArray(ctx, voxels))(t)
	kept(engine.DownloadArray(ctx, onDevice))(t)
	kept(engine.Upload(ctx, kept(engine.Download(ctx, fromHost))(t)))(t)
	kept(engine.FromVoxels(ctx, onDevice, unit))(t)
	wide := kept(engine.Dilate(ctx, kept(engine.Stack(ctx, fromHost, fromHost))(t), grid.Face, 2))(t)
	coarse := kept(engine.Coarsen(ctx, wide, grid.Cube(4)))(t)
	kept(engine.KernelMap(ctx, coarse, coarse, grid.Cube(3), grid.Cube(1)))(t)
	counts := kept(engine.CountPoints(ctx, fromHost, onDevice))(t)
	kept(engine.ToValueGrid(ctx, fromHost, counts, grid.WithStatistics(grid.AllStatistics)))(t)
	kept(engine.BuildPointGrid(ctx, grid.Rows([]float32{1, 2, 3}, 3), unit, grid.PointDefault))(t)
	builder := kept(engine.NewBuilder(unit))(t)
	check(t, builder.AddVoxels(ctx, voxels))
	requireCPUBytes(t, engine, kept(builder.Build(ctx))(t), voxels)

	if calls := device.Driver().Allocations() - before; calls != 0 {
		t.Errorf("%d allocation calls reached the driver", calls)
	}
}

func checkLevelMemory(t *testing.T, device *cuda.Device) {
	engine, voxels := kept(cuda.New(device))(t), grid.Coords([]grid.Coord{{X: -1}, {Y: 9}})
	rounds, warm := 10_000, 0
	if testing.Short() {
		rounds = 100
	}
	for round := range rounds {
		g, err := engine.FromVoxels(t.Context(), voxels, unit)
		check(t, err)
		check(t, g.Close())
		if round == 10 {
			warm = freeMemory(t, device)
		}
	}
	if lost := warm - freeMemory(t, device); lost > 0 {
		t.Errorf("the device lost %d bytes over %d builds", lost, rounds)
	}
}

func checkBudget(t *testing.T, device *cuda.Device) {
	voxels, pool := sphere(1_000_000), kept(device.NewPool())(t)
	size := kept(kept(cuda.New(device))(t).FromVoxels(t.Context(), voxels, unit))(t).Size()
	within := func(budget int) *grid.Engine {
		return kept(cuda.New(device, cuda.WithBudget(budget), cuda.WithResource(alloc.Limit(pool, budget))))(t)
	}
	// The input is more than twice the budget.
	tight := within(size + 512<<10)
	requireCPUBytes(t, tight, kept(tight.FromVoxels(t.Context(), voxels, unit))(t), voxels)

	_, err := within(size-1).FromVoxels(t.Context(), voxels, unit)
	refusal, ok := errors.AsType[*alloc.OutOfMemoryError](err)
	if !ok || refusal.Size != size || !strings.Contains(err.Error(), "result does not fit") {
		t.Errorf("with no room for %d bytes: %v", size, err)
	}
}

func checkStaging(t *testing.T, device *cuda.Device) {
	staging, downloads := alloc.NewStats(alloc.StreamOrdered(device.Pinned())), alloc.NewStats(alloc.Heap())
	engine := kept(cuda.New(device, cuda.WithStaging(staging), cuda.WithHostResource(downloads)))(t)
	voxels := sphere(2_500_000)
	g := kept(engine.FromVoxels(t.Context(), voxels, unit))(t)
	requireCPUBytes(t, engine, g, voxels)
	if usage := staging.Usage(); usage.Bytes != 0 || usage.PeakBytes == 0 || usage.PeakBytes > 18<<20 {
		t.Errorf("staging: %+v, want a peak within 18 MiB and nothing left", usage)
	}
	if usage := downloads.Usage(); usage.Bytes != 0 || usage.PeakBytes != g.Size() {
		t.Errorf("downloads: %+v, want a peak of %d and nothing left", usage, g.Size())
	}
}

// Kernels cannot write to it, so the counts come back as a copy.
func checkUnpinnedStaging(t *testing.T, device *cuda.Device) {
	engine, voxels := kept(cuda.New(device, cuda.WithStaging(alloc.Heap())))(t), sphere(5000)
	requireCPUBytes(t, engine, kept(engine.FromVoxels(t.Context(), voxels, unit))(t), voxels)
}

func checkLargerThanDevice(t *testing.T, device *cuda.Device) {
	// Each voxel brings an upper and a lower node: 300 KB.
	voxels := make([]grid.Coord, device.Info().Memory/300_000+1000)
	for i := range voxels {
		voxels[i] = grid.Coord{X: int32(i%1000) * 10_000, Y: int32(i/1000) * 10_000}
	}
	engine := kept(cuda.New(device))(t)
	_, err := engine.FromVoxels(t.Context(), grid.Coords(voxels), unit)
	if !errors.Is(err, alloc.ErrOutOfMemory) || !strings.Contains(err.Error(), "larger voxel") {
		t.Fatalf("got %v", err)
	}
	few := grid.Coords(voxels[:3])
	requireCPUBytes(t, engine, kept(engine.FromVoxels(t.Context(), few, unit))(t), few)
}

func BenchmarkAllocateAndFree(b *testing.B) {
	device := gputest.Device(b)
	request := alloc.Request{Size: 1 << 20, Stream: kept(device.NewStream())(b)}
	for _, r := range deviceResources(b, device) {
		b.Run(r.name, func(b *testing.B) {
			for b.Loop() {
				block, err := r.Allocate(request)
				if err == nil {
					err = r.Free(block, request.Stream)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// A budget makes chunks, steps and first tables small, so that a small input
// crosses and outgrows them all.
func checkSmallSteps(t *testing.T, device *cuda.Device) {
	voxels := sphere(150_000)
	engine := kept(cuda.New(device, cuda.WithBudget(8<<20), cuda.WithResource(plainMemory(device))))(t)
	requireCPUBytes(t, engine, kept(engine.FromVoxels(t.Context(), voxels, unit))(t), voxels)
	builder := kept(engine.NewBuilder(unit))(t)
	check(t, builder.AddVoxels(t.Context(), voxels))
	requireCPUBytes(t, engine, kept(builder.Build(t.Context()))(t), voxels)
}
