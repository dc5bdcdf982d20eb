package vdb_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/layout"
)

// peerOrSkip returns the program built from testdata/peer.cc.
func peerOrSkip(t *testing.T) string {
	t.Helper()
	peer := os.Getenv("VOXTREE_OPENVDB_PEER")
	if peer == "" {
		t.Skip("set VOXTREE_OPENVDB_PEER to the program that testdata/build-peer.sh makes to run this test")
	}
	return peer
}

// askOpenVDB runs the peer, which must neither fail nor warn.
func askOpenVDB(t *testing.T, verb, path string) []string {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), peerOrSkip(t), verb, path)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("OpenVDB ends with %v and says: %s", err, &complaints)
	}
	return strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
}

func saved(t *testing.T, file []byte) string {
	path := filepath.Join(t.TempDir(), "ours.vdb")
	must(t, os.WriteFile(path, file, 0o600))
	return path
}

func TestWeReadWhatOpenVDBWrites(t *testing.T) {
	folder := t.TempDir()
	askOpenVDB(t, "write", folder)
	// A number is the file's flags of compression, which don't change what it holds.
	listings := map[string][]string{}
	for name := range strings.FieldsSeq("types0 types1 types2 types3 types4 types6 half0 half3 half6 maps stream") {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(folder, name+".vdb")
			file, err := os.ReadFile(path)
			must(t, err)
			grids := read(t, bytes.NewReader(file))
			contents := strings.TrimRight(name, "012346")
			if listings[contents] == nil {
				listings[contents] = askOpenVDB(t, "stream", path)
			}
			wantLines(t, listingOf(t, grids...), listings[contents])
			last := len(grids) - 1
			wantLines(t, listingOf(t, read(t, asPipe(withoutOffsets(file)), vdb.OnlyIndex(last))...), listingOf(t, grids[last]))
		})
	}
	t.Run("unsupported", func(t *testing.T) {
		file, err := os.ReadFile(filepath.Join(folder, "unsupported.vdb"))
		must(t, err)
		_, err = vdb.Read(t.Context(), bytes.NewReader(file), vdb.OnlyName("view"))
		wantFailure(t, err, errors.ErrUnsupported, `"view"`, "frustum")
		_, err = vdb.Read(t.Context(), bytes.NewReader(file))
		wantFailure(t, err, errors.ErrUnsupported, `"cells"`, "vec3i")
		// Its tree is that of the grid with the frustum.
		got := read(t, bytes.NewReader(file), vdb.OnlyName("2ScaleMap"))
		wantLines(t, listingOf(t, got...), listingOf(t, read(t, bytes.NewReader(instances(t)))[1]))
	})
}

func TestOpenVDBReadsWhatWeWrite(t *testing.T) {
	peerOrSkip(t)
	for i, codec := range codecs {
		t.Run(codec.String(), func(t *testing.T) {
			// Their names are in order, which is how OpenVDB lists a file that has offsets.
			var grids []*grid.Grid
			for k, gridType := range []uint32{
				layout.TypeBoolean, layout.TypeDouble, layout.TypeFloat, layout.TypeInt32, layout.TypeInt64, layout.TypeMask, layout.TypeVec3d, layout.TypeVec3f,
			} {
				grids = append(grids, generated(t, gridType, uint64(i+k)))
			}
			path, want := saved(t, written(t, with(vdb.WithCodec(codec)), grids...)), listingOf(t, grids...)
			wantLines(t, askOpenVDB(t, "list", path), want)
			wantLines(t, askOpenVDB(t, "stream", path), want)
		})
	}
}

func TestOpenVDBReadsATopologyAndItsChannels(t *testing.T) {
	peerOrSkip(t)
	g := withChannels(t)
	for _, options := range [][]vdb.WriteOption{nil, with(vdb.AsMasks(), vdb.WithCodec(vdb.Blosc))} {
		file := written(t, options, g, g)
		wantLines(t, askOpenVDB(t, "stream", saved(t, file)), listingOf(t, read(t, bytes.NewReader(file))...))
	}
}

func TestOpenVDBListsOurGridsWithoutLoadingThem(t *testing.T) {
	engine, shear := engineFor(t), grid.Affine([3][3]float64{{1, 1, 0}, {0, 1, 0}, {0, 0, 1}})
	var grids []*grid.Grid
	var want []string
	for _, c := range []struct {
		kind      string
		transform grid.Transform
	}{
		{"AffineMap", shear},
		{"ScaleMap", grid.PerAxis(grid.Vec3{1, 2, 3})},
		{"ScaleTranslateMap", grid.PerAxis(grid.Vec3{1, 2, 3}).WithOrigin(grid.Vec3{1, 0, 0})},
		{"UniformScaleMap", grid.Uniform(0.1)},
		{"UniformScaleTranslateMap", grid.Uniform(0.1).WithOrigin(grid.Vec3{0, 0, 1})},
	} {
		g, err := engine.FromVoxels(t.Context(), grid.Coords(someVoxels), c.transform, grid.WithName(c.kind))
		grids = append(grids, kept(t, g, err))
		want = append(want, c.kind+": "+c.kind+", 3, [-9, 0, 0], [1, 2, 4], zip + active values, 0 leaves loaded")
	}
	wantLines(t, askOpenVDB(t, "index", saved(t, written(t, with(vdb.WithCodec(vdb.Zip)), grids...))), want)
}
