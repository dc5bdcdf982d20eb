package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/voxtree/voxtree/fusion"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/gridfile"
	"github.com/voxtree/voxtree/internal/progress"
	"github.com/voxtree/voxtree/internal/recording"
	"github.com/voxtree/voxtree/internal/rig"
)

// fusedMap is a TSDF or an Occupancy.
type fusedMap interface {
	AddScan(context.Context, *grid.Array, grid.Pose) (fusion.Report, error)
	Decay(ctx context.Context, factor, threshold float64) error
	Prune(ctx context.Context, threshold float64) error
	ToGrids(context.Context) ([]*grid.Grid, error)
	Close() error
}

// fuseSummary is the closing line. Its points are the pixels of frames too.
type fuseSummary struct {
	provenance
	Mode    string  `json:"mode"`
	Frames  int     `json:"frames"`
	Scans   int     `json:"scans"`
	Points  int     `json:"points"`
	Ignored int     `json:"ignored_points"`
	Dropped int     `json:"dropped_points"`
	Voxels  int     `json:"voxels"`
	Leaves  int     `json:"leaves"`
	Size    int     `json:"grid_bytes"`
	Millis  float64 `json:"ms"`
}

func (s fuseSummary) String() string {
	line := counted(s.Scans, "scan", "scans") + " with " + counted(s.Points, "point", "points")
	if s.Frames > 0 {
		line = counted(s.Frames, "frame", "frames") + " with " + counted(s.Points, "pixel", "pixels")
	}
	if line += fmt.Sprintf(", %s ignored", grouped(s.Ignored)); s.Dropped > 0 {
		line += fmt.Sprintf(", %s dropped as not finite", grouped(s.Dropped))
	}
	return fmt.Sprintf("%s: %s, %s in %s, %s, %s on %s", s.Output, line,
		counted(s.Voxels, "voxel", "voxels"), counted(s.Leaves, "leaf", "leaves"), bytesize.Format(s.Size), formatMillis(s.Millis), s.Backend)
}

func (j *fuseJob) run(ctx context.Context, args []string) error {
	folder, start := args[0], time.Now()
	recorded, err := recording.Open(ctx, folder, recording.Settings{
		Colors: j.colors, Weights: j.weights, DepthScale: float64(j.depthScale), Format: j.input.format, Columns: j.input.columns,
	})
	if err != nil {
		return err
	}
	if err := j.checkAgainst(folder, recorded); err != nil {
		return wrongCallError{err}
	}
	if err := j.output.probe(); err != nil {
		return err
	}
	defer j.output.discard()
	s, notes := fuseSummary{Mode: j.mode}, recorded.Notes
	err = j.engine.with(func(r *rig.Rig) error {
		s.provenance, notes = j.output.madeOn(r), append(r.Notes, notes...)
		m, err := j.open(ctx, r.Engine)
		if err != nil {
			return err
		}
		if err = j.fuseAll(ctx, r, m, recorded, &s); err == nil {
			err = j.reword(folder, j.save(ctx, r.Engine, m, &s))
		}
		return backend.First(err, m.Close())
	})
	if err == nil {
		err = j.output.commit(ctx)
	}
	if s.Millis = millisSince(start); err != nil {
		return err
	}
	if s.Ignored+s.Dropped == s.Points {
		notes = append(notes, "warning: no measurement was in range; check --min-range, --max-range and the units")
	} else if s.Voxels == 0 {
		notes = append(notes, "warning: no voxel is left, so the grids are empty; check --voxel-size, --prune, --decay and --window")
	}
	return j.finish(s, append(notes, j.output.notes...))
}

// open returns a new map, or that of --resume.
func (j *fuseJob) open(ctx context.Context, engine *grid.Engine) (m fusedMap, err error) {
	if j.resume != "" {
		return j.load(ctx, engine, string(j.resume))
	}
	transform := grid.PerAxis(grid.Vec3(j.voxelSize)).WithOrigin(grid.Vec3(j.origin))
	if j.mode == modeTSDF {
		m, err = fusion.NewTSDF(engine, transform, j.options()...)
	} else {
		m, err = fusion.NewOccupancy(engine, transform, j.options()...)
	}
	if err != nil {
		return nil, wrongCallError{err}
	}
	return m, nil
}

func (j *fuseJob) load(ctx context.Context, engine *grid.Engine, path string) (m fusedMap, err error) {
	grids, err := readGrids(ctx, path, j.engine.memoryLimit, gridfile.ReadSettings{})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err = backend.First(err, closeAll(grids)); err != nil {
			err = j.reword(path, err)
		}
	}()
	find := func(name string) int {
		return slices.IndexFunc(grids, func(g *grid.Grid) bool { return g.Name() == name })
	}
	if find(j.mode) < 0 {
		return nil, fmt.Errorf("there is no grid named %s; give a file that fuse has written, and the --mode that it was made with", j.mode)
	}
	first := grids[find(j.mode)]
	switch size := first.Transform().VoxelSize(); {
	case j.voxelSize.isSet() && size != grid.Vec3(j.voxelSize):
		return nil, fmt.Errorf("the map has the voxel size %s; give that --voxel-size, or none", formatFloats(size[:]))
	case j.mode == modeTSDF && find("color") >= 0 && !j.colors:
		return nil, errors.New("the map has colours; give --colors, and frames that have them")
	}
	if err := j.output.inherit(ctx, first); err != nil {
		return nil, err
	}
	if j.mode == modeTSDF {
		return fusion.LoadTSDF(ctx, engine, grids, j.options()...)
	}
	return fusion.LoadOccupancy(ctx, engine, grids, j.options()...)
}

func (j *fuseJob) fuseAll(ctx context.Context, r *rig.Rig, m fusedMap, recorded *recording.Recording, s *fuseSummary) error {
	count, unit := &s.Scans, "scans"
	if recorded.HasFrames {
		count, unit = &s.Frames, "frames"
	}
	task := progress.Begin(ctx, "fusing", len(recorded.Names), unit)
	err := recorded.Each(ctx, r.Host.Resource, cmp.Or(int(j.engine.threads), runtime.GOMAXPROCS(0)), func(taken *recording.Measurement) error {
		report, err := j.add(ctx, m, taken)
		if err != nil {
			return fmt.Errorf("%s: %w", taken.Name, err)
		}
		points := max(report.Used+report.Ignored+report.NonFinite, taken.Camera.Width*taken.Camera.Height)
		s.Points, s.Ignored, s.Dropped = s.Points+points, s.Ignored+points-report.Used-report.NonFinite, s.Dropped+report.NonFinite
		*count++
		task.Add(1)
		return nil
	})
	return j.withRemedy(err)
}

func (j *fuseJob) add(ctx context.Context, m fusedMap, taken *recording.Measurement) (report fusion.Report, err error) {
	if j.decay < 1 {
		if err := m.Decay(ctx, float64(j.decay), 0); err != nil {
			return report, err
		}
	}
	// A map that was saved with a shift lies that far from its poses.
	for axis, shift := range j.output.from.Shift {
		taken.Pose[axis][3] -= shift
	}
	if tsdf, isTSDF := m.(*fusion.TSDF); isTSDF && taken.Depth != nil {
		return tsdf.AddFrames(ctx, taken.Frame)
	}
	points, err := taken.Points()
	if err != nil {
		return report, err
	}
	return m.AddScan(ctx, points, taken.Pose)
}

// save closes the map as soon as it can, to make room for writing.
func (j *fuseJob) save(ctx context.Context, engine *grid.Engine, m fusedMap, s *fuseSummary) (err error) {
	progress.Begin(ctx, "making the grids", 0, "")
	if j.prune > 0 {
		if err := m.Prune(ctx, float64(j.prune)); err != nil {
			return err
		}
	}
	grids, err := m.ToGrids(ctx)
	defer func() { err = backend.First(err, closeAll(grids)) }()
	if err = backend.First(err, m.Close()); err != nil {
		return err
	}
	for i, g := range grids {
		if g.Space().IsHost() {
			continue
		}
		grids[i], err = engine.Download(ctx, g)
		if err = backend.First(err, g.Close()); err != nil {
			return err
		}
	}
	info, err := grids[0].Info(ctx)
	if err != nil {
		return err
	}
	j.output.keepNames = true
	err = j.output.write(ctx, grids...)
	s.Voxels, s.Leaves, s.Size = info.Voxels, info.Leaves, j.output.size
	return err
}

func (j *fuseJob) withRemedy(err error) error {
	return withMemoryRemedy(err, j.engine.memoryLimit, "use a larger --voxel-size", "a shorter --max-range", "a --window")
}

func (j *fuseJob) reword(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, j.withRemedy(err))
}
