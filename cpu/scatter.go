package cpu

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
)

// A stripe of 1<<stripeShift voxels has one lock. Even at a bit for each voxel,
// it fills a cache line.
const stripeShift = 9

// tray is the pairs that a worker has gathered for the stripes of one lock.
type tray struct {
	n     int
	pairs [251]pair
	_     [8]byte // fills an odd number of cache lines
}

type paddedMutex struct {
	sync.Mutex
	_ [56]byte
}

// scatterer lets all workers change one set of totals. As with a post, they
// sort their changes by lock, and make them in batches.
type scatterer struct {
	add    func(pairs []pair)
	totals table[byte]
	locks  []paddedMutex // a power of two of them
	trays  []tray        // by worker, then lock
}

// scatter passes to add each position that lies in a voxel of its grid, paired
// with that voxel's row in the batch. Calls that overlap share no stripe.
func (j job) scatter(in []backend.Grid, positions backend.Positions, totals backend.Array, add func(pairs []pair)) error {
	rows, locks := positions.XYZ.Rows, 1
	if threads := min(j.workersFor(rows, grainPoints), maxShards); threads > 1 {
		locks = 1 << (bits.Len(uint(j.afford(min(shardsPerThread*threads, maxShards), threads*sizeOf[tray]()))) - 1)
	}
	j.threads = min(j.threads, locks)
	locators, err := j.hireLocators(rows, grainPoints)
	if err != nil {
		return err
	}
	s := scatterer{add: add, totals: table[byte]{backend.Elements[byte](totals), totals.Pitch()}, locks: make([]paddedMutex, locks)}
	if s.trays, err = take[tray](j.scratch, len(locators)*locks); err != nil {
		return err
	}
	for i := range s.trays {
		s.trays[i].n = 0
	}
	bases := offsetsOf(in, voxelCount)
	err = j.eachBlockOf(positions, grainPoints, locators, func(worker, grid, row int) error {
		s.send(s.trays[worker*locks:][:locks], locators[worker].locate(j.path, in, grid, bases[grid]), row)
		return nil
	})
	if err != nil {
		return err
	}
	return j.each(locks, 1, func(_, lock, _ int) error {
		for i := lock; i < len(s.trays); i += locks {
			s.empty(&s.trays[i])
		}
		return nil
	})
}

func (s *scatterer) send(trays []tray, voxels []int64, firstRow int) {
	for i, voxel := range voxels {
		lock := int(voxel>>stripeShift) & (len(trays) - 1)
		t := &trays[lock]
		t.pairs[t.n] = pair{To: int(voxel), From: firstRow + i}
		// The next pair overwrites one that has no voxel.
		if t.n += int(uint64(^voxel) >> 63); t.n < len(t.pairs)/2 {
			continue
		}
		// Waiting for a busy lock is put off for as long as there is room.
		if mu := &s.locks[lock]; mu.TryLock() {
			s.empty(t)
			mu.Unlock()
		} else if t.n == len(t.pairs) {
			mu.Lock()
			s.empty(t)
			mu.Unlock()
		}
	}
}

func (s *scatterer) empty(t *tray) {
	var lines [len(t.pairs)]unsafe.Pointer
	for i, p := range t.pairs[:t.n] {
		lines[i] = unsafe.Pointer(&s.totals.elements[p.To*s.totals.stride])
	}
	kernel.Prefetch(lines[:t.n])
	s.add(t.pairs[:t.n])
	t.n = 0
}
