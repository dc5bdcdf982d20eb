package vdb_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/assemble"
	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/layout"
)

// waves returns a Float grid of 32,768 leaves, in each of which half the voxels are active.
func waves(b *testing.B) *grid.Grid {
	const lowers = 8
	plan := assemble.Plan{Format: layout.FormatOf(layout.TypeFloat), Map: someMaps[0], Counts: layout.Counts{Uppers: 1, Lowers: lowers, Leaves: lowers * layout.LowerSlots}}
	block, err := alloc.Heap().Allocate(alloc.Request{Size: plan.Size()})
	must(b, err)
	w := assemble.NewWriter(block.Bytes(), &plan, nil)
	add := func(level int, origin layout.Coord) assemble.Node {
		n, err := w.Add(level, origin)
		must(b, err)
		return n
	}
	add(layout.UpperLevel, layout.Coord{})
	for i := range plan.Counts.Leaves {
		lower := layout.LowerAt(layout.Coord{}, i/layout.LowerSlots)
		if i%layout.LowerSlots == 0 {
			add(layout.LowerLevel, lower)
		}
		leaf := add(layout.LeafLevel, layout.LeafAt(lower, i%layout.LowerSlots))
		values, stride := leaf.Values()
		for slot := 0; slot < layout.LeafSlots; slot += 2 {
			leaf.Active()[slot/64] |= 1 << (slot % 64)
			binary.LittleEndian.PutUint32(values[slot*stride:], math.Float32bits(float32(math.Sin(float64(i)+float64(slot)/500))))
		}
	}
	must(b, w.Finish(b.Context()))
	g, err := grid.Borrow(b.Context(), block.Bytes())
	return kept(b, g, err)
}

func BenchmarkFiles(b *testing.B) {
	g := waves(b)
	for name, codec := range map[string]vdb.Codec{"none": vdb.None, "zip": vdb.Zip, "blosc": vdb.Blosc} {
		file := written(b, with(vdb.WithCodec(codec)), g)
		b.Run("write/"+name, func(b *testing.B) {
			for b.Loop() {
				must(b, vdb.NewWriter(io.Discard, vdb.WithCodec(codec)).Write(b.Context(), g))
			}
			b.ReportMetric(float64(len(file))/1e6, "MB")
		})
		b.Run("read/"+name, func(b *testing.B) {
			for b.Loop() {
				grids, err := vdb.Read(b.Context(), bytes.NewReader(file))
				must(b, err)
				must(b, grids[0].Close())
			}
		})
	}
}
