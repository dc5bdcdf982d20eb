package cuda

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/layout"
)

// The one assembler: the host side of csrc/topology.cuh, order.cu and write.cu.

var (
	countNodesKernel  = declare("order", "count_nodes")
	placeRootsKernel  = declare("order", "place_roots")
	linkLowersKernel  = declare("order", "link_lowers")
	placeLowersKernel = declare("order", "place_lowers")
	placeLeavesKernel = declare("order", "place_leaves")
	writeLeavesKernel = declare("write", "write_leaves")
	writeNodesKernel  = declare("write", "write_nodes")
)

// Sizes of the records in topology.cuh that the host never looks into.
const (
	rootRecordSize, lowerRecordSize              = 32, 32
	gridPlaceSize, rootPlaceSize, lowerPlaceSize = 32, 16, 32
	childrenSize                                 = 8
)

// leafTile is the leaves that a block finishes at once.
const leafTile = 256

type status struct {
	roots, lowers, overflow, _ uint32
	invertedFirstBadRow        uint64
	nonFinite, outOfRange      int
	_                          uint64
}

const statusSize = int(unsafe.Sizeof(status{}))

// rejects returns what the status says of points without a voxel, which follow first others.
func (s *status) rejects(first int) (backend.Skipped, error) {
	if s.invertedFirstBadRow != 0 {
		return backend.Skipped{}, &backend.BadPointError{Row: first + int(^s.invertedFirstBadRow)}
	}
	return backend.Skipped{NonFinite: s.nonFinite, OutOfRange: s.outOfRange}, nil
}

type table struct {
	entries  uintptr
	bits, _  uint32
	overflow uintptr
}

const tableEntrySize = 16

// tableFor returns a table with at least that many entries.
func tableFor(entries int) table { return table{bits: uint32(bits.Len(uint(max(entries, 16) - 1)))} }

func (t table) size() int { return tableEntrySize << t.bits }

type topology struct {
	status, counts, headers   uintptr
	lowerTable, rootTable     table
	roots, lowers, childMasks uintptr
	capacity, grids           uint32
}

// parameters returns where the source's parameters lie on the device.
func (t *topology) parameters() uintptr { return t.headers + uintptr(int(t.grids)*layout.HeaderSize) }

type assembly struct {
	topology                            topology
	result                              uintptr
	gridPlaces, rootPlaces, lowerPlaces uintptr
	upperChildren, lowerChildren        uintptr
	lowerBoxes, voxelSums               uintptr
}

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
	fill   func(a *assembly, total layout.Counts) error
}

// assemble builds a grid for each header. It waits for the device once, to size
// the result, and again only if the source's guess was too low.
func (j *job) assemble(headers []layout.Header, src source) (backend.Grids, error) {
	var a assembly
	counts, err := j.markAll(&a.topology, headers, src)
	if err != nil {
		return backend.Grids{}, err
	}
	if err := j.stage("order"); err != nil {
		return backend.Grids{}, err
	}
	grids, err := j.AllocGrids(counts)
	if err != nil {
		return grids, err
	}
	a.result = grids.Block.Device
	total := layout.Total(counts)
	if err := j.order(&a, total); err != nil {
		return grids, err
	}
	if err := j.stage("fill"); err != nil {
		return grids, err
	}
	if total.Leaves > 0 {
		if err := src.fill(&a, total); err != nil {
			return grids, err
		}
	}
	if err := j.stage("write"); err != nil {
		return grids, err
	}
	const partsOfUpper = layout.UpperSlots / layout.LowerSlots
	launch(j, writeLeavesKernel, threads(total.Leaves), &a)
	launch(j, writeNodesKernel, blocks(len(headers)+total.Uppers*partsOfUpper+total.Lowers), &a)
	return grids, j.err
}

// markAll lets the source mark its leaves, and returns each grid's counts.
func (j *job) markAll(t *topology, headers []layout.Header, src source) ([]layout.Counts, error) {
	// The first tables stay under 27 MB. An overflow proves that the result has
	// that many lower nodes, whose size pays for tables eight times as large.
	const leastFirst, mostFirst, growth = 1024, 40_000, 8
	capacity := min(max(src.likelyLowers, leastFirst), mostFirst, max(j.Room()/layout.LowerSize, 16))
	parameters := slices.Concat(bytesOf(headers...), src.parameters)
	for known := 0; ; known, capacity = capacity, capacity*growth {
		if known == backend.MaxLowers {
			return nil, backend.ErrTooManyLowers
		}
		if err := j.stage("mark"); err != nil {
			return nil, err
		}
		capacity = max(1, min(capacity, src.mostLowers, backend.MaxLowers), known+1)
		block, err := j.newTopology(t, capacity, len(headers), parameters)
		if known > 0 && errors.Is(err, alloc.ErrOutOfMemory) {
			err = fmt.Errorf("the result does not fit: it takes more than %s; use a larger voxel size or allow more memory: %w",
				bytesize.Format(known*layout.LowerSize), err)
		}
		if err == nil {
			err = src.mark(t)
		}
		if err != nil {
			return nil, err
		}
		launch(j, countNodesKernel, threads(capacity), t)
		reported, counts, err := j.readCounts(t)
		if err != nil {
			return nil, err
		}
		if reported.overflow == 0 {
			if src.marked != nil {
				err = src.marked(reported)
			}
			return counts, err
		}
		j.Release(block)
	}
}

// newTopology allocates and clears tables for capacity lower nodes.
func (j *job) newTopology(t *topology, capacity, grids int, parameters []byte) (alloc.Block, error) {
	*t = topology{rootTable: tableFor(capacity * 3 / 2), lowerTable: tableFor(capacity * 3), capacity: uint32(capacity), grids: uint32(grids)}
	var p parts
	p.add(&t.status, statusSize+grids*int(unsafe.Sizeof(layout.Counts{})))
	p.add(&t.rootTable.entries, t.rootTable.size())
	p.add(&t.lowerTable.entries, t.lowerTable.size())
	p.add(&t.childMasks, capacity*layout.LowerSlots/8)
	p.add(&t.roots, capacity*rootRecordSize)
	zeroed := p.size
	p.add(&t.headers, len(parameters))
	p.add(&t.lowers, capacity*lowerRecordSize)
	block, err := p.allocate(j.Memory)
	if err != nil {
		return block, err
	}
	t.counts = t.status + uintptr(statusSize)
	t.lowerTable.overflow = t.status + unsafe.Offsetof(status{}.overflow)
	t.rootTable.overflow = t.lowerTable.overflow
	return block, j.prepare(block.Device, zeroed, t.headers, parameters)
}

func (j *job) readCounts(t *topology) (*status, []layout.Counts, error) {
	const statusAsCounts = statusSize / int(unsafe.Sizeof(layout.Counts{}))
	both := make([]layout.Counts, statusAsCounts+int(t.grids))
	err := j.download(hostArray(bytesOf(both...)), t.status)
	return (*status)(unsafe.Pointer(&both[0])), both[statusAsCounts:], err
}

// order gives each node its place. The kernels read the counts on the device;
// most only bounds them.
func (j *job) order(a *assembly, most layout.Counts) error {
	var p parts
	p.add(&a.gridPlaces, int(a.topology.grids)*gridPlaceSize)
	p.add(&a.rootPlaces, most.Uppers*rootPlaceSize)
	p.add(&a.lowerPlaces, most.Lowers*lowerPlaceSize)
	p.add(&a.upperChildren, most.Uppers*layout.UpperSlots/32*childrenSize)
	p.add(&a.lowerChildren, most.Lowers*layout.LowerSlots/32*childrenSize)
	p.add(&a.lowerBoxes, most.Lowers*int(unsafe.Sizeof(layout.Box{})))
	p.add(&a.voxelSums, roundUp(most.Leaves, leafTile)/leafTile*8)
	if _, err := p.allocate(j.Memory); err != nil {
		return err
	}
	launch(j, placeRootsKernel, warps(most.Uppers+int(a.topology.grids)), a)
	launch(j, linkLowersKernel, threads(most.Lowers), a)
	launch(j, placeLowersKernel, blocks(most.Uppers), a)
	launch(j, placeLeavesKernel, blocks(most.Lowers), a)
	return j.err
}
