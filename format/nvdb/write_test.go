package nvdb_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/backend"
)

// writerFunc is an io.Writer made of a function.
type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWriteStoresNanoVDBsNameHash(t *testing.T) {
	for name, want := range map[string]uint64{"": 0, "density": 9184452543000, "0123456789abcdef": 16501188871457077878} {
		if got := binary.LittleEndian.Uint64(fileOf(t, build(t, nil, grid.WithName(name)))[metadataAt+16:]); got != want {
			t.Errorf("%q has the hash %d, want %d", name, got, want)
		}
	}
}

func TestASegmentsPayloadsAreOneBuffer(t *testing.T) {
	a, b := build(t, fewVoxels, grid.WithChecksum()), build(t, nil)
	if !bytes.HasSuffix(fileOf(t, a, b), rawOf(t, a, b)) {
		t.Error("the grids are not numbered 0 and 1 of 2")
	}
}

func TestAGridOfOddSizeEndsItsSegment(t *testing.T) {
	even := build(t, nil)
	raw := append(rawOf(t, even), 0)
	binary.LittleEndian.PutUint64(raw[32:], uint64(len(raw)))
	odd := read(t, bytes.NewReader(raw))[0]
	if !bytes.Equal(fileOf(t, even, odd, even), slices.Concat(fileOf(t, even, odd), fileOf(t, even))) {
		t.Error("the file is not two segments")
	}
}

func TestMoreGridsThanASegmentCounts(t *testing.T) {
	var counts []uint16
	must(t, nvdb.Write(t.Context(), writerFunc(func(p []byte) (int, error) {
		if bytes.HasPrefix(p, []byte("NanoVDB2")) {
			counts = append(counts, binary.LittleEndian.Uint16(p[12:]))
		}
		return len(p), nil
	}), slices.Repeat([]*grid.Grid{build(t, nil)}, 65537)...))
	if !slices.Equal(counts, []uint16{65535, 2}) {
		t.Errorf("the segments hold %v grids", counts)
	}
}

func TestWriteStreamsFromMemoryThatOutlivesClose(t *testing.T) {
	want := fileOf(t, build(t, scatteredVoxels()))
	g := read(t, bytes.NewReader(want), nvdb.WithResource(tracked(t)))[0]
	buffer := bytesOf(t, g)
	var got bytes.Buffer
	var last []byte
	must(t, nvdb.Write(t.Context(), writerFunc(func(p []byte) (int, error) {
		must(t, g.Close())
		last = p
		return got.Write(p)
	}), g))
	if !bytes.Equal(got.Bytes(), want) || &last[len(last)-1] != &buffer[len(buffer)-1] || len(last) > len(buffer)/2 {
		t.Error("the file differs, or did not come in pieces from the grid's own memory")
	}
}

func TestWriteStopsAtEveryFailure(t *testing.T) {
	g := read(t, bytes.NewReader(fileOf(t, build(t, scatteredVoxels()))), nvdb.WithResource(tracked(t)))[0]
	full := errors.New("the disk is full")
	for _, want := range []error{full, io.ErrShortWrite, context.Canceled} {
		// Four calls come before the nodes, which take three at least.
		for failing := 1; failing <= 6; failing++ {
			ctx, cancel := context.WithCancel(t.Context())
			calls := 0
			err := nvdb.Write(ctx, writerFunc(func(p []byte) (int, error) {
				switch calls++; {
				case calls < failing:
				case errors.Is(want, full):
					return 0, full
				case errors.Is(want, io.ErrShortWrite):
					return len(p) - 1, nil
				default:
					cancel()
				}
				return len(p), nil
			}), g)
			cancel()
			if !errors.Is(err, want) || calls != failing {
				t.Errorf("got %v after %d calls, want %v after %d", err, calls, want, failing)
			}
		}
	}
}

// idleDevice is enough of a backend to take a grid into made-up device memory.
type idleDevice struct{ backend.Backend }

func (idleDevice) Enter(alloc.Stream) (func(), error)                     { return func() {}, nil }
func (idleDevice) Copy(*backend.Call, backend.Array, backend.Array) error { return nil }
func (idleDevice) Synchronize(*backend.Call) error                        { return nil }
func (idleDevice) Close() error                                           { return nil }

func TestWriteOfADeviceGridNamesTheRemedy(t *testing.T) {
	config := backend.Config{Backend: idleDevice{}, Resource: alloctest.NewDevice(0, 1<<20), HostResource: alloc.Heap(), Stream: alloctest.NewStream()}
	g, err := closeLater(t, backend.NewEngine(config).(*grid.Engine), nil).Upload(t.Context(), build(t, nil))
	wantError(t, nvdb.Write(t.Context(), io.Discard, closeLater(t, g, err)), nil, "Download")
}

func TestWriteChecksEveryGridBeforeTheFirstByte(t *testing.T) {
	good, closed := build(t, nil), build(t, nil)
	must(t, closed.Close())
	var file bytes.Buffer
	wantError(t, nvdb.Write(t.Context(), &file, good, closed), grid.ErrClosed, "grid 1")
	wantError(t, nvdb.Write(t.Context(), &file, good, nil), nil, "grid is nil")
	wantError(t, nvdb.Write(t.Context(), &file), nil, "no grid")
	wantError(t, nvdb.Write(t.Context(), nil, good), nil, "writer is nil")
	if file.Len() > 0 {
		t.Errorf("%d bytes were written", file.Len())
	}
}
