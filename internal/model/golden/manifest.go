package golden

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/internal/corpus"
)

// File is a grid file by one of the real writers.
type File struct {
	File, Container string
	Segments        []struct{ Codec string }
	Grids           []Grid
}

// Grid is what NanoVDB reads in a grid. Values are for Value to pack.
type Grid struct {
	Name, Type, Class    string
	Flags                uint32
	Size                 int         `json:"grid_size"`
	Index                int         `json:"grid_index"`
	Count                int         `json:"grid_count"`
	Nodes                [3]int      `json:"node_count"`
	Voxels               int         `json:"active_voxel_count"`
	LeafVoxels           int         `json:"leaf_voxel_count"`
	IndexBox             [2][3]int32 `json:"index_bbox"`
	Buffer               string      `json:"buffer_sha256"`
	Coords               string      `json:"coords_sha256"`
	Values               string      `json:"values_sha256"`
	Background, Min, Max json.RawMessage
	Avg, Stddev          json.RawMessage
	Blind                []struct {
		Name, Type, SHA256     string
		Class, Semantic, Count int
		Offset                 int `json:"offset_in_grid"`
	}
	Probes []struct {
		IJK    [3]int32
		Value  json.RawMessage
		Active bool
		Points []int
	}
}

// Files returns the NanoVDB files of the corpus.
func Files(t testing.TB) (files []File) {
	t.Helper()
	var manifest struct{ Files []json.RawMessage }
	require(t, json.Unmarshal(corpus.Read(t, "golden/manifest.json"), &manifest))
	for _, entry := range manifest.Files {
		var named struct{ File string }
		if require(t, json.Unmarshal(entry, &named)); strings.Contains(named.File, ".nvdb") {
			files = append(files, File{})
			require(t, json.Unmarshal(entry, &files[len(files)-1]))
		}
	}
	return files
}

// Bytes returns the file's contents.
func (f *File) Bytes(t testing.TB) []byte { return corpus.Read(t, "golden/"+f.File) }

// IsPlain reports whether Buffer can read the file.
func (f *File) IsPlain() bool {
	return len(f.Grids) == 1 && len(f.Segments) == 1 && f.Segments[0].Codec == "none"
}
