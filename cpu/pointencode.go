package cpu

import (
	"math"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

func (h *host) EncodePoints(call *backend.Call, points, order backend.Array, m *layout.Map, encoding backend.PointEncoding, encoded backend.Array) error {
	if encoding == backend.PointID {
		return h.Copy(call, encoded, order)
	}
	j := h.begin(call)
	defer j.end()
	e := pointEncoder{encoding: encoding, placed: m, linear: *m, isWide: points.Scalar == backend.Float64}
	e.linear.SetTranslation([3]float64{})
	return j.each(order.Rows, grainPoints, func(_, from, to int) error {
		var batch [64][3]float64
		for ; from < to; from += len(batch) {
			end := min(from+len(batch), to)
			rows, gathered := backend.Elements[uint32](order)[from:end], batch[:end-from]
			if e.isWide {
				gatherPoints[float64](gathered, points, rows)
			} else {
				gatherPoints[float32](gathered, points, rows)
			}
			e.encode(gathered, encoded.Slice(from, end))
		}
		return nil
	})
}

// gatherPoints reads up to 64 rows, whose cache misses overlap.
func gatherPoints[T float32 | float64](dst [][3]float64, points backend.Array, rows []uint32) {
	var lines [64]unsafe.Pointer
	all := backend.Elements[T](points)
	for i, row := range rows {
		lines[i] = unsafe.Pointer(&all[int(row)*points.Stride])
	}
	kernel.Prefetch(lines[:len(rows)])
	for i := range dst {
		p := (*[3]T)(lines[i])
		dst[i][0], dst[i][1], dst[i][2] = float64(p[0]), float64(p[1]), float64(p[2])
	}
}

type pointEncoder struct {
	encoding backend.PointEncoding
	placed   *layout.Map
	linear   layout.Map // placed, without its translation
	isWide   bool       // the points were float64
}

// encode overwrites points with the numbers that stand for them, and stores those.
func (e *pointEncoder) encode(points [][3]float64, encoded backend.Array) {
	if e.encoding != backend.World64 && e.encoding != backend.World32 {
		for i := range points {
			e.convert(&points[i])
		}
	}
	switch encoded.Scalar {
	case backend.Float64:
		storePoints[float64](encoded, points)
	case backend.Float32:
		storePoints[float32](encoded, points)
	case backend.Uint16:
		storePoints[uint16](encoded, points)
	default:
		storePoints[uint8](encoded, points)
	}
}

func storePoints[T float64 | float32 | uint16 | uint8](encoded backend.Array, points [][3]float64) {
	dst := backend.Elements[[3]T](encoded)
	for i := range points {
		dst[i][0], dst[i][1], dst[i][2] = T(points[i][0]), T(points[i][1]), T(points[i][2])
	}
}

func (e *pointEncoder) convert(p *[3]float64) {
	if e.encoding == backend.Grid32 {
		*p = widened(e.linear.ToIndex32(narrowDifference(p, widened(e.placed.F32.Translation))))
		return
	}
	if e.isWide {
		*p = e.placed.ToIndex64(*p)
	} else {
		index := e.linear.ToIndex64(widened(narrowDifference(p, e.placed.F64.Translation)))
		*p = widened([3]float32{float32(index[0]), float32(index[1]), float32(index[2])})
	}
	if e.encoding == backend.Grid64 {
		return
	}
	for axis, u := range p {
		switch p[axis] = u - math.Floor(u+0.5); e.encoding {
		case backend.Voxel16:
			p[axis] = math.MaxUint16 * (p[axis] + 0.5)
		case backend.Voxel8:
			p[axis] = math.MaxUint8 * (p[axis] + 0.5)
		default:
		}
	}
}

func narrowDifference(p *[3]float64, origin [3]float64) [3]float32 {
	return [3]float32{float32(p[0] - origin[0]), float32(p[1] - origin[1]), float32(p[2] - origin[2])}
}

func widened(v [3]float32) [3]float64 { return [3]float64{float64(v[0]), float64(v[1]), float64(v[2])} }
