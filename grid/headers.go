package grid

import (
	"slices"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// sameBits is == that tells -0 from 0, and is quicker.
func sameBits[T layout.Header | Transform](a, b *T) bool {
	size := int(unsafe.Sizeof(*a))
	return unsafe.String((*byte)(unsafe.Pointer(a)), size) == unsafe.String((*byte)(unsafe.Pointer(b)), size)
}

// headersFrom makes the header of each member from its source. There may be one source for all.
func headersFrom[T layout.Header | Transform](sources []T, members int, build func(*T) (layout.Header, error)) ([]layout.Header, error) {
	alike := 1
	for alike < len(sources) && sameBits(&sources[0], &sources[alike]) {
		alike++
	}
	if alike == len(sources) {
		header, err := build(&sources[0])
		if err != nil {
			return nil, err
		}
		return slices.Repeat([]layout.Header{header}, members), nil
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
