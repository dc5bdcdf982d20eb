package vdb

import (
	"slices"

	"github.com/voxtree/voxtree/format/internal/assemble"
	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/internal/layout"
)

// treeReader makes passes over one tree. A file has its root, then the masks and
// tiles of its nodes depth first, and then the values of its leaves.
type treeReader struct {
	*valueReader
	// out is nil in a pass that only counts.
	out       *assemble.Writer
	nodes     [3]int
	rootTiles int
	// These are the masks of the nodes on the way down, by level.
	children, active [3][layout.UpperSlots / 64]uint64
}

func (t *treeReader) counts() layout.Counts {
	return layout.Counts{Uppers: t.nodes[layout.UpperLevel], Lowers: t.nodes[layout.LowerLevel], Leaves: t.nodes[layout.LeafLevel]}
}

// readTopology reads all but the values of the leaves, into out if it is not nil.
func (t *treeReader) readTopology(stored storedTree, out *assemble.Writer) {
	in := t.in
	t.out, t.nodes = out, [3]int{}
	in.position = stored.start
	if buffers := in.uint32(); buffers != 1 {
		in.fail(gridread.Invalidf("its tree has %d buffers, and not 1", buffers))
	}
	t.begin(stored)
	tiles, uppers := in.uint32(), in.uint32()
	for t.rootTiles = 0; tiles > 0 && in.err == nil; tiles-- {
		origin, v, active := t.rootOrigin(), t.value(), in.uint8() != 0
		if t.rootTiles++; out != nil && in.err == nil {
			in.fail(out.AddRootTile(origin, t.tileValue(&v, active), active))
		}
	}
	for previous := (layout.Coord{}); uppers > 0 && in.err == nil; uppers-- {
		origin := t.rootOrigin()
		if t.nodes[layout.UpperLevel] > 0 && layout.CompareCoords(previous, origin) >= 0 {
			in.fail(gridread.Invalidf("its upper node at %v is out of order", origin))
		}
		t.readNode(layout.UpperLevel, origin)
		previous = origin
	}
}

func (t *treeReader) rootOrigin() layout.Coord {
	origin := t.in.coord()
	if origin != layout.Origin(origin, layout.UpperShift) {
		t.in.fail(gridread.Invalidf("its root has an entry at %v, which is no corner of a node", origin))
	}
	return origin
}

// tileValue gives a mask's tile its state as its value, which OpenVDB doesn't always do.
func (t *treeReader) tileValue(v *value, active bool) []byte {
	if t.kind == maskKind {
		if v[0] = 0; active {
			v[0] = 1
		}
	}
	return v[:t.size]
}

func (t *treeReader) readNode(level int, origin layout.Coord) {
	in, words := t.in, slotsOf[level]/64
	children, active := t.children[level][:words], t.active[level][:words]
	if level != layout.LeafLevel {
		in.mask(children)
	}
	in.mask(active)
	t.nodes[level]++
	var values []byte
	var stride int
	if t.out != nil && in.err == nil {
		node, err := t.out.Add(level, origin)
		if in.fail(err); err != nil {
			return
		}
		copy(node.Active(), active)
		values, stride = node.Values()
	}
	if level == layout.LeafLevel {
		return
	}
	if t.kind == maskKind && values != nil {
		for slot := range layout.SetSlots(active) {
			values[slot*stride] = 1
		}
		values = nil
	}
	t.readValues(active, values, stride)
	childAt := layout.LeafAt
	if level == layout.UpperLevel {
		childAt = layout.LowerAt
	}
	for slot := range layout.SetSlots(children) {
		if in.err != nil {
			return
		}
		t.readNode(level-1, childAt(origin, slot))
	}
}

// readLeaves reads, or passes over, the values of the leaves that readTopology found.
func (t *treeReader) readLeaves() {
	in, active := t.in, t.active[layout.LeafLevel][:layout.LeafSlots/64]
	for i := 0; i < t.nodes[layout.LeafLevel] && in.err == nil; i++ {
		in.mask(active)
		var values []byte
		if t.out != nil {
			leaf := t.out.Leaf(i)
			if values, _ = leaf.Values(); !slices.Equal(leaf.Active(), active) {
				in.fail(gridread.Invalidf("leaf %d has two masks that differ", i))
			}
		}
		switch t.kind {
		case maskKind:
			in.skip(coordSize)
		case boolKind:
			in.skip(coordSize)
			copy(values, in.take(leafMaskSize))
		default:
			t.readValues(active, values, t.size)
		}
	}
	in.moveTo(in.position)
}
