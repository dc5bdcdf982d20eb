// Package alloc defines where voxtree's memory comes from.
//
// An engine draws every byte, scratch and results alike, from one [Resource]
// that the caller chose. This package holds that contract, the host resources,
// a pool, and adaptors that stack in any order. It knows nothing of grids or
// of CUDA.
package alloc

import (
	"fmt"
	"unsafe"
)

// MinAlign is the alignment, in bytes, that every block has.
const MinAlign = 256

// Space says where memory lives. The zero Space is the host.
type Space struct {
	device int // 0 for the host, else the device's index + 1
}

// Host returns the space of memory that the CPU can address.
func Host() Space { return Space{} }

// Device returns the space of the GPU with the given index, counted from 0.
func Device(index int) Space { return Space{device: index + 1} }

// IsHost reports whether s is the host.
func (s Space) IsHost() bool { return s.device == 0 }

// DeviceIndex returns the index of the device, or -1 for the host.
func (s Space) DeviceIndex() int { return s.device - 1 }

// String returns "host" or "device N".
func (s Space) String() string {
	if s.IsHost() {
		return "host"
	}
	return fmt.Sprintf("device %d", s.DeviceIndex())
}

// Request describes one allocation.
type Request struct {
	// Size is in bytes. Zero gives the null Block and no error.
	Size int
	// Align is a power of two, or 0. Anything below MinAlign means MinAlign.
	// A resource meets a larger one or refuses it.
	Align int
	// Stream is the stream whose later work may use the block. With nil, the
	// block is usable everywhere as soon as the call returns.
	Stream Stream
	// Op names the operation that asks, for traces and leak reports.
	Op string
}

// Block is a range of memory with unspecified contents. It goes back to the
// resource that made it exactly as it was handed out. The zero Block is null.
type Block struct {
	// Host is the start of host memory, and nil for device memory.
	Host unsafe.Pointer
	// Device is the start of device memory, and 0 for host memory.
	Device uintptr
	// Size and Align repeat the request.
	Size, Align int
}

// Address returns the start of the block in its own space.
func (b Block) Address() uintptr {
	if b.Host != nil {
		return uintptr(b.Host)
	}
	return b.Device
}

// IsNull reports whether b holds no memory.
func (b Block) IsNull() bool { return b.Host == nil && b.Device == 0 }

// Bytes returns the memory of a host block, not a copy, and nil for any other.
func (b Block) Bytes() []byte {
	if b.Host == nil {
		return nil
	}
	return unsafe.Slice((*byte)(b.Host), b.Size)
}

// Resource hands out memory in stream order. It is safe for concurrent use.
type Resource interface {
	// Space says where the blocks live.
	Space() Space
	// Allocate returns a block that work queued on r.Stream afterwards may
	// use. Any other stream must first wait for that one. When memory is
	// short, the error matches ErrOutOfMemory and the resource stays usable.
	Allocate(r Request) (Block, error)
	// Free gives b back once the work already queued on s has run; a nil s
	// says that b is idle now. If another stream has used b, make s wait for
	// that stream first, and likewise for the stream that b was allocated on.
	// Freeing the null Block does nothing.
	Free(b Block, s Stream) error
}

// SyncResource hands out memory with no regard to streams. It is safe for
// concurrent use. [StreamOrdered] makes a Resource of one.
type SyncResource interface {
	// Space says where the blocks live.
	Space() Space
	// AllocateSync returns a block that is usable on every stream at once.
	// Size and align mean what they do in a Request.
	AllocateSync(size, align int) (Block, error)
	// FreeSync gives back a block that no queued work uses any more.
	FreeSync(b Block) error
}
