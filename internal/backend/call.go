package backend

import (
	"context"
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/nvtx"
)

// Call is one running operation. Long loops poll Context.Err.
type Call struct {
	Context context.Context
	*Memory

	stage   nvtx.Range
	inStage bool
}

// Stage begins the next stage, as a profiler shows it, unless the call is
// cancelled. Only the goroutine that runs the call may use it.
func (c *Call) Stage(name string) error {
	c.EndStage()
	if err := c.Context.Err(); err != nil {
		return err
	}
	c.stage, c.inStage = nvtx.Start(name), true
	return nil
}

// EndStage ends the current stage, if there is one.
func (c *Call) EndStage() {
	if c.inStage {
		c.stage.End()
		c.inStage = false
	}
}

// AllocGrids allocates the result of an operation: packed grids with the given
// numbers of nodes, back to back. A refusal says that the result is too large.
func (c *Call) AllocGrids(counts []layout.Counts) (Grids, error) {
	return c.allocGrids(counts, layout.Counts.Size)
}

func (c *Call) allocGrids(counts []layout.Counts, sizeOf func(layout.Counts) int) (Grids, error) {
	grids := Grids{Counts: counts, Offsets: make([]int, len(counts)+1)}
	total := layout.Total(counts)
	for i, n := range counts {
		grids.Offsets[i+1] = grids.Offsets[i] + sizeOf(n)
	}
	size := grids.Offsets[len(counts)]
	if total.Leaves > MaxLeaves {
		return Grids{}, fmt.Errorf("the result would have %d leaves and take %s, and the limit is %d leaves; use a larger voxel size: %w",
			total.Leaves, bytesize.Format(size), MaxLeaves, alloc.ErrOutOfMemory)
	}
	var err error
	if grids.Block, err = c.Alloc(size); errors.Is(err, alloc.ErrOutOfMemory) {
		err = fmt.Errorf("the result does not fit: it takes %s (%d leaves, %d lower and %d upper nodes); "+
			"use a larger voxel size or allow more memory: %w", bytesize.Format(size), total.Leaves, total.Lowers, total.Uppers, err)
	}
	return grids, err
}
