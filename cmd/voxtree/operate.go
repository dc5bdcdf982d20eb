package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/channels"
	"github.com/voxtree/voxtree/internal/gridinfo"
	"github.com/voxtree/voxtree/internal/gridops"
	"github.com/voxtree/voxtree/internal/progress"
	"github.com/voxtree/voxtree/internal/rig"
)

// applyFunc makes a grid from a grid of each input, all in the engine's space.
type applyFunc func(ctx context.Context, engine *grid.Engine, in []*grid.Grid) (*grid.Grid, error)

// operator is what is particular to a verb that makes grids from grids.
type operator struct {
	apply applyFunc
	// rule says how channels pass through, once the flags are parsed.
	rule func() channels.Rule
	// lessGrowth is how to ask for a smaller result, if a result can outgrow its input.
	lessGrowth []string
	// check finds a wrong call, or notes an odd one. It may be nil.
	check func() (notes []string, err error)
}

// related is the rule of an operator whose flags do not bear on it.
func related(r channels.Relation) func() channels.Rule {
	return func() channels.Rule { return channels.Rule{Relation: r} }
}

// operatorJob is the flags that those verbs share, and their work.
type operatorJob struct {
	*console
	operator
	engine engineFlags
	output gridOutput

	notes   []string
	results []*grid.Grid // on the host
	summary operatorSummary
}

// addTo completes a verb.
func (op operator) addTo(c *console, verb *cobra.Command) {
	j := &operatorJob{console: c, operator: op}
	j.engine.addTo(verb)
	j.output.addTo(verb)
	verb.RunE = work(j.run)
	verb.PreRunE = func(_ *cobra.Command, inputs []string) (err error) {
		if op.check != nil {
			j.notes, err = op.check()
		}
		return backend.First(err, j.output.require(), j.output.checkWith(&j.engine, inputs))
	}
}

// operatorSummary is the closing line. Its counts are sums over the grids.
type operatorSummary struct {
	provenance
	Grids       int     `json:"grids"`
	InputVoxels int     `json:"input_voxels"`
	Voxels      int     `json:"voxels"`
	Leaves      int     `json:"leaves"`
	Size        int     `json:"grid_bytes"`
	Millis      float64 `json:"ms"`
}

func (s operatorSummary) String() string {
	line := fmt.Sprintf("%s: from %s to %s in %s", s.Output, grouped(s.InputVoxels), counted(s.Voxels, "voxel", "voxels"), counted(s.Leaves, "leaf", "leaves"))
	if s.Grids > 1 {
		line += fmt.Sprintf(" of %s grids", grouped(s.Grids))
	}
	return line + fmt.Sprintf(", %s, %s on %s", bytesize.Format(s.Size), formatMillis(s.Millis), s.Backend)
}

func (j *operatorJob) run(ctx context.Context, inputs []string) error {
	if err := j.output.probe(); err != nil {
		return err
	}
	defer j.output.discard()
	if err := j.engine.with(func(r *rig.Rig) error { return j.writeResults(ctx, r, inputs) }); err != nil {
		return err
	}
	if err := j.output.commit(ctx); err != nil {
		return err
	}
	return j.finish(j.summary, append(j.notes, j.output.notes...))
}

func (j *operatorJob) writeResults(ctx context.Context, r *rig.Rig, inputs []string) error {
	j.notes = slices.Concat(r.Notes, j.notes)
	j.summary = operatorSummary{provenance: j.output.madeOn(r)}
	start := time.Now()
	err := eachOperands(ctx, r, inputs, j.engine.memoryLimit, func(o operands) error {
		systems := j.output.agreement()
		reference, err := o.sharedReference(ctx, &systems)
		if err = backend.First(err, o.checkTransforms()); err != nil {
			return err
		}
		j.output.noteAssumed(systems)
		return o.blame(j.addResult(ctx, r, o, reference), j.engine.memoryLimit, j.lessGrowth...)
	})
	if err == nil {
		err = j.output.write(ctx, j.results...)
	}
	j.summary.Millis = millisSince(start)
	return backend.First(err, closeAll(j.results))
}

func (j *operatorJob) addResult(ctx context.Context, r *rig.Rig, o operands, reference grid.Georeference) error {
	checksum, err := j.survey(ctx, o)
	if err != nil {
		return err
	}
	progress.Begin(ctx, fmt.Sprintf("working on %v", o), 0, "")
	engine := r.Engine
	var result *grid.Grid
	err = o.lend(ctx, engine, func(in []*grid.Grid) (err error) {
		result, err = j.apply(ctx, engine, in)
		return err
	})
	replace := func(next *grid.Grid, err error) error {
		err, result = backend.First(err, result.Close()), next
		return err
	}
	if err == nil && checksum {
		err = replace(gridops.Remake(ctx, engine, result, result.Transform(), grid.WithName(result.Name()), grid.WithChecksum()))
	}
	if err == nil && !result.Space().IsHost() {
		err = replace(engine.Download(ctx, result))
	}
	if err == nil {
		carried, notes, carryErr := channels.Carry(ctx, r.Host, result, o.inputs(), j.rule())
		if j.notes, err = append(j.notes, notes...), carryErr; carried != nil {
			err = replace(carried, carryErr)
		}
	}
	if err == nil && reference != (grid.Georeference{}) {
		err = replace(r.Host.Engine.SetGeoreference(ctx, result, reference))
	}
	j.results = append(j.results, result)
	if err != nil {
		return err
	}
	info, err := result.Info(ctx)
	s := &j.summary
	s.Grids, s.Voxels, s.Leaves, s.Size = s.Grids+1, s.Voxels+info.Voxels, s.Leaves+info.Leaves, s.Size+result.Size()
	return err
}

// survey counts the inputs' voxels, notes what the result will lack, and
// reports whether an input has a checksum.
func (j *operatorJob) survey(ctx context.Context, o operands) (checksum bool, err error) {
	for i, g := range o.grids {
		info, infoErr := g.Info(ctx)
		extras, err := gridinfo.ExtrasOf(g)
		if err = backend.First(infoErr, err); err != nil {
			return false, err
		}
		j.summary.InputVoxels += info.Voxels
		checksum = checksum || extras.ChecksumMode != "none"
		if !slices.Contains([]grid.Type{grid.TypeOnIndex, grid.TypeIndex, grid.TypeMask}, info.Type) {
			j.notes = append(j.notes, fmt.Sprintf("%s has values of type %s, which the result lacks: it is an OnIndex grid", o.label(i), info.Type))
		}
		if extras.BlindArrays > 0 {
			j.notes = append(j.notes, fmt.Sprintf("%s has %s of blind data, which the result lacks: its voxels are numbered anew",
				o.label(i), counted(extras.BlindArrays, "array", "arrays")))
		}
	}
	return checksum, nil
}

// blame words the failure of an operation in terms of its files and flags.
func (o operands) blame(err error, limit sizeFlag, lessGrowth ...string) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, grid.ErrOutOfRange) {
		remedies := append(slices.Clip(lessGrowth), "clip the grid first", "build it with an --origin nearer to its points")
		return fmt.Errorf("%v: the result would have a voxel outside the int32 coordinates of a grid; %s", o, alternatives(remedies))
	}
	return fmt.Errorf("%v: %w", o, withMemoryRemedy(err, limit, lessGrowth...))
}
