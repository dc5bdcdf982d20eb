package cpu

import (
	"math"

	"github.com/voxtree/voxtree/internal/backend"
)

// window is the taps of a lookup, in a space where they make a dense box.
// Query c reads the places query·c + [low, low+size), and voxel v lies at place
// voxel·v. For a transposed lookup both factors are negative.
type window struct {
	axes [3]windowAxis
	taps int
}

type windowAxis struct{ query, voxel, low, size int64 }

func newWindow(taps backend.Taps) window {
	w := window{taps: 1}
	for i, stride := range taps.Stride {
		a := windowAxis{query: stride, voxel: 1, low: taps.Low[i], size: taps.High[i] - taps.Low[i] + 1}
		if taps.Transposed {
			a.query, a.voxel = -1, -stride
		}
		w.axes[i], w.taps = a, w.taps*int(a.size)
	}
	return w
}

// places is a stretch of one axis of a window's space.
type places struct{ first, size int64 }

// covering returns the places that the queries from least to greatest read.
func (a *windowAxis) covering(least, greatest int32) places {
	p, q := a.query*int64(least), a.query*int64(greatest)
	return places{first: min(p, q) + a.low, size: max(p-q, q-p) + a.size}
}

// voxelsAt returns the least and the greatest voxel that lie at some places.
// The least is greater if there is none.
func (a *windowAxis) voxelsAt(p places) (least, greatest int64) {
	least, greatest = p.first, p.first+p.size-1
	if a.voxel < 0 {
		least, greatest = -divideDown(greatest, -a.voxel), divideDown(-least, -a.voxel)
	}
	return max(least, math.MinInt32), min(greatest, math.MaxInt32)
}

// divideDown returns the floor of n/d, for a positive d.
func divideDown(n, d int64) int64 {
	if d <= 2 {
		return n >> ((d - 1) & 1)
	}
	return n/d + n%d>>63
}
