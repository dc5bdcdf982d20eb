package conformance

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// badValues have no voxel at size 0.1, in either precision. The last is finite,
// but its product with the inverse is not in float32.
var badValues = []float64{math.NaN(), math.Inf(1), math.Inf(-1), 3e8, -3e8, math.MaxFloat32}

const nonFiniteValues, outOfRangeValues = 3, 3

func (s *engineSuite) testBadPoints(t *testing.T, _ *grid.Engine) {
	for _, kind := range bothFloats {
		good := func() job { return jobAt(kind, uniformFrame(0.1, grid.Vec3{}), sampleVoxels(2)) }
		// spoiled has each bad value on each axis, from row 10 on.
		spoiled := func() job {
			j := good()
			for i := range 3 * len(badValues) {
				j.Rows[10+i*41][i%3] = badValues[i/3]
			}
			return j
		}
		run := func(name string, test func(*testing.T, *grid.Engine)) {
			s.run(t, fmt.Sprintf("%s, %v", name, kind), test)
		}

		run("the error names the point and a remedy", func(t *testing.T, e *grid.Engine) {
			for i, value := range badValues {
				j := good().prefix(9)
				j.Rows[8][i%3] = value
				s.checkEveryWay(t, e, j, nil)
				words := []string{"point 8", "not finite", "SkipNonFinite"}
				if i >= nonFiniteValues {
					words = []string{"point 8", "origin", "larger voxel"}
				}
				_, err := j.stage(t, e, layout{}).build(t.Context(), t, e, nil)
				requireMessage(t, err, words...)
			}
		})
		run("the lowest bad index is reported", func(t *testing.T, e *grid.Engine) {
			j := jobAt(kind, unitFrame, lattice(model.Voxel{}, 1, s.scaled(5_000, 200_000)))
			first := len(j.Rows)*3/5 + 2
			j.Rows[first][1] = 1e20
			for i := first + 1; i < len(j.Rows); i++ {
				j.Rows[i][i%3] = math.NaN()
			}
			s.checkEveryWay(t, e, j, nil)
		})
		run("each kind is skipped only if asked", func(t *testing.T, e *grid.Engine) {
			j := spoiled()
			j.SkipNonFinite = true
			s.checkEveryWay(t, e, j, nil)
			j.SkipNonFinite, j.SkipOutOfRange = false, true
			s.checkEveryWay(t, e, j, nil)
		})
		run("skipped points are counted once", func(t *testing.T, e *grid.Engine) {
			j := spoiled()
			j.SkipNonFinite, j.SkipOutOfRange = true, true
			if want := j.Bin(j.model); want.NonFinite != 3*nonFiniteValues || want.OutOfRange != 3*outOfRangeValues {
				t.Fatalf("the model skips %d and %d points", want.NonFinite, want.OutOfRange)
			}
			s.checkEveryWay(t, e, j, nil)
		})
		run("masked points are neither errors nor counted", func(t *testing.T, e *grid.Engine) {
			j := spoiled()
			j.Mask = make([]uint8, len(j.Rows))
			for i, row := range good().Rows {
				if row == j.Rows[i] {
					j.Mask[i] = 1
				}
			}
			s.checkEveryWay(t, e, j, nil)
			j.SkipNonFinite, j.SkipOutOfRange = true, true
			s.checkEveryWay(t, e, j, nil)
		})
		run("only bad points give an empty grid", func(t *testing.T, e *grid.Engine) {
			j := good()
			for i := range j.Rows {
				j.Rows[i] = [3]float64{3e8, badValues[i%len(badValues)], 0} // not finite comes before out of range
			}
			j.SkipNonFinite, j.SkipOutOfRange = true, true
			s.checkEveryWay(t, e, j, nil)
		})
		run("one step past int32 is out of range", func(t *testing.T, e *grid.Engine) {
			past := map[model.Kind][]float64{model.Float32: {1 << 31, least - 256}, model.Float64: {greatest + 0.5, least - 0.500001}}
			for i, value := range past[kind] {
				j := jobAt(kind, unitFrame, make([]model.Voxel, 40))
				j.Rows[5+i][2-i] = value
				s.checkEveryWay(t, e, j, nil)
			}
		})
	}
}

// requireMessage requires an error of one line that has all the words.
func requireMessage(t tester, err error, words ...string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), "\n") {
		t.Fatalf("want an error of one line with %q, got %v", words, err)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("the error lacks %q: %v", word, err)
		}
	}
}
