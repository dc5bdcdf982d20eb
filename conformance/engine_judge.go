package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/google/go-cmp/cmp"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

func require(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func closeAtEnd(t tester, c io.Closer) {
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Errorf("close: %v", err)
		}
	})
}

// inspectGrid calls look on g, or on a host copy if g is on a device.
func inspectGrid(ctx context.Context, e *grid.Engine, g *grid.Grid, look func(host *grid.Grid, buffer []byte) error) (err error) {
	if !g.Space().IsHost() {
		if g, err = e.Download(ctx, g); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, g.Close()) }()
	}
	block, err := g.Block()
	if err != nil {
		return err
	}
	return look(g, block.Bytes())
}

// bytesOf returns a copy of g's buffer.
func bytesOf(t tester, e *grid.Engine, g *grid.Grid) (copied []byte) {
	t.Helper()
	require(t, inspectGrid(t.Context(), e, g, func(_ *grid.Grid, buffer []byte) error {
		copied = bytes.Clone(buffer)
		return nil
	}))
	return copied
}

// judgeGrid compares g's bytes, and all that g says of itself, with the buffer
// want, which may hold a batch.
func judgeGrid(ctx context.Context, e *grid.Engine, g *grid.Grid, want []byte) error {
	err := inspectGrid(ctx, e, g, func(_ *grid.Grid, got []byte) error {
		if diff := model.Diff(want, got); diff != "" {
			return fmt.Errorf("the grid has the wrong bytes:\n%s", diff)
		}
		return nil
	})
	if err != nil {
		return err
	}
	got := description{Name: g.Name(), Size: g.Size(), Len: g.Len()}
	for _, transform := range g.Transforms() {
		got.Origins = append(got.Origins, transform.Origin())
	}
	if got.Members, err = g.Infos(ctx); err != nil {
		return err
	}
	if got.Info, err = g.Info(ctx); err != nil {
		return err
	}
	if wanted := describe(want); !reflect.DeepEqual(wanted, got) {
		return fmt.Errorf("the grid misdescribes itself (-want +got):\n%s", cmp.Diff(wanted, got))
	}
	return nil
}

type description struct {
	Info      grid.Info
	Members   []grid.Info
	Name      string
	Size, Len int
	Origins   []grid.Vec3
}

func describe(buffer []byte) (d description) {
	for _, member := range model.Members(buffer) {
		h := model.HeaderOf(member)
		info := grid.Info{
			Type: "OnIndex", Class: "IndexGrid", Scalar: grid.Uint64, Width: 1, Voxels: int(h.Voxels),
			Leaves: int(h.Leaves), LowerNodes: int(h.Lowers), UpperNodes: int(h.Uppers),
			Bounds:   grid.Box{Min: coordOf(h.Bounds.Min), Max: coordOf(h.Bounds.Max)},
			WorldMin: h.WorldMin, WorldMax: h.WorldMax, Offset: d.Size, Size: len(member),
		}
		if d.Len == 0 {
			name, _, _ := bytes.Cut(h.Name[:], []byte{0})
			d.Name, d.Info = string(name), info
		} else {
			d.Info = together(d.Info, info)
		}
		d.Members, d.Origins = append(d.Members, info), append(d.Origins, h.Map.F64.Translation)
		d.Size, d.Len = d.Size+len(member), d.Len+1
	}
	return d
}

func together(a, b grid.Info) grid.Info {
	a.Voxels, a.Leaves, a.LowerNodes, a.UpperNodes = a.Voxels+b.Voxels, a.Leaves+b.Leaves, a.LowerNodes+b.LowerNodes, a.UpperNodes+b.UpperNodes
	a.Bounds, a.Size = a.Bounds.Union(b.Bounds), a.Size+b.Size
	for axis := range 3 {
		a.WorldMin[axis], a.WorldMax[axis] = min(a.WorldMin[axis], b.WorldMin[axis]), max(a.WorldMax[axis], b.WorldMax[axis])
	}
	return a
}

func coordOf(v model.Voxel) grid.Coord { return grid.Coord{X: v[0], Y: v[1], Z: v[2]} }

// judgeOrder checks that g lists exactly these voxels, and finds each at its position.
func judgeOrder(ctx context.Context, e *grid.Engine, g *grid.Grid, want []model.Voxel) error {
	return inspectGrid(ctx, e, g, func(host *grid.Grid, _ []byte) error {
		accessor, err := host.Accessor()
		if err != nil {
			return err
		}
		return errors.Join(judgeAccessor(accessor, want), accessor.Close())
	})
}

func judgeAccessor(accessor *grid.Accessor, want []model.Voxel) error {
	count := 0
	for c, index := range accessor.Voxels() {
		if count == len(want) || c != coordOf(want[count]) || index != count || accessor.Index(c) != count {
			return fmt.Errorf("voxel %d is %v, listed with index %d and found with %d; want %v",
				count, c, index, accessor.Index(c), want[count:min(count+1, len(want))])
		}
		count++
	}
	if count != len(want) {
		return fmt.Errorf("the grid lists %d voxels, want %d", count, len(want))
	}
	return nil
}

// judgeFile checks that g has the transform want, and comes back from a file
// with the same transform and bytes.
func judgeFile(ctx context.Context, e *grid.Engine, g *grid.Grid, want grid.Transform) error {
	return inspectGrid(ctx, e, g, func(host *grid.Grid, buffer []byte) error {
		read, err := throughFile(ctx, host)
		if err != nil {
			return err
		}
		if g.Transform() != want || read[0].Transform() != want {
			err = fmt.Errorf("the transform %v was built as %v and read as %v", want, g.Transform(), read[0].Transform())
		}
		return errors.Join(err, judgeGrid(ctx, e, read[0], buffer), read[0].Close())
	})
}

// throughFile writes a host grid, and reads what the file holds.
func throughFile(ctx context.Context, host *grid.Grid) ([]*grid.Grid, error) {
	var file bytes.Buffer
	if err := nvdb.Write(ctx, &file, host); err != nil {
		return nil, err
	}
	return nvdb.Read(ctx, &file, nvdb.WithResource(alloc.Heap()))
}

// inspectArray calls look on the bytes of an array without gaps, or of a host copy.
func inspectArray(ctx context.Context, e *grid.Engine, a *grid.Array, look func([]byte) error) (err error) {
	if !a.Space().IsHost() {
		if a, err = e.DownloadArray(ctx, a); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, a.Close()) }()
	}
	block, err := a.Block()
	if err != nil {
		return err
	}
	return look(block.Bytes())
}

// judgeArray compares the bytes of an array without gaps with want.
func judgeArray(ctx context.Context, e *grid.Engine, a *grid.Array, want []byte) error {
	return inspectArray(ctx, e, a, func(got []byte) error { return judgeBytes(want, got) })
}

func judgeBytes(want, got []byte) error {
	if bytes.Equal(want, got) {
		return nil
	}
	if len(got) != len(want) {
		return fmt.Errorf("the array has %d bytes, want %d", len(got), len(want))
	}
	at := model.FirstDifference(want, got, 0)
	end := min(at+16, len(want))
	return fmt.Errorf("from byte %d on, the array holds [% x], want [% x]", at, got[at:end], want[at:end])
}

func judgeSpace(got, want alloc.Space) error {
	if got != want {
		return fmt.Errorf("the result is in %v memory, want %v", got, want)
	}
	return nil
}
