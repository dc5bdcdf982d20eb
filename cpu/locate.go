package cpu

import (
	"math/bits"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// locator is one goroutine's means to find the voxels of a block in a grid. It
// holds no pointers.
type locator struct {
	kernel.Search
	tiles [knownTiles]knownTile
	brush kernel.Brush
	cutter
}

const knownTiles = 1024

// knownTile remembers a search among root tiles.
type knownTile struct {
	key   uint64
	grid  int // from 1
	upper kernel.Link
}

// hireLocators returns the locators for n rows, and limits j to that many threads.
func (j *job) hireLocators(n, grain int) ([]locator, error) {
	j.threads = j.afford(j.workersFor(n, grain), sizeOf[locator]())
	return takeZeroed[locator](j.scratch, j.threads)
}

// eachBlockOf shares out positions, and passes on each block of them with its
// first row. A position that has no voxel is not flagged, and has some other voxel.
func (j job) eachBlockOf(p backend.Positions, grain int, locators []locator, use func(worker, grid, row int) error) error {
	reader := j.newPointReader(backend.Points{XYZ: p.XYZ})
	return j.eachSpan(p.Offsets, grain, func(worker, grid, from, to int) (err error) {
		var m *layout.Map
		if p.XYZ.Scalar != backend.Int32 {
			m = &p.Maps[grid]
		}
		for ; from < to && err == nil; from += kernel.BlockSize {
			reader.bin(&locators[worker].Block, from, min(to-from, kernel.BlockSize), m)
			err = use(worker, grid, from)
		}
		return err
	})
}

// locate uses up the block, and returns the index of each of its voxels, or -1.
// The grid's first voxel has index base.
func (l *locator) locate(path *kernel.Path, in []backend.Grid, grid, base int) []int64 {
	t, indexes, flags := newTree(in[grid]), l.Index[:l.N], l.Flags
	if len(t.leaves) == 0 {
		blank(indexes)
		return indexes
	}
	l.findLeaves(path, &t, grid)
	path.EndSearch(&l.Search, t.leaves, base)
	eachUnflagged(flags[:], len(indexes), func(i int) { indexes[i] = -1 })
	return indexes
}

func eachUnflagged(flags []uint64, n int, visit func(i int)) {
	for word := 0; 64*word < n; word++ {
		for rest := ^flags[word] & (1<<(n-64*word) - 1); rest != 0; rest &= rest - 1 {
			visit(64*word + bits.TrailingZeros64(rest))
		}
	}
}

// findLeaves begins a search and takes it down to the leaves, in a grid that has some.
func (l *locator) findLeaves(path *kernel.Path, t *tree, grid int) {
	path.BeginSearch(&l.Search)
	l.descend(path, t, grid)
}

// descend links each voxel of the block to its leaf, if it has one.
func (l *locator) descend(path *kernel.Path, t *tree, grid int) {
	if len(t.leaves) == 0 {
		clear(l.Links[:l.N])
		return
	}
	l.findUppers(grid, func(c layout.Coord) kernel.Link {
		return kernel.Link(max(0, t.findTile(layout.RootKey(c))*layout.UpperSize+1))
	})
	path.Descend(&l.Search, t.uppers, t.lowers)
}

// findUppers links each voxel of the block to its upper node, and seldom needs to search.
func (l *locator) findUppers(grid int, search func(layout.Coord) kernel.Link) {
	for i, x := range l.X[:l.N] {
		// Tiles that are near one another, or in a line, get different places.
		tx, ty, tz := uint32(x)>>layout.UpperShift, uint32(l.Y[i])>>layout.UpperShift, uint32(l.Z[i])>>layout.UpperShift
		known, key := &l.tiles[(tx+33*ty+297*tz)%knownTiles], uint64(tx)<<42|uint64(ty)<<21|uint64(tz)
		if known.key != key || known.grid != grid+1 {
			*known = knownTile{key: key, grid: grid + 1, upper: search(l.Voxel(i))}
		}
		l.Links[i] = known.upper
	}
}

func fill[T any](elements []T, value T) {
	done := min(len(elements), 8)
	for i := range elements[:done] {
		elements[i] = value
	}
	for done < len(elements) {
		done += copy(elements[done:], elements[:done])
	}
}
