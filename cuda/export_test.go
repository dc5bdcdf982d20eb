package cuda

import (
	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda/internal/driver"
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

// Handle returns the CUmemoryPool.
func (p *DriverPool) Handle() uintptr { return uintptr(p.handle) }
