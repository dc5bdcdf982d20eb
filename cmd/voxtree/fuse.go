package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/fusion"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/recording"
)

// The modes, which are also the names of a map's first grid.
const (
	modeTSDF      = "tsdf"
	modeOccupancy = "occupancy"
)

type fuseJob struct {
	*console
	engine    engineFlags
	output    gridOutput
	input     pointInput
	voxelSize voxelSizeFlag
	origin    positionFlag
	mode      string
	resume    pathFlag

	truncation, minRange, maxRange, window, depthScale, decay, prune amountFlag
	carving, colors, weights                                         bool
}

// amountFlag is a finite number that is not negative.
type amountFlag float64

func (f *amountFlag) String() string { return formatFloats([]float64{float64(*f)}) }
func (f *amountFlag) Type() string   { return "N" }

func (f *amountFlag) Set(text string) error {
	values := parseFloats(text)
	if len(values) != 1 || values[0] < 0 {
		return errors.New("give a finite number that is not negative")
	}
	*f = amountFlag(values[0])
	return nil
}

func newFuse(c *console) *cobra.Command {
	job := &fuseJob{console: c, decay: 1}
	verb := &cobra.Command{
		Use:   "fuse DIR --voxel-size S -o OUT.nvdb",
		Short: "Fuse depth frames or range scans into a map",
		Long: "Fuse a folder of measurements, in the order of their names, into the grids tsdf and weight, or occupancy.\n" +
			"Depth frames are NAME.depth.png (16 bits) and NAME.pose.txt (4x4, camera to world), with one camera-intrinsics.txt (3x3).\n" +
			"Scans are files of points in the sensor's coordinates, with one poses.txt (a 3x4 sensor-to-world matrix a line).",
		Example: "  voxtree fuse kitchen/ --voxel-size 0.02 -o kitchen.nvdb\n" +
			"  voxtree fuse drive/ --mode occupancy --voxel-size 0.2 --max-range 50 -o street.nvdb\n" +
			"  voxtree fuse hallway/ --resume kitchen.nvdb --prune 2 -o flat.nvdb",
		Args:    takes(1, 1, "one folder"),
		PreRunE: func(verb *cobra.Command, _ []string) error { return job.check(verb) },
		RunE:    work(job.run),
	}
	job.engine.addTo(verb)
	job.output.addTo(verb)
	job.input.addFormatTo(verb)
	addChoice(verb, &job.mode, "mode", "map surfaces as truncated signed distances, or space as log-odds", modeTSDF, modeOccupancy)
	flags := verb.Flags()
	flags.Var(&job.voxelSize, "voxel-size", "the edge of a voxel in world units, or its three edges")
	flags.Var(&job.origin, "origin", "where voxel 0,0,0 lies in world units")
	flags.Var(&job.resume, "resume", "go on from a map that fuse has written, which fixes the voxels and the truncation")
	flags.Var(&job.truncation, "truncation", "how far from a surface distances are told, `T` in world units (default 3 voxels)")
	flags.Var(&job.minRange, "min-range", "ignore measurements nearer than `D`")
	flags.Var(&job.maxRange, "max-range", "ignore measurements farther than `D`; for occupancy they still clear the way (default 16,384 voxels)")
	flags.Var(&job.window, "window", "keep only what lies within `D` of the latest sensor along each axis")
	flags.Var(&job.decay, "decay", "multiply weights or log-odds by `F` before each measurement")
	flags.Var(&job.prune, "prune", "in the end, keep the voxels whose weight, or magnitude of log-odds, is above `W`")
	flags.BoolVar(&job.carving, "carving", false, "let the rays of scans wear away the surfaces that they pass through")
	flags.Var(&job.depthScale, "depth-scale", "the `LENGTH` of one unit of a depth image (default 0.001)")
	flags.BoolVar(&job.colors, "colors", false, "read each frame's NAME.color.png or .jpg, and write the grid color")
	flags.BoolVar(&job.weights, "weights", false, "read each frame's NAME.weight.png, whose 0 to 255 are weights from 0 to 1")
	return verb
}

func (j *fuseJob) check(verb *cobra.Command) error {
	given := verb.Flags().Changed
	for _, name := range []string{"truncation", "carving", "colors", "weights"} {
		if given(name) && j.mode != modeTSDF {
			return fmt.Errorf("--%s is for --mode tsdf; leave one of them out", name)
		}
	}
	for _, name := range []string{"truncation", "max-range", "window", "depth-scale"} {
		if given(name) && verb.Flag(name).Value.String() == "0" {
			return fmt.Errorf("give --%s a length above 0, or leave it out", name)
		}
	}
	switch {
	case !j.voxelSize.isSet() && j.resume == "":
		return errors.New("give --voxel-size, the edge of a voxel in the units of the poses; in metres, try 0.02 for a room or 0.2 for a street")
	case given("origin") && j.resume != "":
		return errors.New("the map of --resume has its origin; leave --origin out")
	case j.decay > 1:
		return errors.New("give --decay a factor from 0 to 1, such as 0.99")
	case j.maxRange > 0 && j.minRange >= j.maxRange:
		return errors.New("give a --min-range below the --max-range")
	}
	return backend.First(j.input.check(nil), j.output.require(), j.output.checkWith(&j.engine, []string{string(j.resume)}))
}

// checkAgainst refuses flags that do not suit what the folder holds.
func (j *fuseJob) checkAgainst(folder string, r *recording.Recording) error {
	holds, unsuited := "scans", map[string]bool{"--colors": j.colors, "--weights": j.weights, "--depth-scale": j.depthScale > 0}
	if r.HasFrames {
		holds, unsuited = "depth frames", map[string]bool{"--format": j.input.format != "", "--columns": j.input.columns != nil}
	}
	maps.DeleteFunc(unsuited, func(_ string, given bool) bool { return !given })
	if len(unsuited) > 0 {
		return fmt.Errorf("%s holds %s; leave out %s", folder, holds, strings.Join(slices.Sorted(maps.Keys(unsuited)), " and "))
	}
	return j.output.checkWith(&j.engine, r.Files)
}

func (j *fuseJob) options() []fusion.Option {
	options := []fusion.Option{fusion.SkipNonFinite(), fusion.WithRange(float64(j.minRange), float64(j.maxRange)), fusion.WithWindow(float64(j.window))}
	if j.truncation > 0 {
		options = append(options, fusion.WithTruncation(float64(j.truncation)))
	}
	if j.carving {
		options = append(options, fusion.WithCarving())
	}
	if j.colors {
		options = append(options, fusion.WithColors())
	}
	return options
}
