package cpu

import (
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
)

func (h *host) Sample(call *backend.Call, f backend.Field, points backend.Positions, how backend.Interpolation, result backend.Array) error {
	j := h.begin(call)
	defer j.end()
	rows, size := table[byte]{backend.Elements[byte](result), result.Pitch()}, result.RowSize()
	return j.eachCells(&f, points, how, func(s *sampler, cells []kernel.Cell, first int) {
		switch {
		case isNearest(how):
		case result.Scalar.IsHalf():
			s.sampleHalves(cells, result.Slice(first, first+len(cells)))
		default:
			s.mixer.Sample(cells, s.over(unsafe.Add(result.Host, first*rows.stride), rows.stride, f.Values.Width))
		}
		// A point with no corner in int32 gets the background as it is, not weighed.
		for i := range cells {
			switch c := &cells[i]; {
			case c.Inside != 0 && !isNearest(how):
			case how == backend.Gradient:
				clear(rows.row(first+i, size))
			default:
				copy(rows.row(first+i, size), unsafe.Slice((*byte)(c.Corners[0]), size))
			}
		}
	})
}
