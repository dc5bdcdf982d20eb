package cuda

import (
	"fmt"
	"unsafe"

	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/cuda/internal/kernels"
	"github.com/voxtree/voxtree/internal/backend"
)

// kernel stands for an entry point of csrc/<file>.cu.
type kernel int

type declaration struct{ file, name string }

var declaredKernels []declaration

// wideShared is the dynamic shared memory of each kernel of wideFile. With their
// static memory they need leastShared, which compute capability 7.5 lacks.
const wideFile, wideShared, leastShared = "notes", 95 << 10, 99 << 10

func declare(file, name string) kernel {
	declaredKernels = append(declaredKernels, declaration{file, name})
	return kernel(len(declaredKernels) - 1)
}

// declareForPoints declares the kernels of a POINT_KERNELS line.
func declareForPoints(file, name string) map[backend.Scalar]kernel {
	byScalar := map[backend.Scalar]kernel{}
	for _, scalar := range []backend.Scalar{backend.Int32, backend.Float32, backend.Float64} {
		byScalar[scalar] = declare(file, name+"_"+scalar.String())
	}
	return byScalar
}

var checksumKernel = declare("checksum", "checksum")

// loadKernels loads them all at once, since loading takes device memory that no
// resource sees, and may wait for the whole device.
func (d *Device) loadKernels() ([]driver.Kernel, error) {
	modules := map[string]driver.Module{}
	loaded := make([]driver.Kernel, len(declaredKernels))
	for i, k := range declaredKernels {
		shared := 0
		if k.file == wideFile {
			if shared = wideShared; d.context.SharedSize < leastShared {
				continue
			}
		}
		if modules[k.file] == 0 {
			image, err := kernels.Image(k.file)
			if err == nil {
				modules[k.file], err = d.context.LoadModule(image)
			}
			if err != nil {
				return nil, fmt.Errorf("cuda: the kernels did not load on %v, of compute capability %d.%d; they need 7.5 or later, "+
					"some free memory and, for a GPU newer than they are, a driver for CUDA 12.9: %w", d, d.info.Major, d.info.Minor, err)
			}
		}
		var err error
		if loaded[i], err = d.context.FindKernel(modules[k.file], k.name, shared); err != nil {
			return nil, fmt.Errorf("cuda: %w", err)
		}
	}
	return loaded, nil
}

// work is an upper bound of what a launch has to do.
type work struct{ blocks, threads int }

func blocks(n int) work  { return work{blocks: n} }
func warps(n int) work   { return work{threads: 32 * n} }
func threads(n int) work { return work{threads: n} }

// launch queues a kernel, with no more blocks than run at once. Args is the twin
// of its C struct. A failure is kept in the job, and stops later launches.
func launch[Args any](j *job, k kernel, w work, args *Args) {
	loaded := j.gpu.kernels[k]
	count := min(w.blocks+(w.threads+loaded.Threads-1)/loaded.Threads, loaded.ResidentBlocks)
	if j.err != nil || count == 0 {
		return
	}
	copied := *args // cgo would check the whole object that args lies in for pointers
	if err := j.driver.Launch(loaded, count, j.stream, unsafe.Pointer(&copied), unsafe.Sizeof(copied)); err != nil {
		j.err = fmt.Errorf("kernel %s: %w", declaredKernels[k].name, err)
	}
}

// launchWith is launch for an argument in two parts, both aligned to 8 bytes.
func launchWith[First, Second any](j *job, k kernel, w work, first First, second *Second) error {
	launch(j, k, w, &struct {
		first  First
		second Second
	}{first, *second})
	return j.err
}

func boolWord(value bool) uint64 {
	if value {
		return 1
	}
	return 0
}
