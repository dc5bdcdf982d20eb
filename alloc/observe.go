package alloc

// Action is what happened in a [Call].
type Action int

// An allocation is reported after upstream has answered, and a free before
// upstream sees it, so that no address is ever reported live twice.
const (
	Allocated      Action = iota // the block was handed out
	AllocateFailed               // the request was refused
	Freeing                      // the block is about to go back
	FreeFailed                   // the block just reported as Freeing did not go back
)

// Call is one step that [Observe] reports.
type Call struct {
	Action Action
	// Block is the memory. For AllocateFailed it has a Size but no address.
	Block Block
	// Stream is the stream of the request or of the free.
	Stream Stream
	// Op is the request's, and empty for a free.
	Op string
	// Err is the cause of a failure.
	Err error
}

// Observe returns a Resource that passes everything to r and tells report of
// it, on the calling goroutine. report must be safe for concurrent use. It is
// not told of empty or invalid requests, nor of frees of the null Block.
func Observe(r Resource, report func(Call)) Resource {
	if report == nil {
		return orMissing(r)
	}
	return &observer{orMissing(r), report}
}

type observer struct {
	upstream Resource
	report   func(Call)
}

func (o *observer) Space() Space { return o.upstream.Space() }

func (o *observer) Allocate(r Request) (Block, error) {
	if ok, err := r.needed(o.Space()); !ok {
		return Block{}, err
	}
	b, err := o.upstream.Allocate(r)
	if err != nil {
		o.report(Call{AllocateFailed, Block{Size: r.Size, Align: r.Align}, r.Stream, r.Op, err})
		return Block{}, err
	}
	o.report(Call{Allocated, b, r.Stream, r.Op, nil})
	return b, nil
}

func (o *observer) Free(b Block, s Stream) error {
	if b.IsNull() {
		return nil
	}
	o.report(Call{Action: Freeing, Block: b, Stream: s})
	err := o.upstream.Free(b, s)
	if err != nil {
		o.report(Call{Action: FreeFailed, Block: b, Stream: s, Err: err})
	}
	return err
}
