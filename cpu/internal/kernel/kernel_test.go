package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// eachPath runs a check on every path, for every length of a block. All paths
// get the same random numbers.
func eachPath(t *testing.T, check func(t *testing.T, p *Path, r *rand.Rand, n int)) {
	for _, p := range Paths() {
		t.Run(p.Name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			for n := 1; n <= BlockSize; n++ {
				check(t, p, r, n)
			}
		})
	}
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), len(s)*int(unsafe.Sizeof(s[0])))
}

// junk returns n Ts full of random bytes.
func junk[T any](r *rand.Rand, n int) []T {
	s := make([]T, n)
	_, _ = rand.NewChaCha8([32]byte{byte(r.Uint32()), byte(r.Uint32()), byte(r.Uint32())}).Read(bytesOf(s)) // never fails
	return s
}

// walk returns a block of junk whose n voxels mostly follow one another closely.
func walk(r *rand.Rand, n int) *Block {
	b := &junk[Block](r, 1)[0]
	b.N = n
	var c layout.Coord
	for i := range n {
		c[r.IntN(3)] += r.Int32N(5) - 2
		if r.IntN(16) == 0 {
			c[r.IntN(3)] ^= 1 << r.IntN(32)
		}
		b.SetVoxel(i, c)
	}
	return b
}

func voxelsOf(b *Block) (voxels []layout.Coord) {
	for i := range b.N {
		voxels = append(voxels, b.Voxel(i))
	}
	return voxels
}

func wantEqual[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d elements, want %d", what, len(got), len(want))
	}
}

func TestLoadInt32(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		for stride := 3; stride < 6; stride++ {
			values, b := junk[int32](r, (n-1)*stride+3+r.IntN(2)), walk(r, 1)
			p.LoadInt32(b, Rows{atPageEnd(t, bytesOf(values)), 4 * stride}, n)
			var want []layout.Coord
			for i := range n {
				want = append(want, layout.Coord(values[i*stride:]))
			}
			wantEqual(t, "voxels", voxelsOf(b), want)
		}
	})
}

var testMaps = []layout.Map{
	layout.ScaleMap([3]float64{1, 1, 1}, [3]float64{}),
	layout.ScaleMap([3]float64{0.05, 0.1, 0.001}, [3]float64{6543.123, -1, 0.3}),
	layout.MatrixMap([9]float64{}, [9]float64{0.3, -7.1, 2, 11.7, 0.01, -3, 1, 1.0 / 3, 5}, [3]float64{1, -2.5, 1e3}),
}

var hardValues = []float64{
	0.5, -0.5, -1.5, 0.49999997, 0.49999999999999994, 8388609, 1 << 31, -1 << 31, 1<<31 - 0.5, 1<<31 - 0.51, 1<<31 - 128,
	-1<<31 - 0.5, -1<<31 - 0.51, -1<<31 - 256, math.MaxFloat32, math.MaxFloat64, 1e-44, -1e-44, math.NaN(), math.Inf(1), math.Inf(-1),
}

func checkBinning[T float32 | float64](t *testing.T, r *rand.Rand, n int,
	bin func(*Block, Rows, int, *layout.Map, T), toIndex func(*layout.Map, [3]T) [3]T,
) {
	for k := range 6 * len(testMaps) {
		m, stride, bias := &testMaps[k/6], 3+k%3, []T{Nearest, Below}[k%2]
		values := make([]T, (n-1)*stride+3)
		for i := range values {
			// Large values show a wrongly fused or ordered step in the voxel itself.
			values[i] = T(math.Round(r.NormFloat64()*math.Exp2(r.Float64()*32)) / 40)
			if r.IntN(8) == 0 {
				values[i] = T(hardValues[r.IntN(len(hardValues))])
			}
		}
		b := walk(r, 1)
		bin(b, Rows{atPageEnd(t, bytesOf(values)), stride * int(unsafe.Sizeof(values[0]))}, n, m, bias)
		for i := range BlockSize {
			want, ok := layout.Coord{}, false
			if i < n && bias == Nearest {
				want, ok = layout.Round(toIndex(m, [3]T(values[i*stride:])))
			} else if i < n {
				u := toIndex(m, [3]T(values[i*stride:]))
				want, ok = layout.Round([3]float64{math.Floor(float64(u[0])), math.Floor(float64(u[1])), math.Floor(float64(u[2]))})
			}
			if flag := layout.IsSet(b.Flags[:], i); flag != ok || ok && b.Voxel(i) != want {
				t.Fatalf("map %d, stride %d, row %d of %d: got %v, %v; want %v, %v", k/6, stride, i, n, b.Voxel(i), flag, want, ok)
			}
		}
	}
}

func TestBinFloat32(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		checkBinning(t, r, n, p.BinFloat32, (*layout.Map).ToIndex32)
	})
}

func TestBinFloat64(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		checkBinning(t, r, n, p.BinFloat64, (*layout.Map).ToIndex64)
	})
}

func TestKeep(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		b := walk(r, n)
		b.trimFlags()
		var want []layout.Coord
		for i := range layout.SetSlots(b.Flags[:]) {
			want = append(want, b.Voxel(i))
		}
		p.Keep(b)
		wantEqual(t, "voxels", voxelsOf(b), want)
	})
}

func sameLeaf(a, b layout.Coord) bool {
	return layout.Origin(a, layout.LeafShift) == layout.Origin(b, layout.LeafShift)
}

func sameWord(a, b layout.Coord) bool { return a[0] == b[0] && sameLeaf(a, b) }

// checkMerge merges a walk into blocks that may have voxels already. Runs are also
// cut where the kernel stopped for lack of room.
func checkMerge(t *testing.T, r *rand.Rand, n int, merge func(to, from *Block, at int) int, sameRun func(a, b layout.Coord) bool, withBits bool) {
	from, to := walk(r, n), walk(r, r.IntN(BlockSize-group+1))
	voxels, bits := voxelsOf(from), from.Bits
	for at := 0; at < n; to.N = 0 {
		firsts, unions := voxelsOf(to), slices.Clone(to.Bits[:to.N])
		end := merge(to, from, at)
		if end <= at || end > n || end < n && !to.Full() {
			t.Fatalf("merging %d voxels from %d stopped at %d, with %d in the block", n, at, end, to.N)
		}
		for i := at; i < end; i++ {
			if i == at || !sameRun(voxels[i], voxels[i-1]) {
				firsts, unions = append(firsts, voxels[i]), append(unions, 0)
			}
			unions[len(unions)-1] |= bits[i]
		}
		wantEqual(t, "voxels", voxelsOf(to), firsts)
		if at = end; withBits {
			wantEqual(t, "bits", to.Bits[:to.N], unions)
		}
	}
}

func TestMergeLeaves(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) { checkMerge(t, r, n, p.MergeLeaves, sameLeaf, false) })
}

func TestMergeWords(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) { checkMerge(t, r, n, p.MergeWords, sameWord, true) })
}

func checkFold(t *testing.T, r *rand.Rand, n int, fold func(*Block), same func(a, b layout.Coord) bool, withBits bool) {
	b := walk(r, n)
	for i := 2; i < n; i++ {
		if r.IntN(3) == 0 {
			b.SetVoxel(i, b.Voxel(i-2))
		}
	}
	var kept []layout.Coord
	var unions []uint64
	places := make([]int, n)
	for i, c := range voxelsOf(b) {
		if i >= 2 && same(c, b.Voxel(i-2)) {
			places[i] = places[i-2]
		} else {
			places[i], kept, unions = len(kept), append(kept, c), append(unions, 0)
		}
		unions[places[i]] |= b.Bits[i]
	}
	fold(b)
	wantEqual(t, "voxels", voxelsOf(b), kept)
	if withBits {
		wantEqual(t, "bits", b.Bits[:b.N], unions)
	}
}

func TestFoldLeaves(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) { checkFold(t, r, n, p.FoldLeaves, sameLeaf, false) })
}

func TestFoldWords(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) { checkFold(t, r, n, p.FoldWords, sameWord, true) })
}

func TestVoxelBits(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		b := walk(r, n)
		var want []uint64
		for _, c := range voxelsOf(b) {
			want = append(want, 1<<(layout.LeafSlot(c)%64))
		}
		p.VoxelBits(b)
		wantEqual(t, "bits", b.Bits[:n], want)
	})
}

func TestSplit(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, n int) {
		b, h := walk(r, n), NewHasher(layout.LeafShift+n%2*4)
		h.Salt = r.Uint32()
		p.Split(b, h)
		for i, c := range voxelsOf(b) {
			wantEqual(t, "hash and slot", []uint32{b.Hash[i], b.Slot[i]}, []uint32{h.Hash(c[0], c[1], c[2]), uint32(layout.LowerSlot(c))})
		}
	})
}
