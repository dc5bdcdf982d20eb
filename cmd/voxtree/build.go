package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/channels"
	"github.com/voxtree/voxtree/internal/pointfile"
	"github.com/voxtree/voxtree/internal/progress"
	"github.com/voxtree/voxtree/internal/rig"
)

// buildJob is the flags that build and demo share, and their work.
type buildJob struct {
	*console
	engine    engineFlags
	output    gridOutput
	input     pointInput
	voxelSize voxelSizeFlag
	origin    positionFlag
	align     string
	name      string
	checksum  bool

	notes []string
}

const (
	alignCenter = "center"
	alignCorner = "corner"
)

func newBuild(c *console) *cobra.Command {
	job := &buildJob{console: c}
	verb := job.addTo(&cobra.Command{
		Use:   "build INPUT... --voxel-size S[,S,S] -o OUT.nvdb",
		Short: "Build a grid from the points of files, a folder of tiles or standard input",
		Long: "Build a grid from the points of files, a folder of tiles or standard input (-).\n" +
			"LAS, LAZ, PLY, PCD, text, NPY, OBJ, STL, KITTI and nuScenes are read, with or without gzip.\n" +
			"Leave out --voxel-size to be told one that suits the data.",
		Example: "  voxtree build sweep.bin --voxel-size 0.1 -o sweep.nvdb\n" +
			"  voxtree build tiles/ --voxel-size 0.5 --classes 2,6 --attributes count,color -o survey.nvdb\n" +
			"  voxtree build survey.laz --voxel-size 0.5 --align corner --shift auto -o blender.vdb\n" +
			"  cat table.csv | voxtree build - --format csv --columns _,y,x,z --voxel-size 1 -o table.nvdb",
		Args: takes(1, -1, "at least one input file"),
		PreRunE: func(_ *cobra.Command, inputs []string) error {
			job.output.keepNames = job.name != ""
			if err := job.input.check(inputs); err != nil || !job.voxelSize.isSet() {
				return err // the voxel size is asked for first, once the data has been seen
			}
			return backend.First(job.output.require(), job.check(inputs))
		},
		RunE: work(job.runOnFiles),
	})
	job.input.addSourcesTo(verb)
	verb.Flags().Var(&job.engine.devices, "devices", "share the work among these GPUs and the CPU, such as 0,1,cpu; the first makes the grid")
	return verb
}

func (j *buildJob) addTo(verb *cobra.Command) *cobra.Command {
	j.engine.addTo(verb)
	j.output.addTo(verb)
	j.input.addTo(verb)
	verb.Flags().Var(&j.voxelSize, "voxel-size", "the edge of a voxel in world units, or its three edges")
	verb.Flags().Var(&j.origin, "origin", "where voxel 0,0,0 lies in world units")
	addChoice(verb, &j.align, "align", "the part of a voxel that lies on multiples of the size, from the origin", alignCenter, alignCorner)
	verb.Flags().StringVar(&j.name, "name", j.name, "the `NAME` of the grid")
	verb.Flags().BoolVar(&j.checksum, "checksum", false, "store a checksum of the whole grid")
	return verb
}

func (j *buildJob) check(inputs []string) error {
	return j.output.checkWith(&j.engine, inputs)
}

// buildSummary is the closing line.
type buildSummary struct {
	provenance
	Devices  []string `json:"devices,omitempty"`
	Inputs   int      `json:"inputs"`
	Points   int      `json:"points"`
	Dropped  int      `json:"dropped_points"`
	Excluded int      `json:"excluded_points"`
	Skipped  int      `json:"skipped_rows"`
	Voxels   int      `json:"voxels"`
	Leaves   int      `json:"leaves"`
	Size     int      `json:"grid_bytes"`
	Scratch  int      `json:"scratch_bytes"`
	Millis   float64  `json:"ms"`
}

func (s buildSummary) String() string {
	line := counted(s.Points, "point", "points")
	if s.Output != "" {
		line = s.Output + ": " + line
	}
	if s.Inputs > 1 {
		line += fmt.Sprintf(" of %s files", grouped(s.Inputs))
	}
	if line += fmt.Sprintf(", %s dropped", grouped(s.Dropped)); s.Dropped > 0 {
		line += " as not finite"
	}
	if s.Excluded > 0 {
		line += fmt.Sprintf(", %s excluded", grouped(s.Excluded))
	}
	where := s.Backend
	if len(s.Devices) > 1 {
		where = "devices " + strings.Join(s.Devices, ",")
	}
	return line + fmt.Sprintf(", %s in %s, %s, %s on %s",
		counted(s.Voxels, "voxel", "voxels"), counted(s.Leaves, "leaf", "leaves"), bytesize.Format(s.Size), formatMillis(s.Millis), where)
}

func (j *buildJob) runOnFiles(ctx context.Context, inputs []string) error {
	sources, notes, err := pointfile.Sources(inputs, j.input.format)
	if err != nil {
		return err
	}
	if !j.voxelSize.isSet() {
		return j.input.askForVoxelSize(ctx, sources)
	}
	tiles := make([]string, len(sources))
	for i, s := range sources {
		tiles[i] = s.Name
	}
	if err := j.check(tiles); err != nil {
		return wrongCallError{err}
	}
	j.notes = notes
	return j.run(ctx, sources)
}

func (j *buildJob) run(ctx context.Context, sources []pointfile.Source) error {
	if err := j.output.probe(); err != nil {
		return err
	}
	defer j.output.discard()
	var summary buildSummary
	err := j.engine.with(func(r *rig.Rig) (err error) {
		j.notes = append(r.Notes, j.notes...)
		summary, err = j.build(ctx, r, sources)
		return err
	})
	if errors.Is(err, alloc.ErrOutOfMemory) {
		return fmt.Errorf("%s: %w", nameOf(sources), withMemoryRemedy(err, j.engine.memoryLimit, "use a larger --voxel-size"))
	}
	if err == nil {
		err = j.output.commit(ctx)
	}
	if err != nil {
		return err
	}
	return j.finish(summary, append(j.notes, j.output.notes...))
}

func (j *buildJob) transform() grid.Transform {
	origin := grid.Vec3(j.origin)
	if j.align == alignCorner {
		for axis, edge := range j.voxelSize {
			origin[axis] += edge / 2
		}
	}
	return grid.PerAxis(grid.Vec3(j.voxelSize)).WithOrigin(origin)
}

func (j *buildJob) build(ctx context.Context, r *rig.Rig, sources []pointfile.Source) (s buildSummary, err error) {
	start := time.Now()
	s = buildSummary{provenance: j.output.madeOn(r), Inputs: len(sources)}
	s.Devices = j.engine.devices.names()
	settings := pointfile.Settings{
		Transform: j.transform(), Filter: j.input.filter(), Columns: j.input.columns,
		Threads: cmp.Or(int(j.engine.threads), runtime.GOMAXPROCS(0)), AnyCRS: j.output.agreement().Lenient,
	}
	if len(j.input.attributes) > 0 {
		settings.Tally = channels.NewTally(r.Host, settings.Threads, settings.Transform, j.input.attributes)
		defer func() { err = backend.First(err, settings.Tally.Close()) }()
	}
	options := []grid.BuildOption{grid.WithName(j.name), grid.SharedWith(r.Others...)}
	if j.checksum {
		options = append(options, grid.WithChecksum())
	}
	var report pointfile.Report
	s.Scratch, err = r.Measure(ctx, func(engine *grid.Engine) (g *grid.Grid, err error) {
		g, report, err = pointfile.Build(ctx, engine, sources, settings, options...)
		return g, err
	}, func(g *grid.Grid) error {
		if j.output.from.CRS = report.Systems.CRS; j.output.shift == (shiftFlag{}) && report.Shift != (grid.Vec3{}) {
			j.output.shift.offset = &report.Shift
		}
		return j.save(ctx, r, g, settings.Tally, &s)
	})
	s.Points, s.Dropped, s.Excluded = report.Points, report.Dropped, report.Excluded
	s.Skipped, s.Millis = int(report.Skipped.Empty+report.Skipped.Remarks), millisSince(start)
	j.output.noteAssumed(report.Systems)
	j.notes = append(j.notes, inputNotes(report)...)
	return s, err
}

// save gives a host grid its channels, if there is a tally, and writes it.
func (j *buildJob) save(ctx context.Context, r *rig.Rig, g *grid.Grid, tally *channels.Tally, s *buildSummary) (err error) {
	info, err := g.Info(ctx)
	if err = backend.First(err, r.Host.Trim()); err != nil {
		return err
	}
	if tally != nil {
		progress.Begin(ctx, "averaging the attributes", 0, "")
		if g, err = tally.Attach(ctx, g); err != nil {
			return err
		}
		defer func() { err = backend.First(err, g.Close()) }()
	}
	err = backend.First(r.Host.Trim(), j.output.write(ctx, g))
	s.Voxels, s.Leaves, s.Size = info.Voxels, info.Leaves, cmp.Or(j.output.size, g.Size())
	return err
}

func nameOf(sources []pointfile.Source) string {
	if len(sources) == 1 {
		return sources[0].Name
	}
	return fmt.Sprintf("%s and %d more", sources[0].Name, len(sources)-1)
}
