package grid_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/model/golden"
)

// wantUsable wants g to behave in operators and queries as a grid built from its voxels, and to be uploaded as it is.
func wantUsable(t *testing.T, g *grid.Grid) {
	e, _ := newEngine(t)
	ctx, device := t.Context(), newRig(t).engine
	built := must(e.FromVoxels(ctx, grid.Coords(listVoxels(t, g)), g.Transform(), grid.WithName(g.Name())))(t)
	voxels := listVoxels(t, built)
	wantSameBytes(t, must(e.Dilate(ctx, g, grid.Face, 0))(t), built)
	wantSameBytes(t, must(e.Dilate(ctx, g, grid.Edge, 2))(t), must(e.Dilate(ctx, built, grid.Edge, 2))(t))
	wantSameBytes(t, must(e.Intersect(ctx, built, g))(t), built)
	wantSameBytes(t, must(e.Prune(ctx, g, grid.Rows(slices.Repeat([]bool{true}, len(voxels)), 1)))(t), built)
	ranks := make([]int64, len(voxels))
	for i := range ranks {
		ranks[i] = int64(i)
	}
	wantValues(t, must(e.IndexVoxels(ctx, g, grid.Coords(voxels)))(t), ranks...)

	wantSameBytes(t, must(device.Download(ctx, must(device.Upload(ctx, g))(t)))(t), g)
}

func borrowGolden(t *testing.T, name string) *grid.Grid {
	return must(grid.Borrow(t.Context(), aligned(t, golden.Buffer(t, name+".nvdb.gz"))))(t)
}

func TestGridsOfOtherWritersAreInputsLikeAnyOther(t *testing.T) {
	for _, name := range []string{"empty_onindex", "p2g_onindex", "p2g_onindex_checksum", "warp_voxels_none", "warp_voxels_spare_capacity"} {
		t.Run(name, func(t *testing.T) { wantUsable(t, borrowGolden(t, name)) })
	}
}

// draft is the parts of a grid of someVoxels, for a test to rearrange.
type draft struct {
	*layout.Header
	bytes  []byte
	root   *layout.Root
	tiles  []layout.RootTile
	lowers []layout.Lower
	leaves []layout.Leaf
}

var irregularities = map[string]func(draft){
	"indexes in another order": func(d draft) { d.leaves[0].First, d.leaves[2].First = d.leaves[2].First, d.leaves[0].First },
	"a gap in the indexes":     func(d draft) { d.leaves[2].First, d.ValueCount = 9, 10 },
	"a leaf without a box":     func(d draft) { d.leaves[1].Flags, d.leaves[1].Extent = 0, [3]uint8{} },
	"a node without a box":     func(d draft) { d.lowers[1].Flags, d.lowers[1].Box = 0, layout.Box{} },
	"a root without a box":     func(d draft) { d.Flags, d.root.Box = layout.FlagBreadthFirst, layout.Box{} },
	"unsorted tiles": func(d draft) {
		slices.Reverse(d.tiles)
		d.Flags &^= layout.FlagBreadthFirst
	},
	"an empty leaf": func(d draft) {
		d.leaves[1].Mask, d.leaves[1].Counts, d.leaves[2].First, d.Voxels, d.ValueCount = layout.Mask{}, 0, 2, 2, 3
		d.root.Box.Max[0], d.lowers[1].Box = 0, layout.Box{Min: layout.Coord{0, 0, 8}, Max: layout.Coord{0, 0, 8}}
		layout.At[layout.Upper](d.bytes, d.Offset(layout.UpperLevel)+layout.UpperSize).Box = d.lowers[1].Box
	},
}

func TestAnIrregularGridIsBuiltAnewForTheCall(t *testing.T) {
	e, _ := newEngine(t)
	regular := bytesOf(t, build(t, e, someVoxels))
	if !layout.IsCanonical(regular) || !layout.IsCanonical(bytesOf(t, build(t, e, nil))) {
		t.Error("a built grid is not canonical")
	}
	for name, change := range irregularities {
		t.Run(name, func(t *testing.T) {
			buffer := aligned(t, regular)
			header := layout.At[layout.Header](buffer, 0)
			n := header.Counts()
			change(draft{
				header, buffer, layout.At[layout.Root](buffer, layout.HeaderSize), layout.Run[layout.RootTile](buffer, layout.HeaderSize+layout.RootSize, n.Uppers),
				layout.Run[layout.Lower](buffer, n.FirstLower(), n.Lowers), layout.Run[layout.Leaf](buffer, n.FirstLeaf(), n.Leaves),
			})
			g := must(grid.Borrow(t.Context(), buffer))(t)
			if layout.IsCanonical(buffer) {
				t.Error("it counts as canonical")
			}
			wantUsable(t, g)
		})
	}
}

func TestAnOperatorKeepsAnotherWritersLongName(t *testing.T) {
	const entrySize, classOfNames = 288, 3
	e, _ := newEngine(t)
	name := strings.Repeat("é", 143) + "!"
	buffer := slices.Clone(bytesOf(t, build(t, e, someVoxels)))
	entry := must(binary.Append(nil, binary.LittleEndian, struct {
		Offset, Count               uint64
		Size, Semantic, Class, Type uint32
		Name                        [256]byte
	}{Offset: entrySize, Count: uint64(len(name) + 1), Size: 1, Class: classOfNames}))(t)
	buffer = aligned(t, slices.Concat(buffer, entry, []byte(name), []byte{0}))
	header := layout.At[layout.Header](buffer, 0)
	header.Size, header.BlindCount, header.Flags = uint64(len(buffer)), 1, header.Flags|layout.FlagLongName

	g := must(grid.Borrow(t.Context(), buffer))(t)
	if uploaded := must(newRig(t).engine.Upload(t.Context(), g))(t); uploaded.Name() != name {
		t.Errorf("a copy has the name %q", uploaded.Name())
	}
	wantSameBytes(t, must(e.Merge(t.Context(), g))(t), build(t, e, someVoxels, grid.WithName(name)))
}
