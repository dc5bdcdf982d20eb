package grid

import (
	"fmt"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

func (g *Grid) packed() backend.Grids {
	return backend.Grids{Block: g.storage.block, Offsets: g.offsets, Counts: g.counts}
}

// partsOf returns canonical grids as a backend's input.
func partsOf(grids backend.Grids) []backend.Grid {
	parts := make([]backend.Grid, len(grids.Counts))
	for i, counts := range grids.Counts {
		parts[i] = backend.Grid{Block: backend.SubBlock(grids.Block, grids.Offsets[i], counts.Size()), Counts: counts}
	}
	return parts
}

// totalOf adds up one figure of each part.
func totalOf[T any](parts []T, figure func(*T) int) (total int) {
	for i := range parts {
		total += figure(&parts[i])
	}
	return total
}

func leavesIn(parts []backend.Grid) int {
	return totalOf(parts, func(part *backend.Grid) int { return part.Counts.Leaves })
}

func voxelsIn(parts []backend.Grid) int {
	return totalOf(parts, func(part *backend.Grid) int { return part.Voxels })
}

// holdGrid is read for a grid that must be in the engine's space.
func (op *operation) holdGrid(g *Grid) error {
	if err := g.check(); err != nil {
		return err
	}
	if err := op.read(g.storage); err != nil {
		return err
	}
	op.nameAs(g)
	return op.checkLocal("the grid", g.storage, "Upload")
}

func (op *operation) checkLocal(role string, s *storage, upload string) error {
	if s.space == op.core.space {
		return nil
	}
	return fmt.Errorf("%s is in %v memory, and this engine works in %v memory; copy it there with Engine.%s", role, s.space, op.core.space, upload)
}

// readLocalArray is readArray for an array that must be in the engine's space.
func (op *operation) readLocalArray(role string, a *Array) (backend.Array, error) {
	array, err := op.readArray(role, a)
	if err != nil {
		return array, err
	}
	return array, op.checkLocal(role, a.storage, "UploadArray")
}

// readGrid returns the members of g as a backend takes them, without their
// numbers of voxels. Of any but a canonical grid, the topology is built in scratch.
func (op *operation) readGrid(g *Grid) ([]backend.Grid, error) {
	if err := op.holdGrid(g); err != nil {
		return nil, err
	}
	if g.isCanonical() {
		return partsOf(g.packed()), nil
	}
	built, err := op.topologyOf(g)
	return partsOf(built), err
}

// infos describes the members of a held grid, for which a GPU waits once.
func (op *operation) infos(g *Grid) ([]Info, error) {
	return g.cachedInfos(func() ([]Info, error) { return op.deviceInfos(g) })
}

// count gives the parts of g their numbers of voxels.
func (op *operation) count(g *Grid, parts []backend.Grid) error {
	infos, err := op.infos(g)
	for i := range infos {
		parts[i].Voxels = infos[i].Voxels
	}
	return err
}

// isCanonical reports whether backends can read a held grid as it is.
func (g *Grid) isCanonical() bool {
	if g.gridFormat().Type != layout.TypeOnIndex {
		return false
	}
	form := g.form.Load()
	if form == unexamined {
		form = canonical
		for i := 0; i < g.Len() && form == canonical; i++ {
			if !layout.IsCanonical(g.memberBytes(i)) {
				form = irregular
			}
		}
		g.form.Store(form)
	}
	return form == canonical
}

// bringIn returns an array in the engine's space: a copy in scratch, if it is not there.
func (op *operation) bringIn(a backend.Array) (backend.Array, error) {
	if a.Rows == 0 {
		return backend.Array{Scalar: a.Scalar, Width: a.Width, Stride: a.Width}, nil
	}
	if a.Host == nil || op.core.space.IsHost() {
		return a, nil
	}
	copied, err := op.AllocArray(a.Scalar, a.Rows, a.Width)
	if err != nil {
		return copied, err
	}
	return copied, op.backend.Copy(&op.Call, copied, a)
}

// step makes grids in scratch, and frees whatever else that took.
func (op *operation) step(build func() (backend.Grids, error)) (backend.Grids, error) {
	mark := op.Mark()
	built, err := build()
	if err != nil {
		return backend.Grids{}, err
	}
	return built, op.FreeSinceExcept(mark, built.Block)
}
