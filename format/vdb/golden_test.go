package vdb_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/model/golden"
)

func TestGoldenFilesAnswerTheirProbes(t *testing.T) {
	var manifest struct{ Files []golden.File }
	must(t, json.Unmarshal(corpus.Read(t, "golden/manifest.json"), &manifest))
	probes := 0
	for _, f := range manifest.Files {
		if f.Container != "openvdb" {
			continue
		}
		grids := read(t, bytes.NewReader(f.Bytes(t)))
		for _, want := range f.Grids {
			g := grids[slices.IndexFunc(grids, func(g *grid.Grid) bool { return g.Name() == want.Name })]
			tree := layout.NewTree(bufferOf(t, g))
			if !bytes.Equal(tree.Background(), golden.Value(t, string(g.Type()), want.Background)) {
				t.Errorf("%s: %s has the background %x, want %s", f.File, want.Name, tree.Background(), want.Background)
			}
			for _, p := range want.Probes {
				probes++
				if got, active := tree.Value(p.IJK); active != p.Active || !bytes.Equal(got, golden.Value(t, string(g.Type()), p.Value)) {
					t.Errorf("%s: %s has %x and %v at %v, want %s and %v", f.File, want.Name, got, active, p.IJK, p.Value, p.Active)
				}
			}
		}
	}
	if probes == 0 {
		t.Fatal("the manifest has no probe of a .vdb file")
	}
}

// Every type keeps its active voxels, and those that OpenVDB has keep every value.
func TestEveryNanoVDBGridCanBeWritten(t *testing.T) {
	for _, f := range golden.Files(t) {
		t.Run(f.File, func(t *testing.T) {
			grids, err := nvdb.Read(t.Context(), bytes.NewReader(f.Bytes(t)))
			must(t, err)
			for _, g := range grids {
				kept(t, g, nil)
				source := layout.NewTree(bufferOf(t, g))
				back := read(t, bytes.NewReader(written(t, with(vdb.WithCodec(vdb.Blosc)), g)))
				for _, part := range back {
					tree := layout.NewTree(bufferOf(t, part))
					if got, want := voxelsOf(t, part), voxelsOf(t, g); got != want || tree.Bounds() != source.Bounds() {
						t.Errorf("%s has %d voxels in %v, want %d in %v", part.Name(), got, tree.Bounds(), want, source.Bounds())
					}
				}
				if g.Type() == back[0].Type() && g.Type() != grid.TypeMask || strings.HasPrefix(string(g.Type()), "Fp") {
					wantLines(t, listingOf(t, back...)[4:], listingOf(t, g)[4:])
				}
				if source.Format().IsIndex() {
					wantChannels(t, g, back[1:])
				}
			}
		})
	}
}

func voxelsOf(t *testing.T, g *grid.Grid) uint64 {
	return layout.At[layout.Header](bufferOf(t, g), 0).Voxels
}

// wantChannels wants each voxel and tile of a channel's grid to hold the element that g gives it.
func wantChannels(t *testing.T, g *grid.Grid, channels []*grid.Grid) {
	buffer := bufferOf(t, g)
	indexes := layout.NewTree(buffer)
	var places []layout.Coord
	for tile := range indexes.Tiles(false) {
		places = append(places, tile.Origin)
	}
	for origin := range indexes.Leaves() {
		for slot := range layout.LeafSlots {
			places = append(places, layout.VoxelAt(origin, slot))
		}
	}
	for _, array := range layout.BlindArrays(buffer) {
		if array.Class != layout.BlindClassChannel || uint64(array.Count) != layout.At[layout.Header](buffer, 0).ValueCount {
			continue
		}
		tree := layout.NewTree(bufferOf(t, channels[0]))
		channels = channels[1:]
		for _, c := range places {
			index, _ := indexes.Lookup(c)
			if got, _ := tree.Value(c); !bytes.HasPrefix(array.Bytes(buffer)[int(index)*array.ElementSize:], got) {
				t.Fatalf("%s has %x at %v, which is not element %d", array.Name, got, c, index)
			}
		}
	}
}
