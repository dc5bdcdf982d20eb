// Package golden reads what NanoVDB itself made of known input, from the test
// corpus. Its functions skip the test if there is no corpus.
package golden

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"testing"

	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/model"
)

// VoxelSize is the size of the voxels of every Build.
const VoxelSize = 0.5

// Origin is the origin of every Build.
var Origin = [3]float64{1, 2, 3}

// Build is one run of NanoVDB's PointsToGrid.
type Build struct {
	File     string
	Voxels   []model.Voxel
	Name     string
	Checksum bool
	Buffer   []byte
}

// Builds returns the runs that made OnIndex grids.
func Builds(t testing.TB) []Build {
	t.Helper()
	read := func(file, input, name string, checksum bool) Build {
		data := corpus.Read(t, "golden/"+input)
		voxels := make([]model.Voxel, len(data)/12)
		_, err := binary.Decode(data, binary.LittleEndian, voxels)
		require(t, err)
		return Build{file, voxels, name, checksum, Buffer(t, file+".nvdb.gz")}
	}
	return []Build{
		read("p2g_onindex", "p2g_input_ijk.i32", "", false),
		read("p2g_onindex_checksum", "p2g_input_ijk.i32", "named", true),
		read("p2g_onindex_wide", "p2g_input_wide.i32", "", false),
	}
}

// Buffer returns the grid of an uncompressed golden file that has only one.
func Buffer(t testing.TB, file string) []byte {
	t.Helper()
	data := corpus.Read(t, "golden/"+file)
	const sizeOffset = 16 // the grid's metadata starts with its size, and the grid ends the file
	return data[len(data)-int(binary.LittleEndian.Uint64(data[sizeOffset:])):]
}

// Case is a point, and where NanoVDB's arithmetic puts it.
type Case struct {
	World, Index [3]float64
	Voxel        model.Voxel `json:"ijk"`
}

// Map is a stored transform, with cases in each precision.
type Map struct {
	MadeBy string
	Map    model.Map
	Cases  map[model.Kind][]Case
}

// Maps returns the cases of NanoVDB's arithmetic. Those of Float32 are still to
// be narrowed.
func Maps(t testing.TB) (maps []Map) {
	t.Helper()
	var file struct {
		Maps []struct {
			MadeBy string `json:"made_by"`
			Hex    string `json:"map_hex"`
			Cases  []struct{ F32, F64 Case }
		}
	}
	require(t, json.Unmarshal(corpus.Read(t, "golden/world_to_index.json"), &file))
	for _, entry := range file.Maps {
		m := Map{MadeBy: entry.MadeBy, Cases: map[model.Kind][]Case{}}
		stored, err := hex.DecodeString(entry.Hex)
		require(t, err)
		_, err = binary.Decode(stored, binary.LittleEndian, &m.Map)
		require(t, err)
		for _, c := range entry.Cases {
			m.Cases[model.Float32] = append(m.Cases[model.Float32], c.F32)
			m.Cases[model.Float64] = append(m.Cases[model.Float64], c.F64)
		}
		maps = append(maps, m)
	}
	return maps
}

func require(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
