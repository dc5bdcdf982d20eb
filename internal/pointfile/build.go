package pointfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/voxtree/voxtree/format"
	"github.com/voxtree/voxtree/format/geometry"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/channels"
	"github.com/voxtree/voxtree/internal/georef"
	"github.com/voxtree/voxtree/internal/progress"
)

// Settings say what to make of the points.
type Settings struct {
	Transform grid.Transform
	Filter    Filter
	// Columns and Threads are the readers'.
	Columns []string
	Threads int
	// Tally, unless it is nil, is given every point that stays.
	Tally *channels.Tally
	// AnyCRS accepts sources whose coordinate systems differ.
	AnyCRS bool
}

func (s *Settings) options() geometry.Options {
	o := geometry.Options{Columns: s.Columns, Threads: s.Threads}
	if s.Tally != nil {
		o.Attributes = s.Tally.Needs()
	}
	if s.Filter.Classes != nil {
		o.Attributes |= geometry.Class
	}
	return o
}

// checkAttributes refuses a source that lacks something, unless it has no points either.
func (s *Settings) checkAttributes(info geometry.Info) error {
	switch lacks := s.options().Attributes &^ info.Attributes; {
	case info.Points == 0:
	case lacks.Has(geometry.Intensity):
		return errors.New("its points have no intensity; leave that out of --attributes, or name a text file's columns with --columns")
	case lacks.Has(geometry.Color):
		return errors.New("its points have no color; leave that out of --attributes, or name a text file's columns with --columns")
	case lacks.Has(geometry.Class):
		return errors.New("its points have no classes; leave out --classes, or name a text file's columns with --columns")
	}
	return nil
}

// Counts says how many points were read, how many of them were not finite, and how
// many of the rest the filter left out.
type Counts struct{ Points, Dropped, Excluded int }

// Report is what a build found in its sources.
type Report struct {
	Counts
	Skipped geometry.Skipped
	Systems georef.Agreement
	// Shift is the first that a source records. The grid is in survey coordinates.
	Shift grid.Vec3
}

// RangeError is a point whose voxel lies outside int32.
type RangeError struct {
	Source string
	// Number counts the points of that source from 1.
	Number   int
	Position grid.Vec3
}

func (e *RangeError) Error() string {
	return fmt.Sprintf("%s: point %d (%g, %g, %g) lies more than 2^31 voxels from the origin",
		e.Source, e.Number, e.Position[0], e.Position[1], e.Position[2])
}

// Build makes one grid of the points of all sources, binned in float64, while
// another goroutine reads ahead. Points that are not finite are left out.
func Build(ctx context.Context, engine *grid.Engine, sources []Source, s Settings, options ...grid.BuildOption) (*grid.Grid, Report, error) {
	var report Report
	if err := s.checkHeaders(ctx, sources); err != nil {
		return nil, report, err
	}
	builder, err := engine.NewBuilder(s.Transform, append(slices.Clip(options), grid.SkipNonFinite(&report.Dropped))...)
	if err != nil {
		return nil, report, err
	}
	defer builder.Close()
	r := reading{Settings: s, systems: georef.Agreement{Lenient: s.AnyCRS}}
	err = r.eachChunk(ctx, sources, func(c chunk) error {
		var mask []grid.BuildOption
		if c.keep != nil {
			mask = append(mask, grid.WithMask(grid.Rows(c.keep, 1)))
		}
		err := builder.AddPoints(ctx, grid.Rows(c.XYZ, 3), mask...)
		if bad, ok := errors.AsType[*grid.PointError](err); ok {
			return &RangeError{Source: c.source, Number: c.first + bad.Row - report.Points + 1, Position: bad.Position}
		}
		if report.Points += c.Len(); err == nil && s.Tally != nil {
			err = s.Tally.Add(ctx, c.Chunk, c.keep)
		}
		return err
	})
	if err != nil {
		return nil, report, err
	}
	report.Excluded, report.Skipped, report.Systems, report.Shift = r.excluded, r.skipped, r.systems, r.shift
	progress.Begin(ctx, "building the grid", 0, "")
	g, err := builder.Build(ctx)
	if err != nil {
		return nil, report, err
	}
	if err := builder.Close(); err != nil {
		_ = g.Close() // the first failure is the one to report
		return nil, report, err
	}
	return g, report, nil
}

// checkHeaders finds the tile of a survey that would fail a long build, before it begins.
func (s *Settings) checkHeaders(ctx context.Context, sources []Source) error {
	if len(sources) == 1 {
		return nil
	}
	task := progress.Begin(ctx, "checking headers", len(sources), "files")
	systems := georef.Agreement{Lenient: s.AnyCRS}
	for _, source := range sources {
		task.Add(1)
		if kind, _ := format.Identify(source.Name, format.PointInput); source.Size == 0 || kind != "las" && kind != "laz" {
			continue
		}
		var info geometry.Info
		err := source.With(ctx, geometry.Options{Threads: 1}, func(r geometry.PointReader, _ io.Reader) error {
			info = r.Info()
			return s.checkAttributes(info)
		})
		if err == nil {
			err = systems.Add(source.Name, info.CRS)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
