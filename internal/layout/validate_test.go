package layout

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
)

// seal stores a full checksum whose head stops at end.
func (s *sample) seal(t *testing.T, end int) {
	t.Helper()
	var err error
	if s.ChecksumTail, err = TailChecksum(t.Context(), s.buffer[end:]); err != nil {
		t.Fatal(err)
	}
	s.ChecksumHead = HeadChecksum(s.buffer, end)
}

const sampleRootEnd = HeaderSize + RootSize + 3*TileSize

func TestValidateAccepts(t *testing.T) {
	for name, change := range map[string]func(*sample){
		"the sample":             func(*sample) {},
		"a longer buffer":        func(s *sample) { s.seal(t, HeaderSize); s.buffer = append(s.buffer, "more"...) },
		"a partial checksum":     func(s *sample) { s.ChecksumHead = HeadChecksum(s.buffer, HeaderSize) },
		"the checksum of 32.6.0": func(s *sample) { s.Magic, s.Version = OldMagic, firstOnIndexVersion; s.seal(t, sampleRootEnd) },
		"wrong tile counts":      func(s *sample) { s.TileCount = s.NodeCount },
		"no class":               func(s *sample) { s.Class = 0 },
		"root tiles in disorder": func(s *sample) { s.tiles[0], s.tiles[2] = s.tiles[2], s.tiles[0] },
		"nodes in any order":     func(s *sample) { s.Flags &^= FlagBreadthFirst; s.swapLowers() },
		"junk in a child's tile": func(s *sample) { s.tiles[1].Value = math.MaxUint64 },
		"boxes that are not kept": func(s *sample) {
			s.Flags &^= FlagHasBoxes
			s.root.Box, s.upper.Box, s.upper.Flags = EmptyBox(), Box{}, 0
		},
	} {
		s := newSample()
		change(s)
		if err := Validate(t.Context(), s.buffer); err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if got := Name(s.buffer); got != sampleName {
			t.Errorf("%s: the name is %q", name, got)
		}
		tree := NewTree(s.buffer)
		for c, want := range sampleValues {
			if value, active := tree.Lookup(c); value != want || !active {
				t.Errorf("%s: Lookup(%v) = %d, %v; want %d, true", name, c, value, active, want)
			}
		}
		for _, c := range []Coord{{1, 2, 4}, {0, 0, 8}, {0, 0, 24}, {0, 0, 384}, {0, 0, 4096}, {0, -1, 0}} {
			if value, active := tree.Lookup(c); value != 0 || active {
				t.Errorf("%s: Lookup(%v) = %d, %v; want the background", name, c, value, active)
			}
		}
	}
}

func TestValidateRefuses(t *testing.T) {
	unordered := func(s *sample) { s.Flags &^= FlagBreadthFirst }
	endless := [MaxName + 1]byte(bytes.Repeat([]byte{'x'}, MaxName+1))
	for _, c := range []struct {
		name, want string
		damage     func(*sample)
	}{
		{"half a header", "truncated", func(s *sample) { s.buffer = s.buffer[:HeaderSize-1] }},
		{"a byte short", "truncated", func(s *sample) { s.buffer = s.buffer[:len(s.buffer)-1] }},
		{"magic", "magic", func(s *sample) { s.Magic++ }},
		{"version 33", "33.9.2 is not supported", func(s *sample) { s.Version += 1 << 21 }},
		{"version before the type", "32.4.2 has no type", func(s *sample) { s.Version = 32<<21 | 4<<10 | 2 }},
		{"another type", "type Float cannot have class IndexGrid", func(s *sample) { s.Type = 1 }},
		{"a type of blind data", "no grid has type Vec3u8", func(s *sample) { s.Type = TypeVec3u8 }},
		{"the first Index leaf", "32.4.2 are not supported", func(s *sample) { s.Type, s.Version = TypeIndex, 32<<21|4<<10|2 }},
		{"short channel", "channel of 10 elements", func(s *sample) { s.blind[0].Count-- }},
		{"no type", "type 99", func(s *sample) { s.Type = 99 }},
		{"class", "class LevelSet", func(s *sample) { s.Class = 1 }},
		{"position", "position 1", func(s *sample) { s.GridIndex = 1 }},
		{"small size", "size of 8 bytes", func(s *sample) { s.Size = 8 }},
		{"negative size", "no grid has a size", func(s *sample) { s.Size = 1 << 63 }},
		{"no values", "0 values", func(s *sample) { s.ValueCount = 0 }},
		{"absurd values", "cannot have", func(s *sample) { s.ValueCount = 1 << 40 }},
		{"endless name", "name has no end", func(s *sample) { s.Name = endless }},

		{"NaN origin", "not finite", func(s *sample) { s.Map.F64.Translation[1] = math.NaN() }},
		{"flat triangular matrix", "no inverse", func(s *sample) { s.Map.F64.Matrix = [9]float64{1, 0, 0, 4, 0, 0, 7, 8, 9} }},
		{"singular matrix", "no inverse", func(s *sample) { s.Map.F64.Matrix = [9]float64{1, 2, 3, 4, 5, 6, 7, 8, 9} }},
		{"foreign inverse", "does not belong", func(s *sample) { s.Map.F64.Inverse[8] *= 1.001 }},

		{"root in the header", "root's offset", func(s *sample) { s.NodeOffset[RootLevel] = 32 }},
		{"root misaligned", "root's offset", func(s *sample) { s.NodeOffset[RootLevel] += 8 }},
		{"root wraps", "root's offset", func(s *sample) { s.NodeOffset[RootLevel] = math.MaxInt64 - 31 }},
		{"tiles past the end", "tiles do not fit", func(s *sample) { s.root.TileCount = math.MaxUint32 }},
		{"tiles over a node", "overlaps", func(s *sample) { s.root.TileCount++ }},
		{"levels overlap", "overlaps", func(s *sample) { s.NodeOffset[LeafLevel] -= 32 }},
		{"level misaligned", "misaligned", func(s *sample) { s.NodeOffset[LowerLevel] -= 8 }},
		{"level wraps", "out of range", func(s *sample) { s.NodeOffset[LeafLevel] = math.MaxInt64 }},
		{"leaves past the end", "does not fit", func(s *sample) { s.NodeCount[LeafLevel] = math.MaxUint32 }},
		{"a leaf too few", "is no leaf", func(s *sample) { s.NodeCount[LeafLevel]-- }},
		{"a leaf too many", "leaf count is 4", func(s *sample) { s.NodeCount[LeafLevel]++; s.BlindCount, s.Flags = 0, FlagBreadthFirst }},
		{"voxel count", "voxel count", func(s *sample) { s.Voxels++ }},

		{"key with a spare bit", "malformed key", func(s *sample) { s.tiles[2].Key |= 1 << 20 }},
		{"key with the top bit", "malformed key", func(s *sample) { s.tiles[2].Key |= 1 << 63 }},
		{"neighbours share a key", "same key", func(s *sample) { s.tiles[2].Key = s.tiles[1].Key }},
		{"others share a key", "same key", func(s *sample) { s.tiles[2].Key = s.tiles[0].Key }},
		{"upper with two parents", "another parent", func(s *sample) { unordered(s); s.tiles[2].Child = s.tiles[1].Child }},
		{"lower with two parents", "another parent", func(s *sample) { unordered(s); s.upper.Table[1] = s.upper.Table[0] }},
		{"node is its own child", "is no lower node", func(s *sample) { s.upper.Table[0] = 0 }},
		{"leaves overlap", "is no leaf", func(s *sample) { unordered(s); s.lowers[0].Table[1] -= 32 }},
		{"child wraps", "is no leaf", func(s *sample) { unordered(s); s.lowers[0].Table[1] = math.MaxInt64 }},
		{"child far below", "is no leaf", func(s *sample) { unordered(s); s.lowers[0].Table[1] = math.MinInt64 }},
		{"not breadth-first", "breadth-first", (*sample).swapLowers},
		{"active root child", "both a child", func(s *sample) { s.tiles[1].Active = 1 }},
		{"active lower child", "both a child", func(s *sample) { s.lowers[0].ValueMask[0] |= 1 }},

		{"background", "root holds index 11", func(s *sample) { s.root.Background = 11 }},
		{"root statistic", "root holds index 11", func(s *sample) { s.root.Statistics[3] = 11 }},
		{"inactive root tile", "holds index 11", func(s *sample) { s.tiles[2].Value = 11 }},
		{"upper's last tile", "upper node at [0 0 0] holds index 11", func(s *sample) { s.upper.Table[UpperSlots-1] = 11 }},
		{"tile beside children", "lower node at [0 0 0] holds index", func(s *sample) { s.lowers[0].Table[2] = -1 }},
		{"lower statistic", "holds index 11", func(s *sample) { s.lowers[1].Statistics[0] = 11 }},
		{"leaf takes the background", "2 indexes from 0", func(s *sample) { s.leaves[0].First = 0 }},
		{"leaf past the values", "2 indexes from 10", func(s *sample) { s.leaves[0].First = 10 }},
		{"leaf's indexes wrap", "2 indexes from", func(s *sample) { s.leaves[0].First = math.MaxUint64 }},
		{"leaf's statistics", "5 indexes from 7", func(s *sample) { s.leaves[2].First++ }},
		{"packed counts", "packed counts", func(s *sample) { s.leaves[0].Counts += 1 << 27 }},

		{"leaf elsewhere", "says that it lies", func(s *sample) { s.leaves[1].Min[2] = 16 }},
		{"leaf's least corner", "box that differs", func(s *sample) { s.leaves[0].Min[1]-- }},
		{"leaf's extent", "box that differs", func(s *sample) { s.leaves[0].Extent[0] = 200 }},
		{"lower's box", "lower node at [0 0 128] has the box", func(s *sample) { s.lowers[1].Flags = NodeHasBox }},
		{"upper's box", "upper node at [0 0 0] has the box", func(s *sample) { s.upper.Box.Max[2]-- }},
		{"root's box", "root has the box", func(s *sample) { s.root.Box.Min[0]-- }},

		{"blind entries in a leaf", "entries of blind data", func(s *sample) { s.BlindOffset -= 32 }},
		{"blind entries misaligned", "entries of blind data", func(s *sample) { s.BlindOffset++ }},
		{"blind count", "entries of blind data", func(s *sample) { s.BlindCount = math.MaxUint32 }},
		{"array in the entries", "array 0 is out of range", func(s *sample) { s.blind[0].Offset-- }},
		{"array's offset wraps", "array 0 is out of range", func(s *sample) { s.blind[0].Offset = math.MaxInt64 }},
		{"array's size wraps", "array 0 is out of range", func(s *sample) { s.blind[0].Count = 1 << 62 }},
		{"array past the end", "array 1 is out of range", func(s *sample) { s.blind[1].Count++ }},
		{"arrays overlap", "overlaps another", func(s *sample) { s.blind[0].Count++ }},
		{"element size", "2 bytes for type Float", func(s *sample) { s.blind[0].ElementSize = 2 }},
		{"no element size", "0 bytes", func(s *sample) { s.blind[1].ElementSize = 0 }},
		{"array's name", "name with no end", func(s *sample) { s.blind[0].Name = endless }},
		{"long name missing", "long name", func(s *sample) { s.BlindCount = 1 }},
		{"long name endless", "long name", func(s *sample) { s.blind[1].Count-- }},

		{"header changed", "checksum of its header", func(s *sample) { s.seal(t, HeaderSize); s.Name[0]++ }},
		{"body changed", "checksum of its body", func(s *sample) { s.seal(t, HeaderSize); s.buffer[len(s.buffer)-2]++ }},
		{"checksum of another version", "checksum of its header", func(s *sample) { s.seal(t, sampleRootEnd) }},
	} {
		s := newSample()
		c.damage(s)
		err := Validate(t.Context(), s.buffer)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, errors.ErrUnsupported) != strings.Contains(c.want, "not supported") {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestManyRootTilesMustBeSorted(t *testing.T) {
	for count, want := range map[int]error{maxUnsortedTiles: nil, maxUnsortedTiles + 1: errors.ErrUnsupported} {
		buffer, tiles := rootOnly(count)
		if err := Validate(t.Context(), buffer); err != nil {
			t.Errorf("%d tiles in order: %v", count, err)
		}
		slices.Reverse(tiles)
		if err := Validate(t.Context(), buffer); !errors.Is(err, want) {
			t.Errorf("%d tiles in reverse: got %v, want %v", count, err, want)
		}
	}
}

// countdown is a context that ends once it has been asked a number of times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestValidateStopsWhereverItIsCancelled(t *testing.T) {
	s := newSample()
	s.seal(t, HeaderSize)
	for polls := 0; ; polls++ {
		ctx := &countdown{t.Context(), polls}
		err := Validate(ctx, s.buffer)
		if ctx.left >= 0 {
			if err != nil || polls < 6 {
				t.Errorf("got %v after %d polls, want one for each stage and branch", err, polls)
			}
			return
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled at poll %d: got %v", polls, err)
		}
	}
}

func TestOccupiedPlanesOfEveryPairOfVoxels(t *testing.T) {
	for pair := range LeafSlots * LeafSlots {
		var mask Mask
		var want [3]uint8
		for _, slot := range []int{pair / LeafSlots, pair % LeafSlots} {
			mask[slot/64] |= 1 << (slot % 64)
			for axis, v := range VoxelAt(Coord{}, slot) {
				want[axis] |= 1 << v
			}
		}
		if x, y, z := occupiedPlanes(&mask); [3]uint8{x, y, z} != want {
			t.Fatalf("mask %x gives %08b, %08b, %08b; want %08b", mask, x, y, z, want)
		}
	}
}

func TestCountsOfAFullLeaf(t *testing.T) {
	const want = 64 | 128<<9 | 192<<18 | 256<<27 | 320<<36 | 384<<45 | 448<<54
	full := Mask(slices.Repeat([]uint64{math.MaxUint64}, 8))
	if active, counts := countVoxels(&full); active != LeafSlots || counts != want {
		t.Errorf("got %d voxels and counts %#x, want 512 and %#x", active, counts, uint64(want))
	}
}
