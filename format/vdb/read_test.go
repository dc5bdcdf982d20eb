package vdb_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/layout"
)

func TestInstancesGetTheirOwnTransforms(t *testing.T) {
	// Where voxel (1, -2, 3) lies under each map of testdata/peer.cc.
	want := map[string]grid.Vec3{
		"1UniformScaleMap": {0.1, -0.2, 0.3}, "2ScaleMap": {0.1, 4, 9}, "3TranslationMap": {2, 0, 3000003},
		"4UniformScaleTranslateMap": {-0.7, 1.4, 3.9}, "5ScaleTranslateMap": {5, 1, 8.1}, "7AffineMap": {7.1, 4.5, 17.8},
	}
	file := instances(t)
	for _, r := range []io.Reader{bytes.NewReader(file), iotest.OneByteReader(asPipe(withoutOffsets(file)))} {
		grids := read(t, r)
		if len(grids) != 7 {
			t.Fatalf("got the grids %s, want 7", namesOf(grids))
		}
		for _, g := range grids {
			lines := listingOf(t, g)
			wantLines(t, []string{lines[1], lines[4], lines[5]}, []string{"float, level set", "background 00000040", "level 0 at 1 -2 3 active 1 00008040"})
			got := g.Transform().Center(grid.Coord{X: 1, Y: -2, Z: 3})
			if center, known := want[g.Name()]; known && fmt.Sprintf("%.6f", got) != fmt.Sprintf("%.6f", center) {
				t.Errorf("%s puts the voxel at %v, want %v", g.Name(), got, center)
			}
		}
	}
}

func TestOneGridAlone(t *testing.T) {
	var grids []*grid.Grid
	for _, gridType := range storedTypes {
		grids = append(grids, generated(t, gridType, 4))
	}
	for _, codec := range codecs {
		file := written(t, with(vdb.WithCodec(codec)), grids...)
		for _, i := range []int{0, 2, len(grids) - 1} {
			wantOnly(t, read(t, bytes.NewReader(file), vdb.OnlyIndex(i)), grids[i])
			wantOnly(t, read(t, asPipe(withoutOffsets(file)), vdb.OnlyName(grids[i].Name())), grids[i])
		}
	}
	file := instances(t)
	if got := namesOf(read(t, asPipe(file), vdb.OnlyName("2ScaleMap"))); got != "2ScaleMap" {
		t.Errorf("got %s, want an instance without its parent", got)
	}
	_, err := vdb.Read(t.Context(), bytes.NewReader(file), vdb.OnlyName("absent"))
	wantFailure(t, err, nil, `"absent"`, "2ScaleMap")
	for _, index := range []int{-1, 7} {
		_, err = vdb.Read(t.Context(), bytes.NewReader(file), vdb.OnlyIndex(index))
		wantFailure(t, err, nil, fmt.Sprint(index))
	}
}

func TestGridsComeInOpenVDBsOrderOrInOurs(t *testing.T) {
	ours := written(t, with(vdb.AsMasks()), topology(t, "b"), topology(t, "c"), topology(t, "a"))
	foreign := bytes.Replace(ours, []byte("voxtree"), []byte("Houdini"), 1)
	for want, files := range map[string][][]byte{"b c a": {ours, withoutOffsets(foreign)}, "a b c": {foreign}} {
		for _, file := range files {
			if all, first := namesOf(read(t, asPipe(file))), namesOf(read(t, asPipe(file), vdb.OnlyIndex(0))); all != want || first != want[:1] {
				t.Errorf("got %q and first %q, want %q", all, first, want)
			}
			// A grid can still be had by name from before a cut.
			read(t, asPipe(file[:len(file)-1]), vdb.OnlyName("c"))
		}
	}
}

func TestAFileMayStartInTheMiddleOfAReader(t *testing.T) {
	r := bytes.NewReader(append([]byte("junk"), instances(t)...))
	_, err := r.Seek(4, io.SeekStart)
	must(t, err)
	wantLines(t, listingOf(t, read(t, r)...), listingOf(t, read(t, asPipe(instances(t)))...))
}

func TestEveryCutIsATruncation(t *testing.T) {
	whole := instances(t)
	for _, file := range [][]byte{whole, withoutOffsets(whole), withoutOffsets(written(t, with(vdb.WithCodec(vdb.Zip)), generated(t, layout.TypeMask, 4)))} {
		for cut := 1; cut <= len(file); cut += 1 + cut/12 {
			for _, r := range []io.Reader{bytes.NewReader(file[:cut-1]), asPipe(file[:len(file)-cut])} {
				_, err := vdb.Read(t.Context(), r, vdb.WithResource(dirty(t)))
				wantFailure(t, err, io.ErrUnexpectedEOF, "truncated")
				wantFailure(t, err, grid.ErrInvalidGrid)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	g, err := engineFor(t).FromVoxels(t.Context(), grid.Coords([]grid.Coord{{}, {X: 4096}}), grid.Uniform(1))
	file := written(t, with(vdb.WithCodec(vdb.Zip)), kept(t, g, err))
	after := func(text string) int { return bytes.Index(file, []byte(text)) + len(text) }
	offsets, tree := after("Tree_float_5_4_3")+4, after("UniformScaleMap")+15*8
	leaves := int(binary.LittleEndian.Uint64(file[offsets+8:]))
	// An inner node is two masks, a way and a length.
	firstUpper := tree + 16
	secondUpper := firstUpper + 12 + 8192 + 9 + 1024 + 9 + 64
	for _, c := range []struct {
		at     int
		patch  string
		kind   error
		phrase string
	}{
		{0, "Nano", grid.ErrInvalidGrid, "magic"},
		{8, "\xdd", errors.ErrUnsupported, "version 221"},
		{8, "\xe2", errors.ErrUnsupported, "version 226"},
		{after("voxtree"), "\x00", nil, "no grid"},
		{after("voxtree"), "\xff\xff\xff\xff", grid.ErrInvalidGrid, "-1 grids"},
		{after("voxtree"), "\xff\xff\xff\x7f", io.ErrUnexpectedEOF, "grid 1"},
		{after("voxtree") + 7, "\x70", grid.ErrInvalidGrid, "the name at byte"},
		{after("Tree_float_"), "6", errors.ErrUnsupported, `"density": type "Tree_float_6_4_3"`},
		{offsets, "\x00\x00", grid.ErrInvalidGrid, "offsets"},
		{offsets + 16, "\x00\x10", grid.ErrInvalidGrid, "its offsets end it"},
		{offsets + 24, "\x08", grid.ErrInvalidGrid, "compression"},
		{after("UniformScale"), "\x1b", grid.ErrInvalidGrid, `"UniformScale\x1bap"`},
		{after("UniformScaleMap") + 6, "\x00\x00", grid.ErrInvalidGrid, "transform"},
		{tree, "\x02", grid.ErrInvalidGrid, "2 buffers"},
		{firstUpper, "\x01", grid.ErrInvalidGrid, "no corner"},
		{secondUpper + 1, "\x00", grid.ErrInvalidGrid, "out of order"},
		{leaves, "\x03", grid.ErrInvalidGrid, "two masks"},
		{leaves + 64, "\x07", grid.ErrInvalidGrid, "way 7"},
		{leaves + 65, "\x00\x00\x00\x00\x00\x00\x00\x80", grid.ErrInvalidGrid, "length"},
		{leaves + 65, "\x04\x00\x00\x00\x00\x00\x00\x00", grid.ErrInvalidGrid, "decompressed"},
	} {
		t.Run(c.phrase, func(t *testing.T) {
			damaged := slices.Clone(file)
			copy(damaged[c.at:], c.patch)
			_, err := vdb.Read(t.Context(), bytes.NewReader(damaged), vdb.WithResource(dirty(t)))
			wantFailure(t, err, c.kind, c.phrase)
		})
	}
	for _, version := range []byte{222, 223, 225} {
		file[8] = version
		read(t, bytes.NewReader(file))
	}
	orphans := bytes.Replace(instances(t), []byte("1Uniform"), []byte("0Uniform"), 1)
	_, err = vdb.Read(t.Context(), bytes.NewReader(orphans))
	wantFailure(t, err, grid.ErrInvalidGrid, "shares the tree")
}

func TestTheDecodedSizeIsLimited(t *testing.T) {
	file, total := instances(t), 0
	for _, g := range read(t, bytes.NewReader(file)) {
		total += g.Size()
	}
	read(t, bytes.NewReader(file), vdb.WithLimit(total))
	_, err := vdb.Read(t.Context(), bytes.NewReader(file), vdb.WithLimit(total-1), vdb.WithResource(dirty(t)))
	wantFailure(t, err, alloc.ErrOutOfMemory, "7AffineMap", "limit")
}

func TestInstancesCannotMultiplyASmallFile(t *testing.T) {
	file := withoutOffsets(instances(t))
	last := file[bytes.Index(file, []byte("7AffineMap"))-4:]
	const more = 1000
	binary.LittleEndian.PutUint32(file[bytes.Index(file, []byte("1Uniform"))-8:], 7+more)
	file = append(file, bytes.Repeat(last, more)...)
	stats := alloc.NewStats(alloc.Heap())
	_, err := vdb.Read(t.Context(), bytes.NewReader(file), vdb.WithResource(stats))
	wantFailure(t, err, alloc.ErrOutOfMemory, "limit")
	if peak := stats.Usage().PeakBytes; peak > 65<<20+256*len(file) {
		t.Errorf("a file of %d bytes took %d", len(file), peak)
	}
}

func TestEachRefusedAllocationEndsACallCleanly(t *testing.T) {
	g := generated(t, layout.TypeBoolean, 1)
	for _, codec := range codecs {
		file := written(t, with(vdb.WithCodec(codec)), g, g)
		for _, call := range []func(alloc.Resource) error{
			func(r alloc.Resource) error {
				grids, err := vdb.Read(t.Context(), asPipe(file), vdb.WithResource(r))
				for _, g := range grids {
					must(t, g.Close())
				}
				return err
			},
			func(r alloc.Resource) error {
				return vdb.NewWriter(io.Discard, vdb.WithCodec(codec), vdb.WithScratch(r)).Write(t.Context(), g)
			},
		} {
			for n := 1; ; n++ {
				refuser := alloctest.RefuseNth(dirty(t), n)
				err := call(refuser)
				if _, refused := refuser.Refused(); !refused && n > 1 {
					must(t, err)
					break
				}
				wantFailure(t, err, alloc.ErrOutOfMemory)
			}
		}
	}
}

type stuckReader struct{}

func (stuckReader) Read([]byte) (int, error) { return 0, nil }

func TestReadersThatFail(t *testing.T) {
	broken := errors.New("the disk is gone")
	for want, rest := range map[error]io.Reader{broken: iotest.ErrReader(broken), io.ErrNoProgress: stuckReader{}} {
		_, err := vdb.Read(t.Context(), io.MultiReader(asPipe(instances(t)[:5000]), rest), vdb.WithResource(dirty(t)))
		wantFailure(t, err, want)
	}
	_, err := vdb.Read(t.Context(), nil)
	wantFailure(t, err, nil, "nil")
	_, err = vdb.Read(t.Context(), asPipe(instances(t)), vdb.WithResource(nil))
	wantFailure(t, err, nil, "host")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = vdb.Read(ended, asPipe(instances(t)), vdb.WithResource(dirty(t)))
	wantFailure(t, err, context.Canceled)
}
