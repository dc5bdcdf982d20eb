// Package bench times voxtree's public calls on the standard workloads, and
// allocators on recorded logs.
package bench

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/rig"
)

// Row is the measurement of one op on one workload.
type Row struct {
	Workload string  `json:"workload"`
	Op       string  `json:"op"`
	Backend  string  `json:"backend"`
	Device   string  `json:"device"`
	Millis   float64 `json:"ms"`
	Scratch  int     `json:"scratch_bytes"`
	// Size is the bytes of the result. If that is an array, Voxels and Leaves
	// are those of the grid that was queried.
	Size   int    `json:"grid_bytes"`
	Voxels int    `json:"voxels"`
	Leaves int    `json:"leaves"`
	SHA256 string `json:"sha256,omitempty"`
}

// Run measures the rows, and gives each to report as soon as it is known.
func (p Plan) Run(ctx context.Context, r *rig.Rig, report func(Row) error) error {
	for _, g := range p.groups {
		f := newFixture(g.workload, r, p.HostInput)
		f.meshFolder = p.MeshFolder
		if err := backend.First(g.run(ctx, f, report), f.close()); err != nil {
			return fmt.Errorf("%s: %w", g.workload, err)
		}
	}
	return nil
}

func (g group) run(ctx context.Context, f *fixture, report func(Row) error) error {
	for _, o := range g.ops {
		debug.FreeOSMemory() // an earlier input may be gigabytes
		row, err := o.measure(ctx, f)
		if err = backend.First(err, f.endRow()); err == nil {
			err = report(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o op) measure(ctx context.Context, f *fixture) (Row, error) {
	row := Row{Workload: f.workload.Name, Op: o.name, Backend: f.engine.Backend(), Device: f.engine.DeviceName()}
	call, err := o.prepare(ctx, f)
	if err != nil {
		return row, err
	}
	// Counting and hashing get a run of their own, so that they cost no time.
	if err := call.counted(ctx, f, &row); err != nil {
		return row, err
	}
	elapsed, err := median(func() (time.Duration, error) { return call.timed(ctx, f.engine) })
	row.Millis = millis(elapsed)
	return row, err
}

// counted fills in all of a row but its time.
func (c call) counted(ctx context.Context, f *fixture, row *Row) error {
	stats := alloc.NewStats(f.resource)
	made, err := c(ctx, f.engine.Using(stats))
	if err != nil {
		return err
	}
	err = made.describe(ctx, f.engine, row)
	row.Scratch += max(stats.Usage().PeakBytes-row.Size, 0)
	return backend.First(err, made.Close())
}

// timed runs from one drained stream to the next, and frees the result between.
func (c call) timed(ctx context.Context, engine *grid.Engine) (time.Duration, error) {
	if err := engine.Synchronize(ctx); err != nil {
		return 0, err
	}
	start := time.Now()
	made, err := c(ctx, engine)
	if err != nil {
		return 0, err
	}
	err = backend.First(made.Close(), engine.Synchronize(ctx))
	return time.Since(start), err
}
