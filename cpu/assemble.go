package cpu

import (
	"errors"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

var errInputChanged = errors.New("the input changed while it was being read; leave it alone until the call returns")

// source says which voxels a batch of grids has. Every builder and operator is
// a source, and assemble does the rest.
type source interface {
	// marks estimates how many voxels mark will pass on.
	marks() int
	// mark marks every leaf that has an active voxel, and no other.
	mark(t *topology) error
	// fill sets the bits of those leaves, whose masks start out empty.
	fill(a *assembly) error
}

// wholeSource is a source whose fill stores each mask whole and finds no leaf by
// its voxels. For it the masks are not emptied, and the assembly has no ranks.
type wholeSource interface{ storesWholeMasks() }

// assembly is a batch of grids in the making.
type assembly struct {
	job
	site
	topology *topology

	// The nodes of all grids in the order of the result.
	members []member
	uppers  []upper // and one more, whose firstLower ends the last one's children
	lowers  []lower
	ranks   []kernel.Ranks // for each lower node

	result backend.Grids
}

// member is one grid of the batch.
type member struct{ firstUpper, firstLower int }

type upper struct {
	grid, firstLower int
	box              layout.Box
}

type lower struct {
	origin     layout.Coord
	mask       uint32 // id in the topology
	grid       uint32
	leaves     uint32
	firstLeaf  int // within its grid
	voxels     int
	firstVoxel int // within its grid
	box        layout.Box
}

// assemble makes a grid for each header. Nothing is sorted but the lower nodes:
// child masks, once counted, give every leaf its place.
func (j job) assemble(src source, headers []layout.Header) (backend.Grids, error) {
	return j.assembleAt(site{maxLowers: backend.MaxLowers, place: j.AllocGrids}, src, headers)
}

// site says where an assembly's result goes.
type site struct {
	// More than maxLowers lower nodes end the marking with ErrTooManyLowers.
	maxLowers int
	// place gives the memory, of which nothing is written before then.
	place func([]layout.Counts) (backend.Grids, error)
}

func (j job) assembleAt(at site, src source, headers []layout.Header) (backend.Grids, error) {
	j.scratch = &scratch{memory: j.Memory, arena: j.scratch.arena} // so that a job may assemble many times
	defer j.scratch.release()
	a := &assembly{job: j, site: at}
	for _, stage := range []struct {
		name string
		run  func() error
	}{
		{"mark", func() error { return a.mark(src) }},
		{"order", func() error { return a.order(len(headers)) }},
		{"fill", func() error { return a.fill(src) }},
		{"write", func() error { return a.write(headers) }},
	} {
		if err := j.Stage(stage.name); err != nil {
			return backend.Grids{}, err
		}
		if err := stage.run(); err != nil {
			return backend.Grids{}, err
		}
	}
	return a.result, nil
}

func (a *assembly) mark(src source) (err error) {
	if a.topology, err = a.newTopology(src.marks(), a.maxLowers); err != nil {
		return err
	}
	return src.mark(a.topology)
}

func (a *assembly) fill(src source) (err error) {
	if _, whole := src.(wholeSource); whole {
		return src.fill(a)
	}
	if a.ranks, err = take[kernel.Ranks](a.scratch, a.topology.lowers); err != nil {
		return err
	}
	err = a.eachLower(sizeOf[kernel.Ranks](), func(i int, l *lower) error {
		a.ranks[i].Set(a.topology.masks.at(l.mask), uint32(l.firstLeaf))
		clear(a.leavesOf(l))
		return nil
	})
	if err != nil {
		return err
	}
	return src.fill(a)
}

// findLeaves sets each voxel's Node to the place of its leaf in leaves.
func (a *assembly) findLeaves(b *kernel.Block, grid int) (leaves []layout.Leaf, err error) {
	if !a.topology.findLowers(b, grid) || !a.path.FindLeaves(b, a.ranks) {
		return nil, errInputChanged
	}
	return a.leaves(grid), nil
}

func (a *assembly) leaves(grid int) []layout.Leaf {
	counts := a.result.Counts[grid]
	return layout.Run[layout.Leaf](gridBytes(a.result, grid), counts.FirstLeaf(), counts.Leaves)
}

func (a *assembly) leavesOf(l *lower) []layout.Leaf {
	return a.leaves(int(l.grid))[l.firstLeaf:][:l.leaves]
}

// eachLower runs body, which moves so many bytes beside the node's leaves, in parallel.
func (a *assembly) eachLower(bytes int, body func(i int, l *lower) error) error {
	n := a.topology.lowers
	bytes *= n
	for _, counts := range a.result.Counts {
		bytes += counts.Leaves * layout.LeafSize
	}
	return a.eachItem(n, bytes, func(i int) error { return body(i, &a.lowers[i]) })
}
