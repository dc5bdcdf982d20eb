package layout

import "math/bits"

// IsCanonical reports whether a valid grid is the OnIndex tree that a builder
// would give its voxels: packed, with sorted root tiles, no tile that is not a child,
// no empty node, true boxes, and indexes from 1 in order. Padding, table entries
// without a child and whatever follows the leaves do not count.
func IsCanonical(buffer []byte) bool {
	h := At[Header](buffer, 0)
	counts := h.Counts()
	if h.Type != TypeOnIndex || h.Offset(RootLevel) != HeaderSize || h.ValueCount != h.Voxels+1 {
		return false
	}
	root := At[Root](buffer, HeaderSize)
	if int(root.TileCount) != counts.Uppers || root.Background != 0 {
		return false
	}
	if counts.Uppers == 0 {
		return root.Box == EmptyBox()
	}
	// Validate has checked the order of nodes and each box wherever a flag vouches for them.
	const vouched = FlagBreadthFirst | FlagHasBoxes
	if h.Flags&vouched != vouched || h.Offset(UpperLevel) != counts.FirstUpper() ||
		h.Offset(LowerLevel) != counts.FirstLower() || h.Offset(LeafLevel) != counts.FirstLeaf() {
		return false
	}
	tree := NewTree(buffer)
	return tree.isSorted() && hasFullBranches(buffer, counts) && hasRanks(Run[Leaf](buffer, counts.FirstLeaf(), counts.Leaves), h.Voxels)
}

// hasFullBranches reports whether each upper and lower node has a box with something in it.
func hasFullBranches(buffer []byte, counts Counts) bool {
	uppers, lowers := Run[Upper](buffer, counts.FirstUpper(), counts.Uppers), Run[Lower](buffer, counts.FirstLower(), counts.Lowers)
	for i := range uppers {
		if uppers[i].Flags&NodeHasBox == 0 || uppers[i].Box.IsEmpty() {
			return false
		}
	}
	for i := range lowers {
		if lowers[i].Flags&NodeHasBox == 0 || lowers[i].Box.IsEmpty() {
			return false
		}
	}
	return true
}

// hasRanks reports whether the leaves number their voxels from 1, none is empty,
// and they hold all the voxels, which leaves none for an active tile.
func hasRanks(leaves []Leaf, voxels uint64) bool {
	next := uint64(1)
	for i := range leaves {
		leaf := &leaves[i]
		if leaf.First != next || leaf.Flags&NodeHasBox == 0 || leaf.Voxels() == 0 {
			return false
		}
		next += uint64(leaf.Voxels())
	}
	return next == voxels+1
}

// Voxels returns the number of active voxels of a leaf whose Counts are set.
func (l *Leaf) Voxels() int { return int(l.Counts>>54) + bits.OnesCount64(l.Mask[7]) }
