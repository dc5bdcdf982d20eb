package simulated

import (
	"fmt"
	"maps"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/model"
)

// NewEngine returns an engine of d that works on stream. If closed is not nil,
// it is called when the engine lets go of its backend.
func (d *Device) NewEngine(stream *alloctest.Stream, closed func()) *grid.Engine {
	return backend.NewEngine(backend.Config{
		Backend: &processor{device: d, closed: closed}, Name: "simulated", Device: "the model",
		Resource: d, HostResource: alloc.Heap(), Stream: stream,
	}).(*grid.Engine)
}

// processor is the backend. Like a GPU's, it waits for its stream only when the
// host needs an answer.
type processor struct {
	// Backend is nil: a test that reaches a method which is not simulated panics.
	backend.Backend
	device *Device
	closed func()
}

func (p *processor) Enter(stream alloc.Stream) (func(), error) {
	if _, ok := stream.(*alloctest.Stream); !ok && stream != nil {
		return nil, fmt.Errorf("simulated: a %T is not a simulated stream", stream)
	}
	return func() {}, nil
}

func (p *processor) Close() error {
	if p.closed != nil {
		p.closed()
	}
	return nil
}

func (p *processor) Synchronize(call *backend.Call) error { return p.device.synchronize(call.Stream) }

// visible returns an array as the host can address it.
func (p *processor) visible(a backend.Array) backend.Array {
	if a.Host == nil {
		a.Host = unsafe.Pointer(unsafe.SliceData(p.device.Bytes(alloc.Block{Device: a.Device, Size: a.Span()})))
	}
	return a
}

func (p *processor) Copy(call *backend.Call, dst, src backend.Array) error {
	queue(call.Stream, func() { backend.CopyOnHost(p.visible(dst), p.visible(src)) })
	if dst.Host != nil || src.Host != nil {
		return p.Synchronize(call)
	}
	return nil
}

func (p *processor) Describe(call *backend.Call, in []backend.Grid) ([]backend.Summary, error) {
	if err := p.Synchronize(call); err != nil {
		return nil, err
	}
	summaries := make([]backend.Summary, len(in))
	for i, g := range in {
		summaries[i] = *layout.At[backend.Summary](p.device.Bytes(g.Block), 0)
	}
	return summaries, nil
}

func (p *processor) Checksum(call *backend.Call, grids backend.Grids) error {
	queue(call.Stream, func() { model.AddChecksum(p.device.Bytes(grids.Block)) })
	return nil
}

// Build takes batches of one grid.
func (p *processor) Build(call *backend.Call, points backend.Points, _ []int, headers []layout.Header) (backend.Grids, backend.Skipped, error) {
	voxels := p.NewAccumulator()
	skipped, err := voxels.Add(call, points, &headers[0].Map)
	if err != nil {
		return backend.Grids{}, skipped, err
	}
	grids, err := voxels.Build(call, headers[0])
	return grids, skipped, err
}

func (p *processor) NewAccumulator() backend.Accumulator { return &accumulator{p, model.Set{}} }

type accumulator struct {
	*processor
	voxels model.Set
}

func (a *accumulator) Add(call *backend.Call, points backend.Points, m *layout.Map) (backend.Skipped, error) {
	// The state is on the Go heap. This block stands for it, to be refused or leaked.
	_, err := call.Alloc(alloc.MinAlign)
	if err = backend.First(err, call.Stage("bin"), a.Synchronize(call)); err != nil {
		return backend.Skipped{}, err
	}
	input := model.Points{SkipNonFinite: points.SkipNonFinite, SkipOutOfRange: points.SkipOutOfRange}
	switch xyz := a.visible(points.XYZ); xyz.Scalar {
	case backend.Int32:
		input.Kind, input.Rows = model.Int32, rowsOf[int32](xyz)
	case backend.Float32:
		input.Kind, input.Rows = model.Float32, rowsOf[float32](xyz)
	default:
		input.Kind, input.Rows = model.Float64, rowsOf[float64](xyz)
	}
	if mask := points.Mask; mask.Rows > 0 {
		input.Mask = make([]byte, mask.Rows)
		backend.CopyOnHost(backend.BytesOf(alloc.Block{Host: unsafe.Pointer(&input.Mask[0]), Size: mask.Rows}), a.visible(mask))
	}
	binned := input.Bin(mapOf(m))
	if binned.BadRow >= 0 {
		return backend.Skipped{}, &backend.BadPointError{Row: binned.BadRow}
	}
	maps.Copy(a.voxels, binned.Voxels)
	return backend.Skipped{NonFinite: binned.NonFinite, OutOfRange: binned.OutOfRange}, a.device.Fault()
}

func (a *accumulator) Build(call *backend.Call, header layout.Header) (backend.Grids, error) {
	if err := call.Stage("assemble"); err != nil {
		return backend.Grids{}, err
	}
	uppers, lowers, leaves := a.voxels.Nodes()
	grids, err := call.AllocGrids([]layout.Counts{{Uppers: uppers, Lowers: lowers, Leaves: leaves}})
	if err == nil {
		buffer := model.Grid{Voxels: a.voxels, Map: mapOf(&header.Map), Name: header.ShortName()}.Bytes()
		queue(call.Stream, func() { copy(a.device.Bytes(grids.Block), buffer) })
	}
	return grids, err
}

func rowsOf[T int32 | float32 | float64](a backend.Array) [][3]float64 {
	elements, rows := backend.Elements[T](a), make([][3]float64, a.Rows)
	for i := range rows {
		row := elements[i*a.Stride:]
		rows[i] = [3]float64{float64(row[0]), float64(row[1]), float64(row[2])}
	}
	return rows
}

func mapOf(m *layout.Map) model.Map {
	return model.Map{F32: model.Affine[float32](m.F32), F64: model.Affine[float64](m.F64)}
}
