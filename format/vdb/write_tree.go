package vdb

import "github.com/voxtree/voxtree/internal/layout"

// treeWriter writes the trees of volumes, a node at a time.
type treeWriter struct {
	out         *sink
	compression uint32
	packer      packer
	// all has a value for each slot of a node, and own a leaf's values as its tree has them.
	all, own []byte
	picks    [layout.UpperSlots / 64]uint64

	*volume
	tree       layout.Tree
	format     *layout.Format // of the kind, and not of the tree
	size       int
	background value
}

// The bytes that treeWriter.own needs: the widest value is four doubles.
const ownSize = layout.LeafSlots * 32

// writeTopology writes all of a volume's tree but the values of its leaves.
func (t *treeWriter) writeTopology(v *volume) {
	t.volume, t.tree, t.format = v, layout.NewTree(v.buffer), v.kind.format()
	t.size = t.format.ValueSize()
	t.background = t.valueOf(t.tree.Background(), false)
	out := t.out
	out.uint32(1) // buffers
	out.bytes(t.background[:t.size])
	var tiles, uppers uint32
	for _, upper := range t.tree.RootEntries() {
		if upper == nil {
			tiles++
		} else {
			uppers++
		}
	}
	out.uint32(tiles)
	out.uint32(uppers)
	for tile, upper := range t.tree.RootEntries() {
		if upper == nil && out.err == nil {
			v, active := t.valueOf(tile.Value, tile.Active), uint8(0)
			if tile.Active {
				active = 1
			}
			out.coord(tile.Origin)
			out.bytes(v[:t.size])
			out.uint8(active)
		}
	}
	for tile, upper := range t.tree.RootEntries() {
		if upper != nil && out.err == nil {
			out.coord(tile.Origin)
			t.writeInner(upper)
		}
	}
}

func (t *treeWriter) valueOf(own []byte, active bool) value {
	if t.isTopology() {
		if active {
			return t.one
		}
		return value{}
	}
	v := t.all[:t.size]
	t.convert(v, own)
	var padded value
	copy(padded[:], v)
	return padded
}

func (t *treeWriter) writeInner(n *layout.Inner) {
	active, children := n.Masks()
	t.out.mask(children)
	t.out.mask(active)
	if t.isTopology() {
		t.writeOnes(active)
	} else {
		values := t.all[:64*len(active)*t.size]
		clear(values)
		for slot := range 64 * len(active) {
			if !layout.IsSet(children, slot) {
				t.convert(values[slot*t.size:][:t.size], n.Value(slot))
			}
		}
		t.writeValues(values, active, children)
	}
	for slot := range layout.SetSlots(children) {
		if t.out.err != nil {
			return
		}
		if n.Level() == layout.UpperLevel {
			t.writeInner(n.Lower(slot))
		} else {
			leaf, _ := n.Leaf(slot)
			t.out.mask(leaf.Mask[:])
		}
	}
}

// writeLeaves writes the rest of the tree that writeTopology began.
func (t *treeWriter) writeLeaves() {
	for _, upper := range t.tree.RootEntries() {
		if upper == nil {
			continue
		}
		_, lowers := upper.Masks()
		for slot := range layout.SetSlots(lowers) {
			if t.out.err != nil {
				return
			}
			lower := upper.Lower(slot)
			_, leaves := lower.Masks()
			for slot := range layout.SetSlots(leaves) {
				t.writeLeaf(lower.Leaf(slot))
			}
		}
	}
}

func (t *treeWriter) writeLeaf(leaf *layout.Leaf, origin layout.Coord) {
	active, f, size := leaf.Mask[:], t.tree.Format(), t.size
	t.out.mask(active)
	switch {
	case t.kind == maskKind:
		t.out.coord(origin)
	case t.kind == boolKind:
		t.out.coord(origin)
		values, truths := t.leafValues(leaf), t.picks[:len(active)]
		clear(truths)
		for slot, v := range values {
			truths[slot>>6] |= uint64(v) << (slot & 63)
		}
		t.out.mask(truths)
	case t.isTopology():
		t.writeOnes(active)
	case f.Encoding == layout.ActiveIndexed:
		// The active voxels have consecutive indexes, and all others have 0.
		index := t.own[:8]
		clear(index)
		inactive := t.valueOf(index, false)
		t.writeInactive([2]value{inactive, inactive}, nil)
		values := t.all[:layout.CountBits(active)*size]
		for i := range len(values) / size {
			little.PutUint64(index, leaf.First+uint64(i))
			t.convert(values[i*size:][:size], index)
		}
		t.writeArray(values)
	default:
		t.writeValues(t.leafValues(leaf), active, nil)
	}
}

// leafValues returns the value of each of a leaf's voxels.
func (t *treeWriter) leafValues(leaf *layout.Leaf) []byte {
	values := t.all[:layout.LeafSlots*t.size]
	if t.isUnchanged {
		t.tree.LeafValues(leaf, values)
		return values
	}
	t.tree.LeafValues(leaf, t.own)
	for slot, step := 0, t.tree.Format().ReadSize(); slot < layout.LeafSlots; slot++ {
		t.convert(values[slot*t.size:][:t.size], t.own[slot*step:])
	}
	return values
}
