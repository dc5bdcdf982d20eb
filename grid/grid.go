package grid

import (
	"cmp"
	"errors"
	"sync/atomic"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// Grid is an immutable NanoVDB grid: a set of active voxels, each with an index
// or, by the grid's [Type], a value. It is safe for concurrent use, and must be closed.
//
// A batch is a Grid with several members, back to back in one buffer. Every
// operator, query and transfer takes one, and acts on each member.
type Grid struct {
	storage *storage
	*contents
	// maker can ask the device for what only that knows.
	maker *Engine
}

// contents describes a grid's buffer, and is shared by exact copies of it.
type contents struct {
	name      string
	longNames longNames
	// headers are those for a result that keeps each member's name and transform.
	// Results share them, so they are never written.
	headers     []layout.Header
	offsets     []int // member i is bytes [offsets[i], offsets[i+1])
	counts      []layout.Counts
	checksummed bool
	// format is that of every member. A nil one is OnIndex's; see gridFormat.
	format *layout.Format

	// Both are nil until somebody asks, and known for a grid that was uploaded.
	infos atomic.Pointer[[]Info]
	blind atomic.Pointer[[]layout.BlindArray] // of the first member
	form  atomic.Int32
}

// The forms of a grid. One on a device is never unexamined, and one of another
// type than OnIndex is never canonical.
const (
	canonical int32 = iota // every member is as backend.Grid describes
	unexamined
	irregular
)

// builtContents describes grids that a backend has built from headers.
func builtContents(built backend.Grids, headers []layout.Header) *contents {
	return &contents{name: headers[0].ShortName(), headers: headers, offsets: built.Offsets, counts: built.Counts}
}

// keepGrid makes a result of grids that the backend has built from headers.
func (op *operation) keepGrid(built backend.Grids, headers []layout.Header, checksum bool) (*Grid, error) {
	built, err := op.storeLongNames(built)
	if err != nil {
		return nil, err
	}
	return op.keepNamed(built, headers, op.longNames, checksum)
}

// keepNamed is keepGrid for grids that carry their long names already.
func (op *operation) keepNamed(built backend.Grids, headers []layout.Header, names longNames, checksum bool) (*Grid, error) {
	g := &Grid{storage: op.keep("the grid", op.Memory, built.Block), contents: builtContents(built, headers), maker: op.engine}
	g.name, g.longNames = cmp.Or(names[0], g.name), names
	if g.checksummed = checksum; !checksum {
		return g, nil
	}
	if err := op.Stage("checksum"); err != nil {
		return nil, err
	}
	return g, op.backend.Checksum(&op.Call, built)
}

// Len returns the number of members: 1, unless g is a batch.
func (g *Grid) Len() int { return len(g.orBlank().headers) }

// Name returns the grid's name, which may be empty. For a batch it is the first member's.
func (g *Grid) Name() string { return g.orBlank().name }

// Transform returns where the voxels lie in the world. For a batch it is the first member's.
func (g *Grid) Transform() Transform {
	if g.Len() == 0 {
		return Transform{}
	}
	return Transform{g.headers[0].Map}
}

// Transforms returns the transform of each member.
func (g *Grid) Transforms() []Transform {
	transforms := make([]Transform, g.Len())
	for i := range transforms {
		transforms[i].m = g.headers[i].Map
	}
	return transforms
}

// Space returns where the grid lives.
func (g *Grid) Space() alloc.Space { return g.orBlank().storage.space }

// Size returns the bytes of the grid's buffer.
func (g *Grid) Size() int { return g.orBlank().storage.block.Size }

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
		return &Grid{storage: &storage{}, contents: &contents{}}
	}
	return g
}

func (g *Grid) holdOnHost() error {
	if err := g.check(); err != nil {
		return err
	}
	return g.storage.holdOnHost("Download")
}

// memberBytes returns a member of a host grid that is held.
func (g *Grid) memberBytes(i int) []byte { return g.storage.block.Bytes()[g.offsets[i]:g.offsets[i+1]] }
