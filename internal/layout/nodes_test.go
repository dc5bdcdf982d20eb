package layout

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestStructsHaveNanoVDBsLayout(t *testing.T) {
	type offsets = map[string]uintptr
	for _, want := range []struct {
		typ    reflect.Type
		size   uintptr
		fields offsets
	}{
		{reflect.TypeFor[Header](), 736, offsets{
			"Magic": 0, "ChecksumHead": 8, "ChecksumTail": 12, "Version": 16, "Flags": 20, "GridIndex": 24, "GridCount": 28,
			"Size": 32, "Name": 40, "Map": 296, "WorldBox": 560, "VoxelSize": 608, "Class": 632, "Type": 636, "BlindOffset": 640,
			"BlindCount": 648, "ValueCount": 656, "NodeOffset": 672, "NodeCount": 704, "TileCount": 716, "Voxels": 728,
		}},
		{reflect.TypeFor[Map](), 264, offsets{"F32": 0, "F64": 88}},
		{reflect.TypeFor[Affine[float32]](), 88, offsets{"Matrix": 0, "Inverse": 36, "Translation": 72, "Taper": 84}},
		{reflect.TypeFor[Affine[float64]](), 176, offsets{"Matrix": 0, "Inverse": 72, "Translation": 144, "Taper": 168}},
		{reflect.TypeFor[Root](), 96, offsets{"Box": 0, "TileCount": 24, "Background": 32, "Statistics": 40}},
		{reflect.TypeFor[RootTile](), 32, offsets{"Key": 0, "Child": 8, "Active": 16, "Value": 24}},
		{reflect.TypeFor[Upper](), 270400, offsets{"Box": 0, "Flags": 24, "ValueMask": 32, "ChildMask": 4128, "Statistics": 8224, "Table": 8256}},
		{reflect.TypeFor[Lower](), 33856, offsets{"Box": 0, "Flags": 24, "ValueMask": 32, "ChildMask": 544, "Statistics": 1056, "Table": 1088}},
		{reflect.TypeFor[Leaf](), 96, offsets{"Min": 0, "Extent": 12, "Flags": 15, "Mask": 16, "First": 80, "Counts": 88}},
		{reflect.TypeFor[blindEntry](), 288, offsets{"Offset": 0, "Count": 8, "ElementSize": 16, "Semantic": 20, "Class": 24, "Type": 28, "Name": 32}},
	} {
		got := offsets{}
		for field := range want.typ.Fields() {
			if field.Name != "_" {
				got[field.Name] = field.Offset
			}
		}
		if want.typ.Size() != want.size || !maps.Equal(got, want.fields) {
			t.Errorf("%v has %d bytes and fields at %v, want %d and %v", want.typ, want.typ.Size(), got, want.size, want.fields)
		}
	}
}

func TestSlotsOfAKnownVoxel(t *testing.T) {
	// On each axis: upper slot << 7 | lower slot << 3 | leaf slot, and x is one tile below 0.
	c := Coord{-4096 + (1<<7 | 2<<3 | 3), 4<<7 | 5<<3 | 6, 8192 + (31<<7 | 15<<3 | 7)}
	got := [4]uint64{RootKey(c), uint64(UpperSlot(c)), uint64(LowerSlot(c)), uint64(LeafSlot(c))}
	if want := [4]uint64{0xFFFFF<<42 | 2, 1024 + 4*32 + 31, 2*256 + 5*16 + 15, 3*64 + 6*8 + 7}; got != want {
		t.Errorf("key and slots are %v, want %v", got, want)
	}
}

func TestSlotsLeadBackToTheVoxel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	voxels := []Coord{{math.MinInt32, math.MaxInt32, -1}, {math.MaxInt32, 0, math.MinInt32}}
	for range 1000 {
		voxels = append(voxels, Coord{int32(random.Uint32()), int32(random.Uint32()), int32(random.Uint32())})
	}
	for _, c := range voxels {
		tile := RootTile{Key: RootKey(c)}
		if got := VoxelAt(LeafAt(LowerAt(tile.Origin(), UpperSlot(c)), LowerSlot(c)), LeafSlot(c)); got != c {
			t.Fatalf("%v came back as %v", c, got)
		}
	}
}

func TestWorldBox(t *testing.T) {
	h := NewHeader("", ScaleMap([3]float64{2, 2, 2}, [3]float64{}))
	h.Complete(1, Box{Min: Coord{-3, 0, 5}, Max: Coord{-3, 0, 5}})
	if want := [2][3]float64{{-6, 0, 10}, {-4, 2, 12}}; h.WorldBox != want || h.Flags&FlagHasBoxes == 0 {
		t.Errorf("one voxel has the world box %v and flags %d, want %v with boxes", h.WorldBox, h.Flags, want)
	}
	h.Complete(0, EmptyBox())
	if h.WorldBox[0][0] != math.MaxFloat64 || h.WorldBox[1][2] != -math.MaxFloat64 || h.Flags&FlagHasBoxes != 0 {
		t.Errorf("no voxel has the world box %v and flags %d, want the empty one without boxes", h.WorldBox, h.Flags)
	}
}
