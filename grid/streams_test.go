package grid_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/model/simulated"
)

// rig is a simulated device with an engine on the stream home. Work runs only
// when something waits for it, so a missing wait reads unwritten or freed memory.
type rig struct {
	device              *simulated.Device
	engine              *grid.Engine
	home, second, third *alloctest.Stream
	backendClosed       bool
}

func newRig(t *testing.T) *rig {
	r := &rig{device: simulated.NewDevice(0), home: alloctest.NewStream(), second: alloctest.NewStream(), third: alloctest.NewStream()}
	t.Cleanup(func() {
		for _, stream := range []*alloctest.Stream{r.home, r.second, r.third} {
			stream.Advance(1000)
			if open := stream.Counts().OpenEvents; open != 0 {
				t.Errorf("%d events were never closed", open)
			}
		}
		require(t, r.device.Fault())
		if !r.backendClosed {
			t.Error("the backend was never closed")
		}
	})
	r.engine = must(r.device.NewEngine(r.home, func() { r.backendClosed = true }), nil)(t)
	return r
}

func (r *rig) wantSomeVoxels(t *testing.T, g *grid.Grid) {
	t.Helper()
	if got := listVoxels(t, must(r.engine.Download(t.Context(), g))(t)); !slices.Equal(got, someVoxels) {
		t.Errorf("got %v, want %v", got, someVoxels)
	}
}

func TestAFreeWaitsForEveryStreamThatUsedTheGrid(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	g := build(t, r.engine, someVoxels)
	before := r.home.Counts().Synchronizes
	var copies []*grid.Grid
	for _, stream := range []alloc.Stream{r.second, r.third, r.second} {
		copies = append(copies, must(r.engine.On(stream).Upload(ctx, g))(t))
	}
	require(t, g.Close())
	if waits := r.home.Counts().Synchronizes - before + r.second.Counts().Synchronizes + r.third.Counts().Synchronizes; waits != 0 {
		t.Errorf("the host waited %d times", waits)
	}
	require(t, r.home.Synchronize()) // runs the free
	for _, copied := range copies {
		r.wantSomeVoxels(t, copied)
	}
}

func TestAPoolDoesNotHandOutAGridThatIsStillRead(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	pool := must(alloc.NewPool(r.device))(t)
	g := build(t, r.engine.Using(pool), someVoxels)
	address := must(g.Block())(t).Device
	copied := must(r.engine.On(r.second).Upload(ctx, g))(t)
	require(t, g.Close())

	reused := must(pool.Allocate(alloc.Request{Size: 2 * g.Size(), Stream: r.home}))(t)
	if address < reused.Device || address >= reused.Device+uintptr(reused.Size) {
		t.Fatal("the pool did not reuse the grid's memory, so this test shows nothing")
	}
	require(t, errors.Join(r.device.Fill(reused, r.home, 0xFF), r.home.Synchronize(), pool.Free(reused, r.home)))
	r.wantSomeVoxels(t, copied)
}

func TestUseOnOrdersTheCallersOwnWork(t *testing.T) {
	r := newRig(t)
	g := build(t, r.engine, someVoxels)
	staged := must(r.engine.UploadArray(t.Context(), grid.Rows([]byte("an array"), 1)))(t)
	array := must(r.engine.UploadArray(t.Context(), staged))(t)
	for want, result := range map[string]interface {
		UseOn(alloc.Stream) error
		Block() (alloc.Block, error)
		Close() error
	}{"NanoVDB1": g, "an array": array} {
		require(t, result.UseOn(r.second))
		block := must(result.Block())(t)
		var seen []byte
		r.second.Enqueue(func() { seen = bytes.Clone(r.device.Bytes(block)[:8]) })
		require(t, errors.Join(result.Close(), r.home.Synchronize()))
		if string(seen) != want {
			t.Errorf("when the free had run, the caller's work had seen %q, want %q", seen, want)
		}
	}
}

func TestAnotherStreamWaitsUntilTheGridIsWritten(t *testing.T) {
	r := newRig(t)
	named, read := build(t, r.engine, someVoxels), build(t, r.engine.On(r.third), someVoxels)
	require(t, named.UseOn(r.second))
	r.wantSomeVoxels(t, must(r.engine.On(r.second).Download(t.Context(), read))(t))
	if start := r.device.Bytes(must(named.Block())(t))[:8]; string(start) != "NanoVDB1" {
		t.Errorf("the stream went on while the grid began with %q", start)
	}
}

func TestAStreamThatOnlyReadAGridMayGoFirst(t *testing.T) {
	r := newRig(t)
	g := build(t, r.engine, someVoxels)
	host := must(r.engine.On(r.second).Download(t.Context(), g))(t)
	r.second.Destroy()
	require(t, g.Close())
	r.wantSomeVoxels(t, host)
}

func TestOneStreamNeedsNoEvents(t *testing.T) {
	r := newRig(t)
	g := build(t, r.engine, someVoxels)
	require(t, g.UseOn(r.home))
	r.wantSomeVoxels(t, must(r.engine.On(r.second).On(nil).Upload(t.Context(), g))(t))
	require(t, g.Close())
	if counts := r.home.Counts(); counts.Records != 0 || counts.Waits != 0 {
		t.Errorf("the stream was asked for %+v", counts)
	}
}

func TestADeviceGridKeepsItsBackendOpenAndFetchesInfoOnce(t *testing.T) {
	r := newRig(t)
	g := build(t, r.engine, someVoxels)
	require(t, r.engine.Close())
	before := r.home.Counts().Synchronizes
	for range 2 {
		if info := must(g.Info(t.Context()))(t); info.Voxels != len(someVoxels) || r.backendClosed {
			t.Errorf("the grid has %d voxels, and its backend is closed: %t", info.Voxels, r.backendClosed)
		}
	}
	if waits := r.home.Counts().Synchronizes - before; waits != 1 {
		t.Errorf("two calls of Info waited %d times, want 1", waits)
	}
}

func TestMemoryOfAnotherSpaceNamesTheCallToMake(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	g, array := build(t, r.engine, someVoxels), must(r.engine.UploadArray(ctx, grid.Coords(someVoxels)))(t)
	wantError(t, errorOf(g.Accessor()), "the grid is in the memory of device 0", "Engine.Download")
	wantError(t, errorOf(grid.Values[int32](array)), "the array is in the memory of device 0", "Engine.DownloadArray")
	wantError(t, errorOf(r.engine.FromVoxels(ctx, array, unit, grid.WithMask(grid.Rows(make([]bool, 4), 1)))), "mask is in host memory", "in one place")

	host, _ := newEngine(t)
	for _, other := range []*grid.Engine{host, must(simulated.NewDevice(1).NewEngine(r.third, nil), nil)(t)} {
		wantError(t, errorOf(other.Download(ctx, g)), "device 0", "use an engine of that device")
	}
	sibling := must(r.device.NewEngine(r.second, nil), nil)(t)
	r.wantSomeVoxels(t, must(sibling.FromVoxels(ctx, array, unit))(t))
}
