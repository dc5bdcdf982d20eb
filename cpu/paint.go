package cpu

import (
	"bytes"
	"math/bits"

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
	base   int // the index of the grid's first voxel
	patch  []T
	rows   []T
	stride int
}

func (p *painter[T]) row(i int) []T { return p.rows[i*p.stride:][:p.taps] }

func (p *painter[T]) writeRows(grid int) {
	runs := p.findRuns()
	if 2*runs > p.N && len(p.tree.leaves) > 0 {
		p.fetchCorners(grid)
		runs = p.findRuns()
	}
	end := p.N
	for run, from := 1, 0; run <= runs; run++ {
		to := end
		if run < runs {
			to = int(p.firsts[run])
		}
		p.writeRun(from, to)
		from = to
	}
	p.eachUnflagged(func(i int) { fill(p.row(i), -1) })
}

// fetchCorners brings the leaves at two opposite corners of each window into
// the cache, and for a small window those are nearly all. It is only a hint, so
// it does not mind an overflow.
func (p *painter[T]) fetchCorners(grid int) {
	xs, ys, zs := p.X, p.Y, p.Z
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
		p.findLeaves(&p.tree, grid)
		p.X, p.Y, p.Z = xs, ys, zs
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

// brush says where in a canvas the voxels go. Its products may wrap, since
// their sums for a voxel on the canvas do not.
type brush struct{ stepX, stepY, stepZ, base int64 }

// paint sets the canvas to the indexes at a box of places, z fastest.
func (p *painter[T]) paint(canvas []T, box *[3]places) {
	blank(canvas)
	x0, x1 := p.axes[0].voxelsAt(box[0])
	y0, y1 := p.axes[1].voxelsAt(box[1])
	z0, z1 := p.axes[2].voxelsAt(box[2])
	if x0 > x1 || y0 > y1 || z0 > z1 {
		return
	}
	line, plane := box[2].size, box[1].size*box[2].size
	b := brush{stepX: p.axes[0].voxel * plane, stepY: p.axes[1].voxel * line, stepZ: p.axes[2].voxel, base: int64(p.base)}
	zero := -box[0].first*plane - box[1].first*line - box[2].first
	for x := x0; x <= x1; x = x | 7 + 1 {
		for y := y0; y <= y1; y = y | 7 + 1 {
			const everyLine = 0x0101010101010101
			lines := uint64(everyLine) << (y & 7 * 8) & (everyLine >> ((7 - min(y1-y&^7, 7)) & 7 * 8))
			for z := z0; z <= z1; z = z | 7 + 1 {
				if leaf := p.tree.leafAt(int32(x), int32(y), int32(z)); leaf != nil {
					along := uint64(0xff) << (z & 7) & (0xff >> ((7 - min(z1-z&^7, 7)) & 7))
					at := zero + x*b.stepX + y&^7*b.stepY + z&^7*b.stepZ
					paintLeaf(canvas, &b, at, leaf, int32(x&7), int32(min(x1-x&^7, 7)), lines*along)
				}
			}
		}
	}
}

// paintLeaf paints the wanted voxels of words [x, last]. Bit 0 of word x belongs at place at.
func paintLeaf[T index](canvas []T, b *brush, at int64, leaf *layout.Leaf, x, last int32, wanted uint64) {
	for ; x <= last; x, at = x+1, at+b.stepX {
		word := leaf.Mask[x&7]
		if word&wanted == 0 {
			continue
		}
		first := b.base + int64(wordStart(leaf, x))
		for rest := word & wanted; rest != 0; rest &= rest - 1 {
			bit := int64(bits.TrailingZeros64(rest))
			canvas[at+bit>>3*b.stepY+bit&7*b.stepZ] = T(first + int64(bits.OnesCount64(word&^rest&(rest-1))))
		}
	}
}

// copyRows cuts the windows of queries [from, to) out of the patch.
func (p *painter[T]) copyRows(from, to int, box *[3]places) {
	ax, ay, az := &p.axes[0], &p.axes[1], &p.axes[2]
	line, plane := int(box[2].size), int(box[1].size*box[2].size)
	zero := int(ax.low-box[0].first)*plane + int(ay.low-box[1].first)*line + int(az.low-box[2].first)
	stepX, stepY, stepZ := int(ax.query)*plane, int(ay.query)*line, int(az.query)
	size := [3]int{int(ax.size), int(ay.size), int(az.size)}
	for i := from; i < to; i++ {
		corner := p.patch[zero+int(p.X[i])*stepX+int(p.Y[i])*stepY+int(p.Z[i])*stepZ:]
		if size == [3]int{3, 3, 3} {
			copyCube3((*[27]T)(p.row(i)), corner, line, plane)
		} else {
			copyBox(p.row(i), corner, &size, line, plane)
		}
	}
}

func copyBox[T index](row, patch []T, size *[3]int, line, plane int) {
	for x := range size[0] {
		for y := range size[1] {
			row = row[copy(row, patch[x*plane+y*line:][:size[2]]):]
		}
	}
}

// copyCube3 is copyBox for the commonest kernel.
func copyCube3[T index](row *[27]T, patch []T, line, plane int) {
	for x := 0; x < 27; x += 9 {
		at := x / 9 * plane
		a, b, c := *(*[3]T)(patch[at:]), *(*[3]T)(patch[at+line:]), *(*[3]T)(patch[at+2*line:])
		*(*[3]T)(row[x:]), *(*[3]T)(row[x+3:]), *(*[3]T)(row[x+6:]) = a, b, c
	}
}

// absent is the bytes of many indexes of -1, of either width.
var absent = bytes.Repeat([]byte{0xff}, 2<<10)

func blank[T index](canvas []T) {
	for rest := asBytes(canvas); len(rest) > 0; {
		rest = rest[copy(rest, absent):]
	}
}
