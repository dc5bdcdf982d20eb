//go:build cuda && cgo && linux

package cuda_test

import (
	"errors"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/cuda/internal/standin"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/nvtx/nvtxtest"
	"github.com/voxtree/voxtree/internal/testrun"
)

func standInDevice(t testing.TB) *cuda.Device { return kept(cuda.OpenWith(standin.Library(t), 0))(t) }

func TestStandInDevice(t *testing.T) {
	testrun.Shorten(t)
	runDeviceChecks(t, standInDevice)
}

func TestStandInWithoutMemoryPools(t *testing.T) {
	testrun.Shorten(t)
	t.Setenv(standin.FaultVariable, "no-pools")
	device := standInDevice(t)
	if device.Info().HasMemoryPools {
		t.Error("Info reports memory pools")
	}
	_, fromNew := device.NewPool()
	_, fromBorrow := device.BorrowPool(1)
	_, fromEngine := cuda.New(device)
	for _, err := range []error{fromNew, fromBorrow, fromEngine} {
		requireMention(t, err, "device 0 (Stand-in GPU)", "memory pools", "alloc.StreamOrdered(dev.Malloc())")
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%v is not ErrUnsupported", err)
		}
	}
	conform(t, device, plainMemory(device))
}

func TestStandInWithLittleSharedMemory(t *testing.T) {
	t.Setenv(standin.FaultVariable, "little-shared")
	device := standInDevice(t)
	cloud := newCloud(device, 24, 2)
	buildLikeTheCPU(t, device, grid.Rows(cloud.xyz, 3))
}

func TestStandInTwoDevices(t *testing.T) {
	for _, fault := range []string{"peers", "no-peers"} {
		t.Run(fault, func(t *testing.T) {
			t.Setenv(standin.FaultVariable, fault)
			checkTwoDevices(t, standInDevice(t), kept(cuda.OpenWith(standin.Library(t), 1))(t))
		})
	}
}

func TestStandInDriverFailures(t *testing.T) {
	for fault, words := range map[string][]string{
		"stub":       {"stub", "LD_LIBRARY_PATH"},
		"no-device":  {"no device", "CUDA_VISIBLE_DEVICES"},
		"mismatch":   {"kernel module", "reboot"},
		"old-driver": {"CUDA 11.4", "525"},
		"":           {"no device 3"},
	} {
		t.Setenv(standin.FaultVariable, fault)
		_, err := cuda.OpenWith(standin.Library(t), 3)
		requireMention(t, err, words...)
		if !errors.Is(err, cuda.ErrUnavailable) {
			t.Errorf("%v is not ErrUnavailable", err)
		}
	}
	_, err := cuda.OpenWith("libm.so.6", 0)
	requireMention(t, err, "has no cu", "525")

	t.Setenv(standin.FaultVariable, "old-gpu")
	_, err = cuda.New(standInDevice(t))
	requireMention(t, err, "6.0", "7.5 or later")
}

func TestStandInRefusesCapture(t *testing.T) {
	engine := kept(cuda.New(standInDevice(t)))(t)
	t.Setenv(standin.FaultVariable, "capturing")
	_, err := engine.FromVoxels(t.Context(), grid.Coords(nil), unit)
	requireMention(t, err, "outside the capture")
}

func TestStandInKeepsTheFirstStickyError(t *testing.T) {
	device, err := cuda.OpenWith(standin.Library(t), 0)
	check(t, err)
	engine, err := cuda.New(device)
	check(t, err)
	voxels := grid.Coords([]grid.Coord{{}})
	g, err := engine.FromVoxels(t.Context(), voxels, unit)
	check(t, err)

	t.Setenv(standin.FaultVariable, "sticky")
	_, first := engine.FromVoxels(t.Context(), voxels, unit)
	t.Setenv(standin.FaultVariable, "") // from here on only the binding can remember
	_, second := engine.FromVoxels(t.Context(), voxels, unit)
	_, third := device.Malloc().AllocateSync(1, 0)
	for _, err := range []error{first, second, third, g.Close(), engine.Close()} {
		requireMention(t, err, "restarts", "(700)")
		if errors.Is(err, alloc.ErrOutOfMemory) {
			t.Errorf("%v passes for out of memory", err)
		}
	}
	check(t, device.Close())
}

func TestStandInBuildHasNVTXRanges(t *testing.T) {
	ranges := nvtxtest.Record(t, func() {
		device := standInDevice(t)
		engine := kept(cuda.New(device, cuda.WithResource(cuda.NVTX(plainMemory(device)))))(t)
		g, err := engine.FromVoxels(t.Context(), grid.Coords([]grid.Coord{{}}), unit, grid.WithChecksum())
		check(t, err)
		check(t, g.Close())
	})
	if len(ranges) == 0 || ranges[0].Name != "build" {
		t.Fatalf("the first range is not the operation's: %+v", ranges)
	}
	inside := map[string]int{}
	for _, r := range ranges[1:] {
		if ranges[0].Contains(r) {
			inside[r.Name]++
		}
	}
	for name, want := range map[string]int{"mark": 1, "order": 1, "fill": 1, "write": 1, "checksum": 1, "allocate": 4, "free": 3} {
		if inside[name] != want {
			t.Errorf("the build holds %d ranges %q, want %d: %v", inside[name], name, want, inside)
		}
	}
}
