package fusion

import (
	"context"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

// AddScan fuses a range scan: Float32 or Float64 points, in the first three columns,
// in the coordinates of a sensor that pose takes to the world's.
//
// The map grows by the blocks within the truncation τ of a point. Each ray, as far
// as τ past its point, gives the voxels of the map that it crosses the distance
// s = |point - sensor| - |centre - sensor|, with weight 1, where |s| <= τ. With
// WithCarving it gives τ where s > τ. A point at the sensor is ignored.
func (m *TSDF) AddScan(ctx context.Context, points *grid.Array, pose grid.Pose) (Report, error) {
	if m = orZero(m); m.carving {
		return m.addScan(ctx, points, pose, backend.ScanCarving)
	}
	return m.addScan(ctx, points, pose, backend.ScanBand)
}

// AddScan fuses a range scan: Float32 or Float64 points, in the first three columns,
// in the coordinates of a sensor that pose takes to the world's.
//
// Each voxel gets at most one update: a hit if a point in range lies in it, and
// otherwise a miss if a ray crosses it on the way to its point, within range.
func (m *Occupancy) AddScan(ctx context.Context, points *grid.Array, pose grid.Pose) (Report, error) {
	return orZero(m).addScan(ctx, points, pose, backend.ScanOccupancy)
}

func (v *volume) addScan(ctx context.Context, points *grid.Array, pose grid.Pose, mode backend.ScanMode) (report Report, err error) {
	err = v.run(ctx, "fuse", func(s step) error {
		if v.colors {
			return errNeedsColors
		}
		beam, err := v.beamOf(pose, mode)
		if err != nil {
			return err
		}
		if rows := points.Shape().Rows; mode != backend.ScanOccupancy && rows > backend.MaxScanPoints {
			return fmt.Errorf("the scan has %d points, and the limit is %d; give it in parts", rows, backend.MaxScanPoints)
		}
		if err := s.Stage("survey"); err != nil {
			return err
		}
		xyz, err := s.vectors("the scan", points)
		if err != nil {
			return err
		}
		survey, err := s.Backend().SurveyScan(s.Call, &v.blocks, xyz, &beam)
		if err != nil {
			return err
		}
		if survey.NonFinite > 0 && !v.skipNonFinite {
			return s.describeBadPoint(xyz, survey.FirstNonFinite)
		}
		return v.fuse(s, survey, xyz.Rows, &pose, &report)
	})
	return report, err
}

func (v *volume) beamOf(pose grid.Pose, mode backend.ScanMode) (backend.Beam, error) {
	at, err := v.locate(pose)
	beam := backend.Beam{
		Lattice: v.lattice, Pose: pose, Start: at.start, Anchor: at.anchor, Near: v.near, Far: v.far, Mode: mode, Odds: v.odds,
		// A voxel's centre is less than an edge from any ray through it.
		Truncation: float64(v.truncation), Lead: float64(v.truncation) + v.coarsest(), Radius: int32(min(v.radius(), backend.MaxRadius)),
	}
	if mode == backend.ScanCarving {
		beam.Lead = math.Inf(1)
	}
	return beam, err
}

// vectors returns the first three columns of an array of floats, in the engine's space.
func (s step) vectors(role string, rows *grid.Array) (backend.Array, error) {
	xyz, err := s.Array(role, rows)
	if err != nil {
		return xyz, err
	}
	if (xyz.Scalar != backend.Float32 && xyz.Scalar != backend.Float64) || xyz.Width < 3 {
		return xyz, fmt.Errorf("%s has rows of %d %v; give at least x, y and z, as float32 or float64", role, xyz.Width, xyz.Scalar)
	}
	// A short rest of each row is quicker to copy along than to leave out.
	if xyz.Width > 8 {
		xyz.Width = 3
	}
	xyz, err = s.BringIn(xyz)
	xyz.Width = 3
	return xyz, err
}

// scanPointError is a PointError with this package's remedy.
type scanPointError struct{ point grid.PointError }

func (e *scanPointError) Unwrap() error { return &e.point }

func (e *scanPointError) Error() string {
	p := e.point.Position
	return fmt.Sprintf("point %d (%g, %g, %g) is not finite; remove it, or make the map with fusion.SkipNonFinite", e.point.Row, p[0], p[1], p[2])
}

func (s step) describeBadPoint(xyz backend.Array, row int) error {
	wide := make([]float64, 3)
	fetched := backend.Array{Host: backend.HostBytes(wide).Host, Scalar: xyz.Scalar, Rows: 1, Width: 3, Stride: 3}
	if err := s.Backend().Copy(s.Call, fetched, xyz.Slice(row, row+1)); err != nil {
		return err
	}
	position := grid.Vec3(wide)
	if xyz.Scalar == backend.Float32 {
		for axis, narrow := range backend.Elements[float32](fetched) {
			position[axis] = float64(narrow)
		}
	}
	return &scanPointError{grid.PointError{Row: row, Position: position}}
}
