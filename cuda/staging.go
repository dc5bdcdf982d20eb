package cuda

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda/internal/driver"
	"github.com/voxtree/voxtree/cuda/internal/uncached"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/parallel"
)

// Host memory passes through a ring of pinned slots, so that the CPU fills one
// while the GPU copies another, and the driver never holds a Go pointer.
const (
	stagingSlots    = 3
	stagingSlotSize = 6 << 20
	smallSlotSize   = 64 << 10
	stagingReserve  = (stagingSlots + 1) * stagingSlotSize // one to spare, for the gaps that small slots leave
)

type staging struct {
	memory backend.Memory
	slots  [stagingSlots]slot
	next   int
	crew   parallel.Crew
}

type slot struct {
	block alloc.Block
	// done follows the latest copy. While pending, that copy may not have run.
	done    driver.Event
	pending bool
}

// takeSlot returns the next slot, idle and of at least size bytes.
func (j *job) takeSlot(size int) (*slot, error) {
	s := &j.staging.slots[j.staging.next%stagingSlots]
	j.staging.next++
	if err := backend.First(j.err, j.Context.Err()); err != nil {
		return nil, err
	}
	if err := j.settle(s); err != nil || s.block.Size >= size {
		return s, err
	}
	// Two sizes only, so that the reserve is never cut into useless pieces.
	if size > smallSlotSize {
		size = stagingSlotSize
	}
	j.staging.memory.Release(s.block)
	var err error
	s.block, err = j.staging.memory.Alloc(size)
	return s, err
}

// queued notes that a copy through s has been queued.
func (j *job) queued(s *slot) (err error) {
	s.pending = true
	if s.done == 0 {
		if s.done, err = j.driver.NewEvent(); err != nil {
			return err
		}
	}
	return j.driver.Record(s.done, j.stream)
}

func (j *job) settle(s *slot) error {
	if !s.pending {
		return nil
	}
	var err error
	if s.done == 0 {
		err = j.drain()
	} else {
		err = j.await(s.done)
	}
	s.pending = err != nil
	return err
}

// closeStaging frees the slots. If it cannot wait for a copy, because the call
// is cancelled, the free is ordered behind that copy instead.
func (j *job) closeStaging() (err error) {
	j.staging.crew.Dismiss()
	for i := range j.staging.slots {
		s := &j.staging.slots[i]
		if waited := j.settle(s); waited != nil {
			err, j.staging.memory.Stream = backend.First(err, waited), j.Stream
		}
		err = backend.First(err, j.dropEvent(s))
	}
	return backend.First(err, j.staging.memory.FreeAll())
}

func (j *job) dropEvent(s *slot) (err error) {
	if s.done != 0 {
		err, s.done = j.driver.DestroyEvent(s.done), 0
	}
	return err
}

// piece is the part of an array that fits a slot, and where it starts once packed.
type piece struct {
	backend.Array
	offset uintptr
}

func (p piece) size() int { return p.Rows * p.RowSize() }

func (p piece) in(s *slot) backend.Array { return backend.Packed(s.block, p.Scalar, p.Rows, p.Width) }

// at returns the piece's place in a packed host copy of the whole array.
func (p piece) at(whole backend.Array) backend.Array {
	return backend.Packed(alloc.Block{Host: unsafe.Add(whole.Host, p.offset)}, p.Scalar, p.Rows, p.Width)
}

// pieces cuts a host array up. Rows longer than a slot are cut as bytes.
func pieces(a backend.Array) (cut []piece) {
	rowSize := a.RowSize()
	if perSlot := stagingSlotSize / rowSize; perSlot > 0 {
		for row := 0; row < a.Rows; row += perSlot {
			cut = append(cut, piece{a.Slice(row, min(row+perSlot, a.Rows)), uintptr(row * rowSize)})
		}
		return cut
	}
	for row := range a.Rows {
		for _, p := range pieces(backend.BytesOf(alloc.Block{Host: a.Slice(row, row+1).Host, Size: rowSize})) {
			cut = append(cut, piece{p.Array, p.offset + uintptr(row*rowSize)})
		}
	}
	return cut
}

// upload queues a copy of a host array to packed rows on the device. It is done
// with src when it returns.
func (j *job) upload(to uintptr, src backend.Array) error {
	for _, p := range pieces(src) {
		s, err := j.takeSlot(p.size())
		if err != nil {
			return err
		}
		j.copyOnHost(p.in(s), p.Array, copyToSlot)
		if err := backend.First(j.driver.CopyToDevice(to+p.offset, s.block.Host, p.size(), j.stream), j.queued(s)); err != nil {
			return err
		}
	}
	return nil
}

// download copies packed rows on the device to a host array, and waits for them.
func (j *job) download(dst backend.Array, from uintptr) error {
	cut := pieces(dst)
	var inFlight [stagingSlots]*slot
	const ahead = stagingSlots - 1
	for i := range len(cut) + ahead {
		if i < len(cut) {
			s, err := j.takeSlot(cut[i].size())
			if err != nil {
				return err
			}
			err = j.driver.CopyToHost(s.block.Host, from+cut[i].offset, cut[i].size(), j.stream)
			// Nothing follows a lone copy, so waiting for the stream saves making an event.
			if s.pending = true; len(cut) > 1 || s.done != 0 {
				err = backend.First(err, j.queued(s))
			}
			if err != nil {
				return err
			}
			inFlight[i%stagingSlots] = s
		}
		if arrived := i - ahead; arrived >= 0 {
			s := inFlight[arrived%stagingSlots]
			if err := j.settle(s); err != nil {
				return err
			}
			j.copyOnHost(cut[arrived].Array, cut[arrived].in(s), backend.CopyOnHost)
		}
	}
	return nil
}

// copyOnHost shares a large copy among cores: one cannot keep the bus busy.
func (j *job) copyOnHost(dst, src backend.Array, copyShare func(dst, src backend.Array)) {
	const shareSize, leastShares, mostCopiers = 128 << 10, 3, 12
	shares := max(1, min(src.Rows, src.Rows*src.RowSize()/shareSize))
	var taken atomic.Int64
	j.staging.crew.Run(min(runtime.GOMAXPROCS(0), mostCopiers, shares/leastShares), func(int) {
		for share := int(taken.Add(1)); share <= shares; share = int(taken.Add(1)) {
			from, to := src.Rows*(share-1)/shares, src.Rows*share/shares
			copyShare(dst.Slice(from, to), src.Slice(from, to))
		}
	})
}

// copyToSlot fills packed rows that only the device will read.
func copyToSlot(dst, src backend.Array) {
	if src.Pitch() == src.RowSize() {
		uncached.Copy(backend.Elements[byte](dst), backend.Elements[byte](src))
	} else {
		backend.CopyOnHost(dst, src)
	}
}

// bytesOf returns the memory of values that hold no pointers.
func bytesOf[T any](values ...T) []byte { return layout.BytesOf(values) }

func hostArray(bytes []byte) backend.Array {
	return backend.BytesOf(alloc.Block{Host: unsafe.Pointer(unsafe.SliceData(bytes)), Size: len(bytes)})
}
