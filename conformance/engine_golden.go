package conformance

import (
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/golden"
)

func (s *engineSuite) testGolden(t *testing.T, e *grid.Engine) {
	for _, build := range golden.Builds(t) {
		t.Run(build.File, func(t *testing.T) {
			j := jobAt(model.Int32, uniformFrame(golden.VoxelSize, golden.Origin), build.Voxels)
			j.name, j.checksum = build.Name, build.Checksum
			s.checkEveryWay(t, e, j, func(g *grid.Grid) error { return judgeGrid(t.Context(), e, g, build.Buffer) })
		})
	}
	for _, m := range golden.Maps(t) {
		t.Run(m.MadeBy, func(t *testing.T) {
			f := storedFrame(t, m.Map)
			for kind, cases := range m.Cases {
				j, want := job{Points: model.Points{Kind: kind}, frame: f}, model.Set{}
				for _, c := range cases {
					j.Rows = append(j.Rows, c.World)
					want.Add(c.Voxel)
				}
				s.checkEveryWay(t, e, j, func(g *grid.Grid) error { return judgeOrder(t.Context(), e, g, want.Sorted()) })
			}
		})
	}
}

// storedFrame gives the engine a map bit for bit, by way of a grid that has it.
func storedFrame(t tester, m model.Map) frame {
	return frame{borrowGrid(t, model.Grid{Map: m}.Bytes()).Transform(), m}
}

// borrowGrid returns a host grid with the given bytes, until the end of the test.
func borrowGrid(t tester, buffer []byte) *grid.Grid {
	t.Helper()
	block, err := alloc.Heap().Allocate(alloc.Request{Size: len(buffer)})
	require(t, err)
	t.Cleanup(func() { require(t, alloc.Heap().Free(block, nil)) })
	copy(block.Bytes(), buffer)
	g, err := grid.Borrow(t.Context(), block.Bytes())
	require(t, err)
	return g
}
