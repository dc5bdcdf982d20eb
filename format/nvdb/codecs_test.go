package nvdb_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
)

func TestZipIsOneZlibStreamWhateverTheProcessors(t *testing.T) {
	g := build(t, scatteredVoxels())
	file := packedFileOf(t, nvdb.Zip, g)
	z, err := zlib.NewReader(bytes.NewReader(file[payloadAt+8:]))
	must(t, err)
	if plain, err := io.ReadAll(z); err != nil || !bytes.Equal(plain, bytesOf(t, g)) {
		t.Errorf("the stream does not hold the grid: %v", err)
	}
	if stored := binary.LittleEndian.Uint64(file[metadataAt+8:]); int(stored) != len(file)-payloadAt {
		t.Errorf("a payload of %d bytes has %d in the metadata", len(file)-payloadAt, stored)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !bytes.Equal(packedFileOf(t, nvdb.Zip, g), file) {
		t.Error("one processor writes another file")
	}
}

func TestAGridInSeveralBloscChunks(t *testing.T) {
	large, small := build(t, scatteredVoxels()), build(t, nil)
	whole := packedFileOf(t, nvdb.Blosc, large, small)
	for _, size := range []int{large.Size() / 2, 1<<20 + 7} {
		nvdb.SetChunkSize(t, size)
		file := packedFileOf(t, nvdb.Blosc, large, small)
		wantSameGrids(t, read(t, bytes.NewReader(file), nvdb.WithResource(tracked(t))), large, small)
		wantSameGrids(t, read(t, bytes.NewReader(file), nvdb.OnlyIndex(1)), small)
		_, err := nvdb.Read(t.Context(), bytes.NewReader(whole))
		wantError(t, err, grid.ErrInvalidGrid, "calls for")
	}
}

// wantEachAlone writes grids with distinct names to every kind of file.
func wantEachAlone(t *testing.T, grids ...*grid.Grid) {
	files := [][]byte{rawOf(t, grids...)}
	for _, codec := range codecs {
		files = append(files, packedFileOf(t, codec, grids...))
	}
	for _, file := range files {
		for _, source := range sources {
			resource := nvdb.WithResource(tracked(t))
			wantSameGrids(t, read(t, source(file), resource), grids...)
			listed, err := nvdb.ReadMetadata(t.Context(), source(file))
			must(t, err)
			for i, g := range grids {
				wantSameGrids(t, read(t, source(file), resource, nvdb.OnlyIndex(i), nvdb.WithLimit(g.Size())), g)
				wantSameGrids(t, read(t, source(file), resource, nvdb.OnlyName(g.Name())), g)
				info, err := g.Info(t.Context())
				if m := listed[i]; err != nil || m.Name != g.Name() || m.Type != g.Type() || m.Bounds != info.Bounds || m.Voxels != info.Voxels || m.Leaves != info.Leaves {
					t.Errorf("grid %d is listed as %+v: %v", i, m, err)
				}
				_, err = nvdb.Read(t.Context(), source(file), resource, nvdb.OnlyName(g.Name()+"\n"))
				wantError(t, err, nil, "has no grid named")
			}
			for _, index := range []int{-1, len(grids)} {
				_, err = nvdb.Read(t.Context(), source(file), resource, nvdb.OnlyIndex(index))
				wantError(t, err, nil, "; choose from 0 ")
			}
		}
	}
}

func TestEachGridCanBeReadAlone(t *testing.T) {
	wantEachAlone(t, build(t, fewVoxels, grid.WithName("few"), grid.WithChecksum()), build(t, nil), build(t, scatteredVoxels(), grid.WithName("\x1b[2J")))
}

func TestADamagedGridDoesNotHideTheNext(t *testing.T) {
	first, second := build(t, fewVoxels, grid.WithChecksum()), build(t, nil)
	for _, codec := range codecs {
		file := packedFileOf(t, codec, first, second)
		copy(file[2*payloadAt+50:], "some damage to the first")
		_, err := nvdb.Read(t.Context(), bytes.NewReader(file), nvdb.WithResource(tracked(t)))
		wantError(t, err, grid.ErrInvalidGrid, "grid 0")
		wantSameGrids(t, read(t, bytes.NewReader(file), nvdb.OnlyIndex(1)), second)
	}
}

func TestTheDecodedSizeIsLimited(t *testing.T) {
	g := build(t, fewVoxels)
	for _, codec := range codecs {
		file := packedFileOf(t, codec, g, g)
		read(t, bytes.NewReader(file), nvdb.WithLimit(2*g.Size()))
		_, err := nvdb.Read(t.Context(), bytes.NewReader(file), nvdb.WithLimit(2*g.Size()-1), nvdb.WithResource(tracked(t)))
		wantError(t, err, alloc.ErrOutOfMemory, "grid 1: with its")
	}
	// These bytes could be enough for the size that they claim.
	const length = nvdb.DefaultLimit / 1000
	file := slices.Concat(packedFileOf(t, nvdb.Zip, g)[:payloadAt], make([]byte, 8+length))
	binary.LittleEndian.PutUint64(file[metadataAt:], nvdb.DefaultLimit+1)
	binary.LittleEndian.PutUint64(file[payloadAt:], length)
	_, err := nvdb.Read(t.Context(), bytes.NewReader(file), nvdb.WithResource(alloc.Limit(tracked(t), 2*length)))
	wantError(t, err, alloc.ErrOutOfMemory, "nvdb.WithLimit")
}

func TestAFalseDecodedSizeCostsLittle(t *testing.T) {
	g := build(t, fewVoxels)
	for _, codec := range codecs[1:] {
		for _, claimed := range []int{0, g.Size() - 1, g.Size() + 1, 1 << 24, 1 << 40, -1} {
			file := packedFileOf(t, codec, g)
			binary.LittleEndian.PutUint64(file[metadataAt:], uint64(claimed))
			for _, source := range sources {
				_, err := nvdb.Read(t.Context(), source(file), nvdb.WithResource(alloc.Limit(tracked(t), 2*g.Size())))
				wantError(t, err, grid.ErrInvalidGrid, "metadata")
			}
		}
	}
}

func TestLargeFilesAreReadFromWhereTheyStand(t *testing.T) {
	voxels := scatteredVoxels()
	for i := range int32(30) {
		voxels = append(voxels, grid.Coord{Z: 5000 * i})
	}
	large, small := build(t, voxels, grid.WithChecksum()), build(t, fewVoxels)
	path := filepath.Join(t.TempDir(), "grids.nvdb")
	must(t, os.WriteFile(path, slices.Concat([]byte("skipped"), fileOf(t, large, small, large)), 0o600))
	file, err := os.Open(path)
	_, err = closeLater(t, file, err).Seek(7, io.SeekStart)
	must(t, err)
	wantSameGrids(t, read(t, file), large, small, large)
}

func TestWriterRefuses(t *testing.T) {
	g := build(t, fewVoxels)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var file bytes.Buffer
	for _, codec := range codecs {
		if err := nvdb.NewWriter(&file, nil, nvdb.WithCodec(codec)).Write(cancelled, g); !errors.Is(err, context.Canceled) || file.Len() > 0 {
			t.Errorf("%v: a cancelled call wrote %d bytes and gave %v", codec, file.Len(), err)
		}
	}
	wantError(t, nvdb.NewWriter(&file, nvdb.WithCodec(7)).Write(t.Context(), g), nil, "no codec 7")
	wantError(t, new(nvdb.Writer).Write(t.Context(), g), nil, "writer is nil")
}

func TestManySmallGridsDoNotFillTheHeap(t *testing.T) {
	g := build(t, fewVoxels)
	file := bytes.Repeat(packedFileOf(t, nvdb.Blosc, g), 500)
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	grids := read(t, bytes.NewReader(file))
	runtime.GC()
	runtime.ReadMemStats(&after)
	if taken := int(after.HeapAlloc) - int(before.HeapAlloc); len(grids) != 500 || taken > 100<<20 {
		t.Errorf("%d grids of %d bytes took %d from the heap", len(grids), g.Size(), taken)
	}
}
