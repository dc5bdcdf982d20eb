package gridinfo

import (
	"context"
	"math/bits"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// Extras is what a grid holds that an operator does not pass on.
type Extras struct {
	HasChecksum bool
	// BlindArrays counts the arrays of blind data, less the one of a long name.
	BlindArrays int
	HasLongName bool
}

// ExtrasOf returns the extras of a host grid.
func ExtrasOf(g *grid.Grid) (Extras, error) {
	block, err := g.Block()
	if err != nil {
		return Extras{}, err
	}
	header := layout.At[layout.Header](block.Bytes(), 0)
	extras := Extras{
		HasChecksum: header.ChecksumHead != layout.NoChecksum || header.ChecksumTail != layout.NoChecksum,
		BlindArrays: int(header.BlindCount),
		HasLongName: len(g.Name()) > layout.MaxName,
	}
	if extras.HasLongName {
		extras.BlindArrays--
	}
	return extras, nil
}

// VoxelsInTiles counts the active voxels of a host grid that lie in no leaf.
func VoxelsInTiles(ctx context.Context, g *grid.Grid) (int, error) {
	accessor, err := g.Accessor()
	if err != nil {
		return 0, err
	}
	info, err := g.Info(ctx)
	for leaf := range accessor.Leaves() {
		for _, word := range leaf.Mask {
			info.Voxels -= bits.OnesCount64(word)
		}
	}
	return info.Voxels, backend.First(err, accessor.Close())
}
