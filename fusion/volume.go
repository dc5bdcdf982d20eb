package fusion

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// volume is what the kinds of map share. Their methods reach it through orZero, which
// a promoted method could not: so a nil map fails as a zero one does.
type volume struct {
	settings
	engine *grid.Engine

	mu     sync.Mutex
	lease  backend.Lease // nil once closed
	blocks backend.Volume
	inside layout.Box // the window, which holds every block
}

func orZero[Map TSDF | Occupancy](m *Map) *Map {
	if m == nil {
		return new(Map)
	}
	return m
}

// step is one call of the engine.
type step struct {
	*backend.Call
	backend.Operands
}

func (v *volume) open(e *grid.Engine, k kind, t grid.Transform, options []Option) error {
	s, err := newSettings(k, t, options)
	if err != nil {
		return err
	}
	v.settings, v.engine, v.blocks.Channels, v.inside = *s, e, s.channels(), everywhere
	v.lease, err = backend.LeaseEngine(e, "fuse")
	return err
}

// locked calls body unless the map is closed.
func (v *volume) locked(name string, body func() error) error {
	if v.engine == nil {
		return fmt.Errorf("%s: the map is nil, or was never made; get one from fusion.NewTSDF or NewOccupancy", name)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.lease == nil {
		return fmt.Errorf("%s: the map is %w", name, grid.ErrClosed)
	}
	return body()
}

// call is a step for a caller that has locked the map.
func (v *volume) call(ctx context.Context, name string, body func(step) error) error {
	return v.lease.Run(ctx, name, func(call *backend.Call, operands backend.Operands) error { return body(step{call, operands}) })
}

func (v *volume) run(ctx context.Context, name string, body func(step) error) error {
	return v.locked(name, func() error { return v.call(ctx, name, body) })
}

// commit is the last look at the context: what follows must not stop halfway.
func (s step) commit(stage string) error {
	err := s.Stage(stage)
	s.Context = context.WithoutCancel(s.Context)
	return err
}

// Report says what became of the pixels or points of a call.
type Report struct {
	// Fused is the frames or scans that are now in the map.
	Fused int
	// Used is the pixels or points that were taken for a surface. Ignored is those
	// that were out of range, masked, or without a measurement.
	Used, Ignored int
	// NonFinite is the points of a scan that SkipNonFinite left out.
	NonFinite int
}

// fuse grows the map for a survey of so many pixels or points, commits it, and moves the window.
func (v *volume) fuse(s step, survey backend.Survey, measurements int, pose *grid.Pose, report *Report) error {
	if err := v.blocks.Reserve(s.Call, s.Backend(), v.lease.Memory(), v.blocks.Count+survey.NewBlocks); err != nil {
		return err
	}
	defer v.blocks.Trim(v.lease.Memory())
	if err := s.commit("integrate"); err != nil {
		return err
	}
	if survey.Commit != nil {
		if err := survey.Commit(); err != nil {
			return err
		}
	}
	report.Fused++
	report.Used += survey.Used
	report.NonFinite += survey.NonFinite
	report.Ignored += measurements - survey.Used - survey.NonFinite

	window := v.windowAround(pose)
	if window == everywhere || (window == v.inside && survey.NewBlocks == 0) {
		return nil
	}
	v.inside = window
	return s.Backend().KeepBlocks(s.Call, &v.blocks, backend.BlockSieve{Box: window})
}

var everywhere = layout.Box{
	Min: layout.Coord{math.MinInt32, math.MinInt32, math.MinInt32},
	Max: layout.Coord{math.MaxInt32, math.MaxInt32, math.MaxInt32},
}

// windowAround returns the blocks to keep.
func (v *volume) windowAround(pose *grid.Pose) (window layout.Box) {
	if v.window == 0 {
		return everywhere
	}
	blockAt := func(axis int, offset float64) int32 {
		return int32(min(max(math.Floor(v.cell(axis, pose[axis][3]+offset)/8), math.MinInt32), math.MaxInt32))
	}
	for axis := range 3 {
		window.Min[axis], window.Max[axis] = blockAt(axis, -v.window), blockAt(axis, v.window)
	}
	return window
}

func (v *volume) decay(ctx context.Context, name string, factor, threshold float64) error {
	return v.run(ctx, name, func(s step) error {
		switch {
		case !(factor >= 0 && factor <= 1):
			return fmt.Errorf("the factor is %g; give one from 0 to 1", factor)
		case math.IsNaN(threshold):
			return fmt.Errorf("the threshold is %g; give a number, or 0 to prune nothing", threshold)
		}
		if err := s.commit("decay"); err != nil {
			return err
		}
		defer v.blocks.Trim(v.lease.Memory())
		if err := s.Backend().DecayBlocks(s.Call, &v.blocks, float32(factor), float32(min(max(threshold, 0), math.MaxFloat32))); err != nil {
			return err
		}
		return s.Backend().KeepBlocks(s.Call, &v.blocks, backend.BlockSieve{Box: everywhere, OnlyObserved: 1})
	})
}

func (v *volume) blockCount() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.blocks.Count
}

func (v *volume) size() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.blocks.Size()
}

func (v *volume) close() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.lease == nil {
		return nil
	}
	lease := v.lease
	v.lease, v.blocks = nil, backend.Volume{}
	return lease.Close()
}
