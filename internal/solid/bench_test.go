package solid_test

import (
	"runtime"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bench"
	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/cputime"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/solid"
)

func spanOf(vertices []float32) (span float64) {
	low, high := [3]float32(vertices), [3]float32(vertices)
	for i, v := range vertices {
		low[i%3], high[i%3] = min(low[i%3], v), max(high[i%3], v)
		span = max(span, float64(high[i%3]-low[i%3]))
	}
	return span
}

// BenchmarkFind gives the processor time of each stage, for meshes at so many voxels across.
func BenchmarkFind(b *testing.B) {
	for _, w := range []struct {
		name, file string
		across     float64
	}{
		{"spot-256", "spot.obj", 256}, {"fandisk-1049", "fandisk.obj", 1049}, {"bunny-256", "stanford-bunny.obj", 256},
		{"bunny-1038", "stanford-bunny.obj", 1038}, {"teapot-256", "teapot.obj", 256}, {"featuretype-256", "featuretype.stl", 256},
		{"indoor-256", "indoor_fragment.ply", 256}, {"ball-256", "", 256},
	} {
		b.Run(w.name, func(b *testing.B) {
			var vertices []float32
			var triangles []int32
			var err error
			if w.file == "" {
				vertices, triangles = indexed(model.Ball(r3.Vec{}, 1, 289))
			} else if vertices, triangles, err = bench.ReadMesh(b.Context(), corpus.Path(b, "data/meshes/"+w.file)); err != nil {
				b.Fatal(err)
			}
			mesh, mapped, spent := meshOf(vertices, triangles, spanOf(vertices)/w.across), alloc.NewMapped(), map[string]time.Duration{}
			defer mapped.Close()
			for b.Loop() {
				call, last := &backend.Call{Context: b.Context(), Memory: &backend.Memory{Resource: mapped}}, cputime.Used()
				err := solid.EachStage(call, runtime.GOMAXPROCS(0), mesh, func(stage string) {
					now := cputime.Used()
					spent[stage], last = spent[stage]+now-last, now
				})
				if err = backend.First(err, call.FreeAll()); err != nil {
					b.Fatal(err)
				}
			}
			for stage, all := range spent {
				b.ReportMetric(all.Seconds()*1000/float64(b.N), stage+"-ms")
			}
		})
	}
}
