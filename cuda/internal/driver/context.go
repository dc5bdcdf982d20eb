package driver

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

var (
	cuDevicePrimaryCtxRetain  = declare("cuDevicePrimaryCtxRetain")
	cuDevicePrimaryCtxRelease = declare("cuDevicePrimaryCtxRelease_v2")
	cuCtxPushCurrent          = declare("cuCtxPushCurrent_v2")
	cuCtxPopCurrent           = declare("cuCtxPopCurrent_v2")
)

// ErrClosed is the answer of a Context that has been let go.
var ErrClosed = errors.New("the device is closed; open it again with cuda.Open")

// Context is a hold on a device's primary context, which it shares with the
// CUDA runtime and so with PyTorch. Its methods work from any goroutine.
// Everything made from it holds it too, so closing order does not matter.
type Context struct {
	Properties
	Index int

	library *Library
	handle  uintptr
	holds   atomic.Int64
	failure atomic.Pointer[error]

	allocations, launches atomic.Int64
	modulesMu             sync.Mutex
	modules               []uintptr
}

// Open returns the context of a device, with one hold for the caller.
func (l *Library) Open(index int) (*Context, error) {
	properties, err := l.Properties(index)
	if err != nil {
		return nil, err
	}
	c := &Context{Properties: properties, Index: index, library: l}
	if err := l.call(cuDevicePrimaryCtxRetain, uintptr(unsafe.Pointer(&c.handle)), properties.handle); err != nil {
		return nil, err
	}
	c.holds.Store(1)
	return c, nil
}

// Hold keeps the context alive until Release.
func (c *Context) Hold() error {
	for {
		holds := c.holds.Load()
		if holds == 0 {
			return ErrClosed
		}
		if c.holds.CompareAndSwap(holds, holds+1) {
			return nil
		}
	}
}

// Release ends a hold. The last one unloads the kernels and lets the context go.
func (c *Context) Release() error {
	if c.holds.Add(-1) != 0 {
		return nil
	}
	for _, module := range c.modules {
		c.library.invoke(cuModuleUnload, c.handle, []uintptr{module}) // fails only if the context has
	}
	return c.library.call(cuDevicePrimaryCtxRelease, c.Properties.handle)
}

// Err returns why no call can succeed any more, or nil.
func (c *Context) Err() error {
	if failure := c.failure.Load(); failure != nil {
		return *failure
	}
	if c.holds.Load() == 0 {
		return ErrClosed
	}
	return nil
}

// Enter pins the goroutine to its thread and makes the context current there,
// as a foreign allocator may expect, until Leave.
func (c *Context) Enter() error {
	if err := c.Err(); err != nil {
		return err
	}
	runtime.LockOSThread()
	err := c.errorOf(cuCtxPushCurrent, c.library.invoke(cuCtxPushCurrent, 0, []uintptr{c.handle}))
	if err != nil {
		runtime.UnlockOSThread()
	}
	return err
}

// Leave restores the thread's own context.
func (c *Context) Leave() {
	c.library.invoke(cuCtxPopCurrent, 0, nil) // cannot fail after a push
	runtime.UnlockOSThread()
}

//go:uintptrescapes
func (c *Context) call(function symbol, args ...uintptr) error {
	if err := c.Err(); err != nil {
		return err
	}
	return c.errorOf(function, c.library.invoke(function, c.handle, args))
}

// create calls a function that makes something, which then holds the context.
//
//go:uintptrescapes
func (c *Context) create(function symbol, args ...uintptr) error {
	if err := c.Hold(); err != nil {
		return err
	}
	err := c.call(function, args...)
	if err != nil {
		_ = c.Release() // the first failure is the one to report
	}
	return err
}

// destroy undoes a create.
func (c *Context) destroy(function symbol, args ...uintptr) error {
	err := c.call(function, args...)
	if err != nil && !CodeOf(err).isSticky() {
		return err // it may be a second free, whose hold is gone
	}
	if released := c.Release(); err == nil {
		return released
	}
	return err
}

// errorOf keeps the first error that ruins the context. The driver reports it
// from whichever call comes next, which need not be the one at fault.
func (c *Context) errorOf(function symbol, code Code) error {
	err := c.library.errorOf(function, code)
	if !code.isSticky() {
		return err
	}
	failure := fmt.Errorf("device %d (%s) has failed, perhaps in another library's kernel, "+
		"and is unusable until the process restarts: %w", c.Index, c.Name, err)
	c.failure.CompareAndSwap(nil, &failure)
	return *c.failure.Load()
}
