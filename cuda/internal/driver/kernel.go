package driver

import (
	"fmt"
	"strings"
	"unsafe"
)

var (
	cuModuleLoadDataEx  = declare("cuModuleLoadDataEx")
	cuModuleUnload      = declare("cuModuleUnload")
	cuModuleGetFunction = declare("cuModuleGetFunction")
	cuFuncGetAttribute  = declare("cuFuncGetAttribute")
	cuFuncSetAttribute  = declare("cuFuncSetAttribute")
	cuOccupancy         = declare("cuOccupancyMaxActiveBlocksPerMultiprocessor")
	cuLaunchKernelEx    = declare("cuLaunchKernelEx")
)

// Module is a CUmodule. It is unloaded with its Context.
type Module uintptr

// Kernel is a function of a Module.
type Kernel struct {
	// Threads is the block size that its launch bounds name.
	Threads int
	// ResidentBlocks is how many of its blocks the device runs at once.
	ResidentBlocks int
	handle         uintptr
	shared         int
	// overlaps says that it waits for the kernel before it itself, and so may be launched early.
	overlaps bool
}

// LoadModule loads a fatbin.
func (c *Context) LoadModule(image []byte) (module Module, err error) {
	const errorLogBuffer, errorLogSize = 5, 6
	// The driver wants the image aligned, which embedded bytes are not.
	aligned := make([]uint64, len(image)/8+1)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&aligned[0])), len(image)), image)
	log := make([]byte, 2048)
	options := [...]int32{errorLogBuffer, errorLogSize}
	values := struct {
		log  *byte
		size int
	}{&log[0], len(log) - 1}
	err = c.call(cuModuleLoadDataEx, uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&aligned[0])),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values)))
	if err != nil {
		if text := strings.Join(strings.Fields(cString(&log[0])), " "); text != "" {
			err = fmt.Errorf("%w: %s", err, text)
		}
		return 0, err
	}
	c.modulesMu.Lock()
	defer c.modulesMu.Unlock()
	c.modules = append(c.modules, uintptr(module))
	return module, nil
}

// FindKernel returns a kernel of a module, loaded and ready to launch with so
// many bytes of dynamic shared memory.
func (c *Context) FindKernel(module Module, name string, shared int) (Kernel, error) {
	const maxThreadsPerBlock, ptxVersion, maxDynamicShared = 0, 5, 8
	// Earlier drivers cannot capture overlapping launches into a graph.
	const overlapsFromTarget, overlapsFromDriver = 90, 12030
	var (
		handle                  uintptr
		threads, target, blocks int32
	)
	terminated := append([]byte(name), 0)
	err := c.call(cuModuleGetFunction, uintptr(unsafe.Pointer(&handle)), uintptr(module), uintptr(unsafe.Pointer(&terminated[0])))
	if err == nil {
		err = c.call(cuFuncGetAttribute, uintptr(unsafe.Pointer(&threads)), maxThreadsPerBlock, handle)
	}
	if err == nil {
		err = c.call(cuFuncGetAttribute, uintptr(unsafe.Pointer(&target)), ptxVersion, handle)
	}
	if err == nil && shared > 0 {
		err = c.call(cuFuncSetAttribute, handle, maxDynamicShared, uintptr(shared))
	}
	if err == nil {
		err = c.call(cuOccupancy, uintptr(unsafe.Pointer(&blocks)), handle, uintptr(threads), uintptr(shared))
	}
	if err != nil {
		return Kernel{}, fmt.Errorf("kernel %s: %w", name, err)
	}
	return Kernel{
		Threads: int(threads), ResidentBlocks: max(1, int(blocks)) * c.Multiprocessors, handle: handle, shared: shared,
		overlaps: target >= overlapsFromTarget && c.library.version >= overlapsFromDriver,
	}, nil
}

// Launch queues a kernel. Its parameters hold no Go pointer, and are copied at once.
func (c *Context) Launch(kernel Kernel, blocks int, stream Stream, parameters unsafe.Pointer, size uintptr) error {
	if err := c.Err(); err != nil {
		return err
	}
	c.launches.Add(1)
	// A kernel that fills the device runs a few percent slower for having been launched early.
	kernel.overlaps = kernel.overlaps && blocks < kernel.ResidentBlocks
	return c.errorOf(cuLaunchKernelEx, c.library.launch(c.handle, kernel, blocks, stream, parameters, size))
}

// Launches returns how many kernels have been queued.
func (c *Context) Launches() int { return int(c.launches.Load()) }
