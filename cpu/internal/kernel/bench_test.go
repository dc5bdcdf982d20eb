package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/voxtree/voxtree/internal/layout"
)

// BenchmarkBlock times each vector loop on one full block in the cache.
func BenchmarkBlock(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	narrow, wide := make([]float32, 4*BlockSize), make([]float64, 4*BlockSize)
	for i := range narrow {
		narrow[i], wide[i] = r.Float32(), r.Float64()
	}
	source, hasher, m := walk(r, BlockSize), NewHasher(layout.LowerShift), &testMaps[1]
	// Aligned as the backend's blocks are.
	blocks := make([]Block, 8)
	block, runs := &blocks[0], &blocks[1]
	for _, loop := range []struct {
		name string
		run  func(*Path)
	}{
		{"LoadInt32", func(p *Path) { p.LoadInt32(block, Rows{bytesOf(narrow), 12}, BlockSize) }},
		{"BinFloat32", func(p *Path) { p.BinFloat32(block, Rows{bytesOf(narrow), 12}, BlockSize, m, Nearest) }},
		{"BinFloat32Stride4", func(p *Path) { p.BinFloat32(block, Rows{bytesOf(narrow), 16}, BlockSize, m, Nearest) }},
		{"BinFloat64", func(p *Path) { p.BinFloat64(block, Rows{bytesOf(wide), 24}, BlockSize, m, Nearest) }},
		{"FlagStarts", func(p *Path) { p.flagStarts(block, leafBits) }},
		{"Keep", func(p *Path) { p.keep(block) }},
		{"MergeLeaves", func(p *Path) { runs.N = 0; p.MergeLeaves(runs, block, 0) }},
		{"MergeWords", func(p *Path) { runs.N = 0; p.MergeWords(runs, block, 0) }},
		{"VoxelBits", func(p *Path) { p.VoxelBits(block) }},
		{"Split", func(p *Path) { p.Split(block, hasher) }},
	} {
		for _, p := range Paths() {
			b.Run(loop.name+"/"+p.Name, func(b *testing.B) {
				*block = *source
				for b.Loop() {
					loop.run(p)
				}
			})
		}
	}
}
