package bench

import (
	"context"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/workloads"
)

// call is the public call that a row times.
type call func(ctx context.Context, engine *grid.Engine) (*grid.Grid, error)

type op struct {
	name      string
	workloads []string
	// hashed rows give the SHA-256 of their result.
	hashed bool
	// prepare makes the call's arguments, outside the timed region.
	prepare func(ctx context.Context, f *fixture) (call, error)
}

var ops = []op{
	{name: "build", workloads: workloads.Names(), hashed: true, prepare: prepareBuild},
}

func prepareBuild(ctx context.Context, f *fixture) (call, error) {
	voxels, err := f.voxels(ctx)
	return func(ctx context.Context, engine *grid.Engine) (*grid.Grid, error) {
		return engine.FromVoxels(ctx, voxels, grid.Uniform(1))
	}, err
}

// fixture holds what the rows of one workload share.
type fixture struct {
	workload  string
	engine    *grid.Engine
	hostInput bool
	input     *grid.Array
}

// voxels returns the workload's coordinates. On the CPU a Go slice already lies
// in the backend's memory.
func (f *fixture) voxels(ctx context.Context) (_ *grid.Array, err error) {
	if f.input != nil {
		return f.input, nil
	}
	workload, _ := workloads.Find(f.workload)
	f.input = grid.Rows(workload.Generate(), 3)
	if !f.hostInput && !f.engine.Space().IsHost() {
		f.input, err = f.engine.UploadArray(ctx, f.input)
	}
	return f.input, err
}

func (f *fixture) close() error { return f.input.Close() }
