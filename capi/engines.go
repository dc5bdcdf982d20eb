//go:build cgo && unix

package main

// #include "process.h"
import "C"

import (
	"sync"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/grid"
)

type engine struct {
	*grid.Engine
	allocator *allocator
}

// devices are open for the life of the process, as they are in the CUDA runtime.
var devices = struct {
	sync.Mutex
	open map[alloc.Space]*cuda.Device
}{open: map[alloc.Space]*cuda.Device{}}

func deviceOf(space alloc.Space) *cuda.Device {
	devices.Lock()
	defer devices.Unlock()
	if devices.open[space] == nil {
		devices.open[space] = sure(cuda.Open(space.DeviceIndex()))
	}
	return devices.open[space]
}

// streamOf asks the driver each time, since it reuses the handles of destroyed streams.
func streamOf(space alloc.Space, handle uintptr) alloc.Stream {
	return sure(deviceOf(space).BorrowStream(handle))
}

func (c *session) countDevices(count *C.int32_t) error {
	need(count, "the pointer for the count")
	found, err := cuda.Devices()
	*count = C.int32_t(len(found))
	return err
}

func (c *session) deviceGetInfo(device C.int32_t, info *C.voxtree_device_info) error {
	found := sure(cuda.Devices())
	if device < 0 || int(device) >= len(found) {
		refuse("%w: there is no device %d among the %d found, which count from 0", cuda.ErrUnavailable, device, len(found))
	}
	d := found[device]
	out := C.voxtree_device_info{
		memory: C.int64_t(d.Memory), major: C.int32_t(d.Major), minor: C.int32_t(d.Minor), has_memory_pools: flag(d.HasMemoryPools),
	}
	setString(out.name[:], d.Name)
	setString(out.driver_version[:], d.DriverVersion)
	fill(info, &out)
	return nil
}

func (c *session) engineCreate(device C.int32_t, options *C.voxtree_engine_options, result *C.voxtree_engine) (err error) {
	need(result, "the pointer for the engine")
	o, space := optional(options, "the engine's options"), spaceOf(device)
	if space.IsHost() && o.host_allocator|o.staging_allocator != 0 || !space.IsHost() && o.threads != 0 {
		refuse("threads is only for the host, and host_allocator and staging_allocator for a GPU; leave the others 0")
	}
	C.adopt_signal_handlers()
	e := &engine{}
	if e.allocator, _ = c.resourceOf(o.allocator).(*allocator); e.allocator == nil {
		e.allocator = c.newPool(space, &C.voxtree_pool_allocator_options{})
		c.adopt(e.allocator, e.allocator.end)
	}
	if space.IsHost() {
		e.Engine, err = cpu.New(cpu.WithResource(e.allocator), cpu.WithBudget(int(o.budget)), cpu.WithThreads(int(o.threads)))
	} else {
		e.Engine, err = cuda.New(deviceOf(space), cuda.WithResource(e.allocator), cuda.WithBudget(int(o.budget)),
			cuda.WithHostResource(c.resourceOf(o.host_allocator)), cuda.WithStaging(c.resourceOf(o.staging_allocator)))
	}
	if err == nil {
		*result = c.open(engineKind, e, e.Close)
	}
	return err
}

func (c *session) engineGetInfo(handle C.voxtree_engine, info *C.voxtree_engine_info) error {
	e := c.use(handle, engineKind).value.(*engine)
	out := C.voxtree_engine_info{device: deviceNumber(e.Space())}
	setString(out.backend[:], e.Backend())
	setString(out.device_name[:], e.DeviceName())
	fill(info, &out)
	return nil
}

func (c *session) synchronize() error { return c.engineOnStream().Synchronize(c.ctx) }

func (c *session) useOn(handle C.voxtree_handle, stream C.uintptr_t) error {
	memory := c.use(handle, gridKind, arrayKind).value.(interface {
		Space() alloc.Space
		UseOn(alloc.Stream) error
	})
	if memory.Space().IsHost() {
		return nil
	}
	return memory.UseOn(streamOf(memory.Space(), uintptr(stream)))
}
