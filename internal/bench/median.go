package bench

import (
	"runtime"
	"slices"
	"time"
)

// LeastTotal is the time that a short row's runs fill, to steady its median. Tests lower it.
var LeastTotal = 200 * time.Millisecond

const (
	warmUps   = 2
	leastRuns = 7
	mostRuns  = 501
)

// median warms run up, and returns the median of an odd number of its times.
func median(run func() (time.Duration, error)) (time.Duration, error) {
	runtime.GC() // so that the garbage of the setup is not collected on the clock
	for range warmUps {
		if _, err := run(); err != nil {
			return 0, err
		}
	}
	times := make([]time.Duration, 0, mostRuns)
	for total := time.Duration(0); len(times) < leastRuns || len(times)%2 == 0 || total < LeastTotal && len(times) < mostRuns; {
		elapsed, err := run()
		if err != nil {
			return 0, err
		}
		times, total = append(times, elapsed), total+elapsed
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
