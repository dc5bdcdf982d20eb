package backend

import (
	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/layout"
)

// Rebuilder builds one grid again and again at one address. Its calls come one
// at a time, on one stream, and share the Memory in which NewRebuilder put all
// that it will ever need.
type Rebuilder interface {
	// Block is capacity.Size() bytes, or the expansion's Size of the capacity. A
	// packed grid lies at its start, empty at first.
	Block() alloc.Block
	// Rebuild replaces the grid by that of points in the backend's space. It
	// allocates nothing, and on a GPU only queues kernels, so that a graph can
	// capture it. If the grid would pass a capacity, a point is bad or the call
	// is cancelled, the old grid stays; the first two are no error here.
	Rebuild(call *Call, points Points) error
	// Outcome waits for the latest rebuild, which a graph may have launched.
	Outcome(call *Call) (Outcome, error)
}

// Outcome is what became of a rebuild.
type Outcome struct {
	// Needed is the nodes of the points. Counting them takes tables, which have
	// room for RebuildSlack of the capacity; past that, AtLeast is set, and
	// Needed, which may differ between runs, passes the capacity in Lowers.
	Needed  layout.Counts
	AtLeast bool
	// BadRow is the row of a BadPointError, or -1. It and Skipped are not
	// reliable with AtLeast.
	BadRow  int
	Skipped Skipped
}

// RebuildSlack returns how many lower nodes a Rebuilder can count.
func RebuildSlack(capacity layout.Counts) int { return min(max(8*capacity.Lowers, 4096), MaxLowers) }
