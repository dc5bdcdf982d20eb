package nvdb_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
)

// shapes make grids of about 100 MB: one that is mostly tables, and others that are mostly leaves.
var shapes = []struct {
	name         string
	points, edge int32
	gridType     grid.Type
}{
	{"sparse", 3000, 8192, grid.TypeOnIndex}, {"dense", 4 << 20, 800, grid.TypeOnIndex}, {"mask", 4 << 20, 800, grid.TypeMask},
	{"float", 4 << 20, 288, grid.TypeFloat}, {"points", 4 << 20, 336, grid.TypePointIndex},
}

func forShapes(b *testing.B, run func(b *testing.B, g *grid.Grid)) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			random, engine := rand.New(rand.NewPCG(1, 2)), newEngine(b)
			xyz := make([]float32, 3*shape.points)
			for i := range xyz {
				xyz[i] = float32(random.Int32N(shape.edge))
			}
			var g *grid.Grid
			var err error
			if shape.gridType == grid.TypePointIndex {
				g, err = engine.BuildPointGrid(b.Context(), grid.Rows(xyz, 3), grid.Uniform(1), grid.PointID)
			} else {
				g, err = engine.FromPoints(b.Context(), grid.Rows(xyz, 3), grid.Uniform(1), grid.AsType(shape.gridType))
			}
			run(b, closeLater(b, g, err))
		})
	}
}

// BenchmarkRead sets Read against a plain read of the same cached file into the same resource.
func BenchmarkRead(b *testing.B) {
	forShapes(b, func(b *testing.B, g *grid.Grid) {
		data, path := fileOf(b, g), filepath.Join(b.TempDir(), "grid.nvdb")
		must(b, os.WriteFile(path, data, 0o600))
		file, err := os.Open(path)
		closeLater(b, file, err)

		// Fresh pages cost a fault each; a resource that is kept has had them.
		for _, pages := range []string{"fresh", "reused"} {
			mapped := closeLater(b, alloc.NewMapped(), nil)
			run := func(name string, load func(*testing.B) error) {
				b.Run(pages+"/"+name, func(b *testing.B) {
					b.SetBytes(int64(len(data)))
					for b.Loop() {
						_, err := file.Seek(0, io.SeekStart)
						must(b, err)
						must(b, load(b))
						if pages == "fresh" {
							must(b, mapped.Trim())
						}
					}
				})
			}
			run("plain", func(b *testing.B) error {
				block, err := mapped.Allocate(alloc.Request{Size: len(data)})
				must(b, err)
				_, err = io.ReadFull(file, block.Bytes())
				must(b, err)
				return mapped.Free(block, nil)
			})
			run("validated", func(b *testing.B) error {
				grids, err := nvdb.Read(b.Context(), file, nvdb.WithResource(mapped))
				must(b, err)
				return grids[0].Close()
			})
		}
	})
}

func BenchmarkCodecs(b *testing.B) {
	forShapes(b, func(b *testing.B, g *grid.Grid) {
		for _, codec := range codecs[1:] {
			file := packedFileOf(b, codec, g)
			b.Run(codec.String()+"/write", func(b *testing.B) {
				b.SetBytes(int64(g.Size()))
				for b.Loop() {
					must(b, nvdb.NewWriter(io.Discard, nvdb.WithCodec(codec)).Write(b.Context(), g))
				}
				b.ReportMetric(float64(g.Size())/float64(len(file)), "ratio")
			})
			b.Run(codec.String()+"/read", func(b *testing.B) {
				b.SetBytes(int64(g.Size()))
				for b.Loop() {
					grids, err := nvdb.Read(b.Context(), bytes.NewReader(file))
					must(b, err)
					must(b, grids[0].Close())
				}
			})
		}
	})
}
