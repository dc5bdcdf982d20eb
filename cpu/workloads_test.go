package cpu_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/workloads"
)

var fullSize = flag.Bool("full", false, "test all workloads at their full size, which takes 4 GB")

// must returns a function that fails the test on err, and else gives the value.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func openEngine(t testing.TB, options ...cpu.Option) *grid.Engine {
	t.Helper()
	engine := must(cpu.New(options...))(t)
	t.Cleanup(func() { engine.Close() })
	return engine
}

func buildInChunks(t testing.TB, engine *grid.Engine, xyz []int32, rows int) (*grid.Grid, error) {
	builder := must(engine.NewBuilder(grid.Uniform(1)))(t)
	defer builder.Close()
	for chunk := range slices.Chunk(xyz, 3*rows) {
		if err := builder.AddVoxels(t.Context(), grid.Rows(chunk, 3)); err != nil {
			return nil, err
		}
	}
	return builder.Build(t.Context())
}

// digestAndClose returns the SHA-256 of a grid's bytes.
func digestAndClose(t testing.TB, g *grid.Grid) string {
	defer g.Close()
	return fmt.Sprintf("%x", sha256.Sum256(must(g.Block())(t).Bytes()))
}

func TestWorkloadsHaveNanoVDBsBytes(t *testing.T) {
	for _, row := range must(csv.NewReader(bytes.NewReader(corpus.Read(t, "bench/nanovdb.csv"))).ReadAll())(t) {
		name, op, want := row[0], row[1], row[len(row)-1]
		if op != "build" || name != "frame" && !*fullSize {
			continue
		}
		t.Run(name, func(t *testing.T) {
			w, _ := workloads.Find(name)
			xyz, engine := w.Generate(), openEngine(t)
			if name == "terrain" {
				const limit = 512 << 20
				mapped := alloc.NewMapped()
				defer mapped.Close()
				engine = openEngine(t, cpu.WithResource(alloc.Limit(mapped, limit)), cpu.WithBudget(limit))
			}
			if got := digestAndClose(t, must(engine.FromVoxels(t.Context(), grid.Rows(xyz, 3), grid.Uniform(1)))(t)); got != want {
				t.Errorf("at once: digest %s, want %s", got, want)
			}
			if got := digestAndClose(t, must(buildInChunks(t, engine, xyz, 1<<16))(t)); got != want {
				t.Errorf("in chunks: digest %s, want %s", got, want)
			}
		})
	}
}

func benchmarkWorkloads(b *testing.B, build func(*testing.B, *grid.Engine, []int32) (*grid.Grid, error)) {
	for _, name := range workloads.Names() {
		b.Run(name, func(b *testing.B) {
			w, _ := workloads.Find(name)
			xyz, engine := w.Generate(), openEngine(b)
			must(build(b, engine, xyz))(b).Close() // warms the resource
			b.ReportAllocs()
			for b.Loop() {
				must(build(b, engine, xyz))(b).Close()
			}
		})
	}
}

func BenchmarkBuild(b *testing.B) {
	benchmarkWorkloads(b, func(b *testing.B, engine *grid.Engine, xyz []int32) (*grid.Grid, error) {
		return engine.FromVoxels(b.Context(), grid.Rows(xyz, 3), grid.Uniform(1))
	})
}

func BenchmarkChunks(b *testing.B) {
	benchmarkWorkloads(b, func(b *testing.B, engine *grid.Engine, xyz []int32) (*grid.Grid, error) {
		return buildInChunks(b, engine, xyz, 1<<20)
	})
}
