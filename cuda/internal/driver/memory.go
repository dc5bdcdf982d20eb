package driver

import "unsafe"

var (
	cuMemAlloc                = declare("cuMemAlloc_v2")
	cuMemFree                 = declare("cuMemFree_v2")
	cuMemHostAlloc            = declare("cuMemHostAlloc")
	cuMemFreeHost             = declare("cuMemFreeHost")
	cuMemHostGetDevicePointer = declare("cuMemHostGetDevicePointer_v2")
	cuMemGetInfo              = declare("cuMemGetInfo_v2")
	cuMemPoolCreate           = declare("cuMemPoolCreate")
	cuMemPoolDestroy          = declare("cuMemPoolDestroy")
	cuMemPoolSetAttribute     = declare("cuMemPoolSetAttribute")
	cuMemPoolTrimTo           = declare("cuMemPoolTrimTo")
	cuMemAllocFromPoolAsync   = declare("cuMemAllocFromPoolAsync")
	cuMemFreeAsync            = declare("cuMemFreeAsync")
	cuMemcpyHtoDAsync         = declare("cuMemcpyHtoDAsync_v2")
	cuMemcpyDtoHAsync         = declare("cuMemcpyDtoHAsync_v2")
	cuMemcpyDtoDAsync         = declare("cuMemcpyDtoDAsync_v2")
	cuMemsetD8Async           = declare("cuMemsetD8Async")
)

// Allocations returns how many allocation calls have gone to the driver.
func (c *Context) Allocations() int { return int(c.allocations.Load()) }

// FreeMemory returns the bytes that the device has left.
func (c *Context) FreeMemory() (int, error) {
	var free, total int
	err := c.call(cuMemGetInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, err
}

// Alloc returns device memory.
func (c *Context) Alloc(size int) (address uintptr, err error) {
	c.allocations.Add(1)
	err = c.create(cuMemAlloc, uintptr(unsafe.Pointer(&address)), uintptr(size))
	return address, err
}

// Free undoes Alloc.
func (c *Context) Free(address uintptr) error { return c.destroy(cuMemFree, address) }

// AllocPinned returns page-locked host memory that every device can use.
func (c *Context) AllocPinned(size int) (start unsafe.Pointer, err error) {
	const portable = 1
	c.allocations.Add(1)
	err = c.create(cuMemHostAlloc, uintptr(unsafe.Pointer(&start)), uintptr(size), portable)
	return start, err
}

// FreePinned undoes AllocPinned.
func (c *Context) FreePinned(start unsafe.Pointer) error {
	return c.destroy(cuMemFreeHost, uintptr(start))
}

// PinnedAddress returns where kernels find some host memory, or 0 if it is not pinned.
func (c *Context) PinnedAddress(host unsafe.Pointer) (address uintptr) {
	if c.call(cuMemHostGetDevicePointer, uintptr(unsafe.Pointer(&address)), uintptr(host), 0) != nil {
		return 0
	}
	return address
}

// Pool is a CUmemoryPool.
type Pool uintptr

// NewPool creates a pool that keeps up to releaseThreshold idle bytes.
func (c *Context) NewPool(releaseThreshold uint64) (pool Pool, err error) {
	const pinned, onDevice, releaseThresholdAttribute = 1, 1, 4
	properties := struct {
		allocationType, handleTypes, locationType, locationID int32
		_                                                     [72]byte
	}{allocationType: pinned, locationType: onDevice, locationID: int32(c.Index)}
	if err := c.create(cuMemPoolCreate, uintptr(unsafe.Pointer(&pool)), uintptr(unsafe.Pointer(&properties))); err != nil {
		return 0, err
	}
	if err := c.call(cuMemPoolSetAttribute, uintptr(pool), releaseThresholdAttribute, uintptr(unsafe.Pointer(&releaseThreshold))); err != nil {
		_ = c.DestroyPool(pool) // the first failure is the one to report
		return 0, err
	}
	return pool, nil
}

// DestroyPool undoes NewPool. The driver waits for blocks that are still out.
func (c *Context) DestroyPool(pool Pool) error { return c.destroy(cuMemPoolDestroy, uintptr(pool)) }

// TrimPool gives a pool's idle memory back to the device.
func (c *Context) TrimPool(pool Pool) error { return c.call(cuMemPoolTrimTo, uintptr(pool), 0) }

// AllocAsync returns device memory in stream order.
func (c *Context) AllocAsync(size int, pool Pool, stream Stream) (address uintptr, err error) {
	c.allocations.Add(1)
	err = c.create(cuMemAllocFromPoolAsync, uintptr(unsafe.Pointer(&address)), uintptr(size), uintptr(pool), uintptr(stream))
	return address, err
}

// FreeAsync undoes AllocAsync in stream order.
func (c *Context) FreeAsync(address uintptr, stream Stream) error {
	return c.destroy(cuMemFreeAsync, address, uintptr(stream))
}

// CopyToDevice queues a copy. The host memory must stay in place until it has run.
func (c *Context) CopyToDevice(to uintptr, from unsafe.Pointer, size int, stream Stream) error {
	return c.call(cuMemcpyHtoDAsync, to, uintptr(from), uintptr(size), uintptr(stream))
}

// CopyToHost queues a copy. The host memory must stay in place until it has run.
func (c *Context) CopyToHost(to unsafe.Pointer, from uintptr, size int, stream Stream) error {
	return c.call(cuMemcpyDtoHAsync, uintptr(to), from, uintptr(size), uintptr(stream))
}

// CopyOnDevice queues a copy.
func (c *Context) CopyOnDevice(to, from uintptr, size int, stream Stream) error {
	return c.call(cuMemcpyDtoDAsync, to, from, uintptr(size), uintptr(stream))
}

// Fill queues the setting of every byte of a range.
func (c *Context) Fill(address uintptr, value byte, size int, stream Stream) error {
	return c.call(cuMemsetD8Async, address, uintptr(value), uintptr(size), uintptr(stream))
}
