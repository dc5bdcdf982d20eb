package alloc

import (
	"errors"
	"fmt"
)

// Callback makes a Resource of two functions, which is how a foreign pool
// comes in. They must be safe for concurrent use, and keep stream order as
// [Resource] describes it.
//
// allocate sees only valid requests for at least one byte, with Align at least
// MinAlign. It sets the block's Host or Device, whichever fits space, and
// reports a shortage with an error that matches [ErrOutOfMemory]. free gets
// that address with the Size and Align that allocate saw.
//
// A null address, or one that is misaligned or of the wrong space, becomes an
// error, and the latter two are freed. So does a panic in either function.
func Callback(space Space, allocate func(Request) (Block, error), free func(Block, Stream) error) Resource {
	return &callback{space, allocate, free}
}

type callback struct {
	space    Space
	allocate func(Request) (Block, error)
	free     func(Block, Stream) error
}

func (c *callback) Space() Space { return c.space }

func (c *callback) Allocate(r Request) (_ Block, err error) {
	if ok, err := r.needed(c.space); !ok {
		return Block{}, err
	}
	if c.allocate == nil || c.free == nil {
		return Block{}, errors.New("alloc: Callback was given a nil function; pass both allocate and free")
	}
	defer catch("allocate", &err)
	foreign := r
	foreign.Align = r.alignment()
	b, err := c.allocate(foreign)
	if err != nil {
		return Block{}, restated(err, c.space, r.Size)
	}
	b.Size, b.Align = r.Size, r.Align
	if err := c.checkAddress(b, foreign.Align); err != nil {
		if failed := c.Free(b, r.Stream); failed != nil {
			err = fmt.Errorf("%w (giving it back failed too: %w)", err, failed)
		}
		return Block{}, err
	}
	return b, nil
}

func (c *callback) checkAddress(b Block, align int) error {
	switch {
	case b.IsNull():
		return fmt.Errorf("alloc: the allocate callback returned a null address for %d bytes and no error; "+
			"it must report a shortage with ErrOutOfMemory", b.Size)
	case (b.Host != nil) != c.space.IsHost() || b.Host != nil && b.Device != 0:
		return fmt.Errorf("alloc: the allocate callback set the wrong address for %v memory; "+
			"set only Block.Host for the host and only Block.Device for a device", c.space)
	case padding(b.Address(), align) != 0:
		return fmt.Errorf("alloc: the allocate callback returned %#x, which is not aligned to %d bytes; "+
			"it must meet Request.Align or refuse", b.Address(), align)
	}
	return nil
}

func (c *callback) Free(b Block, s Stream) (err error) {
	if b.IsNull() {
		return nil
	}
	defer catch("free", &err)
	b.Align = max(b.Align, MinAlign)
	return c.free(b, s)
}

// catch, when deferred, turns a panic into an error.
func catch(name string, err *error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = fmt.Errorf("alloc: the %s callback panicked: %w", name, cause)
	default:
		*err = fmt.Errorf("alloc: the %s callback panicked: %v", name, cause)
	}
}
