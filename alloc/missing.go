package alloc

import "errors"

var errMissing = errors.New("alloc: the resource is nil, or was never made; get one from a constructor such as alloc.NewMapped")

// missing stands in for a nil resource, so that using it is an error and no panic.
type missing struct{}

func (missing) Space() Space                         { return Host() }
func (missing) Allocate(Request) (Block, error)      { return Block{}, errMissing }
func (missing) Free(Block, Stream) error             { return errMissing }
func (missing) AllocateSync(int, int) (Block, error) { return Block{}, errMissing }
func (missing) FreeSync(Block) error                 { return errMissing }

func orMissing(r Resource) Resource {
	if r == nil {
		return missing{}
	}
	return r
}

// orZero lets a method treat a nil receiver as it does a zero one.
func orZero[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}
