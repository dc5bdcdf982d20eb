package fuzz_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/steps"
)

// Limits of a chain. A step that could pass one is left out.
const (
	chainSteps  = 8
	chainVoxels = 20_000
	chainBytes  = 16 << 20
)

// FuzzOperators runs a chain of operators on the CPU engine and in the model,
// each on the result of the last, and compares the bytes after every one.
func FuzzOperators(f *testing.F) {
	f.Add([]byte{})
	random := rand.NewChaCha8([32]byte{})
	for range 40 {
		seed := make([]byte, 200)
		_, _ = random.Read(seed) // it never fails
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		tracker := alloc.NewTracker(alloc.Heap())
		engine, err := cpu.New(cpu.WithResource(tracker), cpu.WithThreads(2))
		if err != nil {
			t.Fatal(err)
		}
		c := &chain{t: t, engine: engine, script: data}
		c.start()
		for n := 0; n < chainSteps && len(c.script) > 0; n++ {
			c.apply(c.step())
		}
		if err := errors.Join(c.grid.Close(), engine.Close(), tracker.Leaks()); err != nil {
			t.Error(err)
		}
	})
}

// chain reads its choices from a script, which goes on with zeros.
type chain struct {
	t      *testing.T
	engine *grid.Engine
	script []byte
	grid   *grid.Grid
	want   model.Batch
}

func (c *chain) below(n int) (choice int) {
	if len(c.script) > 0 {
		choice, c.script = int(c.script[0])%n, c.script[1:]
	}
	return choice
}

func choose[T any](c *chain, values ...T) T { return values[c.below(len(values))] }

func (c *chain) start() {
	transforms := make([]grid.Transform, 1+c.below(3))
	for i := range transforms {
		var g model.Grid
		transforms[i], g.Map = fuzzedTransform(choose(c, 1, 0.1, 0.9), choose(c, 0, -1.3), choose(c, 0, 0, 0.03))
		var anchor model.Voxel
		for axis := range anchor {
			anchor[axis] = choose[int32](c, 60, 128, 60, -128, 1000, 0, 4096, 1<<30, math.MaxInt32, math.MinInt32)
		}
		g.Voxels = c.boxesNear(anchor)
		c.want = append(c.want, g)
	}
	c.grid = c.build(c.want, transforms)
}

// boxNear is cut off at the ends of int32.
func (c *chain) boxNear(anchor model.Voxel) (b model.Box) {
	clamp := func(x int64) int32 { return int32(min(max(x, math.MinInt32), math.MaxInt32)) }
	for axis, at := range anchor {
		low := int64(at) + int64(c.below(16)) - 10
		b.Min[axis], b.Max[axis] = clamp(low), clamp(low+int64(c.below(12)))
	}
	return b
}

func (c *chain) boxesNear(anchor model.Voxel) model.Set {
	voxels := model.Set{}
	for range c.below(4) {
		voxels = voxels.Union(model.SetOfBox(c.boxNear(anchor), nil))
	}
	return voxels
}

// anchorOf returns a voxel of a set, or 0.
func anchorOf(s model.Set) (v model.Voxel) {
	if len(s) > 0 {
		v = s.Sorted()[len(s)/2]
	}
	return v
}

func (c *chain) build(b model.Batch, transforms []grid.Transform) *grid.Grid {
	coordinates, offsets := []int32{}, []int{0}
	for _, g := range b {
		for _, v := range g.Voxels.Sorted() {
			coordinates = append(coordinates, v[:]...)
		}
		offsets = append(offsets, len(coordinates)/3)
	}
	g, err := c.engine.FromVoxelBatch(c.t.Context(), grid.Rows(coordinates, 3), offsets, transforms)
	if err != nil {
		c.t.Fatal(err)
	}
	return g
}

func (c *chain) extent() (e grid.Extent) {
	for axis := range e {
		e[axis] = choose(c, 1, 2, 1, 2, 3, 3, 4, 5, 1, 2, 9, 130)
	}
	return e
}

func (c *chain) step() steps.Step {
	neighbors := func() grid.Neighborhood { return choose(c, grid.Face, grid.Edge, grid.Vertex) }
	sieve := func() steps.Sieve {
		return steps.Sieve{Quarters: 4 - c.below(4), Shift: c.below(5), Seed: uint64(c.below(256))}
	}
	return choose(c,
		func() steps.Step { return steps.Dilate(neighbors(), c.below(4)) },
		func() steps.Step { return steps.Erode(neighbors(), c.below(3)) },
		func() steps.Step { return steps.Pad(-c.below(11), c.below(11)) },
		func() steps.Step { return steps.Shrink(-c.below(3), c.below(4)) },
		steps.Dual, steps.InnerDual, steps.Intersect, steps.Subtract,
		func() steps.Step { return steps.Merge(c.below(3)) },
		func() steps.Step { return steps.Prune(sieve()) },
		func() steps.Step { return steps.PruneLeaves(sieve()) },
		func() steps.Step { return steps.Clip(c.boxNear(anchorOf(c.want[0].Voxels))) },
		func() steps.Step { return steps.Refine(c.extent()) },
		func() steps.Step { return steps.Coarsen(c.extent()) },
		func() steps.Step { return steps.Conv(c.extent(), c.extent()) },
		func() steps.Step { return steps.ConvTranspose(c.extent(), c.extent()) },
	)()
}

func (c *chain) apply(step steps.Step) {
	in, others := steps.Operands{Grid: c.grid}, make([]model.Batch, step.Others)
	var flags []uint8
	var masks []uint64
	for _, g := range c.want {
		switch {
		case step.Bound(g.Voxels) > chainVoxels:
			return
		case step.Flags != nil:
			flags = append(flags, step.Flags(g.Voxels)...)
			in.Rows = grid.Rows(flags, 1)
		case step.Masks != nil:
			masks = append(masks, step.Masks(g.Voxels)...)
			in.Rows = grid.Rows(masks, 8)
		}
	}
	for i := range others {
		others[i] = slices.Clone(c.want)
		for m, g := range c.want {
			others[i][m].Voxels = c.boxesNear(anchorOf(g.Voxels))
		}
		in.Others = append(in.Others, c.build(others[i], c.grid.Transforms()))
		defer in.Others[i].Close()
	}
	want, inRange := step.Apply(c.want, others...)
	if slices.ContainsFunc(want, func(g model.Grid) bool { return model.SizeOf(g.Voxels.Nodes()) > chainBytes }) {
		return
	}
	c.t.Log(step)
	result, err := step.Run(c.t.Context(), c.engine, in)
	if !inRange {
		if !errors.Is(err, grid.ErrOutOfRange) {
			c.t.Fatalf("want ErrOutOfRange, got %v", err)
		}
		return
	}
	if err = errors.Join(err, c.grid.Close()); err != nil {
		c.t.Fatal(err)
	}
	c.grid, c.want = result, want
	block, err := result.Block()
	if err != nil {
		c.t.Fatal(err)
	}
	if diff := model.Diff(want.Bytes(), block.Bytes()); diff != "" {
		c.t.Fatal(diff)
	}
}
