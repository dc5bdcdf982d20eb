package bench

import (
	"context"
	"math"
	"unsafe"

	"github.com/voxtree/voxtree/grid"
)

func preparePointGrid(ctx context.Context, f *fixture) (call, error) {
	// The coordinates become floats in place, since they may take a gigabyte.
	numbers := f.workload.Generate()
	for i, n := range numbers {
		numbers[i] = int32(math.Float32bits(float32(n)))
	}
	points := grid.Rows(unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers)), 3)
	var err error
	if !f.hostInput && !f.engine.Space().IsHost() {
		points, err = f.upload(ctx, points)
	}
	return func(ctx context.Context, engine *grid.Engine) (result, error) {
		g, err := engine.BuildPointGrid(ctx, points, unit, grid.PointID)
		return grids{g}, err
	}, err
}
