//go:build !purego

package kernel

import (
	"math/bits"
	"unsafe"

	"github.com/klauspost/cpuid/v2"

	"github.com/voxtree/voxtree/internal/layout"
)

func vectorPaths() []*Path {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.BMI1, cpuid.BMI2, cpuid.POPCNT, cpuid.LZCNT) {
		return nil
	}
	avx2 := Path{
		Name:         "avx2",
		load32:       load32With(loadPacked32AVX2),
		bin32:        func(b *Block, m *layout.Map, bias float32) { bin32AVX2(b, &m.F32.Inverse, &m.F32.Translation, bias) },
		bin64:        bin64AnyPitch,
		keep:         keepAVX2,
		flagStarts:   flagStartsAVX2,
		mergeLeaves:  mergeLeavesAVX2,
		mergeWords:   mergeWordsAVX2,
		flagTurns:    flagTurnsAVX2,
		orTurns:      orTurnsAsm,
		voxelBits:    voxelBitsAVX2,
		split:        splitAVX2,
		probeOnce:    probeOnceAVX2,
		findLeaves:   findLeavesAVX2,
		markLeaves:   markLeavesAVX2,
		setBits:      setBitsAVX2,
		stream:       streamAVX2,
		countVoxels:  countVoxelsAsm,
		finishLeaves: finishLeavesAVX2,
		slots:        slotsAVX2,
		descend:      descendAsm,
		endSearch:    endSearchAsm,
		paint:        paintAVX2,
		pairVoxels:   pairVoxelsAVX2,
		gather:       gatherAVX2,
		relate:       relateAVX2,
		pick:         pickAsm,
		sweep:        sweepAVX2,
		within:       withinAVX2,
		place32:      place32AVX2,
		place64:      place64AVX2,
		findRows:     findRowsAsm,
		values32:     Mixer{blend32AVX2, splat32AVX2},
		values64:     Mixer{blend64AVX2, splat64AVX2},
		gradients32:  Mixer{differentiate32AVX2, splatGradients32AVX2},
		gradients64:  Mixer{differentiate64AVX2, splatGradients64AVX2},
	}
	if !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ) {
		return []*Path{&avx2}
	}
	avx512 := avx2
	avx512.Name = "avx512"
	avx512.load32 = load32With(loadPacked32AVX512)
	avx512.bin32 = func(b *Block, m *layout.Map, bias float32) { bin32AVX512(b, &m.F32.Inverse, &m.F32.Translation, bias) }
	avx512.bin64 = func(b *Block, rows unsafe.Pointer, pitch, n int, m *layout.Map, bias float64) {
		if pitch == 3*8 {
			binPacked64AVX512(b, rows, n, &m.F64.Inverse, &m.F64.Translation, bias)
		} else {
			bin64AnyPitch(b, rows, pitch, n, m, bias)
		}
	}
	avx512.keep, avx512.flagStarts = keepAVX512, flagStartsAVX512
	avx512.voxelBits, avx512.split = voxelBitsAVX512, splitAVX512
	return []*Path{&avx2, &avx512}
}

// load32With returns a load32 that has a loop of its own for rows without gaps.
func load32With(packed func(b *Block, rows unsafe.Pointer, n int)) func(*Block, unsafe.Pointer, int, int) {
	return func(b *Block, rows unsafe.Pointer, pitch, n int) {
		if pitch == 3*4 {
			packed(b, rows, n)
		} else {
			load32AVX2(b, rows, pitch, n)
		}
	}
}

func bin64AnyPitch(b *Block, rows unsafe.Pointer, pitch, n int, m *layout.Map, bias float64) {
	bin64AVX2(b, rows, pitch, n, &m.F64.Inverse, &m.F64.Translation, bias)
}

// setLanes lists, a byte each, the bits that are set in its index.
var setLanes = func() (table [256][8]uint8) { //nolint:unused // by the loops that keep and merge
	for flags := range table {
		for i, rest := 0, uint(flags); rest != 0; i, rest = i+1, rest&(rest-1) {
			table[flags][i] = uint8(bits.TrailingZeros(rest))
		}
	}
	return table
}()

// nibbleRanks numbers the bits that are set in its index, and has -1 for the others.
var nibbleRanks = func() (table [16][4]int64) { //nolint:unused // by streamAVX2
	for nibble := range table {
		for bit := range 4 {
			table[nibble][bit] = -1
			if nibble>>bit&1 != 0 {
				table[nibble][bit] = int64(bits.OnesCount(uint(nibble) & (1<<bit - 1)))
			}
		}
	}
	return table
}()

// Offsets in a layout.Leaf, for the assembly.
//
//nolint:unused // see above
const (
	leafSize   = layout.LeafSize
	leafMask   = unsafe.Offsetof(layout.Leaf{}.Mask)
	leafFirst  = unsafe.Offsetof(layout.Leaf{}.First)
	leafCounts = unsafe.Offsetof(layout.Leaf{}.Counts)
	leafFlags  = layout.NodeHasBox
)

// Prefetch starts to load the cache lines at some addresses, which may be nil.
//
//go:noescape
func Prefetch(lines []unsafe.Pointer)

// PrefetchRows is Prefetch for the first bytes of each corner's row, or with nearest of corner 0's.
//
//go:noescape
func PrefetchRows(cells []Cell, size int, nearest bool)

// The Go twin of each of these has its name, less the suffix, Packed, and the size of a generic one's numbers.

func load32AVX2(b *Block, rows unsafe.Pointer, pitch, n int)
func loadPacked32AVX2(b *Block, rows unsafe.Pointer, n int)
func bin32AVX2(b *Block, inverse *[9]float32, translation *[3]float32, bias float32)
func bin64AVX2(b *Block, rows unsafe.Pointer, pitch, n int, inverse *[9]float64, translation *[3]float64, bias float64)
func keepAVX2(b *Block)
func flagStartsAVX2(b *Block, xBits int32)
func mergeLeavesAVX2(to, from *Block, at int) int
func mergeWordsAVX2(to, from *Block, at int) int
func flagTurnsAVX2(b *Block, xBits int32)
func orTurnsAsm(b *Block)
func voxelBitsAVX2(b *Block)
func splitAVX2(b *Block, h Hasher)
func probeOnceAVX2(b *Block, t Table, shift uint, grid Entry)
func findLeavesAVX2(b *Block, lowers []Ranks) bool
func markLeavesAVX2(b *Block, slabs []*ChildMask, mostlyNew bool) int
func setBitsAVX2(b *Block, leaves []layout.Leaf, mostlyNew bool) int
func streamAVX2(table []int64, children []uint64, first, step int64)
func countVoxelsAsm(leaves []layout.Leaf) int
func finishLeavesAVX2(leaves []layout.Leaf, children *ChildMask, origin *layout.Coord, first uint64, box *layout.Box) bool
func slotsAVX2(b *Block, out *[BlockSize + ahead]uint32, shift, width uint)
func descendAsm(s *Search, children *uint64, table *int64, size, entrySize int)
func endSearchAsm(s *Search, leaves *layout.Leaf, base int)
func paintAVX2(b *Brush, canvas unsafe.Pointer, leaves *layout.Leaf)
func pairVoxelsAVX2(pairs *[layout.LeafSlots]Pair, to, from *layout.Leaf, start Pair) int
func gatherAVX2(out *layout.Mask, cells *around, masks *layout.Mask, products []product)
func relateAVX2(out, in *layout.Mask, x, y, z *Relation)
func pickAsm(out, in *layout.Mask, picks *Picks)
func sweepAVX2(squares *Squares, slopes *Slopes, s *Sweep)
func withinAVX2(out *layout.Mask, squares *Squares, limit float32)
func place32AVX2(cells []Cell, b *Block, rows unsafe.Pointer, pitch int, how *placing[float32]) int
func place64AVX2(cells []Cell, b *Block, rows unsafe.Pointer, pitch int, how *placing[float64]) int
func findRowsAsm(cells []Cell, s *Search, leaves *layout.Leaf, sidecar *Sidecar, nearest bool)
func blend32AVX2(cells []Cell, s *Samples)
func blend64AVX2(cells []Cell, s *Samples)
func differentiate32AVX2(cells []Cell, s *Samples)
func differentiate64AVX2(cells []Cell, s *Samples)
func splat32AVX2(cells []Cell, s *Samples, stripe uintptr, shift uint) int
func splat64AVX2(cells []Cell, s *Samples, stripe uintptr, shift uint) int
func splatGradients32AVX2(cells []Cell, s *Samples, stripe uintptr, shift uint) int
func splatGradients64AVX2(cells []Cell, s *Samples, stripe uintptr, shift uint) int

func loadPacked32AVX512(b *Block, rows unsafe.Pointer, n int)
func bin32AVX512(b *Block, inverse *[9]float32, translation *[3]float32, bias float32)
func binPacked64AVX512(b *Block, rows unsafe.Pointer, n int, inverse *[9]float64, translation *[3]float64, bias float64)
func keepAVX512(b *Block)
func flagStartsAVX512(b *Block, xBits int32)
func voxelBitsAVX512(b *Block)
func splitAVX512(b *Block, h Hasher)

// The stack frames in nodes_amd64.s have room for this many voxels.
var _ [256]struct{} = [BlockSize]struct{}{}
