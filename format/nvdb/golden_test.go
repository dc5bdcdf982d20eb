package nvdb_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/model/golden"
)

func TestGoldenFiles(t *testing.T) {
	for _, f := range golden.Files(t) {
		t.Run(f.File, func(t *testing.T) {
			file := f.Bytes(t)
			grids := read(t, bytes.NewReader(file), nvdb.WithResource(tracked(t)))
			listed, err := nvdb.ReadMetadata(t.Context(), bytes.NewReader(file))
			if len(grids) != len(f.Grids) || len(listed) != len(f.Grids) {
				t.Fatalf("got %d grids and %d listed, want %d: %v", len(grids), len(listed), len(f.Grids), err)
			}
			for i, want := range f.Grids {
				if m := listed[i]; m.Name != want.Name || string(m.Type) != want.Type || m.Size != want.Size {
					t.Errorf("grid %d is listed as %+v", i, m)
				}
				// NanoVDB's reader numbers the grids through the file.
				buffer := bytesOf(t, grids[i])
				buffer = append(layout.Renumbered(buffer, want.Index, want.Count), buffer[layout.HeaderSize:]...)
				if digest := fmt.Sprintf("%x", sha256.Sum256(buffer)); grids[i].Name() != want.Name || digest != want.Buffer {
					t.Errorf("got %q with digest %s, want %q with %s", grids[i].Name(), digest, want.Name, want.Buffer)
				}
				checkProbes(t, buffer, want)
				wantSameGrids(t, read(t, sources["pipe"](file), nvdb.OnlyIndex(i)), grids[i])
			}
			for _, codec := range codecs {
				wantSameGrids(t, read(t, bytes.NewReader(packedFileOf(t, codec, grids...))), grids...)
			}
		})
	}
}

func checkProbes(t *testing.T, buffer []byte, want golden.Grid) {
	tree := layout.NewTree(buffer)
	for _, probe := range want.Probes {
		if value, active := tree.Value(probe.IJK); active != probe.Active || !bytes.Equal(value, golden.Value(t, want.Type, probe.Value)) {
			t.Errorf("%v is %x, %t; want %s, %t", probe.IJK, value, active, probe.Value, probe.Active)
		}
	}
}

// The grids' own offsets and counts are damaged in package layout's tests.
func TestADamagedContainerIsRefusedOrReadable(t *testing.T) {
	for _, name := range []string{"multi_one_segment_blosc", "warp_voxels_blosc", "warp_voxels_zip", "v32_6_onindex_channel_zip"} {
		file := corpus.Read(t, "golden/"+name+".nvdb")
		random := rand.New(rand.NewPCG(1, 2))
		resource := nvdb.WithResource(alloc.Limit(tracked(t), 1100*len(file)))
		for round := range 150 {
			// Half of the changes hit the metadata and the first lengths.
			damaged, at := bytes.Clone(file), random.IntN([]int{700, len(file)}[round%2])
			_, err := nvdb.Read(t.Context(), bytes.NewReader(file[:at]), resource)
			wantError(t, err, io.ErrUnexpectedEOF, "truncated")

			damaged[at] ^= 1 << random.IntN(8)
			grids, err := nvdb.Read(t.Context(), bytes.NewReader(damaged), resource)
			if err != nil && !errors.Is(err, grid.ErrInvalidGrid) && !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%s with byte %d changed: %v", name, at, err)
			}
			for _, g := range grids {
				must(t, errors.Join(layout.Validate(t.Context(), bytesOf(t, g)), g.Close()))
			}
		}
	}
}

func TestThreeTypesInOneFile(t *testing.T) {
	var grids []*grid.Grid
	for _, name := range []string{"type_float", "type_vec3d", "name_long"} {
		grids = append(grids, read(t, bytes.NewReader(corpus.Read(t, "golden/"+name+".nvdb.gz")))...)
	}
	wantEachAlone(t, append(grids, build(t, fewVoxels, grid.WithName("voxels")))...)
}

func TestWriteReproducesNanoVDBsFiles(t *testing.T) {
	for _, name := range []string{
		"p2g_onindex", "p2g_onindex_checksum", "p2g_onindex_wide",
		"empty_onindex", "type_onindex", "onindex_stats", "onindex_tiles", "onindex_tiles_stats_channel",
		"type_float", "type_vec4d", "type_fpn", "type_mask", "p2g_point_voxel8", "name_long",
	} {
		want := corpus.Read(t, "golden/"+name+".nvdb.gz")
		if got := fileOf(t, read(t, bytes.NewReader(want))...); !bytes.Equal(got, want) {
			t.Errorf("%s differs: it starts\n%x, want\n%x", name, got[:payloadAt], want[:payloadAt])
		}
	}
}
