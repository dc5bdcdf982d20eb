package vdb_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/assemble"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/layout"
)

// storedTypes are the types that a file holds as they are.
var storedTypes = []uint32{
	layout.TypeMask, layout.TypeBoolean, layout.TypeFloat, layout.TypeDouble, layout.TypeInt32, layout.TypeInt64, layout.TypeVec3f, layout.TypeVec3d,
}

var someMaps = []layout.Map{
	layout.ScaleMap([3]float64{0.1, 0.1, 0.1}, [3]float64{}),
	layout.ScaleMap([3]float64{0.1, 0.1, 0.1}, [3]float64{5e6, 0, -0.3}),
	layout.ScaleMap([3]float64{0.1, -2, 3}, [3]float64{}),
	layout.ScaleMap([3]float64{0.1, 2, 3}, [3]float64{1, 2, 3}),
	layout.MatrixMap(flat(skewed.Matrix()), flat(skewed.InverseMatrix()), [3]float64{1, 2, 3}),
}

var skewed = grid.Affine([3][3]float64{{0.1, -2, 0}, {0.7, 0, 0.3}, {0, 0.2, 1}})

func flat(m [3][3]float64) [9]float64 { return [9]float64(slices.Concat(m[0][:], m[1][:], m[2][:])) }

// generator makes grids with tiles at every level, whose nodes have few or many inactive values.
type generator struct {
	*rand.Rand
	format *layout.Format
	// palette starts with the background and, for floats, its negative.
	palette [][]byte
}

func (g *generator) value() []byte {
	v := make([]byte, g.format.ValueSize())
	for i := range v {
		v[i] = byte(g.IntN(64)) // no float is NaN
	}
	if g.format.Number == layout.Truth {
		v[0] &= 1
	}
	return v
}

func (g *generator) tile(active bool, others [][]byte) []byte {
	switch {
	case g.format.Type == layout.TypeMask && active:
		return []byte{1}
	case g.format.Type == layout.TypeMask:
		return []byte{0}
	case active:
		return g.value()
	}
	return others[g.IntN(len(others))]
}

func (g *generator) fill(n assemble.Node, level int) {
	active, others := n.Active(), slices.Clone(g.palette)
	g.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	others = others[:1+g.IntN(3)]
	for range g.IntN(4) * 20 {
		active[g.IntN(len(active))] |= 1 << g.IntN(64)
	}
	if level == layout.LeafLevel && g.IntN(8) == 0 {
		copy(active, slices.Repeat([]uint64{1<<64 - 1}, len(active)))
	}
	values, stride := n.Values()
	for slot := range 64 * len(active) {
		inactive := others
		if slot > 600 { // which keeps listings short
			inactive = others[:1]
		}
		if level == layout.UpperLevel && slot > 600 {
			inactive = g.palette[:1]
		}
		switch v := g.tile(layout.IsSet(active, slot), inactive); {
		case level != layout.LeafLevel || g.format.Encoding == layout.Plain:
			copy(values[slot*stride:], v)
		case g.format.Encoding == layout.Bits:
			values[slot/8] |= v[0] << (slot % 8)
		}
	}
}

// generated returns the same grid for the same type and seed.
func generated(t failer, gridType uint32, seed uint64) *grid.Grid {
	g := generator{Rand: rand.New(rand.NewPCG(seed, uint64(gridType))), format: layout.FormatOf(gridType)}
	g.palette = [][]byte{g.tile(false, [][]byte{g.value()}), g.value(), g.value(), g.value()}
	if size := int(g.format.NumberSize); g.format.Number == layout.Float {
		g.palette[1] = slices.Clone(g.palette[0])
		for end := size; end <= g.format.ValueSize(); end += size {
			g.palette[1][end-1] ^= 0x80
		}
	}
	uppers := []layout.Coord{{-1 << 31, 0, 4096}, {0, -4096, 1<<31 - 4096}}[:seed%3]
	plan := assemble.Plan{
		Format: g.format, Name: layout.TypeName(gridType) + strings.Repeat("é", int(seed%4)*50), Map: someMaps[seed%uint64(len(someMaps))],
		Counts: layout.Counts{Uppers: len(uppers), Lowers: 2 * len(uppers), Leaves: 20 * len(uppers)}, RootTiles: g.IntN(4),
	}
	plan.Class = map[uint32]uint32{layout.TypeMask: 6, layout.TypeFloat: 1, layout.TypeDouble: 2, layout.TypeVec3d: 3}[gridType]
	block, err := alloc.Heap().Allocate(alloc.Request{Size: plan.Size()})
	must(t, err)
	w := assemble.NewWriter(block.Bytes(), &plan, g.palette[0])
	for i := range plan.RootTiles {
		must(t, w.AddRootTile(layout.Coord{int32(4096 - 4096*i), 0, 0}, g.tile(i != 1, g.palette), i != 1))
	}
	var add func(level int, origin layout.Coord)
	add = func(level int, origin layout.Coord) {
		n, err := w.Add(level, origin)
		must(t, err)
		g.fill(n, level)
		for i := range []int{0, 10, 2}[level] {
			if level == layout.UpperLevel {
				add(level-1, layout.LowerAt(origin, 16384*i+g.IntN(16384)))
			} else {
				add(level-1, layout.LeafAt(origin, 409*i+g.IntN(409)))
			}
		}
	}
	for _, origin := range uppers {
		add(layout.UpperLevel, origin)
	}
	must(t, w.Finish(context.Background()))
	made, err := grid.Borrow(context.Background(), block.Bytes())
	return kept(t, made, err)
}
