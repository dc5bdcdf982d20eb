package cuda

import (
	"context"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/internal/backend"
)

// OpenWith opens a device of the driver library at path.
func OpenWith(path string, index int) (*Device, error) {
	library, err := driver.Load(path)
	if err != nil {
		return nil, err
	}
	return open(library, index)
}

// Driver gives tests the calls that the API has no need of.
func (d *Device) Driver() *driver.Context { return d.context }

// Fill sets every byte of a block, in stream order.
func (d *Device) Fill(b alloc.Block, s alloc.Stream, value byte) error {
	if s == nil {
		if err := d.Fill(b, d.defaultStream, value); err != nil {
			return err
		}
		return d.defaultStream.Synchronize()
	}
	return d.context.Fill(b.Device, value, b.Size, driver.Stream(s.Handle()))
}

// CopyAsFromPeer copies within the device by the calls that serve two: directly, or through the host.
func (d *Device) CopyAsFromPeer(ctx context.Context, to, from alloc.Block, stream *Stream, isDirect bool) error {
	g := &gpu{device: d, staging: alloc.StreamOrdered(d.Pinned())}
	return g.run(&backend.Call{Context: ctx, Memory: &backend.Memory{Stream: stream}}, func(j *job) error {
		if isDirect {
			return backend.First(j.driver.CopyFromPeer(to.Device, j.driver, from.Device, to.Size, j.stream), j.drain())
		}
		return j.relay(to.Device, g.newJob(&backend.Call{Memory: &backend.Memory{}}), from.Device, to.Size)
	})
}

// Handle returns the CUmemoryPool.
func (p *DriverPool) Handle() uintptr { return uintptr(p.handle) }

// TakesNotes reports whether the device can run csrc/notes.cu.
func (d *Device) TakesNotes() bool { return d.context.SharedSize >= leastShared }
