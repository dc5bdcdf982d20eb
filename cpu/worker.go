package cpu

import (
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
)

// worker is what one goroutine keeps from block to block. It holds no pointers.
type worker struct {
	kernel.Block
	tally
	_ [32]byte // fills the cache line
}

type tally struct {
	skipped backend.Skipped
	// unmerged is the number of blocks to go before merging is tried again.
	unmerged int
	// mostlyNew says that the last block changed many of its words.
	mostlyNew bool
}

// hire returns the workers for n points, and limits j to that many threads.
func (j *job) hire(n int) ([]worker, error) {
	j.threads = j.afford(j.workersFor(n, grainPoints), sizeOf[worker]())
	workers, err := take[worker](j.scratch, j.threads)
	for i := range workers {
		workers[i].tally = tally{}
	}
	return workers, err
}

// merge applies a kernel that shortens runs of voxels. Shuffled input has none,
// so after a vain attempt it leaves some blocks as they are.
func (w *worker) merge(shorten func(*kernel.Block)) {
	if w.unmerged > 0 {
		w.unmerged--
		return
	}
	before := w.N
	shorten(&w.Block)
	if w.N > before-before/8 {
		w.unmerged = 15
	}
}

func (w *worker) noteChanges(words int) { w.mostlyNew = words > w.N/4 }

func totalSkipped(workers []worker) (total backend.Skipped) {
	for i := range workers {
		total.NonFinite += workers[i].skipped.NonFinite
		total.OutOfRange += workers[i].skipped.OutOfRange
	}
	return total
}
