package bench

import (
	"context"
	"time"

	"github.com/voxtree/voxtree/internal/replay"
	"github.com/voxtree/voxtree/internal/rig"
)

// Replayed is the measurement of one allocator on one log.
type Replayed struct {
	Backend     string  `json:"backend"`
	Device      string  `json:"device"`
	Allocator   string  `json:"allocator"`
	Millis      float64 `json:"ms"`
	Allocations int     `json:"allocations"`
	Frees       int     `json:"frees"`
	Skipped     int     `json:"skipped_rows"`
	PeakBytes   int     `json:"peak_bytes"`
	LeakedBytes int     `json:"leaked_bytes"`
}

// Replay times the calls of a log on the rig's resource, as a row is timed.
func Replay(ctx context.Context, r *rig.Rig, log *replay.Log) (Replayed, error) {
	elapsed, err := median(func() (time.Duration, error) {
		result, err := log.Run(ctx, r.Resource, r.StreamFor)
		return result.Elapsed, err
	})
	return Replayed{
		Backend: r.Engine.Backend(), Device: r.Engine.DeviceName(), Allocator: r.Allocator, Millis: millis(elapsed),
		Allocations: log.Allocations, Frees: log.Frees, Skipped: log.Skipped, PeakBytes: log.PeakBytes, LeakedBytes: log.LeakedBytes,
	}, err
}
