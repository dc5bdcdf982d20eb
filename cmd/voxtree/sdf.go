package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/format"
	"github.com/voxtree/voxtree/format/geometry"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/georef"
	"github.com/voxtree/voxtree/internal/infile"
	"github.com/voxtree/voxtree/internal/progress"
	"github.com/voxtree/voxtree/internal/rig"
)

type sdfJob struct {
	*console
	engine             engineFlags
	output             gridOutput
	voxelSize          voxelSizeFlag
	origin             positionFlag
	band               float64
	unsigned, checksum bool
	format, name       string
}

func newSDF(c *console) *cobra.Command {
	job := &sdfJob{console: c}
	verb := &cobra.Command{
		Use:   "sdf MESH --voxel-size S -o OUT.nvdb",
		Short: "Build a signed distance field from a mesh",
		Long: "Build a Float grid of the distances to a PLY, OBJ or STL mesh, negative inside.\n" +
			"The mesh may have holes, flipped faces and overlapping parts. For one with no inside, give --unsigned.\n" +
			"Leave out --voxel-size to be told one that suits the mesh.",
		Example: "  voxtree sdf part.stl --voxel-size 0.2 -o part.vdb\n" +
			"  voxtree sdf room.ply --voxel-size 0.01 --band 5 --unsigned -o room.nvdb",
		Args:    takes(1, 1, "one mesh file"),
		PreRunE: func(_ *cobra.Command, inputs []string) error { return job.check(inputs) },
		RunE:    work(func(ctx context.Context, inputs []string) error { return job.run(ctx, inputs[0]) }),
	}
	job.engine.addTo(verb)
	job.output.addTo(verb)
	flags := verb.Flags()
	flags.Var(&job.voxelSize, "voxel-size", "the edge of a voxel in the mesh's units, `S`")
	flags.Var(&job.origin, "origin", "where voxel 0,0,0 lies in the mesh's units")
	flags.Float64Var(&job.band, "band", 3, "how many `VOXELS` on each side of the surface are active")
	flags.BoolVar(&job.unsigned, "unsigned", false, "give plain distances to the triangles, with no inside")
	flags.StringVar(&job.format, "format", "", "the mesh's `FORMAT`, if its name does not tell")
	flags.StringVar(&job.name, "name", "", "the `NAME` of the grid (default surface, or distance if unsigned)")
	flags.BoolVar(&job.checksum, "checksum", false, "store a checksum of the whole grid")
	complete(verb, "format", format.Names(format.MeshInput)...)
	return verb
}

func (j *sdfJob) check(inputs []string) error {
	switch size := j.voxelSize; {
	case size[0] != size[1] || size[0] != size[2]:
		return errors.New("distances need cubic voxels; give --voxel-size one number")
	case math.IsNaN(j.band) || j.band <= 0 || j.band > 1e6:
		return errors.New("give --band a number of voxels above 0 and up to a million, such as 3")
	case !j.unsigned && j.band < grid.MinLevelSetBand:
		return fmt.Errorf("so narrow a band cannot keep inside from outside; give --band at least %g, or add --unsigned", grid.MinLevelSetBand)
	case j.format == "" && inputs[0] == infile.StandardInput:
		return errors.New("standard input has no name to tell its format; give --format")
	case j.format != "":
		if _, err := format.Identify(j.format, format.MeshInput); err != nil {
			return fmt.Errorf("--format: %w", err)
		}
	}
	if !j.voxelSize.isSet() {
		return nil // it is asked for once the mesh has been seen
	}
	return backend.First(j.output.require(), j.output.checkWith(&j.engine, inputs))
}

// sdfSummary is the closing line.
type sdfSummary struct {
	provenance
	Triangles int     `json:"triangles"`
	Dropped   int     `json:"dropped_triangles"`
	Voxels    int     `json:"voxels"`
	Leaves    int     `json:"leaves"`
	Size      int     `json:"grid_bytes"`
	Scratch   int     `json:"scratch_bytes"`
	Millis    float64 `json:"ms"`

	notes []string
}

func (s sdfSummary) String() string {
	line := s.Output + ": " + counted(s.Triangles, "triangle", "triangles")
	if s.Dropped > 0 {
		line += fmt.Sprintf(", %s dropped as not finite", grouped(s.Dropped))
	}
	return line + fmt.Sprintf(", %s in %s, %s, %s on %s",
		counted(s.Voxels, "voxel", "voxels"), counted(s.Leaves, "leaf", "leaves"), bytesize.Format(s.Size), formatMillis(s.Millis), s.Backend)
}

func (j *sdfJob) run(ctx context.Context, path string) error {
	if !j.voxelSize.isSet() {
		return j.withMesh(ctx, path, geometry.Options{}, askForMeshVoxelSize)
	}
	if err := backend.First(infile.Check(path), j.output.probe()); err != nil {
		return err
	}
	defer j.output.discard()
	s, start := sdfSummary{}, time.Now()
	err := j.engine.with(func(r *rig.Rig) error {
		s.provenance, s.notes = j.output.madeOn(r), r.Notes
		return j.withMesh(ctx, path, geometry.Options{Resource: r.Host.Resource, Threads: int(j.engine.threads)}, func(mesh *geometry.Mesh) (err error) {
			s.Triangles, j.output.from, j.output.keepNames = len(mesh.Triangles)/3, georef.FromComments(mesh.Comments), j.name != ""
			s.Scratch, err = r.Measure(ctx, func(engine *grid.Engine) (*grid.Grid, error) {
				g, err := j.measure(ctx, engine, mesh, &s.Dropped)
				return g, j.reword(path, err)
			}, func(g *grid.Grid) error { return j.save(ctx, g, &s) })
			return err
		})
	})
	if err == nil {
		err = j.output.commit(ctx)
	}
	if s.Millis = millisSince(start); err != nil {
		return err
	}
	return j.finish(s, append(s.notes, j.output.notes...))
}

func (j *sdfJob) withMesh(ctx context.Context, path string, options geometry.Options, use func(*geometry.Mesh) error) error {
	var mesh *geometry.Mesh
	err := infile.Read(ctx, path, func(file io.Reader) (err error) {
		defer progress.Begin(ctx, "reading "+infile.Name(path), infile.Size(path), "").Follow(file)()
		mesh, err = format.ReadMesh(ctx, file, cmp.Or(j.format, path), options)
		return withMemoryRemedy(err, j.engine.memoryLimit)
	})
	if err != nil {
		return err
	}
	return backend.First(use(mesh), mesh.Close())
}

// askForMeshVoxelSize suggests a size by which the mesh is about 256 voxels across.
func askForMeshVoxelSize(mesh *geometry.Mesh) error {
	question, span := "give --voxel-size, the edge of a voxel in the units of the mesh", 0.0
	for axis := range 3 {
		low, high := math.Inf(1), math.Inf(-1)
		for vertex := range slices.Chunk(mesh.Vertices, 3) {
			if v := vertex[axis]; !math.IsNaN(v) && !math.IsInf(v, 0) {
				low, high = min(low, v), max(high, v)
			}
		}
		span = max(span, high-low)
	}
	if span > 0 {
		question += fmt.Sprintf("; for about 256 voxels across, try --voxel-size %.2g", span/256)
	}
	return wrongCallError{errors.New(question)}
}

func (j *sdfJob) measure(ctx context.Context, engine *grid.Engine, mesh *geometry.Mesh, dropped *int) (g *grid.Grid, err error) {
	progress.Begin(ctx, "measuring distances", 0, "")
	vertices, triangles := grid.Rows(mesh.Vertices, 3), grid.Rows(mesh.Triangles, 3)
	transform := grid.Uniform(j.voxelSize[0]).WithOrigin(grid.Vec3(j.origin))
	options := []grid.BuildOption{grid.WithStatistics(grid.MinMax)}
	if j.checksum {
		options = append(options, grid.WithChecksum())
	}
	if !j.unsigned {
		options = append(options, grid.WithName(cmp.Or(j.name, "surface")), grid.SkipNonFinite(dropped))
		return engine.MeshLevelSet(ctx, vertices, triangles, transform, j.band, options...)
	}
	band, distances, err := engine.MeshDistances(ctx, vertices, triangles, transform, j.band, grid.SkipNonFinite(dropped))
	if err != nil {
		return nil, err
	}
	options = append(options, grid.WithName(cmp.Or(j.name, "distance")), grid.WithBackground(grid.Rows([]float32{float32(j.band) * float32(j.voxelSize[0])}, 1)))
	g, err = engine.ToValueGrid(ctx, band, distances, options...)
	if err = backend.First(err, band.Close(), distances.Close()); err != nil {
		return nil, backend.First(err, g.Close())
	}
	return g, nil
}

// reword puts the engine's error in the terms of the flags.
func (j *sdfJob) reword(path string, err error) error {
	if bad, ok := errors.AsType[*grid.TriangleError](err); ok && !bad.Missing {
		near := formatFloats(bad.Position[:])
		err = fmt.Errorf("triangle %d has a corner at %s, more than 2^31 voxels from the origin; give an origin near the mesh, such as --origin %[2]s, or a larger --voxel-size",
			bad.Row, near)
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", infile.Name(path), withMemoryRemedy(err, j.engine.memoryLimit, "use a larger --voxel-size", "a narrower --band"))
}

func (j *sdfJob) save(ctx context.Context, g *grid.Grid, s *sdfSummary) error {
	info, err := g.Info(ctx)
	if err != nil {
		return err
	}
	switch s.Voxels, s.Leaves, s.Size = info.Voxels, info.Leaves, g.Size(); {
	case s.Triangles == 0:
		s.notes = append(s.notes, "warning: the file has no triangles, so the grid is empty; for points, use voxtree build")
	case !j.unsigned && info.Voxels > 0 && info.Statistics.Min[0] >= 0:
		s.notes = append(s.notes, "warning: no voxel is inside, since the mesh encloses nothing or is thinner than a voxel; use a smaller --voxel-size, or --unsigned")
	}
	return j.output.write(ctx, g)
}
