package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// sparse sets random bits of words: at least one, and up to nearly all.
func sparse(r *rand.Rand, words []uint64) {
	clear(words)
	for range 1 + r.IntN(256*len(words)>>r.IntN(9)) {
		words[r.IntN(len(words))] |= 1 << r.IntN(64)
	}
}

func TestEntriesKeepOriginGridAndNumber(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, c := range junk[layout.Coord](r, 1000) {
		grid, node := r.IntN(1<<24), r.Uint32N(1<<NodeBits)
		e := Key(c[0], c[1], c[2], grid).WithNode(nodeMask).WithNode(node)
		if e.Origin() != layout.Origin(c, layout.LowerShift) || e.Grid() != grid || e.Node() != node {
			t.Fatalf("%v, grid %d, node %d came back as %v, %d, %d", c, grid, node, e.Origin(), e.Grid(), e.Node())
		}
	}
}

func TestFindLowers(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		b, table, grid := walk(r, n), make(Table, 512), n%2*r.IntN(1<<24)
		nodes := map[Entry]uint32{}
		for i := range n {
			// Few hashes, so that keys meet others that differ in a single bit.
			b.Hash[i] = uint32(b.X[i]) >> layout.LowerShift % 2 * 0xffffffff
			key := Key(b.X[i], b.Y[i], b.Z[i], grid^n%3/2*r.IntN(2)<<r.IntN(24))
			if nodes[key] == 0 && (n%4 != 0 || r.IntN(4) == 0) {
				nodes[key] = 1 + r.Uint32N(nodeMask)
				table.Insert(key.WithNode(nodes[key]), b.Hash[i])
			}
		}
		var want []uint32
		for _, c := range voxelsOf(b) {
			want = append(want, nodes[Key(c[0], c[1], c[2], grid)])
		}
		all := p.FindLowers(b, table, grid)
		wantEqual(t, "nodes", b.Node[:n], want)
		if all == slices.Contains(want, 0) {
			t.Fatalf("reported %v for %v", all, want)
		}
	})
}

func TestFindLeaves(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		var children [3]ChildMask
		ranks := make([]Ranks, len(children))
		var places [][2]uint32
		for i := range children {
			sparse(r, children[i][:])
			children[i][0] &^= 2 // slot 1 stays free
			children[i][1] |= 1
			ranks[i].Set(&children[i], uint32(len(places)))
			for slot := range layout.SetSlots(children[i][:]) {
				places = append(places, [2]uint32{uint32(i + 1), uint32(slot)})
			}
		}
		b, want := walk(r, n), make([]uint32, n)
		for i := range want {
			want[i] = r.Uint32N(uint32(len(places)))
			b.Node[i], b.Slot[i] = places[want[i]][0], places[want[i]][1]
		}
		stray := *b
		stray.Slot[r.IntN(n)] = 1
		if !p.FindLeaves(b, ranks) || p.FindLeaves(&stray, ranks) {
			t.Fatal("wrong about whether all leaves exist")
		}
		wantEqual(t, "leaves", b.Node[:n], want)
	})
}

func TestSetBits(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		for _, mostlyNew := range []bool{false, true} {
			b, leaves := walk(r, n), junk[layout.Leaf](r, n)
			want, changes := slices.Clone(leaves), 0
			p.VoxelBits(b)
			for i, leaf := range r.Perm(n) {
				b.Node[i] = uint32(leaf)
				if want[leaf].Mask[b.X[i]&7] |= b.Bits[i]; want[leaf] != leaves[leaf] {
					changes++
				}
			}
			if got := p.SetBits(b, leaves, mostlyNew); got != changes {
				t.Fatalf("%d words changed, want %d", got, changes)
			}
			wantEqual(t, "leaves", leaves, want)
		}
	})
}

func TestMarkLeaves(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		b, masks := walk(r, n), junk[ChildMask](r, 2*BlockSize)
		want, changes := slices.Clone(masks), 0
		for i, node := range r.Perm(len(masks))[:n] {
			slot := r.IntN(layout.LowerSlots)
			b.Node[i], b.Slot[i] = uint32((1+node/BlockSize)<<SlabBits+node%BlockSize), uint32(slot)
			if want[node][slot/64] |= 1 << (slot % 64); want[node] != masks[node] {
				changes++
			}
		}
		if got := p.MarkLeaves(b, []*ChildMask{nil, &masks[0], &masks[BlockSize]}, r.IntN(2) == 0); got != changes {
			t.Fatalf("%d words changed, want %d", got, changes)
		}
		wantEqual(t, "masks", masks, want)
	})
}

// aligned drops elements from the front of s until it is aligned like a node.
func aligned(s []int64) []int64 {
	return s[-uintptr(unsafe.Pointer(&s[0]))%layout.Align/8:]
}

func TestStreamTable(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, _ int) {
		children, first := make([]uint64, 8), r.Int64N(1<<40)
		sparse(r, children)
		got := aligned(junk[int64](r, 520))
		want := slices.Clone(got)
		p.StreamTable(got[:512], children, first, int64(layout.LowerSize))
		WriteTable(want[:512], children, first, int64(layout.LowerSize))
		wantEqual(t, "table and what follows it", got, want)
	})
}

func TestFinishLeaves(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		var children ChildMask
		for _, slot := range r.Perm(layout.LowerSlots)[:1+n/8] {
			children[slot/64] |= 1 << (slot % 64)
		}
		origin := layout.Origin(junk[layout.Coord](r, 1)[0], layout.LowerShift)
		leaves, first := junk[layout.Leaf](r, 1+n/8), r.Uint64N(1<<40)
		var want []layout.Leaf
		wantBox, next := layout.EmptyBox(), first
		for slot := range layout.SetSlots(children[:]) {
			mask := &leaves[len(want)].Mask
			if sparse(r, mask[:]); slot%8 == 0 {
				*mask = layout.Mask(slices.Repeat([]uint64{1<<64 - 1}, len(mask)))
			}
			leaf, box := describeLeaf(layout.LeafAt(origin, slot), mask, next)
			want, next = append(want, leaf), next+uint64(layout.CountBits(mask[:]))
			wantBox.Include(box)
		}
		var box layout.Box
		if !p.FinishLeaves(leaves, &children, &origin, first, &box) || box != wantBox || p.CountVoxels(leaves) != int(next-first) {
			t.Fatalf("box %v and %d voxels, want %v and %d", box, p.CountVoxels(leaves), wantBox, next-first)
		}
		wantEqual(t, "leaves", leaves, want)
		leaves[r.IntN(len(leaves))].Mask = layout.Mask{}
		if p.FinishLeaves(leaves, &children, &origin, first, &box) {
			t.Fatal("an empty leaf passed")
		}
	})
}

// describeLeaf works a leaf out voxel by voxel.
func describeLeaf(origin layout.Coord, mask *layout.Mask, first uint64) (layout.Leaf, layout.Box) {
	leaf, box := layout.Leaf{Flags: layout.NodeHasBox, Mask: *mask, First: first}, layout.EmptyBox()
	for slot := range layout.SetSlots(mask[:]) {
		c := layout.VoxelAt(origin, slot)
		box.Include(layout.Box{Min: c, Max: c})
		for word := slot / 64; word < 7; word++ {
			leaf.Counts += 1 << (9 * word)
		}
	}
	for axis := range 3 {
		leaf.Min[axis], leaf.Extent[axis] = box.Min[axis], uint8(box.Max[axis]-box.Min[axis])
	}
	return leaf, box
}
