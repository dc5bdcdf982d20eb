package grid

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// FromPointBatch builds many grids in one pass. Member i holds the voxels of rows
// [offsets[i], offsets[i+1]) of points, so the offsets ascend from 0 to the number
// of rows. There is one transform for each member, or one for all. A batch has
// 1 to 2^19 members, and any of them may be empty. In all else it is FromPoints.
func (e *Engine) FromPointBatch(ctx context.Context, points *Array, offsets []int, transforms []Transform, options ...BuildOption) (*Grid, error) {
	return e.build(ctx, worldPoints, points, offsets, transforms, collect(options))
}

// FromVoxelBatch is FromPointBatch for Int32 voxel coordinates.
func (e *Engine) FromVoxelBatch(ctx context.Context, voxels *Array, offsets []int, transforms []Transform, options ...BuildOption) (*Grid, error) {
	return e.build(ctx, voxelCoords, voxels, offsets, transforms, collect(options))
}

// Stack returns a batch of all the members of the given grids, in order, each
// with its name and transform. Grids that share another type than OnIndex keep
// their values and blind data. Of any others it stacks the active voxels.
func (e *Engine) Stack(ctx context.Context, grids ...*Grid) (*Grid, error) {
	return e.operate(ctx, "stack", func(op *operation) (*Grid, error) {
		if len(grids) == 0 {
			return nil, errNoGrids
		}
		members := 0
		for _, g := range grids {
			members += g.Len()
		}
		if members > backend.MaxGrids {
			return nil, errTooManyMembers(members)
		}
		if first := grids[0].Type(); first != TypeOnIndex && !slices.ContainsFunc(grids, func(g *Grid) bool { return g.Type() != first }) {
			return op.stackWhole(grids)
		}
		parts, headers := make([]backend.Grid, 0, members), make([]layout.Header, 0, members)
		for i, g := range grids {
			more, err := op.readGrid(g)
			if err != nil {
				return nil, fmt.Errorf("grid %d: %w", i, err)
			}
			parts, headers = append(parts, more...), append(headers, g.headers...)
		}
		op.longNames = stackedNames(grids)
		return op.newChain(parts, headers).finish()
	})
}

// stackWhole is Stack for grids of one type that have more than a topology.
func (op *operation) stackWhole(grids []*Grid) (*Grid, error) {
	var members []looseGrid
	var headers []layout.Header
	var infos []Info
	for i, g := range grids {
		if err := op.holdGrid(g); err != nil {
			return nil, fmt.Errorf("grid %d: %w", i, err)
		}
		described, err := op.infos(g)
		if err != nil {
			return nil, err
		}
		more, err := op.takeApart(g.packed(), 0, g.Len())
		if err != nil {
			return nil, err
		}
		members, headers, infos = append(members, more...), append(headers, g.headers...), append(infos, described...)
	}
	return op.keepLoose(members, headers, infos, stackedNames(grids), false)
}

// Member returns a copy of member i of a batch, as a grid of its own. It keeps
// its values and blind data, and has a checksum if the batch has.
func (e *Engine) Member(ctx context.Context, g *Grid, i int) (*Grid, error) {
	return e.operate(ctx, "member", func(op *operation) (*Grid, error) {
		if err := op.holdGrid(g); err != nil {
			return nil, err
		}
		if i < 0 || i >= g.Len() {
			return nil, fmt.Errorf("there is no member %d in a batch of %d; give 0 to %d", i, g.Len(), g.Len()-1)
		}
		if !g.isCanonical() || g.offsets[i+1]-g.offsets[i] != g.counts[i].Size() {
			return op.copyMember(g, i)
		}
		op.nameAll(g.longNames[i], 1)
		// A copy of the header, so that the member does not pin those of the whole batch.
		headers := []layout.Header{g.headers[i]}
		parts := partsOf(backend.Grids{Block: g.storage.block, Offsets: g.offsets[i:], Counts: g.counts[i : i+1]})
		built, err := op.backend.Spread(&op.Call, parts, []int{0}, sameRules, headers)
		if err != nil {
			return nil, err
		}
		return op.keepGrid(built, headers, g.checksummed)
	})
}

var errNoGrids = errors.New("there is no grid; give at least one")

func errTooManyMembers(members int) error {
	return fmt.Errorf("a batch of %d members passes the limit of %d; split it", members, backend.MaxGrids)
}

// checkOffsets checks that offsets split rows among the members of a batch.
func checkOffsets(offsets []int, rows int) error {
	members := len(offsets) - 1
	switch {
	case members < 1:
		return fmt.Errorf("%d offsets describe no member; give one more offset than there are members, from 0 to %d", len(offsets), rows)
	case members > backend.MaxGrids:
		return errTooManyMembers(members)
	case offsets[0] != 0 || offsets[members] != rows:
		return fmt.Errorf("the offsets run from %d to %d; start them at 0 and end them at %d, the number of rows", offsets[0], offsets[members], rows)
	}
	for i := range members {
		if offsets[i] > offsets[i+1] {
			return fmt.Errorf("offset %d is %d, below the %d before it; give offsets that never fall", i+1, offsets[i+1], offsets[i])
		}
	}
	return nil
}

// checkSameLen checks that two grids pair up, member by member.
func checkSameLen(a, b *Grid) error {
	if a.Len() != b.Len() {
		return fmt.Errorf("one grid has %d members and another has %d; give batches of equal length", a.Len(), b.Len())
	}
	return nil
}

// checkAgreement checks that the voxels of two grids mean the same places.
func checkAgreement(a, b *Grid) error {
	if err := checkSameLen(a, b); err != nil || &a.headers[0] == &b.headers[0] {
		return err
	}
	for i := range a.headers {
		if x, y := &a.headers[i].Map, &b.headers[i].Map; !mapsAgree(x, y) {
			return inMember(i, a.Len(), fmt.Errorf("the transforms differ: %s against %s; build the grids with one transform", describeMap(x), describeMap(y)))
		}
	}
	return nil
}

// inMember says which member an error is about, if there are several.
func inMember(i, members int, err error) error {
	if err == nil || members == 1 {
		return err
	}
	return fmt.Errorf("member %d: %w", i, err)
}
