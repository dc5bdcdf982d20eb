package gridinfo

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"math/bits"
	"slices"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// Digests are SHA-256 sums over the active voxels of the leaves, sorted by x,
// y and z. They let readers be compared whatever their own order.
type Digests struct {
	// Coords sums little-endian int32 triples, and Values what grid.ValueAt gives.
	Coords string `json:"coords_sha256,omitempty"`
	Values string `json:"values_sha256,omitempty"`
}

// Digest returns the digests of a host grid. It sorts leaves, never voxels, so
// it takes less memory than the grid itself.
func Digest(ctx context.Context, g *grid.Grid) (Digests, error) {
	members, release, err := backend.HoldGrid(g)
	if err != nil {
		return Digests{}, err
	}
	defer release() //nolint:errcheck // the caller's own hold outlasts it
	tree := layout.NewTree(members[0])
	leaves := make([]leaf, 0, layout.At[layout.Header](members[0], 0).Counts().Leaves)
	for origin, stored := range tree.Leaves() {
		leaves = append(leaves, leaf{origin, stored})
	}
	slices.SortFunc(leaves, func(a, b leaf) int { return layout.CompareCoords(a.origin, b.origin) })
	coordSum, valueSum := sha256.New(), sha256.New()
	var coords, values []byte
	for line := range lines(leaves) {
		if err := ctx.Err(); err != nil {
			return Digests{}, err
		}
		coords, values = line.encode(&tree, coords[:0], values[:0])
		coordSum.Write(coords)
		valueSum.Write(values)
	}
	return Digests{Coords: hex.EncodeToString(coordSum.Sum(nil)), Values: hex.EncodeToString(valueSum.Sum(nil))}, nil
}

type leaf struct {
	origin layout.Coord
	stored *layout.Leaf
}

// line is the voxels along z at one x and y within a column of leaves.
type line struct {
	column []leaf
	x, y   int
}

// lines yields the lines of sorted leaves by x, then y.
func lines(leaves []leaf) iter.Seq[line] {
	return func(yield func(line) bool) {
		for _, slab := range runs(leaves, 0) {
			columns := runs(slab, 1)
			for x := range 8 {
				for i := range 8 * len(columns) {
					if !yield(line{column: columns[i/8], x: x, y: i % 8}) {
						return
					}
				}
			}
		}
	}
}

// runs splits leaves wherever their origins change on an axis.
func runs(leaves []leaf, axis int) (split [][]leaf) {
	start := 0
	for end := 1; end <= len(leaves); end++ {
		if end == len(leaves) || leaves[end].origin[axis] != leaves[start].origin[axis] {
			split, start = append(split, leaves[start:end]), end
		}
	}
	return split
}

func (l line) encode(tree *layout.Tree, coords, values []byte) ([]byte, []byte) {
	for _, leaf := range l.column {
		for active := uint8(leaf.stored.Mask[l.x] >> (8 * l.y)); active != 0; active &= active - 1 {
			slot := l.x<<6 | l.y<<3 | bits.TrailingZeros8(active)
			for _, v := range layout.VoxelAt(leaf.origin, slot) {
				coords = binary.LittleEndian.AppendUint32(coords, uint32(v))
			}
			values = append(values, tree.LeafValue(leaf.stored, slot)...)
		}
	}
	return coords, values
}
