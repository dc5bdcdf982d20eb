package cuda

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/round"
)

// The host side of csrc/topology.cuh and table.cuh.

// Sizes of the records in topology.cuh that the host never looks into.
const (
	rootRecordSize, lowerRecordSize              = 32, 32
	gridPlaceSize, rootPlaceSize, lowerPlaceSize = 24, 16, 32
	childrenSize                                 = 8
)

// leafTile is the leaves that a block finishes at once.
const leafTile = 256

type status struct {
	roots, lowers, overflow, _ uint32
	invertedFirstBadRow        uint64
	nonFinite, outOfRange      int
	_, scatter                 int32
}

// tablesTooSmall is a value of status.overflow.
const tablesTooSmall = 1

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
	room                      layout.Counts
	hasRoom                   uint64
}

// parameters returns where the source's parameters lie on the device.
func (t *topology) parameters() uintptr { return t.headers + uintptr(int(t.grids)*layout.HeaderSize) }

type assembly struct {
	topology                            topology
	result                              uintptr
	gridPlaces, rootPlaces, lowerPlaces uintptr
	upperChildren, lowerChildren        uintptr
	lowerBoxes, voxelSums               uintptr
	rootRoom                            int
}

// tables is the memory of a topology, whose first zeroed bytes must be cleared before each use.
type tables struct {
	block  alloc.Block
	zeroed int
}

// newTables allocates what marks and places so many inner nodes, with room for the
// headers and the source's parameters.
func (j *job) newTables(a *assembly, roots, lowers, grids, parameterSize int) (tables, error) {
	t := &a.topology
	*t = topology{rootTable: tableFor(lowers * 3 / 2), lowerTable: tableFor(lowers * 3), capacity: uint32(lowers), grids: uint32(grids)}
	var p parts
	p.add(&t.status, 8*t.reportWords())
	p.add(&t.rootTable.entries, t.rootTable.size())
	p.add(&t.lowerTable.entries, t.lowerTable.size())
	p.add(&t.childMasks, lowers*layout.LowerSlots/8)
	p.add(&t.roots, lowers*rootRecordSize)
	p.add(&t.lowers, lowers*lowerRecordSize)
	zeroed := p.size
	p.add(&t.headers, parameterSize)
	p.add(&a.gridPlaces, grids*gridPlaceSize)
	p.add(&a.lowerPlaces, lowers*lowerPlaceSize)
	p.add(&a.lowerBoxes, lowers*int(unsafe.Sizeof(layout.Box{})))
	a.addRoots(&p, roots)
	block, err := p.allocate(j.Memory)
	t.counts = t.status + uintptr(statusSize)
	t.lowerTable.overflow = t.status + unsafe.Offsetof(status{}.overflow)
	t.rootTable.overflow = t.lowerTable.overflow
	return tables{block, zeroed}, err
}

func (a *assembly) addRoots(p *parts, roots int) {
	a.rootRoom = roots
	p.add(&a.rootPlaces, roots*rootPlaceSize)
	p.add(&a.upperChildren, roots*layout.UpperSlots/32*childrenSize)
}

// allocPlaces allocates what the tables lack for an assembly of at most so many nodes.
func (j *job) allocPlaces(a *assembly, most layout.Counts) error {
	var p parts
	if most.Uppers > a.rootRoom {
		a.addRoots(&p, most.Uppers)
	}
	p.add(&a.lowerChildren, most.Lowers*layout.LowerSlots/32*childrenSize)
	p.add(&a.voxelSums, round.Up(most.Leaves, leafTile)/leafTile*8)
	_, err := p.allocate(j.Memory)
	return err
}

// reportWords is the size of the status and the counts, which lie together.
func (t *topology) reportWords() int {
	return (statusSize + int(t.grids)*int(unsafe.Sizeof(layout.Counts{}))) / 8
}

// readCounts waits for the report of count_nodes, which was given that mailbox.
func (j *job) readCounts(t *topology, box mailbox) (*status, []layout.Counts, error) {
	words := make([]uint64, t.reportWords())
	err := j.collect(box, words, t.status)
	return (*status)(unsafe.Pointer(&words[0])), unsafe.Slice((*layout.Counts)(unsafe.Pointer(&words[statusSize/8])), t.grids), err
}
