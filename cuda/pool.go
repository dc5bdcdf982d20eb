package cuda

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

// DriverPool is one of the driver's stream-ordered memory pools, as an [alloc.Resource].
type DriverPool struct {
	device *Device
	handle driver.Pool
	owned  bool

	mu     sync.RWMutex
	closed bool
}

// PoolOption adjusts [Device.NewPool].
type PoolOption func(*poolConfig)

type poolConfig struct{ releaseThreshold int }

// WithReleaseThreshold makes the pool give idle memory above bytes back to the
// device whenever a stream is synchronized. Without it, only Trim does.
func WithReleaseThreshold(bytes int) PoolOption {
	return func(c *poolConfig) { c.releaseThreshold = bytes }
}

// NewPool creates a driver pool of its own, which must be closed. On a device
// without memory pools it fails with an error that matches errors.ErrUnsupported.
func (d *Device) NewPool(options ...PoolOption) (*DriverPool, error) {
	config := poolConfig{releaseThreshold: math.MaxInt}
	for _, option := range options {
		if option != nil {
			option(&config)
		}
	}
	if config.releaseThreshold < 0 {
		return nil, fmt.Errorf("cuda: the release threshold %d is negative; give a number of bytes", config.releaseThreshold)
	}
	if err := d.requirePools(); err != nil {
		return nil, err
	}
	handle, err := d.context.NewPool(uint64(config.releaseThreshold))
	if err != nil {
		return nil, err
	}
	return &DriverPool{device: d, handle: handle, owned: true}, nil
}

// BorrowPool wraps a CUmemoryPool or cudaMemPool_t of this device, which must
// outlive its blocks. Its settings are left alone.
func (d *Device) BorrowPool(handle uintptr) (*DriverPool, error) {
	if err := d.requirePools(); err != nil {
		return nil, err
	}
	if handle == 0 {
		return nil, errors.New("cuda: the pool's handle is null; pass a CUmemoryPool, or call NewPool")
	}
	return &DriverPool{device: d, handle: driver.Pool(handle)}, nil
}

func (d *Device) requirePools() error {
	if d.isMissing() {
		return errNoDevice
	}
	if d.info.HasMemoryPools {
		return nil
	}
	return fmt.Errorf("cuda: %v has no stream-ordered memory pools; in your code, pass alloc.StreamOrdered(dev.Malloc()) "+
		"to cuda.WithResource, best under an alloc.NewPool: %w", d, errors.ErrUnsupported)
}

var errNoPool = errors.New("cuda: the pool is nil; get one from a Device")

func (p *DriverPool) isMissing() bool { return p == nil || p.device == nil }

// Space implements [alloc.Resource].
func (p *DriverPool) Space() alloc.Space {
	if p.isMissing() {
		return alloc.Device(0)
	}
	return p.device.Space()
}

// onStream runs call on a stream's handle. A nil stream, and one that Close has
// drained, become the default stream.
func (p *DriverPool) onStream(stream alloc.Stream, call func(driver.Stream) error) (isOwn bool, err error) {
	if stream != nil {
		s, err := p.device.streamOf(stream)
		if err != nil {
			return false, err
		}
		if open, err := s.ifOpen(func() error { return call(s.handle) }); open {
			return true, err
		}
	}
	return false, call(driver.LegacyStream)
}

// Allocate implements [alloc.Resource].
func (p *DriverPool) Allocate(r alloc.Request) (alloc.Block, error) {
	if p.isMissing() {
		return alloc.Block{}, errNoPool
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	context := p.device.context
	return fromDriver(p.Space(), r.Size, r.Align, p.device.info.Memory, func(b *alloc.Block) error {
		if p.closed {
			return errPoolClosed
		}
		isOwn, err := p.onStream(r.Stream, func(stream driver.Stream) (err error) {
			b.Device, err = context.AllocAsync(r.Size, p.handle, stream)
			return err
		})
		if err == nil && !isOwn {
			if err = context.SynchronizeStream(driver.LegacyStream); err != nil {
				return backend.First(err, context.FreeAsync(b.Device, driver.LegacyStream))
			}
		}
		return err
	})
}

// Free implements [alloc.Resource]. It still works after Close.
func (p *DriverPool) Free(b alloc.Block, s alloc.Stream) error {
	if p.isMissing() {
		return errNoPool
	}
	if b.IsNull() {
		return nil
	}
	_, err := p.onStream(s, func(stream driver.Stream) error { return p.device.context.FreeAsync(b.Device, stream) })
	return err
}

// Trim gives idle memory back to the device. A block is idle once the stream it
// was freed on has been synchronized.
func (p *DriverPool) Trim() error {
	if p.isMissing() {
		return errNoPool
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.closed {
		return errPoolClosed
	}
	return p.device.context.TrimPool(p.handle)
}

// Close refuses further requests. A pool from NewPool is destroyed when its
// last block has been freed. Closing twice does nothing.
func (p *DriverPool) Close() error {
	if p.isMissing() {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	destroy := p.owned && !p.closed
	p.closed = true
	if destroy {
		return p.device.context.DestroyPool(p.handle)
	}
	return nil
}

var errPoolClosed = fmt.Errorf("cuda: the pool is %w", grid.ErrClosed)
