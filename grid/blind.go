package grid

import (
	"context"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// BlindInfo describes an array that a grid carries behind its nodes, such as a
// channel, points or a long name.
type BlindInfo struct {
	Name string
	// Class and Semantic are NanoVDB's numbers. The classes are 0 unknown, 1 indexes,
	// 2 attributes, 3 the grid's name and 4 a channel.
	Class, Semantic int
	// Type is that of an element. Besides the types of grid it can be "Unknown",
	// "Vec3u8" or "Vec3u16".
	Type               Type
	Count, ElementSize int
	// Offset is where the elements start in [Grid.Block].
	Offset int
}

// BlindData lists the blind data of a grid that is no batch.
func (g *Grid) BlindData(ctx context.Context) ([]BlindInfo, error) {
	if err := backend.First(g.check(), checkSingleForBlindData(g)); err != nil {
		return nil, err
	}
	if err := g.storage.hold(); err != nil {
		return nil, err
	}
	arrays, err := g.blindArrays(func(question func(*operation) error) error { return g.askMaker(ctx, question) })
	if err = backend.First(err, g.storage.release()); err != nil {
		return nil, err
	}
	infos := make([]BlindInfo, len(arrays))
	for i, a := range arrays {
		infos[i] = BlindInfo{a.Name, int(a.Class), int(a.Semantic), Type(layout.TypeName(a.Type)), a.Count, a.ElementSize, a.Offset}
	}
	return infos, nil
}

// blindArrays lists the blind data of the first member of a held grid. It calls
// ask only for a device grid, and only until that has once succeeded.
func (g *Grid) blindArrays(ask func(question func(*operation) error) error) (arrays []layout.BlindArray, err error) {
	if known := g.blind.Load(); known != nil {
		return *known, nil
	}
	if g.storage.space.IsHost() {
		arrays = layout.BlindArrays(g.memberBytes(0))
	} else if err := ask(func(op *operation) (err error) {
		_, arrays, err = op.fetchBlindArrays(g.storage.block)
		return err
	}); err != nil {
		return nil, err
	}
	g.blind.Store(&arrays)
	return arrays, nil
}

// fetchBlindArrays waits for the header and the blind entries of the grid that starts a block.
func (op *operation) fetchBlindArrays(grid alloc.Block) (*layout.Header, []layout.BlindArray, error) {
	start := make([]byte, layout.HeaderSize)
	if err := op.fetchFrom(start, grid, 0); err != nil {
		return nil, nil, err
	}
	header := layout.At[layout.Header](start, 0)
	offset, size := header.BlindTable()
	table := make([]byte, size)
	if err := op.fetchFrom(table, grid, offset); err != nil {
		return nil, nil, err
	}
	return header, header.BlindArrays(table), nil
}
