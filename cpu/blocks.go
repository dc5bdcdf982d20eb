package cpu

import (
	"sort"

	"github.com/voxtree/voxtree/internal/backend"
)

func (h *host) VoxelBlocks(call *backend.Call, in []backend.Grid, shift int, first, jumps backend.Array) error {
	j := h.begin(call)
	defer j.end()
	offsets := offsetsOf(in, func(g backend.Grid) int { return (g.Voxels + 1<<shift - 1) >> shift })
	firsts, words := backend.Elements[uint32](first), backend.Elements[uint64](jumps)
	return j.eachSpan(offsets, max(1, 16*grainPoints>>shift), func(_, grid, from, to int) error {
		// Stored indexes count from 1.
		leaves, start := leavesOf(in[grid]), uint64(from-offsets[grid])<<shift+1
		next := sort.Search(len(leaves), func(i int) bool { return leaves[i].First > start })
		for block := from; block < to; block, start = block+1, start+1<<shift {
			if next < len(leaves) && leaves[next].First == start {
				next++
			}
			firsts[block*first.Stride] = uint32(next - 1)
			row := words[block*jumps.Stride:][:jumps.Width]
			clear(row)
			for ; next < len(leaves) && (leaves[next].First-start)>>shift == 0; next++ {
				bit := leaves[next].First - start
				row[bit/64] |= 1 << (bit % 64)
			}
		}
		return nil
	})
}
