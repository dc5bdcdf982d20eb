package vdb

import (
	"math/bits"

	"github.com/voxtree/voxtree/alloc"
)

// scratch is a block of a resource that is used again and again.
type scratch struct {
	resource alloc.Resource
	op       string
	buffer   alloc.Buffer
}

// get returns size bytes that may hold anything. It ends the use of those it returned before.
func (s *scratch) get(size int) ([]byte, error) {
	if size > s.buffer.Block().Size {
		if err := s.free(); err != nil {
			return nil, err
		}
		larger, err := alloc.NewBuffer(s.resource, alloc.Request{Size: 1 << bits.Len(uint(size-1)), Op: s.op})
		if err != nil {
			return nil, err
		}
		s.buffer = *larger
	}
	return s.buffer.Block().Bytes()[:size], nil
}

func (s *scratch) free() error { return s.buffer.Free(nil) }
