package kernel

import (
	"math/bits"

	"github.com/voxtree/voxtree/internal/layout"
)

// The bits of a coordinate that tell leaves apart, and all of them.
const (
	leafBits = -1 << layout.LeafShift
	allBits  = -1
)

// Keep drops the coordinates of the voxels that are not flagged.
func (p *Path) Keep(b *Block) {
	if kept := layout.CountBits(b.Flags[:]); kept < b.N {
		p.keep(b)
		b.N = kept
	}
}

// VoxelBits sets Bits to each voxel's own bit.
func (p *Path) VoxelBits(b *Block) { p.voxelBits(b) }

// Full reports whether b has no room for merging to append to it.
func (b *Block) Full() bool { return b.N > BlockSize-group }

// MergeLeaves appends to a block that is not Full the first voxel of each run of
// from that lies in one leaf. It starts at voxel at, which is 0 or an earlier
// result, and returns where it stopped: at from.N, or sooner if to became Full.
// It may overwrite the Flags of from.
func (p *Path) MergeLeaves(to, from *Block, at int) int {
	from.pad()
	return min(p.mergeLeaves(to, from, at), from.N)
}

// MergeWords is like MergeLeaves for runs that lie in one word of a leaf's mask,
// and gives each voxel that it appends the Bits of its whole run.
func (p *Path) MergeWords(to, from *Block, at int) int {
	from.pad()
	return min(p.mergeWords(to, from, at), from.N)
}

// FoldLeaves drops each voxel that lies in the leaf of the last but one. A scan
// of a rough surface along the face of a leaf has runs on either side in turn.
func (p *Path) FoldLeaves(b *Block) {
	p.flagFirstTurns(b, leafBits)
	p.Keep(b)
}

// FoldWords is like FoldLeaves for words, and gives the Bits of each voxel that
// it drops to the one that stays for it.
func (p *Path) FoldWords(b *Block) {
	p.flagFirstTurns(b, allBits)
	clear(b.Bits[b.N : (b.N+group-1)&^(group-1)])
	p.orTurns(b)
	p.Keep(b)
}

func (p *Path) flagFirstTurns(b *Block, xBits int32) {
	p.flagTurns(b, xBits)
	b.Flags[0] |= 3
	b.trimFlags()
}

// pad prolongs the last run to the end of its group.
func (b *Block) pad() {
	for i := b.N; i%group != 0; i++ {
		b.X[i], b.Y[i], b.Z[i], b.Bits[i] = b.X[i-1], b.Y[i-1], b.Z[i-1], 0
	}
}

func keep(b *Block) {
	n := 0
	for i := range layout.SetSlots(b.Flags[:]) {
		b.X[n], b.Y[n], b.Z[n] = b.X[i], b.Y[i], b.Z[i]
		n++
	}
}

// flagStarts flags each voxel that is apart from the one before it. The first flag is unspecified.
func flagStarts(b *Block, xBits int32) {
	var x, y, z int32
	for word := 0; 64*word < b.N; word++ {
		var flags uint64
		for i := 64 * word; i < 64*word+64; i++ {
			flags = flags>>1 | apart(b.X[i]^x, b.Y[i]^y, b.Z[i]^z, xBits)
			x, y, z = b.X[i], b.Y[i], b.Z[i]
		}
		b.Flags[word] = flags
	}
}

// flagTurns is like flagStarts for the last voxel but one.
func flagTurns(b *Block, xBits int32) {
	for word := 0; 64*word < b.N; word++ {
		var flags uint64
		for i := max(64*word, 2); i < 64*word+64; i++ {
			flags = flags>>1 | apart(b.X[i]^b.X[i-2], b.Y[i]^b.Y[i-2], b.Z[i]^b.Z[i-2], xBits)
		}
		b.Flags[word] = flags
	}
}

// apart takes the bits in which two voxels differ. It returns the top bit if some
// are among the xBits of x or the leafBits of y or z, and else 0.
func apart(x, y, z, xBits int32) uint64 { return -uint64(uint32(x&xBits|(y|z)&leafBits)) & (1 << 63) }

func voxelBits(b *Block) {
	for i := range b.Bits[:b.N] {
		b.Bits[i] = 1 << uint32(b.Y[i]&7<<3|b.Z[i]&7)
	}
}

func mergeLeaves(to, from *Block, at int) int { return appendStarts(to, from, at, leafBits) }

// Runs are short and of random length, so a branch at their ends would be mispredicted.
func mergeWords(to, from *Block, at int) int {
	run := uint64(to.N - 1)
	end := appendStarts(to, from, at, allBits)
	var union uint64
	for i := uint(at); i < uint(end); i++ {
		starts := from.Flags[i%BlockSize/64] >> (i % 64) & 1
		run += starts
		union = union&(starts-1) | from.Bits[i%BlockSize]
		to.Bits[run%BlockSize] = union
	}
	return end
}

// appendStarts merges all but the Bits. The Flags of from keep the starts of runs for the next call.
func appendStarts(to, from *Block, at int, xBits int32) (end int) {
	if at == 0 {
		flagStarts(from, xBits)
		from.trimFlags()
	}
	from.Flags[at/64] |= 1 << (at % 64)
	var taken [len(from.Flags)]uint64
	n := to.N
	for end = at; end < from.N && !to.Full(); end += group {
		starts := from.Flags[end/64] & ((1<<group - 1) << (end % 64))
		taken[end/64] |= starts
		to.N += bits.OnesCount64(starts)
	}
	for i := range layout.SetSlots(taken[:]) {
		to.X[n], to.Y[n], to.Z[n] = from.X[i], from.Y[i], from.Z[i]
		n++
	}
	return end
}

// orTurns packs the Bits of the flagged voxels, each with those of every second
// voxel after it, up to the next of them that is flagged.
func orTurns(b *Block) {
	var union, otherUnion, place, otherPlace, n uint64
	for i, own := range b.Bits[:b.N] {
		starts := b.Flags[i>>6] >> (i & 63) & 1
		union, place, n = union&(starts-1)|own, place&(starts-1)|n&-starts, n+starts
		b.Bits[place%BlockSize] = union
		union, otherUnion, place, otherPlace = otherUnion, union, otherPlace, place
	}
}
