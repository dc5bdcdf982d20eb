// Package bench times voxtree's public calls on the standard workloads, and
// allocators on recorded logs.
package bench

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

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
	Size     int     `json:"grid_bytes"`
	Voxels   int     `json:"voxels"`
	Leaves   int     `json:"leaves"`
	SHA256   string  `json:"sha256,omitempty"`
}

// Ops returns the names of all ops.
func Ops() (names []string) {
	for _, o := range ops {
		names = append(names, o.name)
	}
	return names
}

// Workloads returns the names of the workloads of all ops.
func Workloads() (names []string) {
	for _, o := range ops {
		for _, name := range o.workloads {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Plan is a choice of rows.
type Plan struct {
	// HostInput streams the input in from a Go slice, inside the timed region.
	HostInput bool

	groups []group
}

type group struct {
	workload string
	ops      []op
}

// Select returns the rows of the given workloads and ops. No names means all.
func Select(workloadNames, opNames []string) (Plan, error) {
	var plan Plan
	if err := backend.First(checkNames("workload", workloadNames, Workloads()), checkNames("op", opNames, Ops())); err != nil {
		return plan, err
	}
	chosen := func(names []string, name string) bool { return len(names) == 0 || slices.Contains(names, name) }
	for _, workload := range Workloads() {
		applicable := slices.DeleteFunc(slices.Clone(ops), func(o op) bool {
			return !chosen(opNames, o.name) || !slices.Contains(o.workloads, workload)
		})
		if chosen(workloadNames, workload) && len(applicable) > 0 {
			plan.groups = append(plan.groups, group{workload, applicable})
		}
	}
	return plan, nil
}

func checkNames(kind string, names, known []string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no %s %q; choose from %s", kind, name, strings.Join(known, ", "))
		}
	}
	return nil
}

// Run measures the rows, and gives each to report as soon as it is known.
func (p Plan) Run(ctx context.Context, r *rig.Rig, report func(Row) error) error {
	for _, g := range p.groups {
		f := &fixture{workload: g.workload, engine: r.Engine, hostInput: p.HostInput}
		if err := backend.First(g.run(ctx, r, f, report), f.close()); err != nil {
			return fmt.Errorf("%s: %w", g.workload, err)
		}
	}
	return nil
}

func (g group) run(ctx context.Context, r *rig.Rig, f *fixture, report func(Row) error) error {
	for _, o := range g.ops {
		debug.FreeOSMemory() // an earlier input may be gigabytes
		row, err := o.measure(ctx, r, f)
		if err == nil {
			err = report(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o op) measure(ctx context.Context, r *rig.Rig, f *fixture) (Row, error) {
	row := Row{Workload: f.workload, Op: o.name, Backend: r.Engine.Backend(), Device: r.Engine.Device()}
	call, err := o.prepare(ctx, f)
	if err != nil {
		return row, err
	}
	// Counting and hashing get a run of their own, so that they cost no time.
	row.Scratch, err = r.Measure(ctx,
		func(engine *grid.Engine) (*grid.Grid, error) { return call(ctx, engine) },
		func(result *grid.Grid) error { return row.describe(ctx, result, o.hashed) })
	if err != nil {
		return row, err
	}
	elapsed, err := median(func() (time.Duration, error) { return call.timed(ctx, r.Engine) })
	row.Millis = millis(elapsed)
	return row, err
}

func (row *Row) describe(ctx context.Context, result *grid.Grid, hashed bool) error {
	info, err := result.Info(ctx)
	row.Size, row.Voxels, row.Leaves = result.Size(), info.Voxels, info.Leaves
	if err != nil || !hashed {
		return err
	}
	block, err := result.Block()
	row.SHA256 = fmt.Sprintf("%x", sha256.Sum256(block.Bytes()))
	return err
}

// timed runs from one drained stream to the next, and frees the result between.
func (c call) timed(ctx context.Context, engine *grid.Engine) (time.Duration, error) {
	if err := engine.Synchronize(ctx); err != nil {
		return 0, err
	}
	start := time.Now()
	result, err := c(ctx, engine)
	err = backend.First(err, result.Close(), engine.Synchronize(ctx))
	return time.Since(start), err
}
