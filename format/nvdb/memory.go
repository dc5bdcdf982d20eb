package nvdb

import (
	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/internal/backend"
)

const (
	// trustedSize is the most that is taken on a header's word alone.
	trustedSize = 256 << 10
	// Each later buffer is at most this many times what has really arrived.
	growthFactor = 4
)

// load returns a buffer of the next size bytes. If the source cannot vouch for
// that many, the buffer grows as they arrive, so a false size costs little.
func (s *source) load(resource alloc.Resource, size int) (*alloc.Buffer, error) {
	capacity := size
	if s.length == gridread.UnknownLength {
		capacity = nextCapacity(0, size)
	} else if left := s.length - s.position; int64(size) > left {
		return nil, gridread.Truncatedf("%d of the grid's %d bytes are there", left, size)
	}
	for buffer := new(alloc.Buffer); ; capacity = nextCapacity(capacity, size) {
		larger, err := alloc.NewBuffer(resource, alloc.Request{Size: capacity, Op: "read"})
		if err != nil {
			return nil, backend.First(err, buffer.Free(nil))
		}
		filled := copy(larger.Block().Bytes(), buffer.Block().Bytes())
		if err = buffer.Free(nil); err == nil {
			err = s.read(larger.Block().Bytes()[filled:], "the grid's bytes")
		}
		if err != nil {
			return nil, backend.First(err, larger.Free(nil))
		}
		if buffer = larger; capacity == size {
			return buffer, nil
		}
	}
}

// nextCapacity counts down from size, so that the last step is a full one: the
// old buffer then adds only a quarter to the peak.
func nextCapacity(filled, size int) int {
	for size > trustedSize && (size-1)/growthFactor >= filled {
		size = (size-1)/growthFactor + 1
	}
	return size
}
