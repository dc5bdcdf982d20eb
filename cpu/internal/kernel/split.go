package kernel

import (
	"math/rand/v2"

	"github.com/voxtree/voxtree/internal/layout"
)

const (
	mixShift  = 15
	mixFactor = 0x2c1b3c6d
)

// Hasher hashes the nodes of one level.
type Hasher struct {
	shift   uint64
	x, y, z uint32 // odd factors
	// Salt tells equal nodes of different grids apart.
	Salt uint32
}

// NewHasher returns a Hasher for nodes of 1<<shift voxels a side. It is random,
// so that no input can be made to collide.
func NewHasher(shift int) Hasher {
	return Hasher{shift: uint64(shift), x: rand.Uint32() | 1, y: rand.Uint32() | 1, z: rand.Uint32() | 1}
}

// Hash returns the hash of the node that holds a voxel. Its high bits are the best.
func (h *Hasher) Hash(x, y, z int32) uint32 {
	s := h.shift & 31
	sum := uint32(x)>>s*h.x + uint32(y)>>s*h.y + uint32(z)>>s*h.z + h.Salt
	return (sum ^ sum>>mixShift) * mixFactor
}

// Split sets each voxel's Hash and Slot.
func (p *Path) Split(b *Block, h Hasher) { p.split(b, h) }

func split(b *Block, h Hasher) {
	for i, x := range b.X[:b.N] {
		y, z := b.Y[i], b.Z[i]
		b.Hash[i], b.Slot[i] = h.Hash(x, y, z), uint32(layout.LowerSlot(layout.Coord{x, y, z}))
	}
}
