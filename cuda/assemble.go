package cuda

import (
	"errors"
	"fmt"
	"slices"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/layout"
)

// The one assembler: the host side of csrc/order.cu and write.cu.

var (
	countNodesKernel        = declare("order", "count_nodes")
	placeRootsKernel        = declare("order", "place_roots")
	linkLowersKernel        = declare("order", "link_lowers")
	placeLowersKernel       = declare("order", "place_lowers")
	placeLeavesKernel       = declare("order", "place_leaves")
	writeLeavesKernel       = declare("write", "write_leaves")
	clearNodesKernel        = declare("write", "clear_nodes")
	writeClearedNodesKernel = declare("write", "write_cleared_nodes")
	writeNodesKernel        = declare("write", "write_nodes")
)

// partsOfUpper is the pieces in which an upper node is written.
const partsOfUpper = layout.UpperSlots / layout.LowerSlots

// source says which leaves exist, and then what their masks are.
type source struct {
	// parameters go to the device along with the headers.
	parameters []byte
	// likelyLowers sizes the first tables; there are at most mostLowers.
	likelyLowers, mostLowers int
	// mark may run again, on larger tables.
	mark func(*topology) error
	// marked, if set, may refuse what mark has reported.
	marked func(*status) error
	// A source has one of these or both. Fill sets bits in empty masks. Finish works
	// out whole masks in a kernel that calls finishLeaves, which saves a pass.
	fill   func(a *assembly, most layout.Counts) error
	finish func(a *assembly, leaves work) error
	// bypass, if set, may make whole leaves its own way, and reports whether it has.
	bypass func(a *assembly, most layout.Counts) bool
}

// unpaidLowers bounds a guess that no input grid backs, so that the first tables
// and a chunk of host input stay under 32 MB.
func unpaidLowers(guess int) int { return min(max(guess, 1024), 34_000) }

// likelyRoots is 0 for a batch, whose number of launches should not depend on its members,
// and under a budget, where the result has the first claim on the room.
func (j *job) likelyRoots(grids, lowers int) int {
	if grids > 1 || j.Budget != 0 {
		return 0
	}
	return min(lowers, 64)
}

// assemble builds a grid for each header. It waits for the device once, to size
// the result, and again only if the source's guess was too low.
func (g *gpu) assemble(call *backend.Call, headers []layout.Header, newSource func(*job) source) (grids backend.Grids, err error) {
	err = g.run(call, func(j *job) error {
		var a assembly
		src := newSource(j)
		counts, err := j.mark(&a, headers, src)
		if err != nil {
			return err
		}
		if grids, err = j.AllocGrids(counts); err != nil {
			return err
		}
		a.result = grids.Block.Device
		total := layout.Total(counts)
		isPlaced := a.rootRoom > 0 && total.Uppers <= a.rootRoom
		if err := j.allocPlaces(&a, total); err != nil {
			return err
		}
		if !isPlaced {
			j.placeInnerNodes(&a)
		}
		return j.complete(&a, total, src, j.stage)
	})
	return grids, err
}

// mark lets the source mark its leaves, and returns each grid's counts. While they travel
// the device places the inner nodes, if it has room for the roots.
func (j *job) mark(a *assembly, headers []layout.Header, src source) ([]layout.Counts, error) {
	// An overflow proves that the result has that many lower nodes, whose size
	// pays for tables eight times as large.
	const growth = 8
	capacity := min(src.likelyLowers, max(j.Room()/layout.LowerSize, 16))
	parameters := slices.Concat(bytesOf(headers...), src.parameters)
	for known := 0; known < backend.MaxLowers; known, capacity = capacity, capacity*growth {
		if err := j.stage("mark"); err != nil {
			return nil, err
		}
		capacity = max(min(capacity, src.mostLowers, backend.MaxLowers), known+1)
		memory, err := j.newTables(a, j.likelyRoots(len(headers), capacity), capacity, len(headers), len(parameters))
		if known > 0 && errors.Is(err, alloc.ErrOutOfMemory) {
			err = fmt.Errorf("the result does not fit: it takes more than %s; use a larger voxel size or allow more memory: %w",
				bytesize.Format(known*layout.LowerSize), err)
		}
		if err == nil {
			err = j.markLeaves(&a.topology, memory, parameters, src)
		}
		if err != nil {
			return nil, err
		}
		reported, counts, err := j.order(a)
		if err != nil {
			return nil, err
		}
		if reported.overflow == 0 {
			if src.marked != nil {
				err = src.marked(reported)
			}
			return counts, err
		}
		j.Release(memory.block)
	}
	return nil, backend.ErrTooManyLowers
}

func (j *job) markLeaves(t *topology, memory tables, parameters []byte, src source) error {
	if err := j.prepare(memory.block.Device, memory.zeroed, t.headers, parameters); err != nil {
		return err
	}
	return src.mark(t)
}

// order counts and places the marked nodes, and waits for the counts.
func (j *job) order(a *assembly) (*status, []layout.Counts, error) {
	if err := j.stage("order"); err != nil {
		return nil, nil, err
	}
	box, err := j.openMailbox(a.topology.reportWords())
	if err != nil {
		return nil, nil, err
	}
	j.countNodes(&a.topology, box)
	if a.rootRoom > 0 {
		j.placeInnerNodes(a)
	}
	if j.err != nil {
		return nil, nil, j.err
	}
	return j.readCounts(&a.topology, box)
}

func (j *job) countNodes(t *topology, box mailbox) {
	launch(j, countNodesKernel, threads(int(t.capacity)), &struct {
		topology
		mailbox uintptr
	}{*t, box.address})
}

func (j *job) placeInnerNodes(a *assembly) {
	launch(j, placeRootsKernel, warps(a.rootRoom+int(a.topology.grids)), a)
	launch(j, linkLowersKernel, threads(int(a.topology.capacity)), a)
	launch(j, placeLowersKernel, blocks(a.rootRoom), a)
}

// complete makes the leaves and writes the placed nodes, calling stage before each part.
// The kernels read the counts on the device; most only bounds them.
func (j *job) complete(a *assembly, most layout.Counts, src source, stage func(name string) error) error {
	if err := stage("fill"); err != nil {
		return err
	}
	if err := j.makeLeaves(a, most, src); err != nil {
		return err
	}

	if err := stage("write"); err != nil {
		return err
	}
	// Clearing first pays once the nodes outgrow the cache, if they have next to no children.
	const fewChildren = 16
	tables, write := most.Uppers*partsOfUpper+most.Lowers, writeNodesKernel
	if tables*layout.LowerSize > 8*j.driver.CacheSize && most.Lowers+most.Leaves < fewChildren*tables {
		launch(j, clearNodesKernel, warps(tables), a)
		write = writeClearedNodesKernel
	}
	launch(j, write, blocks(int(a.topology.grids)+most.Uppers+tables), a)
	return j.err
}

func (j *job) makeLeaves(a *assembly, most layout.Counts, src source) error {
	if most.Leaves == 0 || src.bypass != nil && src.bypass(a, most) {
		return j.err
	}
	launch(j, placeLeavesKernel, blocks(most.Lowers), a)
	if src.fill != nil {
		if err := src.fill(a, most); err != nil {
			return err
		}
	}
	if src.finish != nil {
		return src.finish(a, threads(most.Leaves))
	}
	launch(j, writeLeavesKernel, threads(most.Leaves), a)
	return j.err
}
