package layout

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/voxtree/voxtree/internal/half"
	"github.com/voxtree/voxtree/internal/model/golden"
)

func goldenBuffer(t *testing.T, name string) []byte {
	return bytes.Clone(golden.Buffer(t, name+".nvdb.gz"))
}

func unsealed(buffer []byte) []byte {
	h := At[Header](buffer, 0)
	h.ChecksumHead, h.ChecksumTail = NoChecksum, NoChecksum
	return buffer
}

func TestValidateRefusesOtherTypes(t *testing.T) {
	type grid struct {
		*Header
		buffer      []byte
		first, last *Leaf
		counts      []uint16
	}
	for _, c := range []struct {
		file, want string
		damage     func(grid)
	}{
		{"type_fpn", "codes of 32 bits", func(g grid) { g.first.Flags = 5<<5 | NodeHasBox }},
		{"type_fpn", "leaf", func(g grid) { g.first.Flags ^= 1 << 5 }},
		{"type_fpn", "does not fit", func(g grid) { g.Size = uint64(uintptr(unsafe.Pointer(g.last))-uintptr(unsafe.Pointer(g.Header))) + 159 }},
		{"type_vec4d", "does not fit", func(g grid) { g.Size-- }},
		{"type_float", "is no upper node", func(g grid) { g.NodeOffset[UpperLevel] -= 32; At[rootStart](g.buffer, HeaderSize).TileCount-- }},
		{"type_float", "box that differs", func(g grid) { g.first.Extent[0] = 8 }},
		{"type_index", "512 indexes", func(g grid) { g.ValueCount-- }},
		{"v32_8_onindexmask_retired", "packed counts", func(g grid) { g.last.Counts++ }},
		{"index_tiles_stats_channel", "is a channel of", func(g grid) { g.ValueCount++ }},
		{"p2g_point_id", "but the grid has 1001", func(g grid) { g.last.First++ }},
		{"p2g_point_id", "but the grid has 1001", func(g grid) { g.last.First = 1<<64 - 1 }},
		{"p2g_point_id", "but its voxels have", func(g grid) { g.counts[LeafSlots-1]++ }},
		{"p2g_point_id", "fall", func(g grid) { g.counts[LeafSlots-2] = 60000 }},
		{"p2g_point_id", "fall", func(g grid) { g.counts[0] = 60000 }},
		{"p2g_point_id", "blind array 0 has 1000", func(g grid) { At[blindEntry](g.buffer, int(g.BlindOffset)).Count-- }},
		{"v32_3_points_uint32", "but the grid has 699", func(g grid) { At[blindEntry](g.buffer, int(g.BlindOffset)).Count-- }},
		{"v32_3_points_uint32", "out of range", func(g grid) { At[blindEntry](g.buffer, int(g.BlindOffset)).Count += 10 }},
		{"points_uint32_sphere", "fall", func(g grid) { g.counts[1] = 1 }},
	} {
		buffer := unsealed(goldenBuffer(t, c.file))
		g, tree := grid{Header: At[Header](buffer, 0), buffer: buffer}, NewTree(buffer)
		for _, leaf := range tree.Leaves() {
			if g.last = leaf; g.first == nil {
				g.first, g.counts = leaf, Run[uint16](buffer, tree.OffsetOf(leaf)+LeafSize, LeafSlots)
			}
		}
		c.damage(g)
		if err := Validate(t.Context(), buffer); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.file, err, c.want)
		}
	}
}

func TestOldChecksumsCatchDamage(t *testing.T) {
	for _, name := range []string{"v32_3_float_full", "v32_4_float_full", "v32_6_float_full", "v32_7_float_full"} {
		buffer := goldenBuffer(t, name)
		buffer[len(buffer)-1] ^= 1
		if err := Validate(t.Context(), buffer); err == nil || !strings.Contains(err.Error(), "checksum of its body") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// No writer makes Half grids, but they are laid out as Int16 ones are.
func TestHalfValuesReadAsFloats(t *testing.T) {
	integers := goldenBuffer(t, "type_int16")
	halves := unsealed(bytes.Clone(integers))
	At[Header](halves, 0).Type = TypeHalf
	if err := Validate(t.Context(), halves); err != nil {
		t.Fatal(err)
	}
	stored, tree := NewTree(integers), NewTree(halves)
	voxels := []Coord{{1 << 30}}
	for tile := range tree.Tiles(false) {
		voxels = append(voxels, tile.Origin)
	}
	for origin := range tree.Leaves() {
		voxels = append(voxels, VoxelAt(origin, LeafSlots-1))
	}
	for _, c := range voxels {
		bits, _ := stored.Value(c)
		want, _ := binary.Append(nil, binary.LittleEndian, half.Float16.ToFloat(binary.LittleEndian.Uint16(bits)))
		if got, _ := tree.Value(c); !bytes.Equal(got, want) {
			t.Errorf("%v is %x, want %x", c, got, want)
		}
	}
}

// structuralWords returns where a valid grid has 4 bytes of an offset, a count, a
// size, a box or a mask that is not 0.
func structuralWords(buffer []byte) (words []int) {
	add := func(offset, size int) {
		for at := offset; at < offset+size; at += 4 {
			words = append(words, at)
		}
	}
	h, tree := At[Header](buffer, 0), NewTree(buffer)
	add(16, 24)
	add(632, rootEnd(buffer)-632)
	for i := range int(h.BlindCount) {
		add(int(h.BlindOffset)+i*blindEntrySize, 32)
	}
	for n := range tree.branches() {
		add(n.offset, 32)
		for slot := range SetSlots(n.childMask) {
			if n.level == UpperLevel || slot%5 == 0 {
				add(n.tableOffset+8*n.stride*slot, 8)
				add(n.offset+32+slot/32*4, 4)
				add(n.offset+32+8*len(n.valueMask)+slot/32*4, 4)
				add(n.child(slot), LeafSize)
			}
		}
	}
	return words
}

// damage changes one of the words, and returns how to undo that.
func damage(random *rand.Rand, buffer []byte, words []int) (undo func()) {
	word := At[uint32](buffer, words[random.IntN(len(words))])
	old := *word
	*word = []uint32{old ^ 1<<random.IntN(32), old + 1, old - 1, old + 32, old - 96, 0, 1<<32 - 1, random.Uint32N(28)}[random.IntN(8)]
	return func() { *word = old }
}

func TestADamagedGridIsRefusedOrReadable(t *testing.T) {
	forGoldenGrids(t, func(t *testing.T, g goldenGrid) {
		buffer := unsealed(g.buffer)
		random, words := rand.New(rand.NewPCG(1, uint64(len(buffer)))), structuralWords(buffer)
		for range 100 {
			undo := damage(random, buffer, words)
			if Validate(t.Context(), buffer) == nil {
				size := At[Header](buffer, 0).Size
				readEverything(t, buffer[:size:size])
			}
			undo()
		}
	})
}

// readEverything panics if anything lies outside the buffer.
func readEverything(t *testing.T, buffer []byte) {
	h, tree, arrays := At[Header](buffer, 0), NewTree(buffer), BlindArrays(buffer)
	_, _ = Name(buffer), tree.Statistics()
	for _, array := range arrays {
		_ = array.Bytes(buffer)
	}
	check := func(c Coord) {
		_, _ = tree.Value(c)
		if index, _ := tree.Lookup(c); index > 0 && index >= h.ValueCount {
			t.Fatalf("%v has index %d of %d", c, index, h.ValueCount)
		}
		if from, to := tree.Points(c); from > to || to > 0 && to > arrays[0].Count {
			t.Fatalf("%v has the points [%d, %d)", c, from, to)
		}
	}
	for origin := range tree.Leaves() {
		check(origin)
		check(VoxelAt(origin, LeafSlots-1))
	}
	for tile := range tree.Tiles(false) {
		check(tile.Origin)
	}
}

func TestVectorCodeGivesTheSameVerdicts(t *testing.T) {
	own := vector
	if own == nil {
		t.Skip("this processor has no vector code")
	}
	defer func() { vector = own }()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // for the count below
	for _, name := range []string{"p2g_onindex", "p2g_index", "p2g_mask", "type_vec3f", "v32_8_onindexmask_retired"} {
		buffer := unsealed(goldenBuffer(t, name))
		h, accepted := At[Header](buffer, 0), 0
		counting := &vectorChecks{sumUp: func(first *Leaf, count int, rules leafRules) (active, bool) {
			all, ok := own.sumUp(first, count, rules)
			if ok {
				accepted += count
			}
			return all, ok
		}}
		if vector = counting; Validate(t.Context(), buffer) != nil || accepted == 0 {
			t.Errorf("%s: the vector code accepts %d of %d leaves", name, accepted, h.Counts().Leaves)
		}
		random, words := rand.New(rand.NewPCG(3, 4)), structuralWords(buffer)
		for range 1500 {
			undo := damage(random, buffer, words)
			vector = nil
			want := fmt.Sprint(Validate(t.Context(), buffer))
			vector = own
			if got := fmt.Sprint(Validate(t.Context(), buffer)); got != want {
				t.Fatalf("%s: got %s, want %s", name, got, want)
			}
			undo()
		}
	}
}

func TestAFallIsFoundAtEverySlot(t *testing.T) {
	var running [LeafSlots]uint16
	for i := range running {
		running[i] = uint16(128*i + 1)
	}
	if !neverFalls(&running) || vector != nil && !vector.neverFalls(&running) {
		t.Error("rising counts are refused")
	}
	for i := 1; i < LeafSlots; i++ {
		fallen := running
		if fallen[i] = fallen[i-1] - 1; neverFalls(&fallen) {
			t.Errorf("a fall at slot %d passes", i)
		}
	}
}
