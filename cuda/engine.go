package cuda

import (
	"errors"
	"fmt"
	"slices"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctrace"
	"github.com/voxtree/voxtree/internal/backend"
)

// Option adjusts [New].
type Option func(*config)

type config struct {
	backend.Config
	staging alloc.Resource
}

// WithResource takes all device memory, scratch and results, from r, which must
// outlive the engine and its results. The default is a [DriverPool] of the engine's own.
func WithResource(r alloc.Resource) Option { return func(c *config) { c.Resource = r } }

// WithStream queues the engine's work on s. The default is [Device.DefaultStream].
func WithStream(s alloc.Stream) Option { return func(c *config) { c.Stream = s } }

// WithStaging takes the host buffers through which copies pass from r: at most
// 18 MiB for each running call. They should be [Device.Pinned]. The default is a
// pool of pinned memory, with enough for one call reserved by New.
func WithStaging(r alloc.Resource) Option { return func(c *config) { c.staging = r } }

// WithHostResource takes the results of downloads from r. The default is an
// [alloc.Mapped] of the engine's own.
func WithHostResource(r alloc.Resource) Option { return func(c *config) { c.HostResource = r } }

// WithBudget makes each operation plan to hold at most bytes of device memory,
// its result included, and fail if it cannot. The default, 0, is no budget.
func WithBudget(bytes int) Option { return func(c *config) { c.Budget = bytes } }

// New returns an engine that builds on a GPU. It must be closed.
func New(device *Device, options ...Option) (*grid.Engine, error) {
	if device.isMissing() {
		return nil, errNoDevice
	}
	c := config{Config: backend.Config{Name: "cuda", Device: device.info.Name}}
	for _, option := range options {
		if option != nil {
			option(&c)
		}
	}
	if err := c.check(device); err != nil {
		return nil, fmt.Errorf("cuda: %w", err)
	}
	if err := device.context.Hold(); err != nil {
		return nil, fmt.Errorf("cuda: %w", err)
	}
	g := &gpu{device: device, closers: []func() error{device.context.Release}}
	if err := g.setUp(&c); err != nil {
		return nil, backend.First(err, g.Close())
	}
	c.Backend = g
	return backend.NewEngine(c.Config).(*grid.Engine), nil
}

func (c *config) check(device *Device) error {
	if c.Stream == nil {
		c.Stream = device.defaultStream
	}
	switch {
	case c.Resource != nil && c.Resource.Space() != device.Space():
		return fmt.Errorf("the resource gives %v memory; pass one that gives the memory of %v", c.Resource.Space(), device)
	case c.staging != nil && !c.staging.Space().IsHost(), c.HostResource != nil && !c.HostResource.Space().IsHost():
		return errors.New("a staging or host resource gives device memory; pass one that gives host memory")
	case c.Budget < 0:
		return fmt.Errorf("the budget %d is negative; give a number of bytes, or 0 for none", c.Budget)
	}
	_, err := device.streamOf(c.Stream)
	return err
}

// gpu is the backend.
type gpu struct {
	device  *Device
	kernels []driver.Kernel
	staging alloc.Resource
	closers []func() error
}

// setUp loads the kernels and makes the resources that the caller left out, so
// that no operation has to.
func (g *gpu) setUp(c *config) (err error) {
	if c.Resource == nil {
		pool, err := g.device.NewPool()
		if err != nil {
			return err
		}
		c.Resource, g.closers = pool, append(g.closers, pool.Close)
	}
	if c.staging == nil {
		pool, err := alloc.NewPool(alloc.StreamOrdered(g.device.Pinned()), alloc.WithInitialSize(stagingReserve))
		if err != nil {
			return fmt.Errorf("cuda: reserving pinned memory for staging: %w", err)
		}
		c.staging, g.closers = pool, append(g.closers, pool.Close)
	}
	if c.HostResource == nil {
		mapped := alloc.NewMapped()
		c.HostResource, g.closers = mapped, append(g.closers, mapped.Close)
	}
	g.staging = alloctrace.Wrap(c.staging)
	g.kernels, err = g.device.kernels()
	return err
}

func (g *gpu) Enter(stream alloc.Stream) (func(), error) {
	if stream != nil {
		s, err := g.device.streamOf(stream)
		if err != nil {
			return nil, err
		}
		if open, _ := s.ifOpen(func() error { return nil }); !open {
			return nil, errStreamClosed
		}
	}
	return g.device.context.Leave, g.device.context.Enter()
}

func (g *gpu) Synchronize(call *backend.Call) error {
	return g.run(call, (*job).drain)
}

func (g *gpu) Checksum(call *backend.Call, grids backend.Grids) error {
	const bytesPerThread = 4096
	return g.run(call, func(j *job) error {
		for i := range grids.Counts {
			size := grids.Offsets[i+1] - grids.Offsets[i]
			args := struct{ grid, size uintptr }{grids.Block.Device + uintptr(grids.Offsets[i]), uintptr(size)}
			launch(j, checksumKernel, threads(size/bytesPerThread+1), &args)
		}
		return nil
	})
}

func (g *gpu) Close() (err error) {
	for _, closer := range slices.Backward(g.closers) {
		err = backend.First(err, closer())
	}
	return err
}
