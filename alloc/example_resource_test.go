package alloc_test

import (
	"fmt"
	"log"

	"github.com/voxtree/voxtree/alloc"
)

// bySize sends large blocks to one resource and the rest to another.
type bySize struct{ small, large alloc.Resource }

func (r bySize) pick(size int) alloc.Resource {
	if size >= 1<<20 {
		return r.large
	}
	return r.small
}

func (r bySize) Space() alloc.Space { return r.small.Space() }

func (r bySize) Allocate(request alloc.Request) (alloc.Block, error) {
	return r.pick(request.Size).Allocate(request)
}

func (r bySize) Free(b alloc.Block, s alloc.Stream) error { return r.pick(b.Size).Free(b, s) }

func ExampleResource() {
	small, large := alloc.NewStats(alloc.Heap()), alloc.NewStats(alloc.Heap())
	r := bySize{small, large}
	for _, size := range []int{100, 2 << 20, 300} {
		b, err := r.Allocate(alloc.Request{Size: size})
		if err == nil {
			err = r.Free(b, nil)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(small.Usage().TotalBlocks, "small,", large.Usage().TotalBlocks, "large")
	// Output: 2 small, 1 large
}
