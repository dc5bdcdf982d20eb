package api

import (
	"bytes"
	"context"
	"io"
	"iter"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/format"
	"github.com/voxtree/voxtree/format/geometry"
	"github.com/voxtree/voxtree/format/kitti"
	"github.com/voxtree/voxtree/format/las"
	"github.com/voxtree/voxtree/format/npy"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/format/obj"
	"github.com/voxtree/voxtree/format/pcd"
	"github.com/voxtree/voxtree/format/ply"
	"github.com/voxtree/voxtree/format/stl"
	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/format/xyz"
	"github.com/voxtree/voxtree/fusion"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
)

// functions are those that take something that can be nil.
var functions = []any{
	alloc.Bind, alloc.Callback, alloc.Limit, alloc.NewBuffer, alloc.NewLogger, alloc.NewPool, alloc.NewStats, alloc.NewTracker,
	alloc.Observe, alloc.StreamOrdered, alloc.Synchronous,
	cpu.New, cpu.WithResource,
	cuda.New, cuda.NVTX, cuda.WithHostResource, cuda.WithResource, cuda.WithStaging, cuda.WithStream,
	grid.Background[uint64], grid.Borrow, grid.BorrowArray, grid.Carry, grid.Into, grid.SharedWith, grid.SkipNonFinite, grid.SkipOutOfRange,
	grid.ValueAt[uint64], grid.Values[float32], grid.WithBackground, grid.WithFill, grid.WithMask,
	fusion.LoadOccupancy, fusion.LoadTSDF, fusion.NewOccupancy, fusion.NewTSDF,
	nvdb.NewWriter, nvdb.Read, nvdb.ReadMetadata, nvdb.WithResource, nvdb.Write,
	vdb.NewWriter, vdb.Read, vdb.WithResource, vdb.WithScratch, vdb.Write,
	format.NewReader, format.ReadMesh, format.WriteMesh, geometry.NewMesh,
	kitti.NewNuScenesReader, kitti.NewReader, las.NewReader, npy.NewReader, pcd.NewReader, xyz.NewReader,
	obj.NewReader, obj.ReadMesh, obj.WriteMesh, ply.NewReader, ply.ReadMesh, ply.WriteMesh, stl.NewReader, stl.ReadMesh,
}

// notTried matches errors, which only the library makes, test suites, and another module.
var notTried = regexp.MustCompile(`Error$|^(conformance|regions)\.`)

var unit = grid.Uniform(1)

// handleMakers give a sound value of each type whose methods have pointer receivers.
var handleMakers = []any{
	func(*scene) *alloc.Mapped { return alloc.NewMapped() },
	func(*scene) *alloc.Pool { return must(alloc.NewPool(alloc.Heap())) },
	func(*scene) *alloc.Bound { return alloc.Bind(alloc.Heap(), nil) },
	func(*scene) *alloc.Buffer { return must(alloc.NewBuffer(alloc.Heap(), alloc.Request{Size: 1})) },
	func(*scene) *alloc.Logger { return alloc.NewLogger(alloc.Heap(), io.Discard) },
	func(*scene) *alloc.Stats { return alloc.NewStats(alloc.Heap()) },
	func(s *scene) *alloc.Scope { return get[*alloc.Stats](s).Begin() },
	func(*scene) *alloc.Tracker { return alloc.NewTracker(alloc.Heap()) },

	func(*scene) *grid.Engine { return must(cpu.New(cpu.WithResource(alloc.Heap()), cpu.WithThreads(1))) },
	func(*scene) *grid.Array { return grid.Rows([]float32{1, 2, 3}, 3) },
	func(s *scene) *grid.Grid { return must(s.engine().FromBox(s.t.Context(), grid.Box{}, unit)) },
	func(s *scene) *grid.Accessor { return must(get[*grid.Grid](s).Accessor()) },
	func(s *scene) *grid.Builder { return must(s.engine().NewBuilder(unit)) },
	func(s *scene) *grid.Rebuilder {
		return must(s.engine().NewRebuilder(s.t.Context(), unit, get[grid.Capacity](s)))
	},
	func(s *scene) *grid.Mesh { return must(s.engine().CubeFaces(s.t.Context(), get[*grid.Grid](s))) },
	func(s *scene) *grid.RayHits {
		return must(s.engine().RayVoxels(s.t.Context(), get[*grid.Grid](s), get[*grid.Array](s), get[*grid.Array](s)))
	},

	// Without a GPU there are only nil ones.
	func(*scene) *cuda.Device { return nil },
	func(*scene) *cuda.Stream { return nil },
	func(*scene) *cuda.DriverPool { return nil },

	func(s *scene) *fusion.TSDF { return must(fusion.NewTSDF(s.engine(), unit)) },
	func(s *scene) *fusion.Occupancy { return must(fusion.NewOccupancy(s.engine(), unit)) },
	func(s *scene) *fusion.Snapshot { return must(get[*fusion.TSDF](s).Snapshot(s.t.Context())) },

	func(*scene) *nvdb.Writer { return nvdb.NewWriter(io.Discard) },
	func(*scene) *vdb.Writer { return vdb.NewWriter(io.Discard) },
	func(*scene) *geometry.Mesh {
		return &geometry.Mesh{Vertices: make([]float64, 3), Triangles: make([]int32, 3)}
	},
	func(s *scene) *las.Reader {
		file := must(os.ReadFile("../format/las/testdata/format5.laszip.laz"))
		return must(las.NewReader(s.t.Context(), bytes.NewReader(file), geometry.Options{}))
	},
}

// valueMakers give the other arguments whose zero would end a call early.
var valueMakers = []any{
	func(s *scene) context.Context { return s.t.Context() },
	func(*scene) io.Reader { return strings.NewReader("") },
	func(*scene) io.Writer { return io.Discard },
	func(*scene) string { return "ply.gz" },
	func(*scene) int { return 1 },
	func(*scene) float64 { return 2 },
	func(*scene) alloc.Resource { return alloc.Heap() },
	func(*scene) alloc.Stream { return alloctest.NewStream() },
	func(*scene) alloc.Request { return alloc.Request{Size: 1} },
	func(*scene) alloc.Block { return must(alloc.Heap().Allocate(alloc.Request{Size: 1})) },
	func(*scene) grid.Transform { return unit },
	func(*scene) grid.Extent { return grid.Cube(1) },
	func(*scene) grid.Neighborhood { return grid.Face },
	func(*scene) grid.Reduction { return grid.Sum },
	func(*scene) grid.Pooling { return grid.Pooling{Reduction: grid.Max, Window: grid.Cube(2)} },
	func(*scene) grid.Pose { return grid.Pose{{1}, {0, 1}, {0, 0, 1}} },
	func(*scene) grid.Capacity { return grid.Capacity{Leaves: 1, LowerNodes: 1, UpperNodes: 1} },
	func(s *scene) []*grid.Grid { return []*grid.Grid{get[*grid.Grid](s)} },
	func(*scene) geometry.Chunk { return geometry.NewChunk(1, 0) },
}

func handles() (types []reflect.Type) {
	for _, maker := range handleMakers {
		types = append(types, reflect.TypeOf(maker).Out(0))
	}
	return types
}

// scene makes the arguments of one call, which may close or spoil them.
type scene struct {
	t      *testing.T
	name   string
	makers []any
	made   []io.Closer
}

func newScene(t *testing.T, name string) *scene {
	return &scene{t: t, name: name, makers: slices.Concat(handleMakers, valueMakers)}
}

func (s *scene) sample(kind reflect.Type) reflect.Value {
	for _, maker := range s.makers {
		if reflect.TypeOf(maker).Out(0) == kind {
			value := reflect.ValueOf(maker).Call([]reflect.Value{reflect.ValueOf(s)})[0]
			if closer, ok := reflect.TypeAssert[io.Closer](value); ok {
				s.made = append(s.made, closer)
			}
			return value
		}
	}
	return reflect.Zero(kind)
}

func get[T any](s *scene) T { return s.sample(reflect.TypeFor[T]()).Interface().(T) }

func (s *scene) engine() *grid.Engine { return get[*grid.Engine](s) }

func (s *scene) end() {
	for _, closer := range slices.Backward(s.made) {
		_ = closer.Close()
	}
}

// use does what a caller would do next with a result. Any error is as good as none.
func (s *scene) use(result any) {
	ctx, next := s.t.Context(), func(result any, _ error) { s.use(result) }
	switch r := result.(type) {
	case error:
		_ = r.Error()
	case iter.Seq2[grid.Coord, int]:
		r(func(grid.Coord, int) bool { return true })
	case iter.Seq[grid.Leaf]:
		_ = slices.Collect(r)
	case iter.Seq[grid.Tile]:
		_ = slices.Collect(r)
	case alloc.Resource:
		block, _ := r.Allocate(alloc.Request{Size: 1})
		_ = r.Free(block, nil)
	case alloc.SyncResource:
		s.use(alloc.StreamOrdered(r))
	case *alloc.Bound:
		next(r.Allocate(1, 0))
	case *grid.Engine:
		next(r.FromBox(ctx, grid.Box{}, unit))
	case cpu.Option:
		next(cpu.New(r))
	case grid.BuildOption:
		next(s.engine().FromPoints(ctx, get[*grid.Array](s), unit, r))
	case grid.QueryOption:
		next(s.engine().CubeFaces(ctx, get[*grid.Grid](s), r))
		next(s.engine().Inject(ctx, get[*grid.Grid](s), get[*grid.Grid](s), get[*grid.Array](s), r))
	case nvdb.ReadOption:
		next(nvdb.Read(ctx, bytes.NewReader(must(os.ReadFile("testdata/v0.1.0/scan-zip.nvdb"))), r))
	case vdb.ReadOption:
		next(vdb.Read(ctx, bytes.NewReader(must(os.ReadFile("testdata/v0.1.0/part.vdb"))), r))
	case vdb.WriteOption:
		s.use(vdb.NewWriter(io.Discard, r))
	case interface {
		Write(context.Context, ...*grid.Grid) error
	}:
		_ = r.Write(ctx, get[*grid.Grid](s))
	}
}
