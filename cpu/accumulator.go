package cpu

import (
	"math/bits"
	"sync"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

const (
	// With several shards for each thread, two threads seldom want the same one.
	shardsPerThread = 4
	maxShards       = 128
)

// accumulator keeps a mask for each leaf of the points so far: 80 bytes, a
// sixteenth more in reserve, and 11 to 16 bytes in a shard's table.
type accumulator struct {
	host    *host
	hasher  kernel.Hasher
	storage scratch
	shards  []shard // a power of two of them; nil until the first Add

	mu     sync.Mutex // for extending leaves
	leaves slabs[looseLeaf]
}

// looseLeaf is a leaf that has no place in a grid yet.
type looseLeaf struct {
	origin layout.Coord
	used   bool
	mask   layout.Mask
}

func (h *host) NewAccumulator() backend.Accumulator {
	return &accumulator{host: h, hasher: kernel.NewHasher(layout.LeafShift)}
}

func (c *accumulator) start(j job) {
	c.storage.memory = j.Memory
	c.leaves = newSlabs[looseLeaf](&c.storage, 32, j.afford(256, sizeOf[looseLeaf]()), 16)
	shards := 1
	if j.threads > 1 {
		shards = j.afford(min(shardsPerThread*j.threads, maxShards), j.threads*sizeOf[outbox]())
	}
	c.shards = make([]shard, 1<<(bits.Len(uint(shards))-1))
}

func (c *accumulator) Add(call *backend.Call, points backend.Points, m *layout.Map) (backend.Skipped, error) {
	j := c.host.begin(call)
	defer j.end()
	if err := j.Stage("mark"); err != nil || points.XYZ.Rows == 0 {
		return backend.Skipped{}, err
	}
	if c.shards == nil {
		c.start(j)
	}
	j.threads = min(j.threads, max(1, len(c.shards)/2))
	workers, err := j.hire(points.XYZ.Rows)
	if err != nil {
		return backend.Skipped{}, err
	}
	post, err := c.newPost(j.scratch, len(workers))
	if err != nil {
		return backend.Skipped{}, err
	}
	reader := j.newPointReader(points)
	err = j.each(points.XYZ.Rows, grainPoints, func(worker, from, to int) error {
		w := &workers[worker]
		return reader.words(w, rowRange{from, to, m}, func() error {
			j.path.Split(&w.Block, c.hasher)
			return post.send(worker, &w.Block)
		})
	})
	if err == nil {
		err = j.each(post.shards, 1, func(_, shard, _ int) error { return post.drain(shard) })
	}
	return totalSkipped(workers), err
}

func (c *accumulator) Build(call *backend.Call, header layout.Header) (backend.Grids, error) {
	j := c.host.begin(call)
	defer j.end()
	src := &leafSource{job: j, leaves: &c.leaves}
	var err error
	if src.workers, err = src.hire(src.marks()); err != nil {
		return backend.Grids{}, err
	}
	return j.assemble(src, []layout.Header{header})
}

// leafSource is the source of one grid whose leaves are known, each once.
type leafSource struct {
	job
	leaves  *slabs[looseLeaf]
	workers []worker
}

func (l *leafSource) marks() int { return l.leaves.total }

func (l *leafSource) mark(t *topology) error {
	return l.eachBlock(func(w *worker, _ []*looseLeaf) error { return t.mark(w, 0) })
}

func (l *leafSource) fill(a *assembly) error {
	return l.eachBlock(func(w *worker, loose []*looseLeaf) error {
		leaves, err := a.findLeaves(&w.Block, 0)
		if err != nil {
			return err
		}
		for i, leaf := range loose {
			leaves[w.Node[i]].Mask = leaf.mask
		}
		return nil
	})
}

// eachBlock passes on the leaves, together with a block of their origins.
func (l *leafSource) eachBlock(use func(*worker, []*looseLeaf) error) error {
	lists := make([][kernel.BlockSize]*looseLeaf, len(l.workers))
	return l.each(l.marks(), grainPoints, func(worker, from, to int) (err error) {
		w, list := &l.workers[worker], &lists[worker]
		for ; from < to && err == nil; from += kernel.BlockSize {
			w.N = 0
			for leaf := range l.leaves.between(from, min(to, from+kernel.BlockSize)) {
				if leaf.used {
					list[w.N] = leaf
					w.SetVoxel(w.N, leaf.origin)
					w.N++
				}
			}
			if w.N > 0 {
				err = use(w, list[:w.N])
			}
		}
		return err
	})
}
