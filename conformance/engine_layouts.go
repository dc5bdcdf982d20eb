package conformance

import (
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

var allKinds = []model.Kind{model.Int32, model.Float32, model.Float64}

// testLayouts walks through the strides, alignments and lengths at which a
// vector path hands over to a plain one. Every row has a voxel of its own, so
// that a row which is dropped or misread shows.
func (s *engineSuite) testLayouts(t *testing.T, _ *grid.Engine) {
	layouts := []layout{
		{},
		{Gap: 1}, // ends right after the last z
		{ExtraColumns: 1, MaskLead: 1},
		{Lead: 1, MaskGap: 2},
		{Gap: 1, Lead: 3, MaskLead: 3},
		{Gap: 2, MaskGap: 1},
		{Lead: 2, MaskLead: 2},
		{ExtraColumns: 2, Gap: 2, Lead: 1},
		{Gap: 5, MaskGap: 3},
	}[:s.scaled(6, 9)]
	lengths := []int{4, 1027, 1, 2, 3, 8, 17, 64, 256}[:s.scaled(2, 9)]
	for _, kind := range allKinds {
		s.run(t, kind.String(), func(t *testing.T, e *grid.Engine) {
			for n, length := range lengths {
				r := seeded(uint64(length))
				plain := jobAt(kind, uniformFrame(0.25, grid.Vec3{1, 2, 3}), shuffled(r, lattice(model.Voxel{3, 5, 7}, 3, length)))
				masked := plain
				masked.Mask = randomMask(r, length, []int{1, 255}[n%2])
				for _, j := range []job{plain, masked} {
					want := j.answer()
					for _, l := range layouts {
						for _, l.Uploaded = range s.sides() {
							require(t, j.check(t, e, l, want).Close())
						}
					}
				}
			}
		})
	}
}
