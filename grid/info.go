package grid

import (
	"context"
	"errors"
	"slices"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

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
	// Offset and Size say which bytes of [Grid.Block] are described.
	Offset, Size int
}

func infoOf(header *layout.Header, root *layout.Root, offset int) Info {
	counts := header.Counts()
	return Info{
		Type: layout.TypeName(header.Type), Class: layout.ClassName(header.Class), Voxels: int(header.Voxels),
		Leaves: counts.Leaves, LowerNodes: counts.Lowers, UpperNodes: counts.Uppers,
		Bounds: boxOf(root.Box), WorldMin: header.WorldBox[0], WorldMax: header.WorldBox[1],
		Offset: offset, Size: int(header.Size),
	}
}

// Info returns the grid's counts and bounds: for a batch, the sums and unions of
// its members'. The first call for a grid that a GPU has built waits for that build.
func (g *Grid) Info(ctx context.Context) (Info, error) {
	infos, err := g.sharedInfos(ctx)
	if err != nil {
		return Info{}, err
	}
	total := infos[0]
	for i := range infos[1:] {
		total.include(&infos[1+i])
	}
	return total, nil
}

// Infos is Info for each member.
func (g *Grid) Infos(ctx context.Context) ([]Info, error) {
	infos, err := g.sharedInfos(ctx)
	return slices.Clone(infos), err
}

func (total *Info) include(member *Info) {
	total.Leaves += member.Leaves
	total.LowerNodes += member.LowerNodes
	total.UpperNodes += member.UpperNodes
	total.Size += member.Size
	if member.Voxels == 0 {
		return
	}
	// Other writers leave anything in the boxes of an empty grid.
	if total.Voxels == 0 {
		total.Bounds, total.WorldMin, total.WorldMax = member.Bounds, member.WorldMin, member.WorldMax
	}
	total.Voxels += member.Voxels
	total.Bounds = total.Bounds.Union(member.Bounds)
	for axis := range total.WorldMin {
		total.WorldMin[axis] = min(total.WorldMin[axis], member.WorldMin[axis])
		total.WorldMax[axis] = max(total.WorldMax[axis], member.WorldMax[axis])
	}
}

func (g *Grid) sharedInfos(ctx context.Context) ([]Info, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	if err := g.storage.hold(); err != nil {
		return nil, err
	}
	infos, err := g.cachedInfos(func() ([]backend.Summary, error) { return g.askMaker(ctx) })
	if err = backend.First(err, g.storage.release()); err != nil {
		return nil, err
	}
	return infos, nil
}

// cachedInfos returns the infos of a grid that is held. It calls describe only
// for a device grid, and only until that has once succeeded.
func (g *Grid) cachedInfos(describe func() ([]backend.Summary, error)) ([]Info, error) {
	if known := g.infos.Load(); known != nil {
		return *known, nil
	}
	infos := make([]Info, g.Len())
	if g.storage.space.IsHost() {
		for i := range infos {
			buffer := g.memberBytes(i)
			header := layout.At[layout.Header](buffer, 0)
			infos[i] = infoOf(header, layout.At[layout.Root](buffer, header.Offset(layout.RootLevel)), g.offsets[i])
		}
	} else {
		summaries, err := describe()
		if err != nil {
			return nil, err
		}
		for i := range infos {
			infos[i] = infoOf(&summaries[i].Header, &summaries[i].Root, g.offsets[i])
		}
	}
	g.infos.Store(&infos)
	return infos, nil
}

func (g *Grid) askMaker(ctx context.Context) (summaries []backend.Summary, err error) {
	describe := func(op *operation) (err error) {
		summaries, err = op.describe(partsOf(g.packed()))
		return err
	}
	// The maker may be closed by now; the grid keeps what it needs alive.
	reader := *g.maker
	err = reader.runIn(ctx, "info", reader.newMemory("info"), describe)
	if errors.Is(err, ErrClosed) {
		reader.stream = nil // a closed stream has run all its work
		err = reader.runIn(ctx, "info", reader.newMemory("info"), describe)
	}
	return summaries, err
}

// describe waits for the start of each grid, and leaves no scratch behind.
func (op *operation) describe(parts []backend.Grid) ([]backend.Summary, error) {
	mark := op.Mark()
	summaries, err := op.backend.Describe(&op.Call, parts)
	return summaries, backend.First(err, op.FreeSince(mark))
}
