package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/voxtree/voxtree/internal/layout"
)

func maskWhere(active func(slot int, c layout.Coord) bool) []uint64 {
	var mask layout.Mask
	for slot := range layout.LeafSlots {
		if active(slot, layout.VoxelAt(layout.Coord{}, slot)) {
			mask[slot/64] |= 1 << (slot % 64)
		}
	}
	return mask[:]
}

func TestBoxMask(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		end := func() int32 { return []int32{math.MinInt32, math.MaxInt32, r.Int32N(12) - 10}[min(r.IntN(5), 2)] }
		box, got := layout.Box{Min: layout.Coord{end(), end(), end()}, Max: layout.Coord{end(), end(), end()}}, junk[layout.Mask](r, 1)[0]
		BoxMask(&got, &layout.Coord{-8, -8, -8}, &box)
		wantEqual(t, "mask", got[:], maskWhere(func(_ int, c layout.Coord) bool {
			inside := func(axis int) bool { return box.Min[axis] <= c[axis]-8 && c[axis]-8 <= box.Max[axis] }
			return inside(0) && inside(1) && inside(2)
		}))
	}
}

func TestPick(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, _ int) {
		masks, picks, rank := junk[layout.Mask](r, 2), &junk[Picks](r, 1)[0], 0
		sparse(r, masks[0][:])
		p.Pick(&masks[1], &masks[0], picks)
		wantEqual(t, "mask", masks[1][:], maskWhere(func(slot int, _ layout.Coord) bool {
			if !layout.IsSet(masks[0][:], slot) {
				return false
			}
			rank++
			return layout.IsSet(picks[:], rank-1)
		}))
	})
}

func TestRelate(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, _ int) {
		var leads [3][8]uint8
		masks, relations := junk[layout.Mask](r, 2), junk[Relation](r, 3)
		for axis := range leads {
			for range 1 + r.IntN(20) {
				leads[axis][r.IntN(8)] |= 1 << r.IntN(8)
			}
			relations[axis].Set(&leads[axis])
		}
		sparse(r, masks[0][:])
		x, y, z := &relations[0], &relations[1], &relations[2]
		p.Relate(&masks[1], &masks[0], x, y, z)
		wantEqual(t, "mask", masks[1][:], maskWhere(func(_ int, c layout.Coord) bool {
			for i := range layout.SetSlots(masks[0][:]) {
				if leads[0][i>>6]>>c[0]&(leads[1][i>>3&7]>>c[1])&(leads[2][i&7]>>c[2])&1 != 0 {
					return true
				}
			}
			return false
		}))
		if foreseen := x.Union(&masks[0])&y.Ys&z.Zs == 0; foreseen != IsEmpty(&masks[1]) {
			t.Fatalf("the result is %x, but empty was foreseen as %t", masks[1], foreseen)
		}
	})
}

// randomOffsets returns a product, or any other set of offsets.
func randomOffsets(r *rand.Rand) uint32 {
	if r.IntN(2) == 0 {
		return productOf(1+r.Uint32N(7), 1+r.Uint32N(7), 1+r.Uint32N(7))
	}
	return r.Uint32N(1<<offsets)&r.Uint32() | Centre
}

func offsetAt(bit int) (x, y, z int32) { return int32(bit/9 - 1), int32(bit/3%3 - 1), int32(bit%3 - 1) }

func TestGather(t *testing.T) {
	eachPath(t, func(t *testing.T, p *Path, r *rand.Rand, _ int) {
		masks, cells, got := make([]layout.Mask, 9), &junk[Cells](r, 1)[0], junk[layout.Mask](r, 1)[0]
		for i := r.IntN(2); i < len(masks); i++ {
			sparse(r, masks[i][:])
		}
		for i := range cells {
			cells[i] = max(cells[i]%16, 7) - 7
		}
		set, slot := randomOffsets(r), r.IntN(layout.LowerSlots)
		p.Gather(&got, slot, cells, masks, NewStencil(set))
		wantEqual(t, "mask", got[:], maskWhere(func(_ int, c layout.Coord) bool {
			for bit := range layout.SetSlots([]uint64{uint64(Mirrored(set))}) {
				x, y, z := offsetAt(bit)
				from := layout.Coord{c[0] + x, c[1] + y, c[2] + z}
				cell := CellOf(slot, 0, 0, 0) + int(from[0]>>3*cellsPerX+from[1]>>3*cellsPerY+from[2]>>3)
				if layout.IsSet(masks[cells[cell]][:], layout.LeafSlot(from)) {
					return true
				}
			}
			return false
		}))
	})
}

func TestReachOfEachVoxel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		set := randomOffsets(r)
		stencil := NewStencil(set)
		for slot := range layout.LeafSlots {
			c := layout.VoxelAt(layout.Coord{}, slot)
			var mask layout.Mask
			var want uint32
			mask[slot/64] = 1 << (slot % 64)
			for bit := range layout.SetSlots([]uint64{uint64(set)}) {
				x, y, z := offsetAt(bit)
				want |= 1 << ((c[0]+x)>>3*9 + (c[1]+y)>>3*3 + (c[2]+z)>>3 + 13)
			}
			if got := stencil.Reach(&mask); got != want {
				t.Fatalf("%v with offsets %027b reaches %027b, want %027b", c, set, got, want)
			}
		}
	}
}
