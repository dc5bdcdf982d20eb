package layout

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// bytesPerWorker is the least work that is worth a goroutine.
const bytesPerWorker = 1 << 20

// inParallel calls do for 0 to count-1, which together read about size bytes.
// Of several failures it returns the one with the least number.
func inParallel(ctx context.Context, count, size int, do func(i int) error) (first error) {
	var (
		next     atomic.Int64
		lock     sync.Mutex
		failedAt = count
		workers  sync.WaitGroup
	)
	work := func() {
		for i := int(next.Add(1) - 1); i < count; i = int(next.Add(1) - 1) {
			err := ctx.Err()
			if err == nil {
				err = do(i)
			}
			if err != nil {
				next.Store(int64(count))
				lock.Lock()
				if i < failedAt {
					failedAt, first = i, err
				}
				lock.Unlock()
			}
		}
	}
	for range min(runtime.GOMAXPROCS(0), count, size/bytesPerWorker) - 1 {
		workers.Add(1)
		go func() {
			defer workers.Done()
			work()
		}()
	}
	work()
	workers.Wait()
	return first
}

// inRuns is inParallel for items that are too small to hand out singly.
func inRuns(ctx context.Context, count, size int, do func(from, to int) error) error {
	runs := min(count, size/bytesPerWorker+1)
	return inParallel(ctx, runs, size, func(i int) error { return do(i*count/runs, (i+1)*count/runs) })
}
