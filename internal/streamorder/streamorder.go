// Package streamorder makes one stream wait for another.
package streamorder

import (
	"errors"

	"github.com/voxtree/voxtree/alloc"
)

// Chain puts later work on next behind the work now queued on first. Either
// may be nil, for the host.
func Chain(first, next alloc.Stream) error {
	switch {
	case first == nil || next != nil && first.ID() == next.ID():
		return nil
	case next == nil:
		return first.Synchronize()
	}
	e, err := first.NewEvent()
	if err != nil {
		return err
	}
	if err = first.Record(e); err == nil {
		err = next.Wait(e)
	}
	return errors.Join(err, e.Close())
}
