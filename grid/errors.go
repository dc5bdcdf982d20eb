package grid

import (
	"errors"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/internal/backend"
)

var (
	// ErrClosed matches the use of anything after its Close.
	ErrClosed = errors.New("already closed")
	// ErrInvalidGrid matches a buffer or file that breaks the NanoVDB format.
	// One that is valid but not supported matches errors.ErrUnsupported.
	ErrInvalidGrid = errors.New("invalid grid")
	// ErrOutOfRange matches an operator whose result would have a voxel outside int32.
	ErrOutOfRange = backend.ErrOutOfRange
)

// PointError names the first input point that has no voxel: it is not finite,
// or its voxel coordinates lie outside int32.
type PointError struct {
	// Row counts points from 0, over a whole batch, or over all chunks given to a Builder.
	Row      int
	Position Vec3
}

// IsFinite reports whether the point is finite, and so merely out of range.
func (e *PointError) IsFinite() bool { return allFinite(e.Position[:]) }

func (e *PointError) Error() string {
	p := e.Position
	if !e.IsFinite() {
		return fmt.Sprintf("point %d (%g, %g, %g) is not finite; remove it, or pass grid.SkipNonFinite", e.Row, p[0], p[1], p[2])
	}
	return fmt.Sprintf("point %d (%g, %g, %g) lies more than 2^31 voxels from the origin; "+
		"choose an origin near the points or a larger voxel size", e.Row, p[0], p[1], p[2])
}

func allFinite(values []float64) bool {
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return false
		}
	}
	return true
}
