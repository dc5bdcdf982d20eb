package model

// Index gives each voxel of a set its position in the order, plus a base.
type Index map[Voxel]int

// Index numbers the voxels from base on.
func (s Set) Index(base int) Index {
	index := make(Index, len(s))
	for rank, v := range s.Sorted() {
		index[v] = base + rank
	}
	return index
}

func (x Index) at(w wide) int {
	if v, ok := narrow(w); ok {
		if index, active := x[v]; active {
			return index
		}
	}
	return -1
}

// OfPoints returns the index of each row's voxel, and -1 if there is none.
func (x Index) OfPoints(p Points, m Map) []int {
	indexes := make([]int, len(p.Rows))
	for i, row := range p.Rows {
		indexes[i] = -1
		if v, ok := p.Kind.voxelOf(row, &m); ok {
			indexes[i] = x.at(widen(v))
		}
	}
	return indexes
}

// Neighbors returns, for each voxel c, the indexes of (c << shift) + [-radius, radius]³.
func (x Index) Neighbors(voxels []Voxel, radius, shift int) []int {
	edge, stride := 2*radius+1, 1<<shift
	return x.KernelMap(voxels, Extent{edge, edge, edge}, Extent{stride, stride, stride})
}

func tapsOf(kernel Extent) []wide {
	var low, high wide
	for axis, k := range kernel {
		below, above := taps(k)
		low[axis], high[axis] = -below, above
	}
	return offsets(low, high)
}

// KernelMap returns, for each voxel c and each tap, the index of stride·c + tap.
func (x Index) KernelMap(voxels []Voxel, kernel, stride Extent) (indexes []int) {
	all := tapsOf(kernel)
	for _, c := range voxels {
		for _, w := range all {
			for axis := range w {
				w[axis] += int64(stride[axis]) * int64(c[axis])
			}
			indexes = append(indexes, x.at(w))
		}
	}
	return indexes
}

// TransposedKernelMap returns, for each voxel i and each tap, the index of the c
// with stride·c + tap = i.
func (x Index) TransposedKernelMap(voxels []Voxel, kernel, stride Extent) (indexes []int) {
	all := tapsOf(kernel)
	for _, i := range voxels {
		for _, tap := range all {
			var c, rest wide
			for axis := range c {
				n := int64(i[axis]) - tap[axis]
				c[axis], rest[axis] = n/int64(stride[axis]), n%int64(stride[axis])
			}
			index := -1
			if rest == (wide{}) {
				index = x.at(c)
			}
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// Leaf is a cube of 8³ voxels, and a bit for each.
type Leaf struct {
	// Origin is any voxel of the cube. In a result it is the least.
	Origin Voxel
	Mask   [8]uint64
}

// LeafWhere returns the leaf around v, with the voxels that pass a test.
func LeafWhere(v Voxel, keep func(Voxel) bool) Leaf {
	l := Leaf{Origin: corner(v, leafEdge)}
	for slot := range int32(512) {
		if keep(l.voxel(slot)) {
			l.Mask[slot/64] |= 1 << (slot % 64)
		}
	}
	return l
}

func (l Leaf) voxel(slot int32) Voxel {
	origin := corner(l.Origin, leafEdge)
	return Voxel{origin[0] + slot/64, origin[1] + slot/8%8, origin[2] + slot%8}
}

// SetOfLeaves returns the union of the leaves.
func SetOfLeaves(leaves ...Leaf) Set {
	s := Set{}
	for _, l := range leaves {
		for slot := range int32(512) {
			if l.Mask[slot/64]>>(slot%64)&1 == 1 {
				s.Add(l.voxel(slot))
			}
		}
	}
	return s
}

// Leaves lists the leaves that hold a voxel, in order.
func (s Set) Leaves() (leaves []Leaf) {
	for _, n := range treeOf(s).leaves {
		leaves = append(leaves, Leaf{n.origin, n.mask})
	}
	return leaves
}

// VoxelBlocks cuts the voxels, in order, into blocks of a width. First is the leaf
// of each block's first voxel. Jumps has width bits a block, which are set where
// any other voxel begins a leaf.
func (s Set) VoxelBlocks(width int) (first []int, jumps []uint64) {
	voxels, leaf := s.Sorted(), -1
	for rank, v := range voxels {
		begins := rank == 0 || corner(v, leafEdge) != corner(voxels[rank-1], leafEdge)
		if begins {
			leaf++
		}
		if rank%width == 0 {
			first, jumps = append(first, leaf), append(jumps, make([]uint64, width/64)...)
		} else if begins {
			jumps[rank/64] |= 1 << (rank % 64)
		}
	}
	return first, jumps
}
