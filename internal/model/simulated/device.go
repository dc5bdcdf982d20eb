// Package simulated is a GPU engine without a GPU. The model does its work, on
// streams that run as late as they may and in memory that notices every access
// out of bounds or after a free. Tests use it for what only a device does.
package simulated

import (
	"errors"
	"fmt"
	"sync"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
)

// Each block has an address range of its own, which is never used again.
const rangeShift = 36

// capacity is the size of the largest block.
const capacity = 1 << 33

// Device is the memory of a simulated GPU, and an alloc.Resource.
type Device struct {
	space alloc.Space

	mu     sync.Mutex
	blocks map[uintptr][]byte // by address >> rangeShift
	count  uintptr
	fault  error
}

// NewDevice returns the device with the given index.
func NewDevice(index int) *Device {
	return &Device{space: alloc.Device(index), blocks: map[uintptr][]byte{}}
}

// Space implements alloc.Resource.
func (d *Device) Space() alloc.Space { return d.space }

// Allocate implements alloc.Resource.
func (d *Device) Allocate(r alloc.Request) (alloc.Block, error) {
	if r.Size == 0 {
		return alloc.Block{}, nil
	}
	if r.Size > capacity {
		return alloc.Block{}, &alloc.OutOfMemoryError{Space: d.space, Size: r.Size}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.count++
	d.blocks[d.count] = make([]byte, r.Size)
	return alloc.Block{Device: d.count << rangeShift, Size: r.Size, Align: r.Align}, nil
}

// Free implements alloc.Resource. The block lives until s gets that far.
func (d *Device) Free(b alloc.Block, s alloc.Stream) error {
	queue(s, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.blocks, b.Device>>rangeShift)
	})
	return nil
}

// Fill queues on s the setting of every byte of b.
func (d *Device) Fill(b alloc.Block, s alloc.Stream, value byte) error {
	queue(s, func() {
		memory := d.Bytes(b)
		for i := range memory {
			memory[i] = value
		}
	})
	return nil
}

// Bytes returns the memory of b as it is now, for work that a stream runs.
// If b is not within a live block, that is a fault and the bytes are zeros.
func (d *Device) Bytes(b alloc.Block) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	memory, offset := d.blocks[b.Device>>rangeShift], int(b.Device%(1<<rangeShift))
	if b.Size == 0 || offset+b.Size <= len(memory) {
		return memory[min(offset, len(memory)):][:b.Size]
	}
	if d.fault == nil {
		d.fault = fmt.Errorf("simulated: %d bytes at %#x are not within a live block", b.Size, b.Device)
	}
	return make([]byte, b.Size)
}

// Fault returns the first bad access, or nil. Like a GPU's, it does not go away.
func (d *Device) Fault() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.fault
}

func (d *Device) synchronize(s alloc.Stream) error { return errors.Join(s.Synchronize(), d.Fault()) }

// queue runs work in the order of an alloctest.Stream, or now if s is nil.
func queue(s alloc.Stream, work func()) {
	if s == nil {
		work()
		return
	}
	s.(*alloctest.Stream).Enqueue(work)
}
