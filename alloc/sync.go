package alloc

import "errors"

// StreamOrdered makes a Resource of r. It allocates directly. A Free on a
// stream blocks the caller until that stream has drained, which is its cost.
func StreamOrdered(r SyncResource) Resource {
	if r == nil {
		return missing{}
	}
	return &streamOrdered{r}
}

type streamOrdered struct{ upstream SyncResource }

func (o *streamOrdered) Space() Space { return o.upstream.Space() }

func (o *streamOrdered) Allocate(r Request) (Block, error) {
	if ok, err := r.needed(o.Space()); !ok {
		return Block{}, err
	}
	return o.upstream.AllocateSync(r.Size, r.Align)
}

func (o *streamOrdered) Free(b Block, s Stream) error {
	if b.IsNull() {
		return nil
	}
	if err := drain(s); err != nil {
		return err
	}
	return o.upstream.FreeSync(b)
}

// Synchronous makes a SyncResource of r. It allocates and frees on s, which
// must outlive it. Each allocation blocks the caller until s has drained.
func Synchronous(r Resource, s Stream) SyncResource { return &synchronous{Bind(r, s)} }

type synchronous struct{ bound *Bound }

func (y *synchronous) Space() Space { return y.bound.Space() }

func (y *synchronous) AllocateSync(size, align int) (Block, error) {
	b, err := y.bound.Allocate(size, align)
	if b.IsNull() || err != nil {
		return Block{}, err
	}
	if err := drain(y.bound.stream); err != nil {
		return Block{}, errors.Join(err, y.bound.Free(b))
	}
	return b, nil
}

func (y *synchronous) FreeSync(b Block) error { return y.bound.Free(b) }

// Bound is a resource tied to one stream, for code that knows nothing of
// streams but whose work is all queued on that one. Unlike [Synchronous] it
// adds no wait, so it is no SyncResource. It is safe for concurrent use.
type Bound struct {
	upstream Resource
	stream   Stream
}

// Bind ties r to s. Both must outlive the result.
func Bind(r Resource, s Stream) *Bound { return &Bound{r, s} }

func (b *Bound) resource() Resource { return orMissing(orZero(b).upstream) }

// Space says where the blocks live.
func (b *Bound) Space() Space { return b.resource().Space() }

// Allocate returns a block that later work on the bound stream may use. Size
// and align mean what they do in a Request.
func (b *Bound) Allocate(size, align int) (Block, error) {
	r := Request{Size: size, Align: align, Stream: orZero(b).stream}
	if ok, err := r.needed(b.Space()); !ok {
		return Block{}, err
	}
	return b.resource().Allocate(r)
}

// Free gives block back once the work already on the bound stream has run.
func (b *Bound) Free(block Block) error {
	if block.IsNull() {
		return nil
	}
	return b.resource().Free(block, orZero(b).stream)
}
