package solid

import (
	"errors"
	"sync/atomic"

	"github.com/voxtree/voxtree/internal/winding"
)

// A surface turns from exposed to buried only where another face or a lid meets it. So a
// stretch of faces that nothing meets takes one probe, however many voxels it covers.

const (
	// gap is how near another face may come, in voxels: a few times as far as a probe reaches.
	gap = 4 * clearance
	// Probes cost by area. So many square voxels cost as much as the search for what meets a
	// face, and that gives up after so much work for each, as it may in a fan of long triangles.
	areaPerFace, workPerArea = 16, 12
)

// The standing of a face says what is known of it.
const (
	alone   uint32 = iota // nothing meets it
	inDoubt               // it needs probes
	inTheOpen
)

var errTangled = errors.New("too many faces lie near each other")

// findOpenFaces gives the standing inTheOpen to faces that are surely exposed, if that is cheaper than probes.
func (f *finder) findOpenFaces() error {
	if f.area < areaPerFace*float64(len(f.faces.rows)) {
		return nil
	}
	if err := f.findDoubts(); errors.Is(err, errTangled) {
		return nil
	} else if err != nil {
		return err
	}
	var order list[uint32]
	var stretches list[stretch]
	defer order.release(f.Memory)
	defer stretches.release(f.Memory)
	err := order.reserve(f.Memory, len(f.faces.rows))
	for i := 0; i < len(f.faces.rows) && err == nil; i++ {
		if own := &f.faces.rows[i]; own.standing == alone && !own.isCollapsed() {
			from := len(order.rows)
			order.rows = f.spread(order.rows, uint32(i))
			err = stretches.add(f.Memory, stretch{from, len(order.rows)})
		}
	}
	if err != nil {
		return err
	}
	return f.each(len(stretches.rows), 64, func(from, to int) error {
		for _, s := range stretches.rows[from:to] {
			f.judge(order.rows[s.from:s.to])
		}
		return nil
	})
}

type stretch struct{ from, to int }

// findDoubts finds the faces that another face or a lid may meet.
func (f *finder) findDoubts() error {
	const branchesForLids = 256
	doubt := func(w *winding.Face) { atomic.StoreUint32(&f.faces.rows[w.Source].standing, inDoubt) }
	var work atomic.Int64
	err := f.each(len(f.tree.Nodes)-1, 64, func(from, to int) (err error) {
		const worthALook = 64 << 10
		for node, own := from, 0; node < to && err == nil; node++ {
			if own += f.tree.Touches(node, gap, func(a, b *winding.Face) { doubt(a); doubt(b) }); own < worthALook && node < to-1 {
				continue
			}
			if float64(work.Add(int64(own))) > workPerArea*f.area {
				return errTangled
			}
			own, err = 0, f.Context.Err()
		}
		return err
	})
	if err != nil || len(f.tree.Rim) == 0 {
		return err
	}
	branches := f.tree.Branches(len(f.tree.Faces) / branchesForLids)
	return f.each(len(branches), 1, func(i, _ int) error {
		f.tree.NearLids(branches[i], gap, doubt)
		return nil
	})
}

// spread appends the stretch of a face, which is in doubt until it is judged.
func (f *finder) spread(order []uint32, first uint32) []uint32 {
	faces, done := f.faces.rows, len(order)
	faces[first].standing = inDoubt
	for order = append(order, first); done < len(order); done++ {
		for _, next := range &faces[order[done]].neighbours {
			if faces[next].standing == alone {
				faces[next].standing, order = inDoubt, append(order, next)
			}
		}
	}
	return order
}

// judge probes the largest face of a stretch.
func (f *finder) judge(stretch []uint32) {
	largest, most := &f.triangles.rows[stretch[0]], 0.0
	for _, i := range stretch {
		if normal := f.triangles.rows[i].Normal(); normal.Dot(normal) > most {
			largest, most = &f.triangles.rows[i], normal.Dot(normal)
		}
	}
	if f.exposureAt(largest.Centroid(), liftOf(largest)) == exposed {
		for _, i := range stretch {
			f.faces.rows[i].standing = inTheOpen
		}
	}
}
