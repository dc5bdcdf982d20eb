package nvdb_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/layout"
)

func TestGridsComeBackFromEveryContainer(t *testing.T) {
	a := build(t, fewVoxels, grid.WithName("größe"), grid.WithChecksum())
	b, c := build(t, nil), build(t, scatteredVoxels(), grid.WithName("wide"))
	oldMagic := func(file []byte) []byte { file[7] = '0'; return file }
	sloppy := fileOf(t, b, a, c)
	clear(sloppy[metadataAt+8 : metadataAt+136])
	for name, test := range map[string]struct {
		file []byte
		want []*grid.Grid
	}{
		"one grid":         {fileOf(t, a), []*grid.Grid{a}},
		"one segment":      {fileOf(t, a, b, c, a), []*grid.Grid{a, b, c, a}},
		"several segments": {slices.Concat(fileOf(t, c), oldMagic(fileOf(t, b, a))), []*grid.Grid{c, b, a}},
		"every codec":      {slices.Concat(packedFileOf(t, nvdb.Zip, a, c), fileOf(t, b), packedFileOf(t, nvdb.Blosc, c, b, a)), []*grid.Grid{a, c, b, c, b, a}},
		"sloppy metadata":  {sloppy, []*grid.Grid{b, a, c}},
		"raw":              {rawOf(t, b, a, c), []*grid.Grid{b, a, c}},
		"raw buffers":      {slices.Concat(rawOf(t, a, b), rawOf(t, a)), []*grid.Grid{a, b, a}},
	} {
		for kind, source := range sources {
			t.Run(name+" from a "+kind, func(t *testing.T) {
				wantSameGrids(t, read(t, source(test.file), nvdb.WithResource(tracked(t))), test.want...)
				wantSameGrids(t, read(t, source(test.file)), test.want...)
			})
		}
	}
	t.Run("raw with the magic of a file", func(t *testing.T) {
		raw := oldMagic(rawOf(t, a))
		if got := read(t, bytes.NewReader(raw)); !bytes.Equal(bytesOf(t, got[0]), raw) {
			t.Error("the grid differs")
		}
	})
}

func TestTransformComesBackBitForBit(t *testing.T) {
	want := grid.Uniform(0.05).WithOrigin(grid.Vec3{6543210.123, -1e-9, 0})
	g, err := newEngine(t).FromVoxels(t.Context(), grid.Coords(fewVoxels), want)
	got := read(t, bytes.NewReader(fileOf(t, closeLater(t, g, err))))[0].Transform()
	if got != want || got.VoxelSize()[0] != 0.05 {
		t.Errorf("got size %v at %v", got.VoxelSize(), got.Origin())
	}
}

func TestAwkwardReaders(t *testing.T) {
	g := build(t, fewVoxels)
	file := fileOf(t, g)
	advanced := bytes.NewReader(append([]byte("skipped"), file...))
	_, err := advanced.Seek(7, io.SeekStart)
	must(t, err)
	// A pipe has a Seek method, which fails.
	pipe, writer, err := os.Pipe()
	closeLater(t, pipe, err)
	go func() {
		defer writer.Close()
		_, _ = writer.Write(file) // a failure shows as truncation
	}()
	for _, r := range []io.Reader{advanced, pipe, iotest.OneByteReader(bytes.NewReader(file)), iotest.DataErrReader(bytes.NewReader(file))} {
		wantSameGrids(t, read(t, r), g)
	}
}

// readerFunc is an io.Reader made of a function.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestReadPassesOnTheReadersFailure(t *testing.T) {
	file := fileOf(t, build(t, nil), build(t, fewVoxels))
	broken := errors.New("the disk is gone")
	for want, rest := range map[error]io.Reader{
		broken:           iotest.ErrReader(broken),
		io.ErrNoProgress: readerFunc(func([]byte) (int, error) { return 0, nil }),
	} {
		for _, length := range []int{0, 100, len(file) / 2, len(file)} {
			_, err := nvdb.Read(t.Context(), io.MultiReader(bytes.NewReader(file[:length]), rest), nvdb.WithResource(tracked(t)))
			if !errors.Is(err, want) || errors.Is(err, grid.ErrInvalidGrid) {
				t.Errorf("after %d bytes: got %v, want %v", length, err, want)
			}
		}
	}
}

func TestEveryPrefixIsTruncated(t *testing.T) {
	empty, few := build(t, nil, grid.WithName("empty")), build(t, fewVoxels)
	resource := nvdb.WithResource(tracked(t))
	for _, file := range [][]byte{fileOf(t, empty, empty, few), packedFileOf(t, nvdb.Zip, empty, few), packedFileOf(t, nvdb.Blosc, empty, few), rawOf(t, empty, empty, few)} {
		for length := range file {
			// The middle of the last grid is all alike to the reader.
			if length > 3500 && length < len(file)-100 && length%4999 != 0 {
				continue
			}
			for _, source := range sources {
				grids, err := nvdb.Read(t.Context(), source(file[:length]), resource)
				wantError(t, err, grid.ErrInvalidGrid, "truncated")
				if grids != nil || !errors.Is(err, io.ErrUnexpectedEOF) {
					t.Fatalf("%d bytes give %d grids and %v", length, len(grids), err)
				}
			}
		}
	}
}

func TestDamagedFields(t *testing.T) {
	g := build(t, fewVoxels, grid.WithChecksum())
	file, pair, raw := fileOf(t, g), fileOf(t, g, g), rawOf(t, g, g)
	with := func(data []byte, at int, value ...byte) []byte {
		data = bytes.Clone(data)
		copy(data[at:], value)
		return data
	}
	second := len(pair) - g.Size()
	for _, c := range []struct {
		name string
		file []byte
		kind error
		text string
	}{
		{"another format", []byte("ply\n"), grid.ErrInvalidGrid, `starts with "ply\n"`},
		{"file magic", with(file, 7, '9'), grid.ErrInvalidGrid, "NanoVDB9"},
		{"file version", with(file, 11, 8), errors.ErrUnsupported, "version 64.9.2"},
		{"no grids", with(file, 12, 0), grid.ErrInvalidGrid, "no grid"},
		{"many grids", with(file, 12, 0xFF, 0xFF), grid.ErrInvalidGrid, "truncated"},
		{"ZIP", with(file, 14, 1), grid.ErrInvalidGrid, "truncated"},
		{"Blosc", with(file, 14, 2), grid.ErrInvalidGrid, "truncated"},
		{"codec", with(file, 14, 3), grid.ErrInvalidGrid, "codec 3"},
		{"size in the metadata", with(file, metadataAt+5, 1), grid.ErrInvalidGrid, "metadata"},
		{"huge name", with(file, metadataAt+136, 0xFF, 0xFF, 0xFF, 0xFF), grid.ErrInvalidGrid, "truncated"},
		{"longer name", with(file, metadataAt+136, 2), grid.ErrInvalidGrid, "magic"},
		{"size in the grid", with(file, payloadAt+32, 1), grid.ErrInvalidGrid, "metadata"},
		{"type", with(file, payloadAt+636, 1), grid.ErrInvalidGrid, "type Float"},
		{"grid count, which renumbering resets", with(file, payloadAt+28, 2), grid.ErrInvalidGrid, "checksum"},
		{"name of a renumbered grid", with(pair, second+40, 'x'), grid.ErrInvalidGrid, "grid 1: invalid grid: the checksum"},
		{"last leaf", with(pair, len(pair)-1, 0xFF), grid.ErrInvalidGrid, "packed counts"},
		{"raw position", with(raw, g.Size()+24, 0), grid.ErrInvalidGrid, "numbered 0 of 2"},
		{"raw count", with(raw, 28, 0), grid.ErrInvalidGrid, "buffer of 0 grids"},
		{"bytes at the end", append(bytes.Clone(file), 0), grid.ErrInvalidGrid, "what follows grid 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, source := range sources {
				_, err := nvdb.Read(t.Context(), source(c.file), nvdb.WithResource(tracked(t)))
				wantError(t, err, c.kind, c.text)
				if errors.Is(err, grid.ErrInvalidGrid) == errors.Is(err, errors.ErrUnsupported) {
					t.Errorf("%v is both invalid and unsupported", err)
				}
			}
		})
	}
}

func TestAChecksumCatchesEveryFlippedHeaderByte(t *testing.T) {
	file := fileOf(t, build(t, nil, grid.WithChecksum()))
	for at := payloadAt; at < payloadAt+layout.HeaderSize; at++ {
		file[at] ^= 4
		if _, err := nvdb.Read(t.Context(), bytes.NewReader(file)); !errors.Is(err, grid.ErrInvalidGrid) && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("byte %d of the grid: got %v", at-payloadAt, err)
		}
		file[at] ^= 4
	}
}

func TestMemoryFollowsWhatTheInputHolds(t *testing.T) {
	g := build(t, scatteredVoxels())
	within := func(limit int) nvdb.ReadOption { return nvdb.WithResource(alloc.Limit(tracked(t), limit)) }
	read(t, sources["file"](rawOf(t, g)), within(g.Size()+alloc.MinAlign))
	read(t, sources["pipe"](rawOf(t, g)), within(g.Size()*5/4+2*alloc.MinAlign))

	for _, claimed := range []uint64{uint64(g.Size()) + 1, 1 << 32, 1 << 45, 1<<63 - 1} {
		lie := rawOf(t, g)
		binary.LittleEndian.PutUint64(lie[32:], claimed)
		for kind, limit := range map[string]int{"file": 1, "pipe": 5*len(lie) + 2*alloc.MinAlign} {
			_, err := nvdb.Read(t.Context(), sources[kind](lie), within(limit))
			wantError(t, err, grid.ErrInvalidGrid, "truncated")
		}
	}
}

func TestEveryRefusedAllocationLeaksNothing(t *testing.T) {
	few, scattered := build(t, fewVoxels), build(t, scatteredVoxels())
	for _, codec := range codecs {
		refuseEachAllocation(t, codec, packedFileOf(t, codec, few, scattered))
	}
}

func refuseEachAllocation(t *testing.T, codec nvdb.Codec, file []byte) {
	for kind, source := range sources {
		for n := 1; ; n++ {
			refuser := alloctest.RefuseNth(tracked(t), n)
			grids, err := nvdb.Read(t.Context(), source(file), nvdb.WithResource(refuser))
			if _, refused := refuser.Refused(); refused {
				wantError(t, err, alloc.ErrOutOfMemory, "out of host memory")
				continue
			}
			must(t, err)
			must(t, errors.Join(grids[0].Close(), grids[1].Close()))
			if kind == "file" && codec == nvdb.None && n != 3 {
				t.Errorf("two grids of a file took %d allocations", n-1)
			}
			break
		}
	}
}

func TestReadStopsWhenCancelled(t *testing.T) {
	file := fileOf(t, build(t, fewVoxels), build(t, scatteredVoxels()))
	for after := 0; after <= len(file); after += len(file) / 8 {
		ctx, cancel := context.WithCancel(t.Context())
		data := bytes.NewReader(file)
		_, err := nvdb.Read(ctx, readerFunc(func(p []byte) (int, error) {
			if ctx.Err() != nil {
				t.Errorf("it read on after byte %d", after)
			}
			n, err := data.Read(p)
			if len(file)-data.Len() >= after {
				cancel()
			}
			return n, err
		}), nvdb.WithResource(tracked(t)))
		cancel()
		if !errors.Is(err, context.Canceled) || errors.Is(err, grid.ErrInvalidGrid) {
			t.Errorf("cancelled after byte %d: got %v", after, err)
		}
	}
}

func TestReadRefusesWrongArguments(t *testing.T) {
	_, err := nvdb.Read(t.Context(), nil)
	wantError(t, err, nil, "reader is nil")
	for _, resource := range []alloc.Resource{nil, alloc.Callback(alloc.Device(0), nil, nil)} {
		_, err = nvdb.Read(t.Context(), bytes.NewReader(fileOf(t, build(t, nil))), nil, nvdb.WithResource(resource))
		wantError(t, err, nil, "host resource")
	}
}
