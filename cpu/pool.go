package cpu

import (
	"math"
	"math/bits"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// pooler makes rows of a result, one at a time, from rows of a sidecar.
type pooler interface {
	begin(row int)
	add(rows []int)
	end()
}

func (h *host) Gather(call *backend.Call, to []backend.Grid, from backend.Field, boxes backend.Boxes, result backend.Array) error {
	j := h.begin(call)
	defer j.end()
	const costlyBox = 1 << 20
	volume := min(float64(boxes.Window[0])*float64(boxes.Window[1])*float64(boxes.Window[2]), costlyBox)
	if boxes.Upward {
		volume = max(1, volume/float64(boxes.Stride[0])/float64(boxes.Stride[1])/float64(boxes.Stride[2]))
	}
	grain := leafGrain(to, (32+min(result.RowSize(), costlyBox))*int(volume))
	// A worker's sums end with a cache line that keeps them from the next one's.
	sumsEach := 0
	if boxes.Mode == backend.Sum || boxes.Mode == backend.Mean {
		sumsEach = result.Width + 8
	}
	sums, err := take[float64](j.scratch, sumsEach*j.workersFor(offsetsOf(to, leafCount)[len(to)], grain))
	if err != nil {
		return err
	}
	toStarts, fromStarts := offsetsOf(to, voxelCount), offsetsOf(from.Grids, voxelCount)
	return j.eachLeafRun(to, grain, func(worker, grid, _ int, leaves []layout.Leaf) error {
		search := boxSearch{tree: newTree(from.Grids[grid]), firstRow: fromStarts[grid], pooler: newPooler(&from, &boxes, result, sums[worker*sumsEach:])}
		row := toStarts[grid] + int(leaves[0].First) - 1
		for i := range leaves {
			var spans [3][8]span
			for axis, origin := range originOf(&leaves[i]) {
				for k := range 8 {
					spans[axis][k] = spanOf(&boxes, axis, int64(origin)+int64(k))
				}
			}
			for slot := range layout.SetSlots(leaves[i].Mask[:]) {
				if volume == costlyBox && j.Context.Err() != nil {
					return j.Context.Err()
				}
				search.begin(row)
				search.addBox(spans[0][slot>>6], spans[1][slot>>3&7], spans[2][slot&7])
				search.end()
				row++
			}
		}
		return nil
	})
}

// span is the coordinates from low through high.
type span struct{ low, high int64 }

// spanOf returns one axis of the box of a voxel, within int32.
func spanOf(b *backend.Boxes, axis int, c int64) span {
	window, stride := b.Window[axis], b.Stride[axis]
	s := span{stride * c, stride*c + window - 1}
	if b.Upward {
		below := func(n int64) int64 { return (n - (stride-1)&(n>>63)) / stride }
		s = span{below(c-window) + 1, below(c)}
	}
	return span{max(s.low, math.MinInt32), min(s.high, math.MaxInt32)}
}

func (s span) leaves() float64 { return float64(s.high>>3 - s.low>>3 + 1) }

// bitsFrom returns a bit for each of eight coordinates that lies in the span.
func (s span) bitsFrom(origin int32) uint64 {
	return 0xFF << min(max(s.low-int64(origin), 0), 8) & (0xFF >> min(max(int64(origin)+7-s.high, 0), 8))
}

// boxSearch gives a pooler the rows of the voxels in a box.
type boxSearch struct {
	pooler
	tree     tree
	firstRow int
	rows     [layout.LeafSlots]int
}

func (s *boxSearch) addBox(x, y, z span) {
	if x.low > x.high || y.low > y.high || z.low > z.high {
		return
	}
	if x.leaves()*y.leaves()*z.leaves() > float64(len(s.tree.leaves)) {
		for i := range s.tree.leaves {
			s.addLeaf(&s.tree.leaves[i], x, y, z)
		}
		return
	}
	for i := x.low &^ 7; i <= x.high; i += 8 {
		for j := y.low &^ 7; j <= y.high; j += 8 {
			for k := z.low &^ 7; k <= z.high; k += 8 {
				if leaf := s.tree.leafAt(int32(i), int32(j), int32(k)); leaf != nil {
					s.addLeaf(leaf, x, y, z)
				}
			}
		}
	}
}

func (s *boxSearch) addLeaf(leaf *layout.Leaf, x, y, z span) {
	// The product moves bit i of a byte to the low bit of byte i.
	const apart, lowBits = 0x00204081, 0x01010101
	ys := y.bitsFrom(leaf.Min[1] &^ 7)
	plane, n := (ys&15*apart&lowBits|ys>>4*apart&lowBits<<32)*z.bitsFrom(leaf.Min[2]&^7), 0
	for xs := x.bitsFrom(leaf.Min[0] &^ 7); xs != 0; xs &= xs - 1 {
		word := bits.TrailingZeros64(xs) & 7
		for rest := leaf.Mask[word] & plane; rest != 0; rest &= rest - 1 {
			s.rows[n] = s.firstRow + indexIn(leaf, word<<6|bits.TrailingZeros64(rest))
			n++
		}
	}
	if n > 0 {
		s.add(s.rows[:n])
	}
}
