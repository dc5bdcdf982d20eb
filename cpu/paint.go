package cpu

import (
	"bytes"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/layout"
)

// maxPatch is the most places in a patch: enough for the queries of a leaf at
// stride 2, and little enough to stay in a near cache.
const maxPatch = 8 << 10

// painter writes the rows of one block of queries that have many taps.
//
// It never looks a tap up. It fills a box of places with -1, and then paints in
// the active voxels of the few leaves under it. For a lone query that box is its
// row. Queries in one leaf share a larger one, the patch, and copy their rows from it.
type painter[T index] struct {
	*window
	*locator
	tree   tree
	path   *kernel.Path
	patch  []T
	rows   []T
	stride int
}

func (p *painter[T]) row(i int) []T { return p.rows[i*p.stride:][:p.taps] }

func (p *painter[T]) writeRows(grid int) {
	haveVoxels := p.Flags
	p.path.FlagLeafRuns(&p.Block)
	starts, from := p.Flags, 0
	if 2*layout.CountBits(starts[:]) > p.N && len(p.tree.leaves) > 0 {
		p.fetchCorners(grid)
	}
	starts[0] &^= 1
	for to := range layout.SetSlots(starts[:]) {
		p.writeRun(from, to)
		from = to
	}
	p.writeRun(from, p.N)
	eachUnflagged(haveVoxels[:], p.N, func(i int) { blank(p.row(i)) })
}

// fetchCorners brings the leaves at two opposite corners of each window into
// the cache, and for a small window those are nearly all. It is only a hint, so
// it does not mind an overflow.
func (p *painter[T]) fetchCorners(grid int) {
	xs, ys, zs, n := p.X, p.Y, p.Z, p.N
	for corner := range int64(2) {
		for axis, column := range [][]int32{p.X[:p.N], p.Y[:p.N], p.Z[:p.N]} {
			a := p.axes[axis]
			for i, c := range column {
				place := a.query*int64(c) + a.low + corner*(a.size-1)
				if a.voxel < 0 {
					place = divideDown(-place, -a.voxel)
				}
				column[i] = int32(place)
			}
		}
		p.findLeaves(p.path, &p.tree, grid)
		p.path.EndSearch(&p.Search, p.tree.leaves, 0)
		p.X, p.Y, p.Z, p.N = xs, ys, zs, n
	}
}

// writeRun writes the rows of queries [from, to), which lie in one leaf.
func (p *painter[T]) writeRun(from, to int) {
	if to-from > 1 {
		box := [3]places{p.axes[0].covering(extremes(p.X[from:to])), p.axes[1].covering(extremes(p.Y[from:to])), p.axes[2].covering(extremes(p.Z[from:to]))}
		volume := float64(box[0].size) * float64(box[1].size) * float64(box[2].size)
		// Painting a row costs about as much as so many more places of a patch.
		const rowCost = 256
		if volume <= float64(to-from)*float64(p.taps+rowCost) {
			if volume > float64(len(p.patch)) {
				p.writeRun(from, (from+to)/2)
				p.writeRun((from+to)/2, to)
				return
			}
			p.paint(p.patch[:int(volume)], &box)
			p.copyRows(from, to, &box)
			return
		}
	}
	var box [3]places
	for i := from; i < to; i++ {
		box[0], box[1], box[2] = p.axes[0].covering(p.X[i], p.X[i]), p.axes[1].covering(p.Y[i], p.Y[i]), p.axes[2].covering(p.Z[i], p.Z[i])
		p.paint(p.row(i), &box)
	}
}

func extremes(column []int32) (least, greatest int32) {
	least, greatest = column[0], column[0]
	for _, c := range column[1:] {
		least, greatest = min(least, c), max(greatest, c)
	}
	return least, greatest
}

// paint sets the canvas to the indexes at a box of places, z fastest.
func (p *painter[T]) paint(canvas []T, box *[3]places) {
	blank(canvas)
	x0, x1 := p.axes[0].voxelsAt(box[0])
	y0, y1 := p.axes[1].voxelsAt(box[1])
	z0, z1 := p.axes[2].voxelsAt(box[2])
	if x0 > x1 || y0 > y1 || z0 > z1 {
		return
	}
	b, element := &p.brush, int64(sizeOf[T]())
	line, plane := box[2].size*element, box[1].size*box[2].size*element
	b.StepX, b.StepY, b.StepZ = p.axes[0].voxel*plane, p.axes[1].voxel*line, p.axes[2].voxel*element
	zero := -box[0].first*plane - box[1].first*line - box[2].first*element
	firstLeaf := uintptr(unsafe.Pointer(unsafe.SliceData(p.tree.leaves)))
	for x := x0; x <= x1; x = x | 7 + 1 {
		words := within(x, x1)
		for y := y0; y <= y1; y = y | 7 + 1 {
			lines, at := firstOfLines(y, y1), zero+x&^7*b.StepX+y&^7*b.StepY
			for z := z0; z <= z1; z = z | 7 + 1 {
				if !p.tree.remembersLower(int32(x), int32(y), int32(z)) {
					p.tree.findLower(int32(x), int32(y), int32(z))
				}
				lower := p.tree.lower
				if lower == nil {
					continue
				}
				if b.N == len(b.Strokes) {
					p.flushBrush(canvas)
				}
				// The next stroke overwrites one that has no leaf.
				slot := lowerSlot(int32(x), int32(y), int32(z)) % layout.LowerSlots
				leaf := int64(uintptr(unsafe.Pointer(lower))-firstLeaf) + lower.Table[slot]
				s := &b.Strokes[b.N]
				s.Leaf, s.At, s.Words, s.Bits = kernel.Link(leaf+1), at+z&^7*b.StepZ, words, lines*within(z, z1)
				b.N += int(lower.ChildMask[slot/64] >> (slot % 64) & 1)
			}
		}
	}
	if b.N > 0 {
		p.flushBrush(canvas)
	}
}

func (p *painter[T]) flushBrush(canvas []T) {
	p.path.Paint(&p.brush, unsafe.Pointer(&canvas[0]), p.tree.leaves)
	p.brush.N = 0
}

// within returns a bit for each coordinate of [first, last] that lies in first's leaf.
func within(first, last int64) uint64 {
	return 2<<(min(last, first|7)&7) - 1<<(first&7)
}

// firstOfLines is within for y, whose bits lie a byte apart.
func firstOfLines(first, last int64) uint64 {
	return (256<<(min(last, first|7)&7*8&63) - 1<<(first&7*8&63)) & 0x0101010101010101
}

// absent is the bytes of many indexes of -1, of either width.
var absent = bytes.Repeat([]byte{0xff}, 2<<10)

func blank[T index](canvas []T) {
	for rest := asBytes(canvas); len(rest) > 0; {
		rest = rest[copy(rest, absent):]
	}
}
