package layout

import (
	"testing"
)

// The numbers are those that a C++ compiler gives NanoVDB's nodes.
func TestFormatsMatchNanoVDB(t *testing.T) {
	type above struct {
		root, upper, lower NodeFormat
		tile               [3]uint32 // the value's offset, a root tile's size, an entry's size
	}
	plain := func(root NodeFormat, steps [3]uint32, table, entry, tileValue, tileSize uint32) above {
		node := func(start, slots uint32) NodeFormat {
			return NodeFormat{start + table, start, start + steps[0], start + steps[1], start + steps[2], start + table + slots*entry}
		}
		return above{root, node(8224, 32768), node(1056, 4096), [3]uint32{tileValue, tileSize, entry}}
	}
	four := plain(NodeFormat{28, 32, 36, 40, 44, 64}, [3]uint32{4, 8, 12}, 32, 8, 20, 32)
	eight := plain(NodeFormat{32, 40, 48, 56, 64, 96}, [3]uint32{8, 16, 24}, 32, 8, 24, 32)
	truth := plain(NodeFormat{28, 29, 30, 31, 32, 64}, [3]uint32{1, 2, 3}, 32, 8, 20, 32)
	for _, c := range []struct {
		types []uint32
		above above
		leaf  NodeFormat
	}{
		{[]uint32{TypeFloat, TypeInt32, TypeUInt32, TypeRGBA8}, four, NodeFormat{96, 80, 84, 88, 92, 2144}},
		{[]uint32{TypeDouble, TypeInt64}, eight, NodeFormat{128, 80, 88, 96, 104, 4224}},
		{[]uint32{TypeInt16, TypeHalf}, plain(NodeFormat{28, 30, 32, 36, 40, 64}, [3]uint32{2, 4, 8}, 32, 8, 20, 32), NodeFormat{96, 80, 82, 84, 88, 1120}},
		{[]uint32{TypeUInt8}, plain(NodeFormat{28, 29, 30, 32, 36, 64}, [3]uint32{1, 4, 8}, 32, 8, 20, 32), NodeFormat{96, 80, 81, 84, 88, 608}},
		{[]uint32{TypeVec3f}, plain(NodeFormat{28, 40, 52, 64, 68, 96}, [3]uint32{12, 24, 28}, 32, 16, 20, 32), NodeFormat{128, 80, 92, 104, 108, 6272}},
		{[]uint32{TypeVec3d}, plain(NodeFormat{32, 56, 80, 104, 112, 128}, [3]uint32{24, 48, 56}, 64, 24, 24, 64), NodeFormat{160, 80, 104, 128, 136, 12448}},
		{[]uint32{TypeVec4f}, plain(NodeFormat{28, 44, 60, 76, 80, 96}, [3]uint32{16, 32, 36}, 64, 16, 20, 64), NodeFormat{128, 80, 96, 112, 116, 8320}},
		{[]uint32{TypeVec4d}, plain(NodeFormat{32, 64, 96, 128, 136, 160}, [3]uint32{32, 64, 72}, 96, 32, 24, 64), NodeFormat{160, 80, 112, 144, 152, 16544}},
		{[]uint32{TypeMask}, truth, NodeFormat{Values: 80, Size: 96}},
		{[]uint32{TypeBoolean}, truth, NodeFormat{Values: 80, Size: 160}},
		{[]uint32{TypeIndex, TypeOnIndex}, eight, NodeFormat{Values: 80, Size: 96}},
		{[]uint32{TypeIndexMask, TypeOnIndexMask}, eight, NodeFormat{Values: 80, Size: 160}},
		{[]uint32{TypePointIndex}, eight, NodeFormat{Values: 96, Size: 1120}},
		{[]uint32{TypeFp4}, four, NodeFormat{Values: 96, Size: 352}},
		{[]uint32{TypeFp8}, four, NodeFormat{Values: 96, Size: 608}},
		{[]uint32{TypeFp16}, four, NodeFormat{Values: 96, Size: 1120}},
		{[]uint32{TypeFpN}, four, NodeFormat{Values: 96}},
	} {
		for _, gridType := range c.types {
			f := FormatOf(gridType)
			if got := (above{f.Root, f.Upper, f.Lower, [3]uint32{f.TileValue, f.TileSize, f.EntrySize}}); got != c.above || f.Leaf != c.leaf {
				t.Errorf("%s has %v and the leaf %v, want %v and %v", TypeName(gridType), got, f.Leaf, c.above, c.leaf)
			}
		}
	}
}
