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
	// noVoxel is the key of a point that is left out. Voxels are fewer than rows.
	noVoxel = math.MaxUint32
	// Each bucket is a cache line that is being written to.
	maxBucketBits = 10
	// A bucket has at least about 1<<bucketPointBits points, and a chunk at most maxChunk.
	bucketPointBits = 12
	maxChunk        = 256 << 10
)

// pointSort is a stable sort of points by the index of their voxel, in two
// steps. Chunks of rows are dealt into buckets of neighbouring voxels. Then each
// bucket, whose counters fit a cache, gets a counting sort. Both take linear
// time however the points crowd.
type pointSort struct {
	job
	grid           []backend.Grid
	rows, chunk    int
	shift, buckets int // voxel v belongs to bucket v>>shift

	keys   []uint32 // each row's voxel; after the deal, the order
	places []uint32 // by chunk, then bucket: a count, and then where its next item goes
	starts []int    // of each bucket's items, and their end
	items  []sortItem
	ends   []uint32
}

type sortItem struct{ voxel, row uint32 }

func (h *host) SortPoints(call *backend.Call, points backend.Points, header layout.Header) (sorted backend.SortedPoints, err error) {
	rows := points.XYZ.Rows
	if sorted.Topology, sorted.Skipped, err = h.Build(call, points, []int{0, rows}, []layout.Header{header}); err != nil {
		return sorted, err
	}
	block := sorted.Topology.Block
	in := backend.Grid{Block: block, Counts: sorted.Topology.Counts[0], Voxels: int(layout.At[layout.Header](block.Bytes(), 0).Voxels)}
	if in.Voxels == 0 {
		rows = 0
	}
	if sorted.Order, err = call.AllocArray(backend.Uint32, rows, 1); err != nil {
		return sorted, err
	}
	if sorted.Ends, err = call.AllocArray(backend.Uint32, in.Voxels, 1); err != nil || rows == 0 {
		return sorted, err
	}

	s := &pointSort{
		job: h.begin(call), grid: []backend.Grid{in}, rows: rows,
		keys: backend.Elements[uint32](sorted.Order), ends: backend.Elements[uint32](sorted.Ends),
	}
	defer s.end()
	m := &header.Map
	if points.Maps != nil {
		m = &points.Maps[0]
	}
	if err = s.sort(points, m); err != nil {
		return sorted, err
	}
	sorted.Order.Rows = len(s.items)
	sorted.FullestVoxel, sorted.FullestLeaf, err = s.weigh()
	return sorted, err
}

func (s *pointSort) sort(points backend.Points, m *layout.Map) (err error) {
	bucketBits := min(max(bits.Len(uint(s.rows))-bucketPointBits, 0), maxBucketBits)
	s.shift = max(bits.Len(uint(len(s.ends)-1))-bucketBits, 0)
	s.buckets = (len(s.ends)-1)>>s.shift + 1
	s.chunk = min(max(s.rows/(4*s.threads), grainPoints), maxChunk)
	if err = s.Stage("key"); err != nil {
		return err
	}
	if s.places, err = takeZeroed[uint32](s.scratch, s.chunks()*s.buckets); err != nil {
		return err
	}
	if err = s.findKeys(points, m); err != nil {
		return err
	}
	if err = s.Stage("sort"); err != nil {
		return err
	}
	if s.items, err = take[sortItem](s.scratch, s.placeChunks()); err != nil {
		return err
	}
	if err = s.eachChunk(s.deal); err != nil {
		return err
	}
	return s.each(s.buckets, 1, func(_, bucket, _ int) error { return s.sortBucket(bucket) })
}

func (s *pointSort) chunks() int { return (s.rows + s.chunk - 1) / s.chunk }

// eachChunk passes on rows [from, to) with their places.
func (s *pointSort) eachChunk(body func(worker, from, to int, places []uint32)) error {
	return s.each(s.chunks(), 1, func(worker, i, _ int) error {
		body(worker, i*s.chunk, min((i+1)*s.chunk, s.rows), s.places[i*s.buckets:][:s.buckets])
		return nil
	})
}

func (s *pointSort) findKeys(points backend.Points, m *layout.Map) error {
	locators, err := s.hireLocators(s.chunks(), 1)
	if err != nil {
		return err
	}
	reader := s.newPointReader(points)
	return s.eachChunk(func(worker, from, to int, counts []uint32) {
		for l, shift := &locators[worker], uint(s.shift); from < to; from += kernel.BlockSize {
			n := min(to-from, kernel.BlockSize)
			reader.bin(&l.Block, from, n, m)
			for word := 0; 64*word < n; word++ {
				l.Flags[word] &= reader.wanted(from+64*word, min(64, n-64*word))
			}
			keys := s.keys[from:][:n]
			for i, index := range l.locate(s.path, s.grid, 0, 0) {
				if keys[i] = uint32(index); index >= 0 {
					counts[index>>(shift&63)]++
				}
			}
		}
	})
}

// placeChunks turns counts into places, and returns the number of items.
func (s *pointSort) placeChunks() int {
	s.starts = make([]int, s.buckets+1)
	for counts := range slices.Chunk(s.places, s.buckets) {
		for bucket, count := range counts {
			s.starts[bucket+1] += int(count)
		}
	}
	for bucket := range s.buckets {
		s.starts[bucket+1] += s.starts[bucket]
	}
	next := slices.Clone(s.starts)
	for counts := range slices.Chunk(s.places, s.buckets) {
		for bucket, count := range counts {
			counts[bucket] = uint32(next[bucket])
			next[bucket] += int(count)
		}
	}
	return s.starts[s.buckets]
}

func (s *pointSort) deal(_, from, to int, places []uint32) {
	items, shift := s.items, uint(s.shift)&63
	for i, voxel := range s.keys[from:to] {
		if voxel != noVoxel {
			place := &places[uint64(voxel)>>shift]
			items[*place] = sortItem{voxel, uint32(from + i)}
			*place++
		}
	}
}

// sortBucket writes a bucket's part of the order. Its counters end as the voxels' ends.
func (s *pointSort) sortBucket(bucket int) error {
	items, ends, order := s.items[s.starts[bucket]:s.starts[bucket+1]], s.ends, s.keys
	counters := ends[bucket<<s.shift : min((bucket+1)<<s.shift, len(ends))]
	clear(counters)
	for piece := range slices.Chunk(items, maxChunk) {
		if err := s.Context.Err(); err != nil {
			return err
		}
		for _, item := range piece {
			ends[item.voxel]++
		}
	}
	next := uint32(s.starts[bucket])
	for i, count := range counters {
		counters[i], next = next, next+count
	}
	for piece := range slices.Chunk(items, maxChunk) {
		if err := s.Context.Err(); err != nil {
			return err
		}
		for _, item := range piece {
			place := &ends[item.voxel]
			order[*place] = item.row
			*place++
		}
	}
	return nil
}

// weigh returns the most points in one voxel, and in one leaf.
func (s *pointSort) weigh() (fullestVoxel, fullestLeaf int, err error) {
	most := make([]struct{ voxel, leaf uint32 }, s.threads)
	err = s.eachLeafRun(s.grid, leafGrain(s.grid, 4), func(worker, _, _ int, leaves []layout.Leaf) error {
		own, index, before := most[worker], int(leaves[0].First)-1, uint32(0)
		if index > 0 {
			before = s.ends[index-1]
		}
		for i := range leaves {
			start, voxels := before, leaves[i].Voxels()
			for _, end := range s.ends[index:][:voxels] {
				own.voxel, before = max(own.voxel, end-before), end
			}
			own.leaf, index = max(own.leaf, before-start), index+voxels
		}
		most[worker] = own
		return nil
	})
	for _, own := range most {
		fullestVoxel, fullestLeaf = max(fullestVoxel, int(own.voxel)), max(fullestLeaf, int(own.leaf))
	}
	return fullestVoxel, fullestLeaf, err
}
