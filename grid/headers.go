package grid

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// headerCache keeps the headers of recent batches whose members are all alike.
// A training loop asks for the same few again and again, and making them anew
// would cost more than the rest of this package's work on a call.
type headerCache struct {
	mu     sync.Mutex
	recent [8][]layout.Header
	next   int
}

// repeat returns a header for each member, in a slice that must not be written.
func (c *headerCache) repeat(header layout.Header, members int) []layout.Header {
	const mostKept = 4096 // 3 MB
	if members > 1 && members <= mostKept {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, headers := range c.recent {
			if len(headers) >= members && sameBits(&headers[0], &header) {
				return headers[:members]
			}
		}
		headers := slices.Repeat([]layout.Header{header}, members)
		c.recent[c.next], c.next = headers, (c.next+1)%len(c.recent)
		return headers
	}
	return slices.Repeat([]layout.Header{header}, members)
}

// sameBits is == that tells -0 from 0, and is quicker.
func sameBits[T layout.Header | Transform](a, b *T) bool {
	size := int(unsafe.Sizeof(*a))
	return unsafe.String((*byte)(unsafe.Pointer(a)), size) == unsafe.String((*byte)(unsafe.Pointer(b)), size)
}

// headersFrom makes the header of each member from its source. There may be one source for all.
func headersFrom[T layout.Header | Transform](c *headerCache, sources []T, members int, build func(*T) (layout.Header, error)) ([]layout.Header, error) {
	alike := 1
	for alike < len(sources) && sameBits(&sources[0], &sources[alike]) {
		alike++
	}
	if alike == len(sources) {
		header, err := build(&sources[0])
		if err != nil {
			return nil, err
		}
		return c.repeat(header, members), nil
	}
	headers := make([]layout.Header, members)
	for i := range headers {
		var err error
		if headers[i], err = build(&sources[i]); err != nil {
			return nil, inMember(i, members, err)
		}
	}
	return headers, nil
}
