package cpu

import (
	"math"
	"math/bits"
	"slices"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

const (
	// noLeaf is the leaf of a point that is left out.
	noLeaf   = math.MaxUint32
	slotBits = 3 * layout.LeafShift
	// Each bucket is a cache line that is being written to. With this many, a leaf
	// within its bucket and a slot fit 32 bits.
	maxBucketBits = 10
	// A bucket has at least about 1<<bucketPointBits points, and a chunk at most maxChunk.
	bucketPointBits = 12
	maxChunk        = 256 << 10
)

// pointSort is a source of points that also sorts them by voxel, stably and in two
// steps. Chunks of rows are dealt into buckets of neighbouring leaves. Then each
// bucket, whose leaves and counters fit a cache, sets its masks and gets a counting
// sort. Both take linear time however the points crowd.
type pointSort struct {
	*pointSource
	rows, chunk    int
	leaves         []layout.Leaf
	shift, buckets int // leaf i belongs to bucket i>>shift

	order  []uint32 // until the deal, each row's leaf
	slots  []uint16 // by row
	places []uint32 // by chunk, then bucket: a count, and then where its next item goes
	starts []int    // of each bucket's items, and their end
	items  []sortItem
	ends   []uint32
}

// sortItem is a point. Its key is its leaf within the bucket and its slot, and
// later the index of its voxel.
type sortItem struct{ key, row uint32 }

func (h *host) SortPoints(call *backend.Call, points backend.Points, header layout.Header) (sorted backend.SortedPoints, err error) {
	j := h.begin(call)
	defer j.end()
	s, headers := &pointSort{rows: points.XYZ.Rows}, []layout.Header{header}
	if sorted.Order, err = call.AllocArray(backend.Uint32, s.rows, 1); err != nil {
		return sorted, err
	}
	if s.pointSource, err = j.newPointSource(points, []int{0, s.rows}, headers); err != nil {
		return sorted, err
	}
	s.order = backend.Elements[uint32](sorted.Order)
	if sorted.Topology, err = j.assemble(s, headers); err != nil {
		return sorted, err
	}
	sorted.Skipped, sorted.Order.Rows = s.skipped, len(s.items)
	voxels := int(layout.At[layout.Header](sorted.Topology.Block.Bytes(), 0).Voxels)
	if sorted.Ends, err = call.AllocArray(backend.Uint32, voxels, 1); err != nil {
		return sorted, err
	}
	if err = s.Stage("sort"); err != nil {
		return sorted, err
	}
	s.ends = backend.Elements[uint32](sorted.Ends)
	most := make([]fullest, s.buckets)
	err = s.eachBucket(func(b *bucket) (err error) {
		most[b.number], err = s.sortBucket(b)
		return err
	})
	for _, own := range most {
		sorted.FullestVoxel, sorted.FullestLeaf = max(sorted.FullestVoxel, int(own.voxel)), max(sorted.FullestLeaf, int(own.leaf))
	}
	return sorted, err
}

func (s *pointSort) fill(a *assembly) (err error) {
	if s.leaves = a.leaves(0); len(s.leaves) == 0 {
		return nil
	}
	bucketBits := min(max(bits.Len(uint(s.rows))-bucketPointBits, 0), maxBucketBits)
	s.shift = max(bits.Len(uint(len(s.leaves)-1))-bucketBits, 0)
	s.buckets = (len(s.leaves)-1)>>s.shift + 1
	s.chunk = min(max(s.rows/(4*s.threads), grainPoints), maxChunk)
	if s.places, err = takeZeroed[uint32](s.scratch, s.chunks()*s.buckets); err != nil {
		return err
	}
	if s.slots, err = take[uint16](s.scratch, s.rows); err != nil {
		return err
	}
	if err = s.eachChunk(func(w *worker, from, to int, counts []uint32) error { return s.findKeys(a, w, from, to, counts) }); err != nil {
		return err
	}
	if s.items, err = take[sortItem](s.scratch, s.placeChunks()); err != nil {
		return err
	}
	if err = s.eachChunk(s.deal); err != nil {
		return err
	}
	giveBack(s.scratch, s.slots)
	return s.eachBucket(func(b *bucket) error {
		return s.eachPiece(b, func(items []sortItem) {
			for _, item := range items {
				b.leaves[item.key>>slotBits].Mask[item.key>>6&7] |= 1 << (item.key & 63)
			}
		})
	})
}

func (s *pointSort) chunks() int { return (s.rows + s.chunk - 1) / s.chunk }

// eachChunk passes on rows [from, to) with their places.
func (s *pointSort) eachChunk(body func(w *worker, from, to int, places []uint32) error) error {
	return s.each(s.chunks(), 1, func(worker, i, _ int) error {
		return body(&s.workers[worker], i*s.chunk, min((i+1)*s.chunk, s.rows), s.places[i*s.buckets:][:s.buckets])
	})
}

// findKeys gives some rows their leaf and slot, and counts them by bucket.
func (s *pointSort) findKeys(a *assembly, w *worker, from, to int, counts []uint32) error {
	for b, shift := &w.Block, uint(s.shift)&31; from < to; from += kernel.BlockSize {
		n := min(to-from, kernel.BlockSize)
		if err := s.reader.readBlock(b, from, n, s.mapOf(0), &w.skipped); err != nil {
			return err
		}
		leaves, slots, kept := s.order[from:][:n], s.slots[from:][:n], b.Flags
		if b.N < n {
			fill(leaves, noLeaf)
		}
		if b.N == 0 {
			continue
		}
		if _, err := a.findLeaves(b, 0); err != nil {
			return err
		}
		i := 0
		for row := range layout.SetSlots(kept[:]) {
			leaves[row], slots[row] = b.Node[i], uint16(b.X[i]&7<<6|b.Y[i]&7<<3|b.Z[i]&7)
			counts[b.Node[i]>>shift]++
			i++
		}
	}
	return nil
}

// placeChunks turns counts into places, and returns the number of items.
func (s *pointSort) placeChunks() int {
	s.starts = make([]int, s.buckets+1)
	for counts := range slices.Chunk(s.places, s.buckets) {
		for i, count := range counts {
			s.starts[i+1] += int(count)
		}
	}
	for i := range s.buckets {
		s.starts[i+1] += s.starts[i]
	}
	next := slices.Clone(s.starts)
	for counts := range slices.Chunk(s.places, s.buckets) {
		for i, count := range counts {
			counts[i] = uint32(next[i])
			next[i] += int(count)
		}
	}
	return s.starts[s.buckets]
}

func (s *pointSort) deal(_ *worker, from, to int, places []uint32) error {
	items, slots, shift := s.items, s.slots[from:to], uint(s.shift)&31
	for i, leaf := range s.order[from:to] {
		if leaf != noLeaf {
			place := &places[leaf>>shift]
			items[*place] = sortItem{leaf&(1<<shift-1)<<slotBits | uint32(slots[i]), uint32(from + i)}
			*place++
		}
	}
	return nil
}

type bucket struct {
	number int
	leaves []layout.Leaf
}

func (s *pointSort) eachBucket(body func(*bucket) error) error {
	return s.each(s.buckets, 1, func(_, i, _ int) error {
		return body(&bucket{i, s.leaves[i<<s.shift : min((i+1)<<s.shift, len(s.leaves))]})
	})
}

// eachPiece passes on a bucket's items in order. One bucket may have them all.
func (s *pointSort) eachPiece(b *bucket, body func([]sortItem)) error {
	for piece := range slices.Chunk(s.items[s.starts[b.number]:s.starts[b.number+1]], maxChunk) {
		if err := s.Context.Err(); err != nil {
			return err
		}
		body(piece)
	}
	return nil
}

// fullest is the most points in one voxel, and in one leaf.
type fullest struct{ voxel, leaf uint32 }

// sortBucket writes a bucket's part of the order. Its counters end as its voxels' ends.
func (s *pointSort) sortBucket(b *bucket) (most fullest, err error) {
	ends, order, last := s.ends, s.order, &b.leaves[len(b.leaves)-1]
	counters := ends[b.leaves[0].First-1 : int(last.First)-1+last.Voxels()]
	clear(counters)
	err = s.eachPiece(b, func(items []sortItem) {
		for i := range items {
			key := &items[i].key
			*key = uint32(b.leaves[*key>>slotBits].Index(int(*key%layout.LeafSlots)) - 1)
			ends[*key]++
		}
	})
	if err != nil {
		return most, err
	}
	next := uint32(s.starts[b.number])
	for i := range b.leaves {
		start, own := next, counters[:b.leaves[i].Voxels()]
		for voxel, count := range own {
			own[voxel], next, most.voxel = next, next+count, max(most.voxel, count)
		}
		most.leaf, counters = max(most.leaf, next-start), counters[len(own):]
	}
	return most, s.eachPiece(b, func(items []sortItem) {
		for _, item := range items {
			place := &ends[item.key]
			order[*place] = item.row
			*place++
		}
	})
}
