package grid

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// Grid is an immutable NanoVDB grid of type OnIndex: a set of active voxels,
// each with an index. It is safe for concurrent use, and must be closed.
type Grid struct {
	storage   *storage
	name      string
	transform Transform
	// info is nil while only the device knows it, and then maker can ask.
	info  atomic.Pointer[Info]
	maker *Engine
}

// Info describes what a grid holds.
type Info struct {
	// Type and Class are NanoVDB's names, such as "OnIndex" and "IndexGrid".
	Type, Class string
	// Voxels counts active voxels, those under active tiles included.
	Voxels int
	// Leaves, LowerNodes and UpperNodes count the nodes of each level.
	Leaves, LowerNodes, UpperNodes int
	// Bounds is the least box of all active voxels, as stored.
	Bounds Box
	// WorldMin and WorldMax bound the image of [Bounds.Min, Bounds.Max + 1], as
	// NanoVDB stores it: half a voxel above the cells. An empty grid has
	// WorldMin > WorldMax.
	WorldMin, WorldMax Vec3
}

func infoOf(header *layout.Header, root *layout.Root) *Info {
	counts := header.Counts()
	return &Info{
		Type: layout.TypeName(header.Type), Class: layout.ClassName(header.Class), Voxels: int(header.Voxels),
		Leaves: counts.Leaves, LowerNodes: counts.Lowers, UpperNodes: counts.Uppers,
		Bounds: boxOf(root.Box), WorldMin: header.WorldBox[0], WorldMax: header.WorldBox[1],
	}
}

func init() {
	backend.AdoptGrid = func(ctx context.Context, buffer *alloc.Buffer, released func() error) (any, error) {
		if _, err := validate(ctx, buffer.Block().Bytes()); err != nil {
			return nil, err
		}
		return hostGrid(ownedStorage("the grid", alloc.Host(), buffer, func() error {
			err := buffer.Free(nil)
			if released != nil {
				err = backend.First(err, released())
			}
			return err
		})), nil
	}
	backend.HoldGrid = func(value any) ([]byte, func() error, error) {
		g := value.(*Grid)
		if err := g.holdOnHost(); err != nil {
			return nil, nil, err
		}
		return g.storage.block.Bytes(), g.storage.release, nil
	}
}

// Borrow validates the grid at the start of buffer and uses it in place. The
// buffer must start on a multiple of 32 bytes, and not change while the grid is in use.
func Borrow(ctx context.Context, buffer []byte) (*Grid, error) {
	start := unsafe.Pointer(unsafe.SliceData(buffer))
	if len(buffer) >= layout.HeaderSize && uintptr(start)%layout.Align != 0 {
		return nil, fmt.Errorf("the buffer at %p is not aligned to %d bytes; copy it to a block from alloc.Heap", start, layout.Align)
	}
	size, err := validate(ctx, buffer)
	if err != nil {
		return nil, err
	}
	return hostGrid(borrowedStorage("the grid", alloc.Host(), alloc.Block{Host: start, Size: size})), nil
}

// validate returns the size of the grid at the start of buffer.
func validate(ctx context.Context, buffer []byte) (int, error) {
	err := layout.Validate(ctx, buffer)
	if err == nil {
		return int(layout.At[layout.Header](buffer, 0).Size), nil
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, ctx.Err()) {
		return 0, err
	}
	return 0, fmt.Errorf("%w: %w", ErrInvalidGrid, err)
}

// hostGrid wraps a valid grid in host memory.
func hostGrid(s *storage) *Grid {
	buffer := s.block.Bytes()
	header := layout.At[layout.Header](buffer, 0)
	g := &Grid{storage: s, name: layout.Name(buffer), transform: Transform{header.Map}}
	g.info.Store(infoOf(header, layout.At[layout.Root](buffer, header.Offset(layout.RootLevel))))
	return g
}

// keepGrid makes a result of a grid that the backend has built from header.
func (op *operation) keepGrid(built backend.Grids, header *layout.Header) *Grid {
	s := op.keep("the grid", op.Memory, built.Block)
	if s.space.IsHost() {
		return hostGrid(s)
	}
	return &Grid{storage: s, name: header.ShortName(), transform: Transform{header.Map}, maker: op.engine}
}

// Name returns the grid's name, which may be empty.
func (g *Grid) Name() string { return g.orBlank().name }

// Transform returns where the voxels lie in the world.
func (g *Grid) Transform() Transform { return g.orBlank().transform }

// Space returns where the grid lives.
func (g *Grid) Space() alloc.Space { return g.orBlank().storage.space }

// Size returns the bytes of the grid's buffer.
func (g *Grid) Size() int { return g.orBlank().storage.block.Size }

// Info returns the grid's counts and bounds. The first call for a grid that a
// GPU has built waits for that build.
func (g *Grid) Info(ctx context.Context) (Info, error) {
	if err := g.check(); err != nil {
		return Info{}, err
	}
	if err := g.storage.hold(); err != nil {
		return Info{}, err
	}
	var err error
	if g.info.Load() == nil {
		err = g.fetchInfo(ctx)
	}
	if err = backend.First(err, g.storage.release()); err != nil {
		return Info{}, err
	}
	return *g.info.Load(), nil
}

func (g *Grid) fetchInfo(ctx context.Context) error {
	fetch := func(op *operation) error {
		var start struct {
			layout.Header
			layout.Root
		}
		to := backend.BytesOf(alloc.Block{Host: unsafe.Pointer(&start), Size: int(unsafe.Sizeof(start))})
		if err := op.backend.Copy(&op.Call, to, backend.BytesOf(g.storage.block).Slice(0, to.Rows)); err != nil {
			return err
		}
		g.info.Store(infoOf(&start.Header, &start.Root))
		return nil
	}
	// The maker may be closed by now; the grid keeps what it needs alive.
	reader := *g.maker
	err := reader.runIn(ctx, "info", reader.newMemory("info"), fetch)
	if errors.Is(err, ErrClosed) {
		reader.stream = nil // a closed stream has run all its work
		err = reader.runIn(ctx, "info", reader.newMemory("info"), fetch)
	}
	return err
}

// Block returns the NanoVDB buffer, for a renderer or a kernel: its address
// and size, and on the host its Bytes. It is for reading only, and only until
// Close. On a device it is ready on the stream that built it; see UseOn.
func (g *Grid) Block() (alloc.Block, error) {
	if err := g.check(); err != nil {
		return alloc.Block{}, err
	}
	return g.storage.liveBlock()
}

// UseOn prepares the grid for the caller's own work on stream: the stream waits
// until the grid is built, and the grid's memory is not reused before the work
// that is on the stream at Close has run. The stream must outlive the grid.
// Engines do this for their own streams.
func (g *Grid) UseOn(stream alloc.Stream) error {
	if err := g.check(); err != nil {
		return err
	}
	return g.storage.useOn(stream)
}

// Close refuses further use, and frees the grid once running calls and open
// accessors are done with it. It does not wait. Closing twice does nothing.
func (g *Grid) Close() error {
	if g == nil || g.storage == nil {
		return nil
	}
	return g.storage.close()
}

func (g *Grid) check() error {
	if g == nil || g.storage == nil {
		return errors.New("the grid is nil; build one with an Engine, or read one from a file")
	}
	return nil
}

// orBlank lets the methods that cannot fail give zeros for a nil or zero Grid.
func (g *Grid) orBlank() *Grid {
	if g.check() != nil {
		return &Grid{storage: &storage{}}
	}
	return g
}

func (g *Grid) holdOnHost() error {
	if err := g.check(); err != nil {
		return err
	}
	return g.storage.holdOnHost("Download")
}
