package layout

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/internal/corpus"
)

// goldenGrid is a grid by one of the real writers, with what NanoVDB reads in it.
type goldenGrid struct {
	Name, Type string
	Size       int `json:"grid_size"`
	LeafVoxels int `json:"leaf_voxel_count"`
	Probes     []struct {
		IJK    Coord
		Value  json.RawMessage
		Active bool
	}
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
	var manifest struct {
		Files []struct {
			File, Container string
			Grids           json.RawMessage
		}
	}
	readJSON(t, "golden/manifest.json", &manifest)
	for _, file := range manifest.Files {
		if !strings.Contains(file.File, ".nvdb") {
			continue
		}
		t.Run(file.File, func(t *testing.T) {
			var grids []goldenGrid
			if err := json.Unmarshal(file.Grids, &grids); err != nil {
				t.Fatal(err)
			}
			for i, buffer := range unpack(t, corpus.Read(t, "golden/"+file.File), file.Container == "raw") {
				if grids[i].buffer = bytes.Clone(buffer); buffer != nil {
					test(t, grids[i])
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
		h := At[Header](g.buffer, 0)
		if name := Name(g.buffer); name != g.Name || len(g.buffer) != g.Size {
			t.Errorf("name %q and %d bytes, want %q and %d", name, len(g.buffer), g.Name, g.Size)
		}
		if h.Version > firstOnIndexVersion {
			// These parts are the same for every type.
			if err := errors.Join(checkHead(g.buffer), checkTail(t.Context(), g.buffer), checkBlindData(t.Context(), g.buffer, HeaderSize)); err != nil {
				t.Error(err)
			}
		}
		if err := checkMap(&h.Map.F64); err != nil {
			t.Error(err)
		}
		err := Validate(t.Context(), g.buffer)
		if g.Type != "OnIndex" {
			if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "type "+g.Type+" ") {
				t.Errorf("got %v, want type %s to be unsupported", err, g.Type)
			}
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		accepted++
		checkProbes(t, g)
		checkRenumbering(t, g.buffer)
	})
	if accepted < 17 {
		t.Errorf("only %d OnIndex grids were found", accepted)
	}
}

func checkProbes(t *testing.T, g goldenGrid) {
	tree := NewTree(g.buffer)
	for _, probe := range g.Probes {
		var want uint64
		if err := json.Unmarshal(probe.Value, &want); err != nil {
			t.Fatal(err)
		}
		if value, active := tree.Lookup(probe.IJK); value != want || active != probe.Active {
			t.Errorf("Lookup(%v) = %d, %v; want %d, %v", probe.IJK, value, active, want, probe.Active)
		}
	}
	voxels := 0
	for origin, leaf := range tree.Leaves() {
		index := leaf.First
		for slot := range SetSlots(leaf.Mask[:]) {
			if value, active := tree.Lookup(VoxelAt(origin, slot)); value != index || !active {
				t.Fatalf("Lookup(%v) = %d, %v; want %d, true", VoxelAt(origin, slot), value, active, index)
			}
			index, voxels = index+1, voxels+1
		}
	}
	if voxels != g.LeafVoxels {
		t.Errorf("the leaves have %d voxels, want %d", voxels, g.LeafVoxels)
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
