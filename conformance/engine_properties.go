package conformance

import (
	"errors"
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

func (s *engineSuite) testProperties(t *testing.T, _ *grid.Engine) {
	s.checkProperty(t, "any input in any layout gives the model's grid", func(t *rapid.T, e *grid.Engine) {
		j := drawJob(t)
		want := j.answer()
		if g := j.check(t, e, drawLayout(t, len(j.Rows)), want); g != nil {
			require(t, judgeOrder(t.Context(), e, g, want.Voxels.Sorted()))
		}
	})
	if s.Engine.Backend() != "cpu" {
		reference, err := cpu.New(cpu.WithResource(alloc.Heap()))
		require(t, err)
		closeAtEnd(t, reference)
		s.checkProperty(t, "any input gives the CPU's grid", func(t *rapid.T, e *grid.Engine) {
			j := drawJob(t)
			j.check(t, e, drawLayout(t, len(j.Rows)), j.answerOf(t, reference))
		})
	}
	s.checkProperty(t, "copies of an array keep its rows and drop its gaps", func(t *rapid.T, e *grid.Engine) {
		tb := drawTable(t)
		requireCopies(t, e, tb, rapid.Bool().Draw(t, "uploaded"))
	})
}

// answerOf is answer with a host engine in the model's place.
func (j job) answerOf(t tester, reference *grid.Engine) answer {
	var skipped skipCounts
	g, err := j.stage(t, reference, layout{}).build(t.Context(), t, reference, &skipped)
	if bad, ok := errors.AsType[*grid.PointError](err); ok {
		return answer{Binned: model.Binned{BadRow: bad.Index}}
	}
	require(t, err)
	closeAtEnd(t, g)
	block, err := g.Block()
	require(t, err)
	return answer{model.Binned{NonFinite: skipped.nonFinite, OutOfRange: skipped.outOfRange, BadRow: -1}, block.Bytes()}
}

func (s *engineSuite) checkProperty(t *testing.T, name string, property func(*rapid.T, *grid.Engine)) {
	s.run(t, name, func(t *testing.T, e *grid.Engine) {
		// Rapid takes its seed from a flag alone, where 0 asks for a random one.
		if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
			require(t, seed.Set("1"))
			defer func() { require(t, seed.Set("0")) }()
		}
		rapid.Check(t, func(t *rapid.T) { property(t, e) })
	})
}

// requireCopies uploads and downloads a table that starts on the given side.
func requireCopies(t tester, e *grid.Engine, tb table, uploaded bool) {
	t.Helper()
	want, shape := tb.packed(), tb.shape
	shape.Stride = shape.Width
	source := tb.lend(t, e, uploaded)
	for _, way := range transfersOf(e) {
		copied, err := way.copyArray(e, t.Context(), source.all(t))
		require(t, err)
		closeAtEnd(t, copied)
		if copied.Shape() != shape {
			t.Fatalf("%s: the copy has the shape %+v, want %+v", way.name, copied.Shape(), shape)
		}
		require(t, judgeSpace(copied.Space(), way.to))
		if err := judgeArray(t.Context(), e, copied, want); err != nil {
			t.Fatalf("%s of %+v: %v", way.name, tb.shape, err)
		}
	}
	source.requireIntact(t, e)
}
