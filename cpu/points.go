package cpu

import (
	"slices"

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
		w.merge(p.path.MergeLeaves)
		return t.mark(w, grid)
	})
	p.skipped = totalSkipped(p.workers)
	return err
}

func (p *pointSource) fill(a *assembly) error {
	return p.eachBlock(func(w *worker, grid int) error {
		p.path.VoxelBits(&w.Block)
		w.merge(p.path.MergeWords)
		leaves, err := a.findLeaves(&w.Block, grid)
		if err == nil {
			w.noteChanges(p.path.SetBits(&w.Block, leaves, w.mostlyNew))
		}
		return err
	})
}

// eachBlock shares out rows, not grids, so that the sizes of a batch's members
// do not matter. No block spans two grids.
func (p *pointSource) eachBlock(use func(w *worker, grid int) error) error {
	return p.each(p.marks(), grainPoints, func(worker, from, to int) (err error) {
		w := &p.workers[worker]
		from, to = from+p.offsets[0], to+p.offsets[0]
		next, _ := slices.BinarySearch(p.offsets, from+1)
		for grid := next - 1; from < to && err == nil; grid++ {
			end := min(to, p.offsets[grid+1])
			err = p.reader.read(w, from, end, &p.headers[grid].Map, func() error { return use(w, grid) })
			from = end
		}
		return err
	})
}
