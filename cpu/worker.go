package cpu

import (
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
)

// worker is what one goroutine keeps from block to block. It holds no pointers.
type worker struct {
	kernel.Block
	// raw is voxels on their way into Block, where their runs are gathered.
	raw kernel.Block
	tally
	_ [32]byte // fills the cache line
}

type tally struct {
	skipped backend.Skipped
	// The numbers of blocks to go before merging and folding are tried again.
	unmerged, unfolded int32
	// mostlyNew says that the last block changed many of its words.
	mostlyNew bool
}

// pause is for how many blocks a kernel is left out after it has saved too little.
const pause = 15

// hire returns the workers for n points, and limits j to that many threads.
func (j *job) hire(n int) ([]worker, error) {
	j.threads = j.afford(j.workersFor(n, grainPoints), sizeOf[worker]())
	workers, err := take[worker](j.scratch, j.threads)
	for i := range workers {
		workers[i].tally = tally{}
	}
	return workers, err
}

// merger is a kernel that appends the runs of one block to another.
type merger func(to, from *kernel.Block, at int) int

// inlet returns the block to fill for the next pass. Before the first, w.N must be 0.
func (w *worker) inlet() *kernel.Block {
	if w.unmerged > 0 {
		return &w.Block
	}
	return &w.raw
}

// pass gathers the runs of the inlet's voxels in w, and calls use whenever that
// is full: the stages that follow are slow on short blocks. Shuffled input has
// no runs, so after a vain attempt some blocks go through as they are.
func (w *worker) pass(merge merger, use func() error) error {
	if w.unmerged > 0 {
		w.unmerged--
		return w.flush(use)
	}
	runs := 0
	for at := 0; at < w.raw.N; {
		before := w.N
		at = merge(&w.Block, &w.raw, at)
		if runs += w.N - before; w.Full() {
			if err := w.flush(use); err != nil {
				return err
			}
		}
	}
	if runs > w.raw.N-w.raw.N/8 {
		w.unmerged = pause
		return w.flush(use)
	}
	return nil
}

// fold applies a kernel that shortens a block of runs further, if that has paid of late.
func (w *worker) fold(shorten func(*kernel.Block)) {
	if w.unfolded > 0 {
		w.unfolded--
	} else if before := w.N; w.unmerged == 0 {
		if shorten(&w.Block); w.N > before-before/4 {
			w.unfolded = pause
		}
	}
}

// flush calls use if w has voxels, and empties it.
func (w *worker) flush(use func() error) (err error) {
	if w.N > 0 {
		err = use()
	}
	w.N = 0
	return err
}

func (w *worker) noteChanges(words int) { w.mostlyNew = words > w.N/4 }

func totalSkipped(workers []worker) (total backend.Skipped) {
	for i := range workers {
		total.NonFinite += workers[i].skipped.NonFinite
		total.OutOfRange += workers[i].skipped.OutOfRange
	}
	return total
}
