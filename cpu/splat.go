package cpu

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
)

func (h *host) Splat(call *backend.Call, into backend.Field, points backend.Positions, how backend.Interpolation, values backend.Array) error {
	j := h.begin(call)
	defer j.end()
	const locksPerThread = 64
	locks, err := takeZeroed[paddedMutex](j.scratch, 1<<(bits.Len(uint(j.afford(locksPerThread*j.threads, sizeOf[paddedMutex]())))-1))
	if err != nil {
		return err
	}
	pitch, shift := values.Pitch(), uint(stripeShift+bits.Len(uint(into.Values.Pitch())))
	if j.workersFor(points.XYZ.Rows, cellGrain(&into)) == 1 {
		shift = bits.UintSize - 1 // one stripe
	}
	return j.eachCells(&into, points, how, func(s *sampler, cells []kernel.Cell, first int) {
		for i := 0; i < len(cells) && isNearest(how); i++ {
			cells[i].Shares = [3][2]float64{{1}, {1}, {1}}
		}
		guard := rowGuard{locks: locks, shift: shift}
		if values.Scalar.IsHalf() {
			s.splatHalves(cells, &guard, values.Slice(first, first+len(cells)))
		} else {
			s.splat(cells, &guard, s.over(unsafe.Add(values.Host, first*pitch), pitch, into.Values.Width))
		}
		guard.leave()
	})
}

// rowGuard holds the lock of one stripe of rows at a time. Most corners of a
// point, and of the points after it in a scan, lie in the same one.
type rowGuard struct {
	locks []paddedMutex // a power of two of them
	shift uint
	held  *sync.Mutex
}

func (g *rowGuard) enter(stripe uintptr) {
	if lock := &g.locks[int(stripe)&(len(g.locks)-1)].Mutex; lock != g.held {
		g.leave()
		lock.Lock()
		g.held = lock
	}
}

func (g *rowGuard) leave() {
	if g.held != nil {
		g.held.Unlock()
		g.held = nil
	}
}

// splat uses up the cells.
func (s *sampler) splat(cells []kernel.Cell, guard *rowGuard, samples *kernel.Samples) {
	for i, rows := 0, samples.Rows; i < len(cells); {
		c := &cells[i]
		if c.Active == 0 {
			i++
			continue
		}
		stripe := uintptr(c.Corners[bits.TrailingZeros8(c.Active)%8]) >> guard.shift
		guard.enter(stripe)
		samples.Rows = unsafe.Add(rows, i*samples.Pitch)
		i += s.mixer.Splat(cells[i:], samples, stripe, guard.shift)
	}
}
