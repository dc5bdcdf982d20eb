package cuda_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
)

// delayer returns a function that queues some 40 ms of work on a stream of an H100.
func delayer(t *testing.T, device *cuda.Device) func(*cuda.Stream) {
	size := 512 << 20
	if testing.Short() {
		size = 1 << 10
	}
	ballast := newBuffer(t, plainMemory(device), size)
	return func(stream *cuda.Stream) {
		for range 200 {
			check(t, device.Fill(ballast, stream, 0))
		}
		t.Cleanup(func() { check(t, stream.Synchronize()) })
	}
}

func queueCopy(t *testing.T, device *cuda.Device, to, from alloc.Block, stream *cuda.Stream) {
	check(t, device.Driver().CopyOnDevice(to.Device, from.Device, from.Size, driver.Stream(stream.Handle())))
}

func checkLateInput(t *testing.T, device *cuda.Device) {
	engine, voxels, delay := kept(cuda.New(device))(t), sphere(5000), delayer(t, device)
	uploaded, err := kept(engine.UploadArray(t.Context(), voxels))(t).Block()
	check(t, err)
	late := newBuffer(t, plainMemory(device), uploaded.Size)
	check(t, device.Fill(late, nil, 0))
	input, err := grid.BorrowArray(device.Space(), late, voxels.Shape())
	check(t, err)

	stream := kept(device.BorrowStream(kept(device.NewStream())(t).Handle()))(t)
	delay(stream)
	queueCopy(t, device, late, uploaded, stream)
	requireCPUBytes(t, engine, kept(engine.On(stream).FromVoxels(t.Context(), input, unit))(t), voxels)
}

// The grid is read late on two other streams, once by an engine and once by the
// caller. Its memory, asked for again at once and overwritten, must wait for both.
func checkCloseWhileInUse(t *testing.T, device *cuda.Device) {
	voxels, delay := sphere(5000), delayer(t, device)
	home, engines, callers := kept(device.NewStream())(t), kept(device.NewStream())(t), kept(device.NewStream())(t)
	others := kept(device.NewPool())(t)
	for _, resource := range []alloc.Resource{kept(device.NewPool())(t), kept(alloc.NewPool(plainMemory(device)))(t)} {
		for _, slow := range []*cuda.Stream{engines, callers} {
			engine := kept(cuda.New(device, cuda.WithResource(resource), cuda.WithStream(home)))(t)
			g := kept(engine.FromVoxels(t.Context(), voxels, unit))(t)
			block, err := g.Block()
			check(t, err)
			callersCopy := kept(engine.On(callers).Using(others).Upload(t.Context(), g))(t)
			callersBlock, err := callersCopy.Block()
			check(t, err)

			delay(slow)
			enginesCopy := kept(engine.On(engines).Using(others).Upload(t.Context(), g))(t)
			check(t, g.UseOn(callers))
			queueCopy(t, device, callersBlock, block, callers)
			check(t, g.Close())
			for _, size := range []int{block.Size, 1 << 20, block.Size} {
				reused, err := resource.Allocate(alloc.Request{Size: size, Stream: home})
				check(t, err)
				check(t, device.Fill(reused, home, 0xFF))
				t.Cleanup(func() { check(t, resource.Free(reused, home)) })
			}
			requireCPUBytes(t, engine, enginesCopy, voxels)
			requireCPUBytes(t, engine, callersCopy, voxels)
		}
	}
}

func checkCancelledWait(t *testing.T, device *cuda.Device) {
	staging := alloc.NewTracker(kept(alloc.NewPool(alloc.StreamOrdered(device.Pinned())))(t))
	stream, delay, voxels := kept(device.NewStream())(t), delayer(t, device), sphere(5000)
	engine := kept(cuda.New(device, cuda.WithStaging(staging), cuda.WithStream(stream)))(t)
	requireCPUBytes(t, engine, kept(engine.FromVoxels(t.Context(), voxels, unit))(t), voxels)

	delay(stream)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	// Whether the build beats the deadline is up to the machine; either way all must be in order.
	g, err := engine.FromVoxels(ctx, sphere(100), unit)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	check(t, g.Close())
	check(t, staging.Leaks())
	requireCPUBytes(t, engine, kept(engine.FromVoxels(t.Context(), voxels, unit))(t), voxels)
}

func checkStreamErrors(t *testing.T, device *cuda.Device) {
	engine, voxels := kept(cuda.New(device))(t), grid.Coords([]grid.Coord{{}})
	if _, err := engine.On(alloctest.NewStream()).FromVoxels(t.Context(), voxels, unit); err == nil {
		t.Error("a stream that is not CUDA's was accepted")
	}
	closed := kept(device.NewStream())(t)
	check(t, closed.Close())
	if _, err := engine.On(closed).FromVoxels(t.Context(), voxels, unit); !errors.Is(err, grid.ErrClosed) {
		t.Errorf("a closed stream gave %v", err)
	}
	if _, err := device.BorrowStream(2); err == nil {
		t.Error("the per-thread default stream was accepted")
	}
	for handle := range uintptr(2) {
		if stream := kept(device.BorrowStream(handle))(t); stream != device.DefaultStream() {
			t.Errorf("handle %d is not the default stream", handle)
		}
	}
}
