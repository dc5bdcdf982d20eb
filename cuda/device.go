// Package cuda is voxtree's GPU backend, and its device memory resources.
//
// It works in programs built on Linux with `-tags cuda` and cgo, and then needs
// only NVIDIA's driver, 525 or later, and a GPU of compute capability 7.5 or
// later. In any other build [Open] and [Devices] return [ErrUnavailable].
// No caller has to pin a thread or set a CUDA context.
package cuda

import (
	"errors"
	"fmt"
	"sync"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/internal/backend"
)

// ErrUnavailable matches the errors of a build, machine or driver without a
// usable GPU. Their text says what is missing.
var ErrUnavailable = driver.ErrUnavailable

var systemDriver = sync.OnceValues(func() (*driver.Library, error) { return driver.Load("libcuda.so.1") })

// DeviceInfo describes a GPU.
type DeviceInfo struct {
	Index int
	Name  string
	// Major and Minor are the compute capability.
	Major, Minor int
	// Memory is the total, in bytes.
	Memory int
	// HasMemoryPools reports whether [Device.NewPool] works. Fractional
	// virtual GPUs have none.
	HasMemoryPools bool
	// DriverVersion is the newest CUDA version that the driver supports.
	DriverVersion string
}

func infoOf(library *driver.Library, index int, p driver.Properties) DeviceInfo {
	return DeviceInfo{
		Index: index, Name: p.Name, Major: p.Major, Minor: p.Minor, Memory: p.Memory,
		HasMemoryPools: p.HasMemoryPools, DriverVersion: library.Version(),
	}
}

// Devices lists the GPUs, without taking any of their memory.
func Devices() ([]DeviceInfo, error) {
	library, err := systemDriver()
	if err != nil {
		return nil, err
	}
	count, err := library.DeviceCount()
	if err != nil {
		return nil, err
	}
	devices := make([]DeviceInfo, count)
	for index := range devices {
		properties, err := library.Properties(index)
		if err != nil {
			return nil, err
		}
		devices[index] = infoOf(library, index, properties)
	}
	return devices, nil
}

// Device is an open GPU. It shares the primary context with every other CUDA
// library in the process, PyTorch included. It is safe for concurrent use.
type Device struct {
	context       *driver.Context
	info          DeviceInfo
	defaultStream *Stream
	kernels       func() ([]driver.Kernel, error)
	close         func() error
}

// Open opens the GPU with the given index, counted from 0.
func Open(index int) (*Device, error) {
	library, err := systemDriver()
	if err != nil {
		return nil, err
	}
	return open(library, index)
}

func open(library *driver.Library, index int) (*Device, error) {
	count, err := library.DeviceCount()
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= count {
		return nil, fmt.Errorf("%w: there is no device %d among the %d found, which count from 0", ErrUnavailable, index, count)
	}
	context, err := library.Open(index)
	if err != nil {
		return nil, fmt.Errorf("%w: device %d did not open; check with nvidia-smi that it is not full or held exclusively: %w", ErrUnavailable, index, err)
	}
	d := &Device{context: context, info: infoOf(library, index, context.Properties), close: sync.OnceValue(context.Release)}
	d.kernels = sync.OnceValues(d.loadKernels)
	if d.defaultStream, err = d.newStream(driver.LegacyStream, defaultStream); err != nil {
		_ = d.Close() // the first failure is the one to report
		return nil, err
	}
	return d, nil
}

func init() {
	backend.EnterDevice = func(device any) (func(), error) {
		context := device.(*Device).context
		return context.Leave, context.Enter()
	}
}

var errNoDevice = errors.New("cuda: the device is nil; get one from cuda.Open")

func (d *Device) isMissing() bool { return d == nil || d.context == nil }

// Info describes the device.
func (d *Device) Info() DeviceInfo {
	if d.isMissing() {
		return DeviceInfo{}
	}
	return d.info
}

// Space returns the device's memory space.
func (d *Device) Space() alloc.Space { return alloc.Device(d.Info().Index) }

// String returns the device's index and name.
func (d *Device) String() string { return fmt.Sprintf("device %d (%s)", d.Info().Index, d.Info().Name) }

// Close lets go of the device once the engines, streams, pools and memory made
// from it are closed too. Closing twice does nothing.
func (d *Device) Close() error {
	if d.isMissing() {
		return nil
	}
	return d.close()
}
