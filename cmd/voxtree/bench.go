package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/internal/bench"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/infile"
	"github.com/voxtree/voxtree/internal/replay"
	"github.com/voxtree/voxtree/internal/rig"
)

type benchJob struct {
	*console
	engine         engineFlags
	workloads, ops []string
	input          string
	log, meshes    pathFlag
	notes          []string
	plan           bench.Plan
}

func newBench(c *console) *cobra.Command {
	job := &benchJob{console: c}
	verb := &cobra.Command{
		Use:   "bench",
		Short: "Time the standard workloads, or an allocator on a log",
		Example: "  voxtree bench --workload frame,shell\n" +
			"  voxtree bench --workload frame --op rebuild,kernelmap\n" +
			"  voxtree bench --workload terrain --op build --input host --memory-limit 512MiB\n" +
			"  voxtree bench --replay build.csv --allocator pool",
		Args:    takesNothing,
		PreRunE: job.check,
		RunE: work(func(ctx context.Context, _ []string) error {
			if job.log != "" {
				return job.replay(ctx)
			}
			return job.measure(ctx)
		}),
	}
	job.engine.addTo(verb)
	verb.Flags().StringSliceVar(&job.workloads, "workload", nil, "only these `NAMES`: "+strings.Join(bench.Workloads(), ", "))
	verb.Flags().StringSliceVar(&job.ops, "op", nil, "only these `NAMES`: "+strings.Join(bench.Ops(), ", "))
	addChoice(verb, &job.input, "input", "where a build's input lies: in the backend's memory, or in a Go slice", "device", "host")
	verb.Flags().Var(&job.meshes, "meshes", "the `FOLDER` with the files of the mesh workloads (default "+bench.MeshFolder()+")")
	verb.Flags().Var(&job.log, "replay", "time the calls of an --alloc-log file in place of the workloads")
	return verb
}

func (j *benchJob) check(verb *cobra.Command, _ []string) (err error) {
	for _, flag := range []string{"workload", "op", "input", "meshes"} {
		if j.log != "" && verb.Flags().Changed(flag) {
			return fmt.Errorf("--replay runs no workload; leave out --%s", flag)
		}
	}
	if j.plan, err = bench.Select(j.workloads, j.ops); err != nil {
		return err
	}
	j.plan.HostInput = j.input == "host"
	j.plan.MeshFolder = cmp.Or(string(j.meshes), bench.MeshFolder())
	if _, err := os.Stat(j.plan.MeshFolder); err != nil && j.meshes == "" && j.plan.DropMeshes() {
		missing := fmt.Sprintf("the mesh rows need the folder %s; name another with --meshes", j.plan.MeshFolder)
		if len(j.workloads)+len(j.ops) > 0 {
			return errors.New(missing)
		}
		j.notes = []string{"left out: " + missing}
	}
	return j.engine.check(string(j.log))
}

const benchColumns = "%-14s %-13s %10s %11s %11s %12s %10s  %.12s"

func benchLine(row bench.Row) string {
	return fmt.Sprintf(benchColumns, row.Workload, row.Op, fmt.Sprintf("%.3f", row.Millis),
		bytesize.Format(row.Scratch), bytesize.Format(row.Size), grouped(row.Voxels), grouped(row.Leaves), row.SHA256)
}

func (j *benchJob) measure(ctx context.Context) error {
	return j.engine.with(func(r *rig.Rig) error {
		// The notes and the heading wait for the first row, so that an early failure is one line.
		notes, lines := slices.Concat(r.Notes, j.notes), []string{
			fmt.Sprintf("%s on %s, allocator %s", r.Engine.Backend(), r.Engine.DeviceName(), r.Allocator),
			fmt.Sprintf(benchColumns, "workload", "op", "ms", "scratch", "result", "voxels", "leaves", "sha256"),
		}
		err := j.plan.Run(ctx, r, func(row bench.Row) error {
			j.note(notes...)
			err := j.result(row, append(lines, benchLine(row))...)
			notes, lines = nil, nil
			return err
		})
		if !j.plan.HostInput && r.Engine.Backend() == rig.CUDA {
			return withMemoryRemedy(err, j.engine.memoryLimit, "keep the input off the GPU with --input host")
		}
		return withMemoryRemedy(err, j.engine.memoryLimit)
	})
}

func (j *benchJob) replay(ctx context.Context) error {
	var log *replay.Log
	err := infile.Read(ctx, string(j.log), func(file io.Reader) (err error) {
		log, err = replay.Parse(file)
		return err
	})
	if err != nil {
		return err
	}
	return j.engine.with(func(r *rig.Rig) error {
		got, err := bench.Replay(ctx, r, log)
		if err != nil {
			return fmt.Errorf("%s: %w", j.log, withMemoryRemedy(err, j.engine.memoryLimit))
		}
		j.note(r.Notes...)
		return j.result(got, fmt.Sprintf("%s: %s allocations and %s frees in %.4f ms on %s with allocator %s; peak %s, %s never freed, %s rows skipped",
			j.log, grouped(got.Allocations), grouped(got.Frees), got.Millis, got.Backend, got.Allocator,
			bytesize.Format(got.PeakBytes), bytesize.Format(got.LeakedBytes), grouped(got.Skipped)))
	})
}
