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
	err := p.eachRange(func(w *worker, grid int, rows rowRange) error {
		return p.reader.leaves(w, rows, func() error { return t.mark(w, grid) })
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
	return p.eachRange(func(w *worker, grid int, rows rowRange) error {
		return p.reader.words(w, rows, func() error {
			leaves, err := a.findLeaves(&w.Block, grid)
			if err == nil {
				w.noteChanges(p.path.SetBits(&w.Block, leaves, w.mostlyNew))
			}
			return err
		})
	})
}

// eachRange shares out the rows. No range spans two grids.
func (p *pointSource) eachRange(use func(w *worker, grid int, rows rowRange) error) error {
	return p.eachSpan(p.offsets, grainPoints, func(worker, grid, from, to int) error {
		return use(&p.workers[worker], grid, rowRange{from, to, p.mapOf(grid)})
	})
}

// mapOf returns the map by which a grid's points are binned.
func (p *pointSource) mapOf(grid int) *layout.Map {
	if maps := p.reader.points.Maps; maps != nil {
		return &maps[grid]
	}
	return &p.headers[grid].Map
}
