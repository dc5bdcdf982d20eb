package alloc

// Buffer owns one block, and remembers the resource and the stream it came
// from. No finalizer frees it: call Free. The zero Buffer is empty.
type Buffer struct {
	block    Block
	resource Resource
	stream   Stream
}

// NewBuffer allocates a Buffer from r, which must outlive it, as must the
// request's stream.
func NewBuffer(r Resource, request Request) (*Buffer, error) {
	block, err := orMissing(r).Allocate(request)
	if err != nil {
		return nil, err
	}
	return &Buffer{block: block, resource: r, stream: request.Stream}, nil
}

// Block returns the memory, which is null after Free.
func (b *Buffer) Block() Block { return orZero(b).block }

// Stream returns the stream that the buffer was allocated on.
func (b *Buffer) Stream() Stream { return orZero(b).stream }

// Free returns b to its resource once the work already queued on s has run.
// Freeing an empty Buffer does nothing.
func (b *Buffer) Free(s Stream) error {
	if b.Block().IsNull() {
		return nil
	}
	block := b.block
	b.block = Block{}
	return b.resource.Free(block, s)
}
