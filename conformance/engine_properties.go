package conformance

import (
	"errors"
	"flag"
	"hash/crc32"
	"strconv"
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
		reference := newReference(t)
		s.checkProperty(t, "any input gives the CPU's grid", func(t *rapid.T, e *grid.Engine) {
			j := drawJob(t)
			j.check(t, e, drawLayout(t, len(j.Rows)), j.stage(t, reference, layout{}).answerOf(t, reference))
		})
	}
	s.checkProperty(t, "copies of an array keep its rows and drop its gaps", func(t *rapid.T, e *grid.Engine) {
		tb := drawTable(t)
		requireCopies(t, e, tb, rapid.Bool().Draw(t, "uploaded"))
	})
}

// newReference returns a CPU engine, until the end of the test.
func newReference(t tester) *grid.Engine {
	reference, err := cpu.New(cpu.WithResource(alloc.Heap()))
	require(t, err)
	closeAtEnd(t, reference)
	return reference
}

// answerOf is answer with a host engine in the model's place.
func (s stagedJob) answerOf(t tester, reference *grid.Engine) answer {
	var skipped skipCounts
	g, err := s.build(t.Context(), t, reference, &skipped)
	if bad, ok := errors.AsType[*grid.PointError](err); ok {
		return answer{Binned: model.Binned{BadRow: bad.Row}}
	}
	require(t, err)
	closeAtEnd(t, g)
	return answer{model.Binned{NonFinite: skipped.nonFinite, OutOfRange: skipped.outOfRange, BadRow: -1}, bytesOf(t, reference, g)}
}

func (s *engineSuite) checkProperty(t *testing.T, name string, property func(*rapid.T, *grid.Engine)) {
	s.checkSome(t, name, 20, 100, property)
}

// checkSome is checkProperty with a number of cases for a short and a full run.
func (s *engineSuite) checkSome(t *testing.T, name string, short, full int, property func(*rapid.T, *grid.Engine)) {
	s.run(t, name, func(t *testing.T, e *grid.Engine) {
		checks := s.scaled(short, full)
		if testing.Short() {
			checks *= 5 // which rapid divides by
		}
		// Rapid takes these from flags alone. Properties that share a generator
		// would draw the same cases from the same seed.
		setUnlessGiven(t, "rapid.seed", 1+int(crc32.ChecksumIEEE([]byte(name))>>1))
		setUnlessGiven(t, "rapid.checks", checks)
		rapid.Check(t, func(t *rapid.T) { property(t, e) })
	})
}

// setUnlessGiven changes a flag that has its default, until the end of the test.
func setUnlessGiven(t tester, name string, value int) {
	if f := flag.Lookup(name); f.Value.String() == f.DefValue {
		require(t, f.Value.Set(strconv.Itoa(value)))
		t.Cleanup(func() { require(t, f.Value.Set(f.DefValue)) })
	}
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
