package alloctest

import (
	"fmt"
	"slices"
	"sync"

	"github.com/voxtree/voxtree/alloc"
)

// deviceBase is aligned to MinAlign and no more, to expose wishful alignment.
const deviceBase = 1<<24 + alloc.MinAlign

// NewDevice returns a resource of made-up addresses on the given device, with
// no memory behind them. It spans capacity bytes and hands out the lowest range
// that fits, so freed addresses come back soon. A Free drains its stream.
func NewDevice(index, capacity int) alloc.Resource {
	d := &device{space: alloc.Device(index), capacity: capacity}
	return alloc.Callback(d.space, d.allocate, d.free)
}

type device struct {
	space    alloc.Space
	capacity int
	mu       sync.Mutex
	live     []alloc.Block // by address
	inUse    int
}

func (d *device) allocate(r alloc.Request) (alloc.Block, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	from, size, mask := uintptr(deviceBase), uintptr(r.Size), uintptr(r.Align-1)
	for i := 0; ; i++ {
		from = (from + mask) &^ mask
		if from+size > deviceBase+uintptr(d.capacity) {
			return alloc.Block{}, &alloc.OutOfMemoryError{Space: d.space, Size: r.Size, Limit: d.capacity, InUse: d.inUse}
		}
		if i == len(d.live) || from+size <= d.live[i].Device {
			b := alloc.Block{Device: from, Size: r.Size, Align: r.Align}
			d.live = slices.Insert(d.live, i, b)
			d.inUse += b.Size
			return b, nil
		}
		from = d.live[i].Device + uintptr(d.live[i].Size)
	}
}

func (d *device) free(b alloc.Block, s alloc.Stream) error {
	if s != nil {
		if err := s.Synchronize(); err != nil {
			return err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.Index(d.live, b)
	if i < 0 {
		return fmt.Errorf("alloctest: no live block of %d bytes at %#x", b.Size, b.Address())
	}
	d.live = slices.Delete(d.live, i, i+1)
	d.inUse -= b.Size
	return nil
}
