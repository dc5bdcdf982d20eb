// Package driver binds the part of the CUDA driver API that voxtree uses. It
// loads the library at run time, so building it needs no CUDA header.
package driver

import (
	"errors"
	"fmt"
	"unsafe"
)

// ErrUnavailable matches every reason why this program cannot use a GPU here.
var ErrUnavailable = errors.New("no usable GPU")

// leastVersion is CUDA 12.0: the kernels' cubins and cuStreamGetId need it.
const leastVersion = 12000

// symbol is a driver function. Names are spelled with the suffix of the
// prototype we call, and are the legacy default-stream forms.
type symbol int

var symbolNames []string

func declare(name string) symbol {
	symbolNames = append(symbolNames, name)
	return symbol(len(symbolNames) - 1)
}

var (
	cuDriverGetVersion   = declare("cuDriverGetVersion")
	cuInit               = declare("cuInit")
	cuGetErrorName       = declare("cuGetErrorName")
	cuDeviceGetCount     = declare("cuDeviceGetCount")
	cuDeviceGet          = declare("cuDeviceGet")
	cuDeviceGetName      = declare("cuDeviceGetName")
	cuDeviceGetAttribute = declare("cuDeviceGetAttribute")
	cuDeviceTotalMem     = declare("cuDeviceTotalMem_v2")
)

// Library is a loaded and initialised driver. It is never unloaded.
type Library struct {
	functions []unsafe.Pointer
	version   int32
}

// Load opens the driver at path, which the system's loader searches for if it
// has no slash.
func Load(path string) (*Library, error) {
	handle, err := openLibrary(path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	l := &Library{functions: make([]unsafe.Pointer, len(symbolNames))}
	missing := ""
	for i, name := range symbolNames {
		if l.functions[i] = findFunction(handle, name); l.functions[i] == nil {
			missing = name
		}
	}
	if err := l.initialise(missing); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return l, nil
}

func (l *Library) initialise(missing string) error {
	const update = "install NVIDIA driver 525 or later"
	if l.functions[cuDriverGetVersion] != nil {
		// A stub library fails here, and cuInit then says so.
		if l.call(cuDriverGetVersion, uintptr(unsafe.Pointer(&l.version))) == nil && l.version < leastVersion {
			return fmt.Errorf("the NVIDIA driver supports CUDA %s, and voxtree needs 12.0; %s", l.Version(), update)
		}
	}
	if missing != "" {
		return fmt.Errorf("the NVIDIA driver has no %s; %s", missing, update)
	}
	err := l.call(cuInit, 0)
	switch CodeOf(err) {
	case success:
		return nil
	case stubLibrary:
		return fmt.Errorf("the libcuda.so.1 found is the toolkit's stub, not a driver; take its folder out of LD_LIBRARY_PATH: %w", err)
	case noDevice:
		return fmt.Errorf("the NVIDIA driver finds no device; check CUDA_VISIBLE_DEVICES, and start a container with --gpus: %w", err)
	case driverMismatch:
		return fmt.Errorf("the NVIDIA driver's library and kernel module differ in version; reboot, or reinstall the driver: %w", err)
	default:
		return fmt.Errorf("the NVIDIA driver did not start; check it with nvidia-smi: %w", err)
	}
}

// Version returns the newest CUDA version that the driver supports, such as "12.4".
func (l *Library) Version() string { return fmt.Sprintf("%d.%d", l.version/1000, l.version%1000/10) }

// call calls a function that needs no context.
//
//go:uintptrescapes
func (l *Library) call(function symbol, args ...uintptr) error {
	return l.errorOf(function, l.invoke(function, 0, args))
}

// DeviceCount returns the number of devices.
func (l *Library) DeviceCount() (int, error) {
	var count int32
	err := l.call(cuDeviceGetCount, uintptr(unsafe.Pointer(&count)))
	return int(count), err
}

// Properties describes a device.
type Properties struct {
	Name            string
	Major, Minor    int
	Memory          int
	Multiprocessors int
	CacheSize       int
	SharedSize      int // the most that a block can have
	HasMemoryPools  bool
	handle          uintptr
}

// Properties asks about the device with the given index.
func (l *Library) Properties(index int) (Properties, error) {
	var (
		device int32
		name   [256]byte
		p      Properties
		pools  int
	)
	if err := l.call(cuDeviceGet, uintptr(unsafe.Pointer(&device)), uintptr(index)); err != nil {
		return p, err
	}
	p.handle = uintptr(device)
	if err := l.call(cuDeviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), p.handle); err != nil {
		return p, err
	}
	for attribute, to := range map[uintptr]*int{16: &p.Multiprocessors, 38: &p.CacheSize, 75: &p.Major, 76: &p.Minor, 97: &p.SharedSize, 115: &pools} {
		var value int32
		if err := l.call(cuDeviceGetAttribute, uintptr(unsafe.Pointer(&value)), attribute, p.handle); err != nil {
			return p, err
		}
		*to = int(value)
	}
	p.Name, p.HasMemoryPools = cString(&name[0]), pools != 0
	err := l.call(cuDeviceTotalMem, uintptr(unsafe.Pointer(&p.Memory)), p.handle)
	return p, err
}

func cString(start *byte) string {
	length := 0
	for start != nil && *(*byte)(unsafe.Add(unsafe.Pointer(start), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(start, length))
}
