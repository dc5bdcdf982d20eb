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
	Type  Type
	Class Class
	// A value reads as Width numbers of type Scalar; see [ValueAt].
	Scalar Scalar
	Width  int
	// Voxels counts all active voxels, and TileVoxels those under active tiles.
	Voxels, TileVoxels int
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
	// Statistics are those that the grid stores. A batch as a whole has none.
	Statistics ValueStatistics
}

func infoOf(header *layout.Header, root *layout.Root, offset int) Info {
	counts := header.Counts()
	format := layout.FormatOf(header.Type)
	return Info{
		Type: Type(layout.TypeName(header.Type)), Class: Class(layout.ClassName(header.Class)),
		Scalar: scalarOfFormat(format), Width: int(format.Width), Voxels: int(header.Voxels),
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
	total.TileVoxels += member.TileVoxels
	total.Statistics = ValueStatistics{}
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
	infos, err := g.cachedInfos(func() (infos []Info, err error) {
		err = g.askMaker(ctx, func(op *operation) (err error) {
			infos, err = op.deviceInfos(g)
			return err
		})
		return infos, err
	})
	if err = backend.First(err, g.storage.release()); err != nil {
		return nil, err
	}
	return infos, nil
}

// cachedInfos returns the infos of a grid that is held. It calls describe only
// for a device grid, and only until that has once succeeded.
func (g *Grid) cachedInfos(describe func() ([]Info, error)) (infos []Info, err error) {
	if known := g.infos.Load(); known != nil {
		return *known, nil
	}
	if g.storage.space.IsHost() {
		infos = g.hostInfos()
	} else if infos, err = describe(); err != nil {
		return nil, err
	}
	g.infos.Store(&infos)
	return infos, nil
}

func (g *Grid) hostInfos() []Info {
	infos := make([]Info, g.Len())
	for i := range infos {
		infos[i] = infoOfStart(g.memberBytes(i), g.offsets[i])
		if g.form.Load() == canonical && g.Type() == TypeOnIndex {
			continue
		}
		tree := layout.NewTree(g.memberBytes(i))
		for tile := range tree.Tiles(false) {
			infos[i].TileVoxels += 1 << (3 * tile.Shift)
		}
	}
	return infos
}

// infoOfStart describes a grid by its bytes up to the end of the root.
func infoOfStart(start []byte, offset int) Info {
	header := layout.At[layout.Header](start, 0)
	info := infoOf(header, &layout.Root{Box: layout.RootBox(start)}, offset)
	info.Statistics = statisticsOf(start)
	return info
}

// deviceInfos waits for the start of each member of a held grid that a device
// has built, and that is therefore packed and without tiles.
func (op *operation) deviceInfos(g *Grid) ([]Info, error) {
	infos := make([]Info, g.Len())
	if g.isCanonical() {
		summaries, err := op.describe(partsOf(g.packed()))
		if err != nil {
			return nil, err
		}
		for i := range summaries {
			infos[i] = infoOf(&summaries[i].Header, &summaries[i].Root, g.offsets[i])
		}
		return infos, nil
	}
	start := make([]byte, layout.HeaderSize+int(g.gridFormat().Root.Size))
	for i := range infos {
		if err := op.fetch(start, g, g.offsets[i]); err != nil {
			return nil, err
		}
		infos[i] = infoOfStart(start, g.offsets[i])
	}
	return infos, nil
}

// askMaker runs a question about a held device grid.
func (g *Grid) askMaker(ctx context.Context, question func(*operation) error) error {
	// The maker may be closed by now; the grid keeps what it needs alive.
	reader := *g.maker
	ask := func() error {
		memory := reader.newMemory("info")
		return reader.runIn(ctx, "info", memory, func(op *operation) error { return backend.First(question(op), memory.FreeAll()) })
	}
	err := ask()
	if errors.Is(err, ErrClosed) {
		reader.stream = nil // a closed stream has run all its work
		err = ask()
	}
	return err
}

// describe waits for the start of each grid, and leaves no scratch behind.
func (op *operation) describe(parts []backend.Grid) ([]backend.Summary, error) {
	mark := op.Mark()
	summaries, err := op.backend.Describe(&op.Call, parts)
	return summaries, backend.First(err, op.FreeSince(mark))
}
