package cpu

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// pointSource is the source that reads a batch of points twice, and keeps
// nothing of them in between.
type pointSource struct {
	job
	reader  pointReader
	offsets []int
	headers []layout.Header
	workers []worker
	skipped backend.Skipped
}

func (h *host) Build(call *backend.Call, points backend.Points, offsets []int, headers []layout.Header) (backend.Grids, backend.Skipped, error) {
	j := h.begin(call)
	defer j.end()
	src, err := j.newPointSource(points, offsets, headers)
	if err != nil {
		return backend.Grids{}, backend.Skipped{}, err
	}
	grids, err := j.assemble(src, headers)
	return grids, src.skipped, err
}

func (j job) newPointSource(points backend.Points, offsets []int, headers []layout.Header) (p *pointSource, err error) {
	p = &pointSource{job: j, reader: j.newPointReader(points), offsets: offsets, headers: headers}
	p.workers, err = p.hire(p.marks())
	return p, err
}

func (p *pointSource) marks() int { return p.offsets[len(p.headers)] - p.offsets[0] }

func (p *pointSource) mark(t *topology) error {
	err := p.eachBlock(func(w *worker, grid int) error {
		return p.reader.leaves(w, func() error { return t.mark(w, grid) })
	})
	p.skipped = totalSkipped(p.workers)
	return err
}

func (p *pointSource) fill(a *assembly) error {
	if p.reader.points.Footprint == backend.WholeLeaf {
		return a.eachLower(0, func(_ int, l *lower) error {
			leaves := a.leavesOf(l)
			for i := range leaves {
				setWholeLeaf(&leaves[i].Mask)
			}
			return nil
		})
	}
	return p.eachBlock(func(w *worker, grid int) error {
		return p.reader.words(w, func() error {
			leaves, err := a.findLeaves(&w.Block, grid)
			if err == nil {
				w.noteChanges(p.path.SetBits(&w.Block, leaves, w.mostlyNew))
			}
			return err
		})
	})
}

// eachBlock passes on the voxels of the points. No block spans two grids.
func (p *pointSource) eachBlock(use func(w *worker, grid int) error) error {
	return p.eachSpan(p.offsets, grainPoints, func(worker, grid, from, to int) error {
		w := &p.workers[worker]
		return p.reader.read(w, from, to, p.mapOf(grid), func() error { return use(w, grid) })
	})
}

// mapOf returns the map by which a grid's points are binned.
func (p *pointSource) mapOf(grid int) *layout.Map {
	if maps := p.reader.points.Maps; maps != nil {
		return &maps[grid]
	}
	return &p.headers[grid].Map
}
