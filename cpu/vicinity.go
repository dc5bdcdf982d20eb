package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// vicinity is a copy of the masks in and around one lower node, in which each
// leaf finds its 26 neighbours without a search or a cache miss.
type vicinity struct {
	cells *kernel.Cells
	masks []layout.Mask
	// sources says where each mask is to be copied from.
	sources []leafPlace
}

// leafPlace is a slot of one of the 27 nodes.
type leafPlace struct{ node, slot uint16 }

// newVicinities returns at least one vicinity on the grids, and at most n.
func (j job) newVicinities(n int, grids []backend.Grid) ([]vicinity, error) {
	masks := 1
	for _, g := range grids {
		masks = max(masks, 1+min(g.Counts.Leaves, len(kernel.Cells{})))
	}
	vicinities := make([]vicinity, j.afford(n, sizeOf[kernel.Cells]()+masks*(sizeOf[layout.Mask]()+sizeOf[leafPlace]())))
	cells, err := take[kernel.Cells](j.scratch, len(vicinities))
	if err != nil {
		return nil, err
	}
	all, err := take[layout.Mask](j.scratch, len(vicinities)*masks)
	if err != nil {
		return nil, err
	}
	sources, err := take[leafPlace](j.scratch, len(vicinities)*masks)
	if err != nil {
		return nil, err
	}
	for i := range vicinities {
		vicinities[i] = vicinity{&cells[i], all[i*masks:][:masks], sources[i*masks:][:masks]}
	}
	return vicinities, nil
}

// facing selects, of the node at offset -1, 0 or 1 on an axis, the leaves that
// a vicinity holds: as words of a child mask for x and y, and bits for y and z.
var facing = [3]struct {
	xFrom, xTo, yFrom, yTo int
	yBits, zBits           uint64
}{
	{15, 16, 3, 4, 0xffff << 48, 0x8000800080008000},
	{0, 16, 0, 4, 1<<64 - 1, 1<<64 - 1},
	{0, 1, 0, 1, 0xffff, 0x0001000100010001},
}

// load moves v to the lower node at origin, which the grid need not have, and
// returns the masks in use. In a sparse grid nearly every read misses the cache,
// so each kind has a loop of its own, in which the misses overlap.
func (v *vicinity) load(g backend.Grid, origin layout.Coord) []layout.Mask {
	const centre = 13
	var nodes [27]*layout.Lower
	t := newTree(g)
	for i := range nodes {
		if x, y, z, ok := moved(&origin, i/9-1, i/3%3-1, i%3-1, layout.LowerShift); ok {
			nodes[i] = t.lowerAt(x, y, z)
		}
	}
	fetchFacing(&nodes)
	clear(v.cells[:])
	v.masks[0] = layout.Mask{}

	n := 1
	if nodes[centre] != nil {
		n = v.list(n, nodes[centre], centre)
		leaves := unsafe.Slice(childOf(nodes[centre], uint32(v.sources[1].slot)), n-1)
		for i := range leaves {
			v.masks[1+i] = leaves[i].Mask
		}
	}
	inside := n
	for i, l := range &nodes {
		if l != nil && i != centre {
			n = v.list(n, l, i)
		}
	}
	for i, from := range v.sources[inside:n] {
		v.masks[inside+i] = childOf(nodes[from.node], uint32(from.slot)).Mask
	}
	return v.masks[:n]
}

// fetchFacing prefetches the child masks of the nodes that a walk in order has not met yet.
func fetchFacing(nodes *[27]*layout.Lower) {
	var lines [27 * 9]unsafe.Pointer
	n := 0
	for i, l := range nodes {
		for x := facing[i/9].xFrom; l != nil && i > 13 && x < facing[i/9].xTo; x += 2 {
			// Naming the field would read the node, to check for nil.
			lines[n] = unsafe.Add(unsafe.Pointer(l), int(unsafe.Offsetof(l.ChildMask))+32*x)
			n++
		}
	}
	kernel.Prefetch(lines[:n])
}

// list numbers, from n on, the leaves of one of the 27 nodes that lie in v.
func (v *vicinity) list(n int, l *layout.Lower, node int) int {
	dx, dy, dz := node/9-1, node/3%3-1, node%3-1
	xs, ys := &facing[dx+1], &facing[dy+1]
	wanted := ys.yBits & facing[dz+1].zBits
	for x := xs.xFrom; x < xs.xTo; x++ {
		for word := 4*x + ys.yFrom; word < 4*x+ys.yTo; word++ {
			for rest := l.ChildMask[word&63] & wanted; rest != 0; rest &= rest - 1 {
				slot := 64*word + bits.TrailingZeros64(rest)
				v.cells[kernel.CellOf(slot, dx, dy, dz)], v.sources[n] = uint16(n), leafPlace{uint16(node), uint16(slot)}
				n++
			}
		}
	}
	return n
}

// moved returns origin plus an offset in nodes of 1<<shift voxels a side, and
// whether that lies in int32.
func moved(origin *layout.Coord, dx, dy, dz, shift int) (x, y, z int32, ok bool) {
	wideX, wideY, wideZ := int64(origin[0])+int64(dx)<<shift, int64(origin[1])+int64(dy)<<shift, int64(origin[2])+int64(dz)<<shift
	x, y, z = int32(wideX), int32(wideY), int32(wideZ)
	return x, y, z, int64(x) == wideX && int64(y) == wideY && int64(z) == wideZ
}
