package cpu_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/corpus"
)

func ExampleNew() {
	engine, err := cpu.New(cpu.WithThreads(4), cpu.WithBudget(64<<20))
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	ctx := context.Background()
	points := []float32{0, 0, 0, 0.01, 0, 0, 1, 1, 1}
	g, err := engine.FromPoints(ctx, grid.Rows(points, 3), grid.Uniform(0.1))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer g.Close()
	info, err := g.Info(ctx)
	fmt.Println(info.Voxels, "voxels in", info.Leaves, "leaves", err)
	// Output: 2 voxels in 2 leaves <nil>
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, option := range map[string]cpu.Option{
		"is nil":      cpu.WithResource(nil),
		"device 0":    cpu.WithResource(alloctest.NewDevice(0, 1<<20)),
		"-1 threads":  cpu.WithThreads(-1),
		"is -1 bytes": cpu.WithBudget(-1),
	} {
		if _, err := cpu.New(nil, option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAStreamIsRefused(t *testing.T) {
	err := openEngine(t).On(alloctest.NewStream()).Synchronize(t.Context())
	if err == nil || !strings.Contains(err.Error(), "no streams") {
		t.Errorf("got %v", err)
	}
}

func TestGoldenFilesEndWithOurBytes(t *testing.T) {
	placed := grid.Uniform(0.5).WithOrigin(grid.Vec3{1, 2, 3})
	for _, c := range []struct {
		golden, input string
		options       []grid.BuildOption
	}{
		{"p2g_onindex", "ijk", nil},
		{"p2g_onindex_wide", "wide", nil},
		{"p2g_onindex_checksum", "ijk", []grid.BuildOption{grid.WithName("named"), grid.WithChecksum()}},
	} {
		input := corpus.Read(t, "golden/p2g_input_"+c.input+".i32")
		xyz := make([]int32, len(input)/4)
		must(binary.Decode(input, binary.LittleEndian, xyz))(t)
		g := must(openEngine(t).FromVoxels(t.Context(), grid.Rows(xyz, 3), placed, c.options...))(t)
		if !bytes.HasSuffix(corpus.Read(t, "golden/"+c.golden+".nvdb.gz"), must(g.Block())(t).Bytes()) {
			t.Errorf("%s differs", c.golden)
		}
		g.Close()
	}
}
