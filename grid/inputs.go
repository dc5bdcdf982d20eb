package grid

import (
	"errors"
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
		parts[i] = backend.Grid{Block: subBlock(grids.Block, grids.Offsets[i], counts.Size()), Counts: counts}
	}
	return parts
}

// totalOf adds up one figure of each part.
func totalOf(parts []backend.Grid, figure func(*backend.Grid) int) (total int) {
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
// numbers of voxels. An irregular grid is built anew in scratch.
func (op *operation) readGrid(g *Grid) ([]backend.Grid, error) {
	if err := op.holdGrid(g); err != nil {
		return nil, err
	}
	if g.isCanonical() {
		return partsOf(g.packed()), nil
	}
	built, err := op.normalize(g, 0, g.Len())
	return partsOf(built), err
}

// count gives the parts of g their numbers of voxels, for which a GPU waits once.
func (op *operation) count(g *Grid, parts []backend.Grid) error {
	infos, err := g.cachedInfos(func() ([]Info, error) { return op.deviceInfos(g) })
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

// normalize builds members [from, to) of a held grid from their leaves, in
// the engine's space.
func (op *operation) normalize(g *Grid, from, to int) (backend.Grids, error) {
	if g.Type() != TypeOnIndex {
		return backend.Grids{}, fmt.Errorf("the grid has type %s, and this call takes an OnIndex grid: %w", g.Type(), errors.ErrUnsupported)
	}
	return op.step(func() (built backend.Grids, err error) {
		host := op.hostMemory()
		if host != op.Memory {
			defer func() { err = backend.First(err, host.FreeAll()) }()
		}
		leaves := layout.Total(g.counts[from:to]).Leaves
		origins, err := allocArray(host, backend.Int32, leaves, 3)
		if err != nil {
			return built, err
		}
		masks, err := allocArray(host, backend.Uint64, leaves, maskWords)
		if err != nil {
			return built, err
		}
		offsets := make([]int, 1, to-from+1)
		for i := from; i < to; i++ {
			first := offsets[i-from]
			end := first + g.counts[i].Leaves
			member, err := op.memberOnHost(host, g, i)
			if err != nil {
				return built, err
			}
			if err := op.gatherLeaves(member, origins.Slice(first, end), masks.Slice(first, end)); err != nil {
				return built, err
			}
			offsets = append(offsets, end)
		}
		return op.buildLeaves(origins, masks, offsets, g.headers[from:to])
	})
}

// gatherLeaves lists the leaves of any valid grid in packed host arrays.
func (op *operation) gatherLeaves(buffer []byte, origins, masks backend.Array) error {
	const pollInterval = 1 << 14
	originRows, maskRows := backend.Elements[layout.Coord](origins), backend.Elements[layout.Mask](masks)
	tree := layout.NewTree(buffer)
	row, inTiles := 0, int(layout.At[layout.Header](buffer, 0).Voxels)
	for origin, leaf := range tree.Leaves() {
		if row%pollInterval == 0 && op.Context.Err() != nil {
			return op.Context.Err()
		}
		originRows[row], maskRows[row] = origin, leaf.Mask
		row, inTiles = row+1, inTiles-leaf.Voxels()
	}
	if inTiles != 0 {
		return fmt.Errorf("the grid %q has %d voxels in active tiles, which only an Accessor can read; "+
			"have its writer turn the tiles into leaves: %w", shortened(layout.Name(buffer)), inTiles, errors.ErrUnsupported)
	}
	return nil
}

// allocArray returns a packed array whose size is known not to overflow.
func allocArray(memory *backend.Memory, scalar backend.Scalar, rows, width int) (backend.Array, error) {
	block, err := memory.Alloc(rows * width * scalar.Size())
	return backend.Packed(block, scalar, rows, width), err
}

// bringIn returns an array in the engine's space: a copy in scratch, if it is not there.
func (op *operation) bringIn(a backend.Array) (backend.Array, error) {
	if a.Rows == 0 {
		return backend.Array{Scalar: a.Scalar, Width: a.Width, Stride: a.Width}, nil
	}
	if a.Host == nil || op.core.space.IsHost() {
		return a, nil
	}
	copied, err := allocArray(op.Memory, a.Scalar, a.Rows, a.Width)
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
