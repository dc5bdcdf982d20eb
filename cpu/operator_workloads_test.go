package cpu

import (
	"bytes"
	"encoding/csv"
	"flag"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/workloads"
)

const (
	vertexStencil = 1<<27 - 1
	faceStencil   = 0b000010000_010111010_000010000
)

// workbench has a workload's grid, and runs operators on a warm resource.
type workbench struct {
	testing.TB
	host   *host
	mapped *alloc.Mapped
	xyz    []int32
	in     []backend.Grid
}

func newWorkbench(t testing.TB, name string) *workbench {
	workload, _ := workloads.Find(name)
	w := &workbench{TB: t, host: newHost(runtime.GOMAXPROCS(0)), mapped: alloc.NewMapped(), xyz: workload.Generate()}
	t.Cleanup(func() { w.mapped.Close() })
	w.in = []backend.Grid{w.build(w.xyz)}
	return w
}

func (w *workbench) newCall() *backend.Call {
	return &backend.Call{Context: w.Context(), Memory: &backend.Memory{Resource: w.mapped}}
}

func (w *workbench) asInput(grids backend.Grids, err error) backend.Grid {
	if err != nil {
		w.Fatal(err)
	}
	voxels := layout.At[layout.Header](grids.Block.Bytes(), 0).Voxels
	return backend.Grid{Block: grids.Block, Counts: grids.Counts[0], Voxels: int(voxels)}
}

func (w *workbench) build(xyz []int32) backend.Grid {
	call := w.newCall()
	w.Cleanup(func() { _ = call.FreeAll() })
	grids, _, err := buildOne(w.host, call, voxelsOf(xyz), unitHeader)
	return w.asInput(grids, err)
}

// run returns the sizes of the result, which it frees.
func (w *workbench) run(op operation) backend.Grid {
	call := w.newCall()
	defer func() { _ = call.FreeAll() }()
	return w.asInput(op(w.host, call, []layout.Header{unitHeader}))
}

func (w *workbench) scaled(rule backend.Rule) operation {
	return spreadOf(w.in, []int{0}, [3]backend.Rule{rule, rule, rule})
}

var workloadOperators = map[string]func(*workbench) operation{
	"dilate26": func(w *workbench) operation { return dilationOf(w.in, vertexStencil) },
	"dilate6":  func(w *workbench) operation { return dilationOf(w.in, faceStencil) },
	"refine":   func(w *workbench) operation { return w.scaled(backend.Rule{Up: 2, Down: 1, High: 1}) },
	"coarsen":  func(w *workbench) operation { return w.scaled(backend.Rule{Up: 1, Down: 2, Low: -1}) },
	"pad":      func(w *workbench) operation { return w.scaled(backend.Rule{Up: 1, Down: 1, Low: -2, High: 2}) },
	"erode": func(w *workbench) operation {
		return subsetOf(w.in, backend.Filter{Kind: backend.KeepInterior, Stencil: vertexStencil})
	},
	"merge": func(w *workbench) operation {
		moved := slices.Clone(w.xyz)
		for i := range moved {
			moved[i] += 3
		}
		return spreadOf([]backend.Grid{w.in[0], w.build(moved)}, []int{0, 0}, [3]backend.Rule{backend.Same, backend.Same, backend.Same})
	},
	"prune": func(w *workbench) operation {
		var evenZ []byte
		for _, leaf := range leavesOf(w.in[0]) {
			for slot := range layout.SetSlots(leaf.Mask[:]) {
				evenZ = append(evenZ, byte(1-slot%2))
			}
		}
		return subsetOf(w.in, backend.Filter{Kind: backend.KeepFlagged, Rows: arrayOf(evenZ, backend.Uint8, 1)})
	},
}

func TestOperatorsHaveNanoVDBsCounts(t *testing.T) {
	rows, err := csv.NewReader(bytes.NewReader(corpus.Read(t, "bench/nanovdb.csv"))).ReadAll()
	check(t, err)
	for _, row := range rows {
		name, prepare, want := row[0], workloadOperators[row[1]], row[5:10]
		if prepare == nil || name != "frame" && flag.Lookup("full").Value.String() != "true" {
			continue
		}
		t.Run(name+"/"+row[1], func(t *testing.T) {
			w := newWorkbench(t, name)
			g := w.run(prepare(w))
			if got := fmt.Sprint([]int{g.Block.Size, g.Voxels, g.Counts.Leaves, g.Counts.Lowers, g.Counts.Uppers}); got != fmt.Sprint(want) {
				t.Errorf("bytes, voxels and nodes are %s, want %s", got, want)
			}
		})
	}
}

func TestOperatorsGiveTheSameBytesOnAnyNumberOfThreads(t *testing.T) {
	w := newWorkbench(t, "frame")
	for name, prepare := range workloadOperators {
		run, headers := prepare(w), []layout.Header{unitHeader}
		alone, err := run(newHost(1), newCall(t), headers)
		check(t, err)
		together, err := run(newHost(7), newCall(t), headers)
		if check(t, err); !bytes.Equal(alone.Block.Bytes(), together.Block.Bytes()) {
			t.Errorf("%s differs", name)
		}
	}
}

func BenchmarkOperators(b *testing.B) {
	for _, name := range workloads.Names() {
		b.Run(name, func(b *testing.B) {
			w := newWorkbench(b, name)
			for _, op := range slices.Sorted(maps.Keys(workloadOperators)) {
				b.Run(op, func(b *testing.B) {
					run := workloadOperators[op](w)
					w.run(run) // warms the resource
					b.ReportAllocs()
					for b.Loop() {
						w.run(run)
					}
				})
			}
		})
	}
}
