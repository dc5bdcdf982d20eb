package nvdb_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/internal/corpus"
)

// goldenFile is a file by one of the real writers, with what NanoVDB reads in it.
type goldenFile struct {
	File     string
	Segments []struct{ Codec string }
	Grids    []struct {
		Name, Type string
		Voxels     int    `json:"active_voxel_count"`
		Digest     string `json:"buffer_sha256"`
	}
}

// obstacle returns what Read must call unsupported, or "".
func (f *goldenFile) obstacle() string {
	if len(f.Segments) > 0 && f.Segments[0].Codec != "none" {
		return map[string]string{"zip": "ZIP", "blosc": "Blosc"}[f.Segments[0].Codec] + " compression"
	}
	for _, g := range f.Grids {
		if g.Type != "OnIndex" {
			return "type " + g.Type
		}
	}
	return ""
}

func TestGoldenFiles(t *testing.T) {
	var manifest struct{ Files []goldenFile }
	must(t, json.Unmarshal(corpus.Read(t, "golden/manifest.json"), &manifest))
	for _, f := range manifest.Files {
		if !strings.Contains(f.File, ".nvdb") {
			continue
		}
		t.Run(f.File, func(t *testing.T) {
			file := corpus.Read(t, "golden/"+f.File)
			if obstacle := f.obstacle(); obstacle != "" {
				_, err := nvdb.Read(t.Context(), bytes.NewReader(file))
				wantError(t, err, errors.ErrUnsupported, obstacle+" is not supported")
				return
			}
			grids := read(t, bytes.NewReader(file), nvdb.WithResource(tracked(t)))
			if len(grids) != len(f.Grids) {
				t.Fatalf("got %d grids, want %d", len(grids), len(f.Grids))
			}
			for i, want := range f.Grids {
				info, err := grids[i].Info(t.Context())
				must(t, err)
				digest := fmt.Sprintf("%x", sha256.Sum256(bytesOf(t, grids[i])))
				if grids[i].Name() != want.Name || info.Voxels != want.Voxels || digest != want.Digest {
					t.Errorf("got %q with %d voxels and digest %s, want %v", grids[i].Name(), info.Voxels, digest, want)
				}
			}
			wantSameGrids(t, read(t, bytes.NewReader(fileOf(t, grids...))), grids...)
		})
	}
}

func TestWriteReproducesNanoVDBsFiles(t *testing.T) {
	for _, name := range []string{
		"p2g_onindex", "p2g_onindex_checksum", "p2g_onindex_wide",
		"empty_onindex", "type_onindex", "onindex_stats", "onindex_tiles", "onindex_tiles_stats_channel",
	} {
		want := corpus.Read(t, "golden/"+name+".nvdb.gz")
		if got := fileOf(t, read(t, bytes.NewReader(want))...); !bytes.Equal(got, want) {
			t.Errorf("%s differs: it starts\n%x, want\n%x", name, got[:payloadAt], want[:payloadAt])
		}
	}
}
