package parallel

import (
	"bytes"
	"fmt"
	"testing"
)

func TestRunsCoverEachItemOnce(t *testing.T) {
	for _, count := range []int{0, 1, 7, 1000} {
		visits := make([]byte, count)
		err := Runs(t.Context(), count, 12*bytesPerWorker, func(from, to int) error {
			for i := from; i < to; i++ {
				visits[i]++
			}
			return nil
		})
		if err != nil || bytes.Count(visits, []byte{1}) != count {
			t.Errorf("%d items have the visits %v: %v", count, visits, err)
		}
	}
}

func TestTheLeastFailureWins(t *testing.T) {
	laterFailed := make(chan bool)
	err := Each(t.Context(), 2, 100, func(_, item int) error {
		if item == 0 {
			<-laterFailed
		} else {
			close(laterFailed) // a third item would panic here
		}
		return fmt.Errorf("item %d", item)
	})
	if err == nil || err.Error() != "item 0" {
		t.Errorf("got %v", err)
	}
}
