package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/rig"
)

// oneGridJob is what the verbs share that make a file from one grid of another.
type oneGridJob struct {
	*console
	engine engineFlags
	output gridOutput
	only   gridFlag
	// lessMemory is how to ask for less.
	lessMemory []string
	notes      []string
}

// chosen is a grid on the host, and the rest of its file.
type chosen struct {
	operands
	grid   *grid.Grid
	others []*grid.Grid
	voxels int
}

// closing is the part of a closing line that those verbs share.
type closing struct {
	provenance
	InputVoxels int     `json:"input_voxels"`
	Millis      float64 `json:"ms"`
}

func (c *closing) shared() *closing { return c }

func (c *closing) line(made string) string {
	return fmt.Sprintf("%s: %s from %s, %s on %s", c.Output, made, counted(c.InputVoxels, "voxel", "voxels"), formatMillis(c.Millis), c.Backend)
}

// oneGridSummary embeds a closing.
type oneGridSummary interface {
	fmt.Stringer
	shared() *closing
}

// addTo completes a verb, but for its -o. Write fills the output and the summary.
func (j *oneGridJob) addTo(verb *cobra.Command, summary oneGridSummary, check func() error, write func(context.Context, *rig.Rig, chosen) error) {
	j.engine.addTo(verb)
	verb.Flags().Var(&j.only, "grid", "take the first grid of this name, or the one at this index (default 0)")
	verb.Args = takes(1, 1, "one file")
	verb.PreRunE = func(_ *cobra.Command, inputs []string) error {
		return backend.First(check(), j.output.require(), j.output.checkWith(&j.engine, inputs))
	}
	verb.RunE = work(func(ctx context.Context, inputs []string) error {
		if err := j.output.probe(); err != nil {
			return err
		}
		defer j.output.discard()
		s, start := summary.shared(), time.Now()
		err := j.engine.with(func(r *rig.Rig) error {
			*s, j.notes = closing{provenance: j.output.madeOn(r)}, r.Notes
			return j.withGrid(ctx, r, inputs[0], func(in chosen) error {
				s.InputVoxels = in.voxels
				return in.blame(write(ctx, r, in), j.engine.memoryLimit, j.lessMemory...)
			})
		})
		if err == nil {
			err = j.output.commit(ctx)
		}
		if s.Millis = millisSince(start); err != nil {
			return err
		}
		return j.finish(summary, append(j.notes, j.output.notes...))
	})
}

func (j *oneGridJob) withGrid(ctx context.Context, r *rig.Rig, path string, use func(chosen) error) (err error) {
	grids, err := readGrids(ctx, path, j.engine.memoryLimit, settingsFor(r))
	if err != nil {
		return err
	}
	defer func() { err = backend.First(err, closeAll(grids)) }()
	i, err := j.only.find(grids)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	in := chosen{operands: operands{[]string{path}, grids[i : i+1], i}, grid: grids[i], others: slices.Concat(grids[:i], grids[i+1:])}
	if len(grids) == 1 {
		in.position = -1
	} else if j.only == (gridFlag{}) {
		j.notes = append(j.notes, fmt.Sprintf("took %q, the first of %s grids; --grid takes another", in.grid.Name(), grouped(len(grids))))
	}
	info, err := in.grid.Info(ctx)
	if err = backend.First(err, j.output.inherit(ctx, in.grid)); err != nil {
		return err
	}
	in.voxels = info.Voxels
	return use(in)
}
