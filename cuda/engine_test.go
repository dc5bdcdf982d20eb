package cuda_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
)

func requireMention(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) || strings.Contains(err.Error(), "\n") {
			t.Errorf("want one line that says %q, got: %v", word, err)
		}
	}
}

func TestMissingDriverSaysWhatToDo(t *testing.T) {
	_, err := cuda.OpenWith("libcuda-that-is-not-there.so", 0)
	if !errors.Is(err, cuda.ErrUnavailable) {
		t.Fatalf("got %v", err)
	}
	if !strings.Contains(err.Error(), "-tags cuda") {
		requireMention(t, err, "driver is missing", "install")
	}
}

func checkOptionErrors(t *testing.T, device *cuda.Device) {
	for word, option := range map[string]cuda.Option{
		"gives host memory":   cuda.WithResource(alloc.Heap()),
		"gives device memory": cuda.WithStaging(plainMemory(device)),
		"host resource":       cuda.WithHostResource(plainMemory(device)),
		"negative":            cuda.WithBudget(-1),
		"NewStream":           cuda.WithStream(alloctest.NewStream()),
	} {
		_, err := cuda.New(device, option)
		requireMention(t, err, word)
	}
	_, err := cuda.New(nil)
	requireMention(t, err, "cuda.Open")
}

func checkClosingOrder(t *testing.T, device *cuda.Device) {
	stream, voxels := kept(device.NewStream())(t), sphere(100)
	maker, reader := kept(cuda.New(device, cuda.WithStream(stream)))(t), kept(cuda.New(device))(t)
	g := kept(maker.FromVoxels(t.Context(), voxels, unit))(t)
	check(t, maker.Close())
	check(t, stream.Close())
	check(t, device.Close())

	info, err := g.Info(t.Context())
	if err != nil || info.Voxels != 100 {
		t.Errorf("Info: %+v, %v", info, err)
	}
	requireCPUBytes(t, reader, g, voxels)
	check(t, reader.Close())
	check(t, g.Close())
	_, err = cuda.New(device)
	requireMention(t, err, "closed")
}

func checkLongRows(t *testing.T, device *cuda.Device) {
	const width, stride = 7<<20 + 3, 7<<20 + 5
	values := make([]uint8, 2*stride)
	for i := range values {
		values[i] = uint8(i % 251)
	}
	block, err := grid.Rows(values, 1).Block()
	check(t, err)
	rows, err := grid.BorrowArray(alloc.Host(), block, grid.Shape{Scalar: grid.Uint8, Rows: 2, Width: width, Stride: stride})
	check(t, err)
	engine := kept(cuda.New(device))(t)
	for _, array := range []*grid.Array{rows, kept(engine.UploadArray(t.Context(), rows))(t)} {
		got, err := grid.Values[uint8](kept(engine.DownloadArray(t.Context(), array))(t))
		check(t, err)
		if !slices.Equal(got, slices.Concat(values[:width], values[stride:][:width])) {
			t.Errorf("the copy of an array in %v memory differs", array.Space())
		}
	}
}
