package cpu

import (
	"math/bits"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

func (h *host) Inject(call *backend.Call, to []backend.Grid, into backend.Array, from []backend.Grid, values backend.Array, mode backend.Mode) error {
	if into.Rows == 0 || values.Rows == 0 {
		return call.Context.Err()
	}
	j := h.begin(call)
	defer j.end()
	plan := matcher{path: j.path, width: into.Width, packed: into.Stride == into.Width && values.Stride == values.Width}
	if mode == backend.Replace {
		plan.combine = newCopier(into, values)
	} else {
		plan.combine = arithmetics[values.Scalar].combiner(mode, into, values)
	}
	// No leaf has two partners, so either side may lead. The smaller one does.
	leading, other := to, from
	swapped := values.Rows < into.Rows
	if swapped {
		leading, other = from, to
	}
	toStarts, fromStarts := offsetsOf(to, voxelCount), offsetsOf(from, voxelCount)
	grain := leafGrain(leading, 2*into.RowSize())
	j.threads = j.afford(j.workersFor(offsetsOf(leading, leafCount)[len(to)], grain), sizeOf[pairList]())
	lists, err := take[pairList](j.scratch, j.threads)
	if err != nil {
		return err
	}
	return j.eachLeafRun(leading, grain, func(worker, grid, _ int, leaves []layout.Leaf) error {
		m, partners := plan, newTree(other[grid])
		m.list, m.start = &lists[worker], pair{To: toStarts[grid], From: fromStarts[grid]}
		for i := range leaves {
			leaf := &leaves[i]
			switch partner := partners.leafAt(leaf.Min[0], leaf.Min[1], leaf.Min[2]); {
			case partner == nil:
			case swapped:
				m.match(partner, leaf)
			default:
				m.match(leaf, partner)
			}
		}
		m.flushRun()
		m.flushPairs()
		return nil
	})
}

// pairList has room for the voxels of a leaf whenever it is at most half full.
type pairList [2 * layout.LeafSlots]pair

// matcher pairs the voxels that two grids share, and combines their rows. Where
// masks are equal and rows have no gaps, many rows go as one long row: a run.
type matcher struct {
	path    *kernel.Path
	combine combiner
	width   int
	packed  bool
	start   pair // the rows of the grids' first voxels

	list      *pairList
	pairs     int
	run       pair
	runLength int
}

func (m *matcher) match(to, from *layout.Leaf) {
	if m.packed && to.Counts == from.Counts && to.Mask == from.Mask {
		first := pair{To: m.start.To + int(to.First) - 1, From: m.start.From + int(from.First) - 1}
		m.addRun(first, int(to.Counts>>54)+bits.OnesCount64(to.Mask[7]))
		return
	}
	if m.pairs > layout.LeafSlots {
		m.flushPairs()
	}
	m.pairs += m.path.PairVoxels((*[layout.LeafSlots]pair)(m.list[m.pairs:]), to, from, m.start)
}

func (m *matcher) addRun(first pair, length int) {
	if first != (pair{To: m.run.To + m.runLength, From: m.run.From + m.runLength}) {
		m.flushRun()
		m.run = first
	}
	m.runLength += length
}

func (m *matcher) flushRun() {
	if m.runLength == 0 {
		return
	}
	// A list of its own would escape to the heap.
	saved := m.list[0]
	m.list[0] = m.run
	m.combine(m.list[:1], m.runLength*m.width)
	m.list[0], m.runLength = saved, 0
}

func (m *matcher) flushPairs() {
	m.combine(m.list[:m.pairs], m.width)
	m.pairs = 0
}
