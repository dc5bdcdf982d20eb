package cpu

import (
	"runtime"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/workloads"
)

// bench is a workload, its grid, and the grid's voxels in order.
type bench struct {
	*testing.B
	host              *host
	call              *backend.Call
	xyz               []int32
	in                []backend.Grid
	shuffled, ordered backend.Positions
}

func eachBench(b *testing.B, body func(*bench)) {
	for _, name := range []string{"frame", "shell"} {
		b.Run(name, func(b *testing.B) {
			mapped := alloc.NewMapped()
			b.Cleanup(func() { check(b, mapped.Close()) })
			w, _ := workloads.Find(name)
			s := &bench{B: b, host: newHost(runtime.GOMAXPROCS(0)), call: newCall(b), xyz: w.Generate()}
			s.call.Resource = mapped
			s.in = []backend.Grid{inputOf(b, s.host, s.call, s.xyz)}
			s.shuffled, s.ordered = positionsOf(voxelsOf(s.xyz).XYZ), s.list(s.in)
			body(s)
		})
	}
}

func positionsOf(xyz backend.Array) backend.Positions {
	return backend.Positions{XYZ: xyz, Offsets: []int{0, xyz.Rows}, Maps: []layout.Map{unitHeader.Map}}
}

func (s *bench) array(scalar backend.Scalar, rows, width int) backend.Array {
	block, err := s.call.Alloc(rows * width * scalar.Size())
	check(s, err)
	clear(block.Bytes())
	return backend.Packed(block, scalar, rows, width)
}

func (s *bench) list(in []backend.Grid) backend.Positions {
	voxels := s.array(backend.Int32, in[0].Voxels, 3)
	check(s, s.host.ListVoxels(s.call, in, voxels))
	return positionsOf(voxels)
}

// mapped returns the grid of the workload's points, each changed on every axis.
func (s *bench) mapped(change func(int32) int32) []backend.Grid {
	xyz := make([]int32, len(s.xyz))
	for i, v := range s.xyz {
		xyz[i] = change(v)
	}
	return []backend.Grid{inputOf(s, s.host, s.call, xyz)}
}

// measure times what prepare returns, and frees all that either allocates.
func (s *bench) measure(name string, rows int, prepare func() func() error) {
	s.Run(name, func(b *testing.B) {
		outer, run := s.call.Mark(), prepare()
		b.ReportAllocs()
		for inner := s.call.Mark(); b.Loop(); {
			check(b, backend.First(run(), s.call.FreeSince(inner)))
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		check(b, s.call.FreeSince(outer))
	})
}

func (s *bench) lookup(name string, in []backend.Grid, p backend.Positions, taps backend.Taps, scalar backend.Scalar) {
	s.measure(name, p.XYZ.Rows, func() func() error {
		indexes := s.array(scalar, p.XYZ.Rows, newWindow(taps).taps)
		return func() error { return s.host.Lookup(s.call, in, p, taps, false, indexes) }
	})
}

func firstRows(p backend.Positions, n int) backend.Positions {
	return positionsOf(p.XYZ.Slice(0, min(n, p.XYZ.Rows)))
}

func BenchmarkLookup(b *testing.B) {
	eachBench(b, func(s *bench) {
		s.lookup("ordered", s.in, s.ordered, ownVoxel, backend.Int64)
		s.lookup("shuffled", s.in, s.shuffled, ownVoxel, backend.Int64)
		s.lookup("points", s.in, positionsOf(floatsOf[float32](s.xyz, backend.Float32)), ownVoxel, backend.Int64)
	})
}

func BenchmarkKernelMap(b *testing.B) {
	eachBench(b, func(s *bench) {
		const rows = 2 << 20
		coarse := s.mapped(func(v int32) int32 { return v >> 1 })
		fineRows, coarseRows := firstRows(s.ordered, rows), firstRows(s.list(coarse), rows)
		s.lookup("3", s.in, fineRows, cubeTaps(1, -1, 1, false), backend.Int32)
		s.lookup("5", s.in, firstRows(fineRows, rows/4), cubeTaps(1, -2, 2, false), backend.Int32)
		s.lookup("3stride2", s.in, coarseRows, cubeTaps(2, -1, 1, false), backend.Int32)
		s.lookup("2stride2", s.in, coarseRows, cubeTaps(2, 0, 1, false), backend.Int32)
		s.lookup("3transposed2", coarse, fineRows, cubeTaps(2, -1, 1, true), backend.Int32)
		s.lookup("3shuffled", s.in, firstRows(s.shuffled, rows/2), cubeTaps(1, -1, 1, false), backend.Int64)
	})
}

func BenchmarkInject(b *testing.B) {
	eachBench(b, func(s *bench) {
		inject := func(name string, to []backend.Grid, width int, mode backend.Mode) {
			s.measure(name, s.in[0].Voxels, func() func() error {
				into, values := s.array(backend.Float32, to[0].Voxels, width), s.array(backend.Float32, s.in[0].Voxels, width)
				return func() error { return s.host.Inject(s.call, to, into, s.in, values, mode) }
			})
		}
		grids, _, err := buildOne(s.host, s.call, backend.Points{XYZ: floatsOf[float32](s.xyz, backend.Float32), Footprint: backend.NearestEight}, unitHeader)
		check(s, err)
		superset := []backend.Grid{asInput(grids)}
		inject("equal", s.in, 1, backend.Replace)
		inject("superset", superset, 1, backend.Replace)
		inject("superset3", superset, 3, backend.Replace)
		inject("supersetSum", superset, 1, backend.Sum)
	})
}

func BenchmarkReduce(b *testing.B) {
	eachBench(b, func(s *bench) {
		reduce := func(name string, p backend.Positions, mode backend.Mode, width int) {
			s.measure(name, p.XYZ.Rows, func() func() error {
				values, result := s.array(backend.Float32, p.XYZ.Rows, width), s.array(mode.Result(backend.Float32), s.in[0].Voxels, max(1, width))
				return func() error { return s.host.Reduce(s.call, s.in, p, values, mode, result) }
			})
		}
		reduce("count", s.shuffled, backend.Count, 0)
		reduce("mean3", s.shuffled, backend.Mean, 3)
		reduce("max", s.shuffled, backend.Max, 1)
		reduce("orderedMean3", s.ordered, backend.Mean, 3)
	})
}

func BenchmarkList(b *testing.B) {
	eachBench(b, func(s *bench) {
		voxels := s.in[0].Voxels
		s.measure("voxels", voxels, func() func() error {
			return func() error { return s.host.ListVoxels(s.call, s.in, s.ordered.XYZ) }
		})
		s.measure("blocks", voxels, func() func() error {
			first, jumps := s.array(backend.Uint32, (voxels+127)/128, 1), s.array(backend.Uint64, (voxels+127)/128, 2)
			return func() error { return s.host.VoxelBlocks(s.call, s.in, 7, first, jumps) }
		})
	})
}

func BenchmarkFootprints(b *testing.B) {
	eachBench(b, func(s *bench) {
		points := backend.Points{XYZ: floatsOf[float32](s.xyz, backend.Float32)}
		s.measure("rebuild", points.XYZ.Rows, func() func() error {
			r, err := s.host.NewRebuilder(s.call, s.in[0].Counts, unitHeader, nil)
			check(s, err)
			return func() error { return r.Rebuild(s.call, points) }
		})
		for footprint, name := range []string{backend.OneVoxel: "one", backend.NearestEight: "eight", backend.WholeLeaf: "leaf"} {
			points.Footprint = backend.Footprint(footprint)
			s.measure(name, points.XYZ.Rows, func() func() error {
				return func() error {
					_, _, err := buildOne(s.host, s.call, points, unitHeader)
					return err
				}
			})
		}
	})
}
