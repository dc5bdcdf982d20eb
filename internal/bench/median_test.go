package bench

import (
	"testing"
	"time"
)

func TestMedian(t *testing.T) {
	for name, c := range map[string]struct {
		unit time.Duration
		runs int
	}{
		"long rows run seven times":    {time.Second, 7},
		"short rows fill the total":    {time.Millisecond, 21},
		"the shortest rows are capped": {time.Nanosecond, mostRuns},
	} {
		t.Run(name, func(t *testing.T) {
			// The warm-ups take an hour, and then run n takes n units.
			run := -warmUps
			got, err := median(func() (time.Duration, error) {
				if run++; run <= 0 {
					return time.Hour, nil
				}
				return time.Duration(run) * c.unit, nil
			})
			if want := time.Duration(c.runs/2+1) * c.unit; got != want || run != c.runs || err != nil {
				t.Errorf("got %v, %v from %d runs; want %v from %d", got, err, run, want, c.runs)
			}
		})
	}
}
