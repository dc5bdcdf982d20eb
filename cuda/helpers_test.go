package cuda_test

import (
	"bytes"
	"context"
	"io"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/workloads"
)

var unit = grid.Uniform(1)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// kept takes a constructor's results, and closes the value when the test ends.
func kept[T io.Closer](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		t.Cleanup(func() {
			if err := value.Close(); err != nil {
				t.Error(err)
			}
		})
		return value
	}
}

func newBuffer(t testing.TB, r alloc.Resource, size int) alloc.Block {
	t.Helper()
	buffer, err := alloc.NewBuffer(r, alloc.Request{Size: size})
	check(t, err)
	t.Cleanup(func() { check(t, buffer.Free(nil)) })
	return buffer.Block()
}

func plainMemory(device *cuda.Device) alloc.Resource { return alloc.StreamOrdered(device.Malloc()) }

// sphere returns voxels on a sphere that spans eight root tiles.
func sphere(points int) *grid.Array {
	workload, _ := workloads.Find("frame")
	return grid.Rows(workload.Resized(points).Generate(), 3)
}

func bufferOf(t testing.TB, engine *grid.Engine, g *grid.Grid) []byte {
	t.Helper()
	host, err := engine.Download(context.WithoutCancel(t.Context()), g)
	check(t, err)
	block, err := host.Block()
	check(t, err)
	buffer := bytes.Clone(block.Bytes())
	check(t, host.Close())
	return buffer
}

// requireCPUBytes fails unless g is what the CPU builds from the voxels.
func requireCPUBytes(t testing.TB, engine *grid.Engine, g *grid.Grid, voxels *grid.Array) {
	t.Helper()
	oracle := kept(cpu.New())(t)
	want := kept(oracle.FromVoxels(t.Context(), voxels, unit))(t)
	if !bytes.Equal(bufferOf(t, engine, g), bufferOf(t, oracle, want)) {
		t.Fatal("the grid differs from the CPU's")
	}
}
