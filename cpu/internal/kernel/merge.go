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

// VoxelBits sets Bits to each voxel's own bit.
func (p *Path) VoxelBits(b *Block) { p.voxelBits(b) }

// Full reports whether b has no room for merging to append to it.
func (b *Block) Full() bool { return b.N > BlockSize-group }

// MergeLeaves appends to a block that is not Full the first voxel of each run of
// from that lies in one leaf. It starts at voxel at, which is 0 or an earlier
// result, and returns where it stopped: at from.N, or sooner if to became Full.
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

func flagStarts(b *Block, xBits int32) { flagChanges(b, xBits, 1) }
func flagTurns(b *Block, xBits int32)  { flagChanges(b, xBits, 2) }

// flagChanges flags each voxel that is apart from the one so many places before
// it. The flags of those that have none are unspecified.
func flagChanges(b *Block, xBits int32, back uint) {
	for word := uint(0); 64*word < uint(b.N); word++ {
		var flags uint64
		for i := 64 * word; i < 64*word+64; i++ {
			flags = flags>>1 | b.apart(i, i-back, xBits)<<63
		}
		b.Flags[word] = flags
	}
}

// apart is 1 if two voxels differ in the xBits of x, or in the leafBits of y or z, and else 0.
func (b *Block) apart(i, k uint, xBits int32) uint64 {
	i, k = i%BlockSize, k%BlockSize
	return -uint64(uint32((b.X[i]^b.X[k])&xBits|((b.Y[i]^b.Y[k])|(b.Z[i]^b.Z[k]))&leafBits)) >> 63
}

func voxelBits(b *Block) {
	for i := range b.Bits[:b.N] {
		b.Bits[i] = 1 << uint32(b.Y[i]&7<<3|b.Z[i]&7)
	}
}

func mergeLeaves(to, from *Block, at int) int { return mergeRuns(to, from, at, leafBits) }
func mergeWords(to, from *Block, at int) int  { return mergeRuns(to, from, at, allBits) }

// mergeRuns has no branch at the ends of runs: they are short and of random
// length, so it would be mispredicted.
func mergeRuns(to, from *Block, at int, xBits int32) int {
	union, first, n := uint64(0), uint64(1), uint(to.N)
	for ; at < from.N && n <= BlockSize-group; at += group {
		for k := range uint(group) {
			i, next := (uint(at)+k)%BlockSize, n%BlockSize
			starts := from.apart(i, i-1, xBits) | first
			to.X[next], to.Y[next], to.Z[next] = from.X[i], from.Y[i], from.Z[i]
			union, first, n = union&(starts-1)|from.Bits[i], 0, n+uint(starts)
			to.Bits[(n-1)%BlockSize] = union
		}
	}
	to.N = int(n)
	return at
}

// orTurns packs the Bits of the flagged voxels, each with those of every second
// voxel after it, up to the next of them that is flagged.
func orTurns(b *Block) {
	var union, otherUnion, place, otherPlace, n uint64
	for i, bits := range b.Bits[:b.N] {
		starts := b.Flags[i>>6] >> (i & 63) & 1
		union, place, n = union&(starts-1)|bits, place&(starts-1)|n&-starts, n+starts
		b.Bits[place%BlockSize] = union
		union, otherUnion, place, otherPlace = otherUnion, union, otherPlace, place
	}
}
