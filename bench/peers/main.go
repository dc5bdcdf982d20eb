// Command peers times the CPU backend against OpenVDB, on the same points and
// the same number of threads. Start it with run.sh, which builds the peer.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/workloads"
)

var (
	peerPath = flag.String("peer", "", "the program built from openvdb/peer.cc")
	names    = flag.String("workloads", strings.Join(workloads.Names(), ","), "the workloads to run")
	threads  = flag.Int("threads", runtime.GOMAXPROCS(0), "threads for each side")
	warmups  = flag.Int("warmups", 2, "runs that are not counted")
	runs     = flag.Int("runs", 7, "runs of which the median counts")
)

// operation is a row of the comparison, which the peer knows by the same name.
type operation struct {
	name string
	run  func(context.Context, *grid.Engine, *grid.Array) (*grid.Grid, error)
}

var operations = []operation{
	{"build", func(ctx context.Context, engine *grid.Engine, voxels *grid.Array) (*grid.Grid, error) {
		return engine.FromVoxels(ctx, voxels, grid.Uniform(1))
	}},
}

// sample is one run, the freeing of its result included.
type sample struct {
	elapsed time.Duration
	voxels  int
}

func main() {
	flag.Parse()
	if *peerPath == "" || *threads < 1 || *warmups < 0 || *runs < 1 {
		fmt.Fprintln(os.Stderr, "peers: start this with bench/peers/run.sh, and with at least one thread and one run")
		os.Exit(2)
	}
	for _, op := range operations {
		if err := report(context.Background(), op); err != nil {
			fmt.Fprintln(os.Stderr, "peers:", err)
			os.Exit(1)
		}
	}
}

func report(ctx context.Context, op operation) error {
	fmt.Printf("%s, threads: %d, median of %d runs after %d warm-ups\n", op.name, *threads, *runs, *warmups)
	fmt.Printf("%-14s %10s %12s %12s %7s\n", "workload", "voxels", "OpenVDB ms", "voxtree ms", "ratio")
	selected, logSum := strings.Split(*names, ","), 0.0
	for _, name := range selected {
		w, found := workloads.Find(name)
		if !found {
			return fmt.Errorf("there is no workload %q; choose from %s", name, strings.Join(workloads.Names(), ", "))
		}
		theirs, ours, err := compare(ctx, op, w.Generate())
		if err != nil {
			return fmt.Errorf("%s %s: %w", name, op.name, err)
		}
		ratio := theirs.elapsed.Seconds() / ours.elapsed.Seconds()
		logSum += math.Log(ratio)
		fmt.Printf("%-14s %10d %12.2f %12.2f %6.1fx\n", name, ours.voxels, 1e3*theirs.elapsed.Seconds(), 1e3*ours.elapsed.Seconds(), ratio)
	}
	fmt.Printf("%-51s %6.1fx\n", "geometric mean", math.Exp(logSum/float64(len(selected))))
	return nil
}

// compare returns the median run of each side.
func compare(ctx context.Context, op operation, xyz []int32) (theirs, ours sample, err error) {
	if theirs, err = timePeer(ctx, op, xyz); err != nil {
		return theirs, ours, err
	}
	if ours, err = timeEngine(ctx, op, xyz); err == nil && ours.voxels != theirs.voxels {
		err = fmt.Errorf("voxtree has %d voxels and OpenVDB %d", ours.voxels, theirs.voxels)
	}
	return theirs, ours, err
}

func timeEngine(ctx context.Context, op operation, xyz []int32) (sample, error) {
	engine, err := cpu.New(cpu.WithThreads(*threads))
	if err != nil {
		return sample{}, err
	}
	defer engine.Close()
	voxels := grid.Rows(xyz, 3)
	runtime.GC() // so that no collection of an earlier workload takes a thread
	return median(func() (sample, error) {
		start := time.Now()
		g, err := op.run(ctx, engine, voxels)
		if err != nil {
			return sample{}, err
		}
		info, err := g.Info(ctx)
		err = errors.Join(err, g.Close())
		return sample{time.Since(start), info.Voxels}, err
	})
}

func median(run func() (sample, error)) (sample, error) {
	samples := make([]sample, *warmups+*runs)
	for i := range samples {
		var err error
		if samples[i], err = run(); err != nil {
			return sample{}, err
		}
	}
	samples = samples[*warmups:]
	slices.SortFunc(samples, func(a, b sample) int { return int(a.elapsed - b.elapsed) })
	return samples[len(samples)/2], nil
}
