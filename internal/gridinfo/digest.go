package gridinfo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"math/bits"
	"slices"

	"github.com/voxtree/voxtree/grid"
)

// Digests are SHA-256 sums over the active voxels of the leaves, sorted by x,
// y and z. They let readers be compared whatever their own order.
type Digests struct {
	// Coords sums little-endian int32 triples, and Values uint64 stored indexes.
	Coords string `json:"coords_sha256,omitempty"`
	Values string `json:"values_sha256,omitempty"`
}

// Digest returns the digests of a host grid. It sorts leaves, never voxels, so
// it takes less memory than the grid itself.
func Digest(ctx context.Context, g *grid.Grid) (Digests, error) {
	accessor, err := g.Accessor()
	if err != nil {
		return Digests{}, err
	}
	defer accessor.Close()
	leaves := slices.SortedFunc(accessor.Leaves(), func(a, b grid.Leaf) int {
		return cmp.Or(cmp.Compare(a.Origin.X, b.Origin.X), cmp.Compare(a.Origin.Y, b.Origin.Y), cmp.Compare(a.Origin.Z, b.Origin.Z))
	})
	coordSum, valueSum := sha256.New(), sha256.New()
	var coords, values []byte
	for line := range lines(leaves) {
		if err := ctx.Err(); err != nil {
			return Digests{}, err
		}
		coords, values = line.encode(coords[:0], values[:0])
		coordSum.Write(coords)
		valueSum.Write(values)
	}
	return Digests{Coords: hex.EncodeToString(coordSum.Sum(nil)), Values: hex.EncodeToString(valueSum.Sum(nil))}, nil
}

// line is the voxels along z at one x and y within a column of leaves.
type line struct {
	column []grid.Leaf
	x, y   int
}

// lines yields the lines of sorted leaves by x, then y.
func lines(leaves []grid.Leaf) iter.Seq[line] {
	return func(yield func(line) bool) {
		for _, slab := range runs(leaves, func(c grid.Coord) int32 { return c.X }) {
			columns := runs(slab, func(c grid.Coord) int32 { return c.Y })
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

// runs splits leaves wherever the key of their origins changes.
func runs(leaves []grid.Leaf, key func(grid.Coord) int32) (split [][]grid.Leaf) {
	start := 0
	for end := 1; end <= len(leaves); end++ {
		if end == len(leaves) || key(leaves[end].Origin) != key(leaves[start].Origin) {
			split, start = append(split, leaves[start:end]), end
		}
	}
	return split
}

func (l line) encode(coords, values []byte) ([]byte, []byte) {
	for i := range l.column {
		leaf := &l.column[i]
		active := uint8(leaf.Mask[l.x] >> (8 * l.y))
		if active == 0 {
			continue
		}
		value := leaf.FirstIndex + 1 + bits.OnesCount64(leaf.Mask[l.x]&(1<<(8*l.y)-1))
		for _, word := range leaf.Mask[:l.x] {
			value += bits.OnesCount64(word)
		}
		for ; active != 0; active, value = active&(active-1), value+1 {
			coords = binary.LittleEndian.AppendUint32(coords, uint32(leaf.Origin.X)+uint32(l.x))
			coords = binary.LittleEndian.AppendUint32(coords, uint32(leaf.Origin.Y)+uint32(l.y))
			coords = binary.LittleEndian.AppendUint32(coords, uint32(leaf.Origin.Z)+uint32(bits.TrailingZeros8(active)))
			values = binary.LittleEndian.AppendUint64(values, uint64(value))
		}
	}
	return coords, values
}
