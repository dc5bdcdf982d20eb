package nvdb_test

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
)

// BenchmarkRead sets Read against a plain read of the same cached file into the
// same resource, for a grid that is mostly leaves and one that is mostly tables.
func BenchmarkRead(b *testing.B) {
	for _, shape := range []struct {
		name         string
		points, edge int32
	}{{"dense", 4 << 20, 800}, {"sparse", 3000, 8192}} {
		random := rand.New(rand.NewPCG(1, 2))
		voxels := make([]grid.Coord, shape.points)
		for i := range voxels {
			voxels[i] = grid.Coord{X: random.Int32N(shape.edge), Y: random.Int32N(shape.edge), Z: random.Int32N(shape.edge)}
		}
		data, path := fileOf(b, build(b, voxels)), filepath.Join(b.TempDir(), "grid.nvdb")
		must(b, os.WriteFile(path, data, 0o600))
		file, err := os.Open(path)
		closeLater(b, file, err)

		// Fresh pages cost a fault each; a resource that is kept has had them.
		for _, pages := range []string{"fresh", "reused"} {
			mapped := closeLater(b, alloc.NewMapped(), nil)
			run := func(name string, load func(*testing.B) error) {
				b.Run(shape.name+"/"+pages+"/"+name, func(b *testing.B) {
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
	}
}
