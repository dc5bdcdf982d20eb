package fuzz_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
)

// FuzzNVDB reads any bytes as a file. Only a grid without nodes is small enough for a seed.
func FuzzNVDB(f *testing.F) {
	file, buffer := nvdbSeed(f, nvdb.None, nil)
	summed, _ := nvdbSeed(f, nvdb.None, nil, grid.WithName("name"), grid.WithChecksum())
	zipped, _ := nvdbSeed(f, nvdb.Zip, nil)
	blosced, _ := nvdbSeed(f, nvdb.Blosc, []grid.Coord{{X: 1}})
	for _, seed := range [][]byte{file, buffer, summed, zipped, blosced, slices.Concat(file, buffer), file[:200], nil} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checkNVDBFile(t, data)
		checkBorrowedGrid(t, data)
	})
}

// A patch is a place, a verb and a value: see applyPatches.
const patchSize = 2 + 1 + 8

// FuzzNVDBPatches reaches the nodes, which take 300 KB, by changing a valid file.
func FuzzNVDBPatches(f *testing.F) {
	file, buffer := nvdbSeed(f, nvdb.None, []grid.Coord{{X: -1, Y: 2, Z: 3}, {X: -2, Y: 7, Z: 3}, {X: -9}, {X: -200, Y: 100}})
	start := len(file) - len(buffer)
	places := tellingPlaces(file, start)
	for place := 0; place < len(places); place += 7 {
		patch := binary.LittleEndian.AppendUint16(nil, uint16(place))
		f.Add(binary.LittleEndian.AppendUint64(append(patch, byte(place%3)), 32))
	}
	f.Fuzz(func(t *testing.T, patches []byte) {
		data := applyPatches(file, places, patches)
		checkNVDBFile(t, data)
		checkBorrowedGrid(t, data[start:])
	})
}

// nvdbSeed returns a file of one grid, and the grid's buffer, which ends it
// unless it is compressed.
func nvdbSeed(f *testing.F, codec nvdb.Codec, voxels []grid.Coord, options ...grid.BuildOption) (file, buffer []byte) {
	engine, err := cpu.New(cpu.WithResource(alloc.Heap()))
	if err != nil {
		f.Fatal(err)
	}
	g, err := engine.FromVoxels(f.Context(), grid.Coords(voxels), grid.Uniform(0.5), options...)
	var written bytes.Buffer
	if err := errors.Join(err, nvdb.NewWriter(&written, nvdb.WithCodec(codec)).Write(f.Context(), g), g.Close(), engine.Close()); err != nil {
		f.Fatal(err)
	}
	return written.Bytes(), written.Bytes()[max(0, written.Len()-g.Size()):]
}

// tellingPlaces returns the offsets of the 4-byte words that are not deep in a
// run of zeros, where most patches would otherwise land. The grid is at start.
func tellingPlaces(file []byte, start int) (places []int) {
	const reach = 32
	for at := 0; at+4 <= start; at += 4 {
		places = append(places, at)
	}
	for at := start; at < len(file); at += 4 {
		if near := file[at-reach : min(at+reach, len(file))]; bytes.Count(near, []byte{0}) < len(near) {
			places = append(places, at)
		}
	}
	return places
}

func applyPatches(file []byte, places []int, patches []byte) []byte {
	le, data := binary.LittleEndian, append(bytes.Clone(file), 0, 0, 0, 0)
	for ; len(patches) >= patchSize; patches = patches[patchSize:] {
		target, value := data[places[int(le.Uint16(patches))%len(places)]:], le.Uint64(patches[3:])
		switch patches[2] % 4 {
		case 0:
			le.PutUint32(target, le.Uint32(target)^uint32(value))
		case 1:
			le.PutUint64(target, le.Uint64(target)+value)
		case 2:
			le.PutUint64(target, value)
		default: // one node's offset or key in place of another's
			copy(target[:8], data[places[value%uint64(len(places))]:])
		}
	}
	return data[:len(file)]
}

// checkNVDBFile wants one verdict from a file and a pipe, in memory that is in
// proportion to the data, and sound grids that can be written and read again.
func checkNVDBFile(t *testing.T, data []byte) {
	tracker := alloc.NewTracker(alloc.Heap())
	listed, listErr := nvdb.ReadMetadata(t.Context(), bytes.NewReader(data))
	checkGridRefusal(t, listErr)
	copies := 6
	if listErr != nil || slices.ContainsFunc(listed, func(m nvdb.Metadata) bool { return m.Codec != nvdb.None }) {
		copies *= 1032 // the most that zlib gives for a byte
	}
	resource := nvdb.WithResource(alloc.Limit(tracker, copies*len(data)+512<<10))
	grids, err := nvdb.Read(t.Context(), bytes.NewReader(data), resource)
	piped, pipedErr := nvdb.Read(t.Context(), io.MultiReader(bytes.NewReader(data)), resource)
	if len(grids) != len(piped) || (len(grids) == 0) != (err != nil) {
		t.Fatalf("a file gives %d grids and %v, a pipe %d and %v", len(grids), err, len(piped), pipedErr)
	}
	checkGridRefusal(t, err)
	checkGridRefusal(t, pipedErr)
	if err == nil && len(listed) != len(grids) {
		t.Fatalf("%d grids are listed as %d: %v", len(grids), len(listed), listErr)
	}
	if err == nil {
		var again bytes.Buffer
		if err := nvdb.Write(t.Context(), &again, piped...); err != nil {
			t.Fatal(err)
		}
		reread, err := nvdb.Read(t.Context(), &again, resource)
		if err != nil || len(reread) != len(grids) {
			t.Fatalf("%d grids come back as %d: %v", len(grids), len(reread), err)
		}
		grids = slices.Concat(grids, piped, reread)
	}
	for _, g := range grids {
		walkAndClose(t, g)
	}
	if err := tracker.Leaks(); err != nil {
		t.Fatal(err)
	}
}

func checkBorrowedGrid(t *testing.T, data []byte) {
	block, err := alloc.Heap().Allocate(alloc.Request{Size: len(data)})
	if err != nil {
		t.Fatal(err)
	}
	copy(block.Bytes(), data)
	g, err := grid.Borrow(t.Context(), block.Bytes())
	if checkGridRefusal(t, err); err == nil && g.Len() == 1 {
		walkAndClose(t, g)
	} else if err == nil {
		members, err := g.Infos(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, member := range members {
			checkBorrowedGrid(t, data[member.Offset:][:member.Size])
		}
	}
	if err := alloc.Heap().Free(block, nil); err != nil {
		t.Fatal(err)
	}
}

func checkGridRefusal(t *testing.T, err error) {
	if err != nil && (errors.Is(err, grid.ErrInvalidGrid) == errors.Is(err, errors.ErrUnsupported) || strings.ContainsAny(err.Error(), "\r\n")) {
		t.Fatalf("%q is not one line that says either invalid or unsupported", err)
	}
}

// walkAndClose wants lookups, iterators and counts of an accepted grid to agree.
func walkAndClose(t *testing.T, g *grid.Grid) {
	info, infoErr := g.Info(t.Context())
	accessor, err := g.Accessor()
	if err := errors.Join(err, infoErr, g.Transform().Validate()); err != nil {
		t.Fatal(err)
	}
	origins, voxels := map[grid.Coord]bool{}, 0
	for leaf := range accessor.Leaves() {
		origins[leaf.Origin] = true
	}
	for c, index := range accessor.Voxels() {
		voxels++
		if looked := accessor.Index(c); index < 0 || looked != index && (looked != -1 || info.Type == grid.TypeOnIndex) || !accessor.IsActive(c) {
			t.Fatalf("voxel %v is listed with index %d, and looked up with %d", c, index, accessor.Index(c))
		}
		// These land on the slots beside the voxel's at each level, wrapping or not.
		for _, step := range []int32{1, 8, 128, 4096} {
			if beside := (grid.Coord{X: c.X, Y: c.Y, Z: c.Z + step}); accessor.Index(beside) < -1 {
				t.Fatalf("voxel %v has index %d", beside, accessor.Index(beside))
			}
		}
	}
	// Active tiles, which are not listed, have a multiple of 512 voxels.
	if inTiles := info.Voxels - voxels; len(origins) != info.Leaves || inTiles < 0 || inTiles%512 != 0 {
		t.Fatalf("%d voxels in %d leaves are listed for %+v", voxels, len(origins), info)
	}
	if err := errors.Join(accessor.Close(), g.Close()); err != nil {
		t.Fatal(err)
	}
}
