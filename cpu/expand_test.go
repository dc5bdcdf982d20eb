package cpu

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/model/golden"
)

func TestExpandCountsPointsAsNanoVDBDoes(t *testing.T) {
	// The golden grid's own leaves give the voxels and their running counts.
	want, f := golden.Buffer(t, "p2g_point_id.nvdb.gz"), layout.FormatOf(layout.TypePointIndex)
	header := layout.At[layout.Header](bytes.Clone(want), 0)
	var xyz []int32
	var ends []uint32
	for i := range header.Counts().Leaves {
		at := header.Offset(layout.LeafLevel) + i*int(f.Leaf.Size)
		leaf := layout.At[layout.Leaf](bytes.Clone(want[at:][:layout.LeafSize]), 0)
		for slot := range layout.SetSlots(leaf.Mask[:]) {
			c := layout.VoxelAt(originOf(leaf), slot)
			xyz = append(xyz, c[:]...)
			ends = append(ends, uint32(leaf.First)+uint32(binary.LittleEndian.Uint16(want[at+int(f.Leaf.Values)+2*slot:])))
		}
	}
	h, call := newHost(3), newCall(t)
	e := backend.Expansion{Format: f, Values: arrayOf(ends, backend.Uint32, 1), Tail: len(want) - int(header.BlindOffset)}
	got, err := h.Expand(call, []backend.Grid{inputOf(t, h, call, xyz)}, e, []layout.Header{*header})
	check(t, err)
	if !bytes.Equal(got.Block.Bytes()[:header.BlindOffset], want[:header.BlindOffset]) {
		t.Error("the tree differs from NanoVDB's")
	}
}
