package cpu

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

const (
	// grainCells is small, since a cell may hold any number of triangles.
	grainCells = 8
	// leafRadius is the distance from a leaf's centre to its farthest voxel.
	leafRadius = 3.5 * kernel.Sqrt3
	// In a band wider than this, it pays to find a leaf's nearest triangle first.
	wideBand = 8
	// A leaf near so many facets is crowded, and the rest of them are cut into shares.
	crowdedFacets, crowdShares = 4096, 16
	// With so many facets for each leaf, its squares take no more room than they do, and are dear to find twice.
	denseFacets = 8
)

// bandJob finds a band by halving cubes of space down to leaves, so its work is
// shared out by leaves and not by triangles, whatever their sizes.
type bandJob struct {
	job
	*facetTree
	width, reach float64
	rulers       []ruler        // for each worker
	cells        []layout.Coord // of eight leaves each, which hold the band
	// kept has the squares of those leaves, or is nil if they are to be measured again.
	kept    []kernel.Squares
	merging sync.Mutex // of what the shares of a leaf have found
}

// ruler is what a goroutine needs to measure a leaf.
type ruler struct {
	squares kernel.Squares
	sweep   kernel.Sweep
	query   query
	mask    layout.Mask
	_       [64]byte // keeps the next out of this one's cache lines
}

var unmeasured = func() (squares kernel.Squares) {
	for i := range squares {
		squares[i] = math.MaxFloat32
	}
	return squares
}()

func (h *host) HostThreads() int { return min(h.threads, maxThreads) }

func (h *host) Band(call *backend.Call, mesh *backend.Mesh, header layout.Header) (band backend.Band, err error) {
	b := &bandJob{job: h.begin(call), width: mesh.Width, reach: mesh.Reach()}
	defer b.end()
	if err := b.Stage("triangles"); err != nil {
		return band, err
	}
	if b.facetTree, err = b.newFacetTree(mesh); err != nil {
		return band, err
	}
	if b.rulers, err = take[ruler](b.scratch, b.threads); err != nil {
		return band, err
	}
	band.Skipped = b.skipped
	if band.Grids, err = b.build(header, mesh.DistanceUnit != 0); err != nil || mesh.DistanceUnit == 0 {
		return band, err
	}
	band.Voxels = int(layout.At[layout.Header](band.Grids.Block.Bytes(), 0).Voxels)
	if band.DistanceBlock, err = b.Alloc(band.Distances().Span()); err != nil {
		return band, err
	}
	return band, b.writeDistances(&band, mesh.DistanceUnit)
}

// cube is a cell of space.
type cube struct {
	layout.Box
	centre [3]float64
	half   float64
}

// partOf returns one of the eight cubes of 1<<shift voxels a side that make up the cell at origin.
func partOf(origin *layout.Coord, part, shift int) (c cube) {
	c.half = float64(int64(1)<<shift-1) / 2
	for axis := range origin {
		c.Min[axis] = origin[axis] + int32(part>>(2-axis)&1)<<shift
		c.Max[axis], c.centre[axis] = c.Min[axis]+(int32(1)<<shift-1), float64(c.Min[axis])+c.half
	}
	return c
}

// findCells returns cells of eight leaves each, which hold the band.
func (b *bandJob) findCells() (cells []layout.Coord, err error) {
	if b.box.IsEmpty() {
		return nil, nil
	}
	top, shift := backend.TopCell(b.box)
	for cells = []layout.Coord{top}; shift > layout.LeafShift+1 && err == nil; shift-- {
		if err = b.ForeseeBand(backend.Cells{Count: len(cells), Shift: shift}, b.area, b.width); err == nil {
			cells, err = b.halve(cells, shift-1)
		}
	}
	return cells, err
}

// halve replaces cells by those of their parts that the band may meet.
func (b *bandJob) halve(cells []layout.Coord, shift int) ([]layout.Coord, error) {
	kept, err := takeZeroed[uint8](b.scratch, len(cells))
	if err != nil {
		return nil, err
	}
	defer giveBack(b.scratch, kept)
	defer giveBack(b.scratch, cells)
	err = b.each(len(cells), 8*grainCells, func(_, from, to int) error {
		for i := 8 * from; i < 8*to; i++ {
			c := query{cube: partOf(&cells[i/8], i%8, shift)}
			if b.search(&c, func(facet int) bool {
				_, near := b.facets[facet].Near(&c.centre, c.half, b.reach)
				return near
			}) {
				kept[i/8] |= 1 << (i % 8)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	count := 0
	for _, parts := range kept {
		count += bits.OnesCount8(parts)
	}
	halved, err := take[layout.Coord](b.scratch, count)
	for i, at := 0, 0; at < len(halved); i++ {
		for parts := kept[i]; parts != 0; parts, at = parts&(parts-1), at+1 {
			halved[at] = partOf(&cells[i], bits.TrailingZeros8(parts), shift).Min
		}
	}
	return halved, err
}

func (b *bandJob) build(header layout.Header, wantsDistances bool) (grids backend.Grids, err error) {
	if err := b.Stage("band"); err != nil {
		return backend.Grids{}, err
	}
	if b.cells, err = b.findCells(); err != nil {
		return backend.Grids{}, err
	}
	leaves := 8 * len(b.cells)
	if wantsDistances && b.width <= wideBand && denseFacets*leaves <= len(b.facets) && b.afford(leaves, sizeOf[kernel.Squares]()) == leaves {
		b.kept, _ = take[kernel.Squares](b.scratch, leaves)
	}
	origins, _ := take[int32](b.scratch, 3*leaves)
	masks, err := take[uint64](b.scratch, 8*leaves) // which repeats a refusal
	if err != nil {
		return backend.Grids{}, err
	}
	defer giveBack(b.scratch, origins)
	defer giveBack(b.scratch, masks)
	list := &leafList{job: b.job, offsets: []int{0, leaves}, origins: origins, originStride: 3, masks: masks, maskStride: 8}
	err = b.eachLeaf(leaves, b.leafOfCells, func(i int, q *query, r *ruler) {
		origin, mask := list.row(i)
		if q.mask == 0 {
			*origin = q.Min
			if measured := b.findMask(mask, q, r); b.kept != nil && measured {
				b.kept[i] = r.squares
			} else if b.kept != nil {
				b.kept[i] = unmeasured
			}
			return
		}
		if b.findMask(&r.mask, q, r) && b.kept != nil {
			b.lower(&b.kept[i], &r.squares)
		}
		for x, word := range &r.mask {
			atomic.OrUint64(&mask[x], word)
		}
	})
	if err != nil {
		return backend.Grids{}, err
	}
	return b.assemble(list, []layout.Header{header})
}

func (b *bandJob) leafOfCells(i int) cube { return partOf(&b.cells[i/8], i%8, layout.LeafShift) }

func (b *bandJob) lower(squares, to *kernel.Squares) {
	b.merging.Lock()
	defer b.merging.Unlock()
	for slot, square := range to {
		if square < squares[slot] {
			squares[slot] = square
		}
	}
}

// eachLeaf calls do with a query for each leaf. If that gives up, it calls do again for
// each share of the facets that are left, with a mask and on any threads.
func (b *bandJob) eachLeaf(leaves int, cubeOf func(leaf int) cube, do func(leaf int, q *query, r *ruler)) error {
	type crowd struct{ leaf, rest int }
	crowded, err := take[crowd](b.scratch, leaves)
	if err != nil {
		return err
	}
	defer giveBack(b.scratch, crowded)
	var count atomic.Int64
	err = b.each(leaves, 4*grainCells, func(worker, from, to int) error {
		r := &b.rulers[worker]
		for i := from; i < to; i++ {
			r.query = query{cube: cubeOf(i), patience: crowdedFacets}
			if do(i, &r.query, r); r.query.gaveUp {
				crowded[count.Add(1)-1] = crowd{i, r.query.rest}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.each(int(count.Load())*crowdShares, 1, func(worker, from, to int) error {
		r := &b.rulers[worker]
		for i := from; i < to; i++ {
			c := crowded[i/crowdShares]
			r.query = query{cube: cubeOf(c.leaf), first: c.rest, mask: crowdShares - 1, own: i % crowdShares}
			do(c.leaf, &r.query, r)
		}
		return nil
	})
}

// findMask reports whether it has left the squares of the leaf in the ruler.
func (b *bandJob) findMask(mask *layout.Mask, leaf *query, r *ruler) (measured bool) {
	swallowed := b.width - (b.reach - b.width) - leafRadius
	switch nearest := b.nearest(leaf, swallowed); {
	case nearest <= swallowed:
		for x := range mask {
			mask[x] = math.MaxUint64
		}
	case b.measure(leaf, nearest, r):
		b.path.Within(mask, &r.squares, float32(b.width*b.width))
		return true
	default:
		*mask = layout.Mask{}
	}
	return false
}

// nearest bounds the distance from a leaf's centre to the mesh, and stops looking at enough.
func (b *bandJob) nearest(leaf *query, enough float64) float64 {
	least := math.MaxFloat64
	if b.width > wideBand {
		b.search(leaf, func(facet int) bool {
			if square, near := b.facets[facet].Near(&leaf.centre, leaf.half, b.reach); near && square < least {
				least = square
			}
			return math.Sqrt(least) <= enough
		})
		leaf.rest = 0 // if it gave up, none has been measured
	}
	return math.Sqrt(least)
}

// measure gives the ruler the squares of a leaf's voxels in the band, unless no triangle is near.
func (b *bandJob) measure(leaf *query, nearest float64, r *ruler) (measured bool) {
	reach := min(b.reach, nearest+leafRadius+(b.reach-b.width))
	b.search(leaf, func(facet int) bool {
		if _, near := b.facets[facet].Near(&leaf.centre, leaf.half, reach); near {
			if !measured {
				r.squares, measured = unmeasured, true
			}
			b.path.Sweep(&r.squares, &r.sweep, &b.facets[facet], &leaf.Min, &b.levels[0][facet])
		}
		return false
	})
	return measured
}

// writeDistances measures the leaves again unless their squares were kept, which takes 2 KB for each.
func (b *bandJob) writeDistances(band *backend.Band, unit float32) error {
	if err := b.Stage("distances"); err != nil {
		return err
	}
	leaves, distances := leavesOf(band.Grid()), backend.Elements[float32](band.Distances())
	write := func(leaf *layout.Leaf, squares *kernel.Squares, ifLess bool) {
		at := leaf.First - 1
		for slot := range layout.SetSlots(leaf.Mask[:]) {
			if distance := float32(math.Sqrt(float64(squares[slot]))) * unit; !ifLess || distance < distances[at] {
				distances[at] = distance
			}
			at++
		}
	}
	if b.kept != nil {
		return b.each(len(b.kept), 32*grainCells, func(_, from, to int) error {
			t := newTree(band.Grid())
			for i := from; i < to; i++ {
				origin := b.leafOfCells(i).Min
				if leaf := t.leafAt(origin[0], origin[1], origin[2]); leaf != nil {
					write(leaf, &b.kept[i], false)
				}
			}
			return nil
		})
	}
	cubeOf := func(i int) cube {
		origin := originOf(&leaves[i])
		return partOf(&origin, 0, layout.LeafShift)
	}
	return b.eachLeaf(len(leaves), cubeOf, func(i int, q *query, r *ruler) {
		measured, isShare := b.measure(q, b.nearest(q, 0), r), q.mask != 0
		switch {
		case measured && isShare:
			b.merging.Lock()
			defer b.merging.Unlock()
		case isShare:
			return
		case !measured:
			r.squares = unmeasured
		}
		write(&leaves[i], &r.squares, isShare)
	})
}
