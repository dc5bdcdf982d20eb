package fuzz_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/grid"
)

// FuzzVDB reads any bytes as a file.
func FuzzVDB(f *testing.F) {
	for _, seed := range vdbSeeds(f) {
		f.Add(seed)
	}
	f.Fuzz(checkVDBFile)
}

// FuzzVDBPatches changes a valid file where it is not all zeros, as most of its masks are.
func FuzzVDBPatches(f *testing.F) {
	seeds := vdbSeeds(f)
	places := make([][]int, len(seeds))
	for i, file := range seeds {
		// Fields have no alignment.
		for at := range file {
			if near := file[max(at-8, 0):min(at+8, len(file))]; at+4 <= len(file) && bytes.Count(near, []byte{0}) < len(near) {
				places[i] = append(places[i], at)
			}
		}
		for place := i; place < len(places[i]); place += 149 {
			patch := binary.LittleEndian.AppendUint16(nil, uint16(place))
			f.Add(uint8(i), binary.LittleEndian.AppendUint64(append(patch, byte(place%3)), 1))
		}
	}
	f.Fuzz(func(t *testing.T, seed uint8, patches []byte) {
		i := int(seed) % len(seeds)
		checkVDBFile(t, applyPatches(seeds[i], places[i], patches))
	})
}

// vdbSeeds returns a file of instances by OpenVDB, and ours of each codec, with offsets and without.
func vdbSeeds(f *testing.F) [][]byte {
	instances, readErr := os.ReadFile("../format/vdb/testdata/maps.vdb")
	engine, err := cpu.New(cpu.WithResource(alloc.Heap()))
	if err := errors.Join(err, readErr); err != nil {
		f.Fatal(err)
	}
	seeds := [][]byte{instances}
	voxels := []grid.Coord{{X: 9}}
	for i := range int32(40) { // enough in one leaf to be worth compressing
		voxels = append(voxels, grid.Coord{Y: i / 8, Z: i % 8})
	}
	box, boxErr := engine.FromVoxels(f.Context(), grid.Coords(voxels), grid.Uniform(0.5))
	empty, err := engine.FromVoxels(f.Context(), grid.Coords(nil), grid.Uniform(1))
	for _, option := range []vdb.WriteOption{nil, vdb.WithCodec(vdb.Zip), vdb.WithCodec(vdb.Blosc), vdb.AsMasks()} {
		var file bytes.Buffer
		if err := errors.Join(err, boxErr, vdb.NewWriter(&file, option).Write(f.Context(), empty, box)); err != nil {
			f.Fatal(err)
		}
		const hasOffsets = 20
		stream := bytes.Clone(file.Bytes())
		stream[hasOffsets] = 0
		seeds = append(seeds, file.Bytes(), stream)
	}
	if err := errors.Join(box.Close(), empty.Close(), engine.Close()); err != nil {
		f.Fatal(err)
	}
	return seeds
}

// checkVDBFile wants one verdict from a file and a pipe, in bounded memory, and
// grids that keep their voxels when they are written and read again.
func checkVDBFile(t *testing.T, data []byte) {
	const limit, working = 16 << 20, 8 << 20
	tracker := alloc.NewTracker(alloc.Heap())
	read := func(r io.Reader, options ...vdb.ReadOption) ([]*grid.Grid, error) {
		stats := alloc.NewStats(tracker)
		grids, err := vdb.Read(t.Context(), r, append(options, vdb.WithLimit(limit), vdb.WithResource(stats))...)
		if err != nil && (len(grids) > 0 || strings.ContainsAny(err.Error(), "\r\n\x1b")) {
			t.Fatalf("got %d grids and the error %q", len(grids), err)
		}
		if peak := stats.Usage().PeakBytes; peak > limit+working+len(data) {
			t.Fatalf("a file of %d bytes took %d", len(data), peak)
		}
		return grids, err
	}
	grids, err := read(bytes.NewReader(data))
	piped, pipedErr := read(io.MultiReader(bytes.NewReader(data)))
	second, secondErr := read(bytes.NewReader(data), vdb.OnlyIndex(1))
	if len(grids) != len(piped) || (len(grids) == 0) != (err != nil) || len(grids) > 1 && secondErr != nil {
		t.Fatalf("a file gives %d grids and %v, a pipe %d and %v, and the second grid alone %v", len(grids), err, len(piped), pipedErr, secondErr)
	}
	var again bytes.Buffer
	var reread []*grid.Grid
	if err == nil && vdb.Write(t.Context(), &again, grids...) == nil {
		if reread, err = read(&again); err != nil || len(reread) != len(grids) {
			t.Fatalf("%d grids come back as %d: %v", len(grids), len(reread), err)
		}
	}
	for i, g := range reread {
		got, gotErr := g.Info(t.Context())
		want, err := grids[i].Info(t.Context())
		if gotErr != nil || err != nil || got.Voxels != want.Voxels || got.Bounds != want.Bounds || got.Size != want.Size || g.Name() != grids[i].Name() {
			t.Fatalf("grid %d, %+v, comes back as %+v: %v", i, want, got, errors.Join(err, gotErr))
		}
	}
	err = nil
	for _, g := range slices.Concat(grids, piped, second, reread) {
		err = errors.Join(err, g.Close())
	}
	if err := errors.Join(err, tracker.Leaks()); err != nil {
		t.Fatal(err)
	}
}
