package cuda

import (
	"math"
	"math/bits"

	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/round"
)

// The host side of csrc/notes.cu.

var (
	numberLeavesKernel = declare(wideFile, "number_leaves")
	writeNotesKernels  = declareForPoints(wideFile, "write_notes")
	settleNotesKernel  = declare(wideFile, "settle_notes")
	finishNotesKernel  = declare(wideFile, "finish_notes")
)

const (
	keySize, noteSize, startSize = 4, 4, 2
	batchNotes                   = 16 << 10
	mostBuckets                  = 8 << 10
	noteTile                     = 640
)

type notes struct {
	keys, notes, starts                       uintptr
	buckets, bucketShift, startsEach, batches uint32
	firstBatch                                int
}

// mayTakeNotes reports whether notes are possible, and the points enough to outgrow the cache.
func (j *job) mayTakeNotes(f *feed) bool {
	return f.points.XYZ.Host == nil && f.args.grids == 1 && j.driver.SharedSize >= leastShared &&
		!j.cacheHolds(f.points.XYZ.Rows*leavesPerPoint(f.points))
}

// cacheHolds reports whether so many leaves stay in the cache while points pass through it.
func (j *job) cacheHolds(leaves int) bool {
	return leaves*layout.LeafSize < j.driver.CacheSize/2
}

// planNotes lays the notes of a round out where the grid's inner nodes will be written
// later. It returns the batches of all rounds, or 0 where notes would not pay.
func (j *job) planNotes(f *feed, result uintptr, counts layout.Counts) (n notes, batches int) {
	const (
		// Each round reads and writes every leaf.
		leastForEachLeaf = 4
		// A tile reads whole buckets. This also keeps one to fewer keys than a note can tell apart.
		bucketsForEachTile = 3
	)
	tiles, lastKey := counts.Leaves/noteTile+1, counts.Lowers*layout.LowerSlots-1
	// With too many leaves, a batch has less than a note for each tile.
	if j.cacheHolds(counts.Leaves) || tiles > batchNotes || lastKey > math.MaxUint32 {
		return n, 0
	}
	shift := bits.Len(uint(lastKey / min(bucketsForEachTile*tiles, mostBuckets-1)))
	n = notes{bucketShift: uint32(shift), buckets: uint32(lastKey>>shift + 1)}
	n.startsEach = uint32(round.Up(int(n.buckets)+1, 8))
	start, _, end, _ := layout.FormatOf(layout.TypeOnIndex).Offsets(counts)
	start = round.Up(start, 128)
	first := start + round.Up(counts.Leaves*keySize, 128)
	room := (end - first) / (batchNotes*noteSize + int(n.startsEach)*startSize)
	batches = round.Up(f.args.endTile*tileRows*leavesPerPoint(f.points), batchNotes) / batchNotes
	// A round must also have a batch for each multiprocessor.
	if room < batches && (room*batchNotes < leastForEachLeaf*counts.Leaves || room < j.driver.Multiprocessors) {
		return n, 0
	}
	rounds := (batches + room - 1) / room
	n.batches = uint32((batches + rounds - 1) / rounds)
	n.keys, n.notes = result+uintptr(start), result+uintptr(first)
	n.starts = n.notes + uintptr(n.batches)*batchNotes*noteSize
	return n, batches
}

// leavesFromNotes makes the leaves of one grid from scattered points, and reports whether it has.
func (j *job) leavesFromNotes(f *feed, a *assembly, counts layout.Counts) bool {
	n, batches := j.planNotes(f, a.result, counts)
	if batches == 0 {
		return false
	}
	args := struct {
		points   pointsArgs
		assembly assembly
		notes
	}{f.args, *a, n}
	launch(j, numberLeavesKernel, warps(counts.Lowers), &args)
	for ; args.firstBatch < batches; args.firstBatch += int(n.batches) {
		gather := settleNotesKernel
		if left := batches - args.firstBatch; left <= int(n.batches) {
			gather, args.batches = finishNotesKernel, uint32(left)
		}
		launch(j, writeNotesKernels[f.points.XYZ.Scalar], blocks(int(args.batches)), &args)
		launch(j, gather, threads(counts.Leaves), &args)
	}
	return true
}
