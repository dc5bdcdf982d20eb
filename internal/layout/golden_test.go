package layout

import (
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/model/golden"
)

// goldenGrid is a grid by one of the real writers, with what NanoVDB reads in it.
type goldenGrid struct {
	golden.Grid
	buffer []byte
}

func readJSON(t *testing.T, name string, into any) {
	t.Helper()
	if err := json.Unmarshal(corpus.Read(t, name), into); err != nil {
		t.Fatal(err)
	}
}

// forGoldenGrids runs a subtest for each grid of the corpus, but for Blosc's.
func forGoldenGrids(t *testing.T, test func(t *testing.T, g goldenGrid)) {
	for _, file := range golden.Files(t) {
		t.Run(file.File, func(t *testing.T) {
			for i, buffer := range unpack(t, file.Bytes(t), file.Container == "raw") {
				if buffer != nil {
					test(t, goldenGrid{file.Grids[i], bytes.Clone(buffer)})
				}
			}
		})
	}
}

// unpack returns the grids of a sound file, with nil for each that Blosc compresses.
func unpack(t *testing.T, file []byte, raw bool) (buffers [][]byte) {
	le := binary.LittleEndian
	take := func(n uint64) []byte {
		taken := file[:n]
		file = file[n:]
		return taken
	}
	for raw && len(file) > 0 {
		buffers = append(buffers, take(le.Uint64(file[32:])))
	}
	for len(file) > 0 {
		header := take(16)
		grids, codec := le.Uint16(header[12:]), le.Uint16(header[14:])
		for range grids {
			take(uint64(le.Uint32(take(176)[136:])))
		}
		for range grids {
			if codec == 0 {
				buffers = append(buffers, take(le.Uint64(file[32:])))
				continue
			}
			var buffer []byte
			if payload := take(le.Uint64(take(8))); codec == 1 {
				r, err := zlib.NewReader(bytes.NewReader(payload))
				if err == nil {
					buffer, err = io.ReadAll(r)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			buffers = append(buffers, buffer)
		}
	}
	return buffers
}

func TestGoldenGrids(t *testing.T) {
	accepted := 0
	forGoldenGrids(t, func(t *testing.T, g goldenGrid) {
		if err := Validate(t.Context(), g.buffer); err != nil {
			t.Fatal(err)
		}
		if name := Name(g.buffer); name != g.Name || len(g.buffer) != g.Size {
			t.Errorf("name %q and %d bytes, want %q and %d", name, len(g.buffer), g.Name, g.Size)
		}
		accepted++
		checkProbes(t, g)
		checkVoxels(t, g)
		checkBlindArrays(t, g)
		checkRenumbering(t, g.buffer)
	})
	if accepted < 100 {
		t.Errorf("only %d grids were found", accepted)
	}
}

func checkProbes(t *testing.T, g goldenGrid) {
	tree := NewTree(g.buffer)
	check := func(what any, got []byte, want json.RawMessage) {
		if want := golden.Value(t, g.Type, want); !bytes.Equal(got, want) {
			t.Errorf("%v is %x, want %x", what, got, want)
		}
	}
	for _, probe := range g.Probes {
		value, active := tree.Value(probe.IJK)
		if check(probe.IJK, value, probe.Value); active != probe.Active {
			t.Errorf("%v is active: %v", probe.IJK, active)
		}
		if from, to := tree.Points(probe.IJK); probe.Points != nil && (from != probe.Points[0] || to != probe.Points[1]) {
			t.Errorf("%v has the points [%d, %d), want %v", probe.IJK, from, to, probe.Points)
		}
	}
	check("the background", tree.Background(), g.Background)
	stats := tree.Statistics()
	check("the minimum", stats.Min, g.Min)
	check("the maximum", stats.Max, g.Max)
	var average float64
	if json.Unmarshal(g.Avg, &average) == nil && float32(average) != float32(stats.Average) {
		t.Errorf("the average is %v, want %v", stats.Average, average)
	}
}

// checkVoxels wants leaves, tiles and lookups to agree, and to add up to the manifest's counts.
func checkVoxels(t *testing.T, g goldenGrid) {
	tree := NewTree(g.buffer)
	size := tree.Format().ReadSize()
	voxels, values := 0, make([]byte, LeafSlots*size)
	for origin, leaf := range tree.Leaves() {
		voxels += CountBits(leaf.Mask[:])
		tree.LeafValues(leaf, values)
		for slot := range LeafSlots {
			c := VoxelAt(origin, slot)
			value, active := tree.Value(c)
			if !bytes.Equal(value, values[slot*size:][:size]) || active != IsSet(leaf.Mask[:], slot) {
				t.Fatalf("Value(%v) = %x, %v; the leaf has %x", c, value, active, values[slot*size:][:size])
			}
			if index, _ := tree.Lookup(c); tree.Format().IsIndex() && index != binary.LittleEndian.Uint64(value) {
				t.Fatalf("Lookup(%v) = %d, but the value is %x", c, index, value)
			}
		}
	}
	if voxels != g.LeafVoxels {
		t.Errorf("the leaves have %d voxels, want %d", voxels, g.LeafVoxels)
	}
	for tile := range tree.Tiles(true) {
		stored := bytes.Clone(tile.Value)
		if value, active := tree.Value(tile.Origin); !bytes.Equal(value, stored) || active != tile.Active {
			t.Fatalf("Value(%v) = %x, %v; the tile is %v", tile.Origin, value, active, tile)
		}
	}
	for tile := range tree.Tiles(false) {
		voxels += 1 << (3 * tile.Shift)
	}
	if voxels != g.Voxels {
		t.Errorf("leaves and tiles have %d voxels, want %d", voxels, g.Voxels)
	}
}

func checkBlindArrays(t *testing.T, g goldenGrid) {
	arrays := BlindArrays(g.buffer)
	if len(arrays) != len(g.Blind) {
		t.Fatalf("got %d blind arrays, want %d", len(arrays), len(g.Blind))
	}
	for i, a := range arrays {
		want, sum := g.Blind[i], sha256.Sum256(a.Bytes(g.buffer))
		if a.Name != want.Name || TypeName(a.Type) != want.Type || a.Count != want.Count || hex.EncodeToString(sum[:]) != want.SHA256 {
			t.Errorf("blind array %d is %+v, want %+v", i, a, want)
		}
	}
}

// checkRenumbering wants the grid to stay valid elsewhere, and to come back as it was.
func checkRenumbering(t *testing.T, buffer []byte) {
	h, moved := At[Header](buffer, 0), bytes.Clone(buffer)
	copy(moved, Renumbered(buffer, 4, 7))
	if err := Validate(t.Context(), moved); err != nil || At[Header](moved, 0).GridIndex != 4 {
		t.Errorf("as grid %d of 7: %v", At[Header](moved, 0).GridIndex, err)
	}
	if !bytes.Equal(Renumbered(moved, int(h.GridIndex), int(h.GridCount)), buffer[:HeaderSize]) {
		t.Error("renumbering there and back changed the header")
	}
}

type worldCase[T float32 | float64] struct {
	World, Index [3]T
	IJK          Coord
}

func (c worldCase[T]) check(t *testing.T, toIndex func([3]T) [3]T) {
	t.Helper()
	index := toIndex(c.World)
	if voxel, ok := Round(index); index != c.Index || voxel != c.IJK || !ok {
		t.Errorf("%T %v goes to %v in voxel %v, want %v in %v", c.World, c.World, index, voxel, c.Index, c.IJK)
	}
}

func TestWorldToIndexMatchesNanoVDB(t *testing.T) {
	var vectors struct {
		Maps []struct {
			MadeBy string `json:"made_by"`
			Hex    string `json:"map_hex"`
			Cases  []struct {
				F32 worldCase[float32]
				F64 worldCase[float64]
			}
		}
	}
	readJSON(t, "golden/world_to_index.json", &vectors)
	if len(vectors.Maps) == 0 {
		t.Fatal("there are no maps")
	}
	for _, entry := range vectors.Maps {
		t.Run(entry.MadeBy, func(t *testing.T) {
			stored, err := hex.DecodeString(entry.Hex)
			if err != nil {
				t.Fatal(err)
			}
			m := At[Map](stored, 0)
			for _, c := range entry.Cases {
				c.F32.check(t, m.ToIndex32)
				c.F64.check(t, m.ToIndex64)
			}
			a := &m.F64
			made := MatrixMap(a.Matrix, a.Inverse, a.Translation)
			if strings.HasPrefix(entry.MadeBy, "scale constructor") {
				made = ScaleMap([3]float64{a.Matrix[0], a.Matrix[4], a.Matrix[8]}, a.Translation)
			}
			if made != *m {
				t.Errorf("our map is %v, NanoVDB's is %v", made, *m)
			}
		})
	}
}
