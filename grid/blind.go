package grid

import (
	"context"
	"fmt"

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
	if err := g.check(); err != nil {
		return nil, err
	}
	if g.Len() > 1 {
		return nil, fmt.Errorf("the grid is a batch of %d, and blind data belongs to one grid; take it out with Engine.Member", g.Len())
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
		arrays, err = op.fetchBlindArrays(g)
		return err
	}); err != nil {
		return nil, err
	}
	g.blind.Store(&arrays)
	return arrays, nil
}

func (op *operation) fetchBlindArrays(g *Grid) ([]layout.BlindArray, error) {
	start := make([]byte, layout.HeaderSize)
	if err := op.fetch(start, g, 0); err != nil {
		return nil, err
	}
	header := layout.At[layout.Header](start, 0)
	offset, size := header.BlindTable()
	table := make([]byte, size)
	if err := op.fetch(table, g, offset); err != nil {
		return nil, err
	}
	return header.BlindArrays(table), nil
}
