package kernel

import "github.com/voxtree/voxtree/internal/layout"

// The bits of a coordinate that tell leaves apart, and all of them.
const (
	leafBits = -1 << layout.LeafShift
	allBits  = -1
)

// Keep drops the coordinates of the voxels that are not flagged.
func (p *Path) Keep(b *Block) {
	if kept := CountBits(b.Flags[:]); kept < b.N {
		p.keep(b)
		b.N = kept
	}
}

// MergeLeaves keeps one voxel of each run that lies in one leaf.
func (p *Path) MergeLeaves(b *Block) {
	p.flagRuns(b, leafBits)
	p.Keep(b)
}

// VoxelBits sets Bits to each voxel's own bit.
func (p *Path) VoxelBits(b *Block) { p.voxelBits(b) }

// MergeWords keeps one voxel of each run that lies in one word of a leaf's
// mask, and gives it the Bits of the whole run.
func (p *Path) MergeWords(b *Block) {
	p.flagRuns(b, allBits)
	p.orRuns(b)
	p.Keep(b)
}

func (p *Path) flagRuns(b *Block, xBits int32) {
	p.flagStarts(b, xBits)
	b.Flags[0] |= 1
	b.trimFlags()
}

func keep(b *Block) {
	n := 0
	for i := range layout.SetSlots(b.Flags[:]) {
		b.X[n], b.Y[n], b.Z[n] = b.X[i], b.Y[i], b.Z[i]
		n++
	}
}

// flagStarts flags each voxel that differs from the one before it in the xBits
// of x, or in the leafBits of y or z. The first flag is unspecified.
func flagStarts(b *Block, xBits int32) {
	var x, y, z int32
	for word := 0; 64*word < b.N; word++ {
		var flags uint64
		for i := 64 * word; i < 64*word+64; i++ {
			difference := uint32((b.X[i]^x)&xBits | ((b.Y[i]^y)|(b.Z[i]^z))&leafBits)
			flags = flags>>1 | -uint64(difference)&(1<<63)
			x, y, z = b.X[i], b.Y[i], b.Z[i]
		}
		b.Flags[word] = flags
	}
}

func voxelBits(b *Block) {
	for i := range b.Bits[:b.N] {
		b.Bits[i] = 1 << uint32(b.Y[i]&7<<3|b.Z[i]&7)
	}
}

// orRuns sets Bits[r] to the union of run r. Runs are short and of random
// length, so a branch at their ends would be mispredicted.
func orRuns(b *Block) {
	var union uint64
	run := -1
	for i, voxel := range b.Bits[:b.N] {
		starts := b.Flags[i>>6] >> (i & 63) & 1
		run += int(starts)
		union = union&(starts-1) | voxel
		b.Bits[run] = union
	}
}
