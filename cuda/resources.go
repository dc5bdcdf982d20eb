package cuda

import (
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/internal/nvtx"
)

// Malloc returns plain device memory, which every GPU has. Each block is a call
// to the driver, and [alloc.StreamOrdered] waits for the stream at each free;
// put an [alloc.Pool] on top to pay that seldom.
func (d *Device) Malloc() alloc.SyncResource { return deviceMemory{d} }

// Pinned returns page-locked host memory, which the GPU copies at full speed.
func (d *Device) Pinned() alloc.SyncResource { return pinnedMemory{d} }

// NVTX returns r with an NVTX range around each allocation and free, in the
// domain "voxtree". Without a profiler it costs nothing. Operations and their
// stages have ranges whether or not you use it.
func NVTX(r alloc.Resource) alloc.Resource {
	if r == nil {
		return alloc.Observe(nil, nil) // whose every call fails
	}
	return nvtx.Resource(r)
}

type deviceMemory struct{ *Device }

func (m deviceMemory) AllocateSync(size, align int) (alloc.Block, error) {
	if m.isMissing() {
		return alloc.Block{}, errNoDevice
	}
	return fromDriver(m.Space(), size, align, m.info.Memory, func(b *alloc.Block) (err error) {
		b.Device, err = m.context.Alloc(size)
		return err
	})
}

func (m deviceMemory) FreeSync(b alloc.Block) error {
	if m.isMissing() {
		return errNoDevice
	}
	if b.IsNull() {
		return nil
	}
	return m.context.Free(b.Device)
}

type pinnedMemory struct{ device *Device }

func (pinnedMemory) Space() alloc.Space { return alloc.Host() }

func (m pinnedMemory) AllocateSync(size, align int) (alloc.Block, error) {
	if m.device.isMissing() {
		return alloc.Block{}, errNoDevice
	}
	const beyondAnyMachine = 1 << 46
	return fromDriver(alloc.Host(), size, align, beyondAnyMachine, func(b *alloc.Block) (err error) {
		b.Host, err = m.device.context.AllocPinned(size)
		return err
	})
}

func (m pinnedMemory) FreeSync(b alloc.Block) error {
	if m.device.isMissing() {
		return errNoDevice
	}
	if b.IsNull() {
		return nil
	}
	return m.device.context.FreePinned(b.Host)
}

// fromDriver applies the contract of package alloc to one allocation by the
// driver. More than total is refused at once: a pool would grow before it failed.
func fromDriver(space alloc.Space, size, align, total int, allocate func(*alloc.Block) error) (alloc.Block, error) {
	switch {
	case size < 0 || align < 0 || align&(align-1) != 0:
		return alloc.Block{}, fmt.Errorf("cuda: cannot allocate %d bytes aligned to %d; give a size from 0 and a power of two", size, align)
	case size == 0:
		return alloc.Block{}, nil
	case size > total:
		return alloc.Block{}, &alloc.OutOfMemoryError{Space: space, Size: size}
	case align > alloc.MinAlign:
		return alloc.Block{}, fmt.Errorf("cuda: the driver aligns to %d bytes, not %d; put an alloc.Pool on top: %w",
			alloc.MinAlign, align, errors.ErrUnsupported)
	}
	block := alloc.Block{Size: size, Align: align}
	err := allocate(&block)
	if driver.CodeOf(err) == driver.OutOfMemory {
		err = &alloc.OutOfMemoryError{Space: space, Size: size, Err: err}
	}
	if err != nil {
		return alloc.Block{}, err
	}
	return block, nil
}
