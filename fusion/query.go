package fusion

import (
	"context"
	"fmt"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

// State is what an [Occupancy] holds a place to be: the sign of its log-odds.
type State int8

// The states.
const (
	Free State = iota - 1
	Unknown
	Occupied
)

func (s State) String() string {
	switch s {
	case Free:
		return "free"
	case Unknown:
		return "unknown"
	case Occupied:
		return "occupied"
	}
	return fmt.Sprintf("State(%d)", int8(s))
}

// Query returns, for each Float32 or Float64 world point, the State of its voxel as
// an Int8, and its log-odds as a Float32. A point that has no voxel is Unknown.
func (m *Occupancy) Query(ctx context.Context, points *grid.Array) (states, logOdds *grid.Array, err error) {
	return m.answer(ctx, "query", backend.Float32, points, "the array of points", func(s step, xyz, signs, evidence backend.Array) error {
		return s.Backend().QueryBlocks(s.Call, &m.blocks, &m.lattice, xyz, signs, evidence)
	})
}

// CastRays follows each ray origin + t·direction from t = 0 to limit, which may be
// infinite. One row of origins may serve all rays. Directions are not normalised, so
// a limit of 1 checks segments.
//
// A ray stops at the first occupied voxel; if stopAt is Unknown rather than Occupied,
// at the first that is not free. It gets that voxel's State, an Int8, and the t at
// which it enters, a Float64. A ray that does not stop gets the time -1, and is Free
// only if all its way is. One that is not finite is Unknown, and so is all that lies
// over 65,536 voxels from the origin along an axis.
func (m *Occupancy) CastRays(ctx context.Context, origins, directions *grid.Array, limit float64, stopAt State) (states, times *grid.Array, err error) {
	return m.answer(ctx, "cast rays", backend.Float64, directions, "the array of directions", func(s step, xyz, signs, times backend.Array) error {
		from, err := s.vectors("the array of origins", origins)
		switch {
		case err != nil:
			return err
		case from.Rows != 1 && from.Rows != xyz.Rows:
			return fmt.Errorf("there are %d origins for %d directions; give one, or one for each", from.Rows, xyz.Rows)
		case !(limit >= 0):
			return fmt.Errorf("the limit is %g; give the greatest t, or +Inf", limit)
		case stopAt != Occupied && stopAt != Unknown:
			return fmt.Errorf("rays cannot stop at %v voxels; give Occupied or Unknown", stopAt)
		}
		cast := backend.Cast{Origins: from, Directions: xyz, Limit: limit, StopAtUnknown: stopAt == Unknown}
		return s.Backend().CastRays(s.Call, &m.blocks, &m.lattice, &cast, signs, times)
	})
}

// answer runs a query that gives a state and a number for each row.
func (m *Occupancy) answer(ctx context.Context, name string, scalar backend.Scalar, rows *grid.Array, role string,
	ask func(s step, xyz, states, numbers backend.Array) error,
) (states, numbers *grid.Array, err error) {
	err = orZero(m).run(ctx, name, func(s step) error {
		xyz, err := s.vectors(role, rows)
		if err != nil {
			return err
		}
		var plain [2]backend.Array
		if states, plain[0], err = s.newArray(backend.Int8, xyz.Rows, 1); err != nil {
			return err
		}
		if numbers, plain[1], err = s.newArray(scalar, xyz.Rows, 1); err != nil {
			return err
		}
		return ask(s, xyz, plain[0], plain[1])
	})
	if err != nil {
		return nil, nil, err
	}
	return states, numbers, nil
}

func (s step) newArray(scalar backend.Scalar, rows, width int) (*grid.Array, backend.Array, error) {
	made, plain, err := s.NewArray(scalar, rows, width)
	array, _ := made.(*grid.Array)
	return array, plain, err
}
