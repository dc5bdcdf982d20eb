package grid_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
)

func buildMembers(t *testing.T, e *grid.Engine, options ...grid.BuildOption) (members []*grid.Grid) {
	for i, transform := range batchTransforms {
		rows := grid.Coords(someVoxels).Slice(batchOffsets[i], batchOffsets[i+1])
		members = append(members, must(e.FromVoxels(t.Context(), rows, transform, options...))(t))
	}
	return members
}

func TestABatchDescribesItsMembers(t *testing.T) {
	e, _ := newEngine(t)
	ctx, batch := t.Context(), buildBatch(t, e, grid.WithName("scan"))
	if batch.Len() != 3 || batch.Name() != "scan" || batch.Transform() != unit || !slices.Equal(batch.Transforms(), batchTransforms) {
		t.Errorf("the batch %q has %d members", batch.Name(), batch.Len())
	}
	offset := 0
	for i, member := range buildMembers(t, e) {
		infos, want := must(batch.Infos(ctx))(t), must(member.Info(ctx))(t)
		if want.Offset = offset; infos[i] != want {
			t.Errorf("member %d has %+v, want %+v", i, infos[i], want)
		}
		offset += member.Size()
		clear(infos) // they are the caller's
	}
	want := grid.Info{
		Type: "OnIndex", Class: "IndexGrid", Scalar: grid.Uint64, Width: 1, Voxels: 4, Leaves: 3, LowerNodes: 2, UpperNodes: 2, Size: batch.Size(),
		Bounds: grid.Box{Min: grid.Coord{X: -1}, Max: grid.Coord{X: 1, Z: 8}}, WorldMin: grid.Vec3{-1, 0, 0}, WorldMax: grid.Vec3{8, 4, 36},
	}
	if got := must(batch.Info(ctx))(t); got != want {
		t.Errorf("the batch has %+v, want %+v", got, want)
	}
}

func TestMembersComeBackAsIfBuiltAlone(t *testing.T) {
	e, _ := newEngine(t)
	for _, option := range []grid.BuildOption{grid.WithName("plain"), grid.WithChecksum()} {
		ctx, batch := t.Context(), buildBatch(t, e, option)
		var file bytes.Buffer
		require(t, nvdb.Write(ctx, &file, batch))
		read, borrowed := must(nvdb.Read(ctx, &file))(t), must(grid.Borrow(ctx, bytesOf(t, batch)))(t)
		if len(read) != 3 || borrowed.Len() != 3 {
			t.Fatalf("%d grids were read and %d borrowed, want 3", len(read), borrowed.Len())
		}
		for i, want := range buildMembers(t, e, option) {
			wantSameBytes(t, must(read[i], nil)(t), want)
			for _, source := range []*grid.Grid{batch, borrowed, must(e.Download(ctx, batch))(t)} {
				wantSameBytes(t, must(e.Member(ctx, source, i))(t), want)
			}
		}
	}
}

func TestStackedMembersKeepTheirNamesAndTransforms(t *testing.T) {
	e, _ := newEngine(t)
	ctx, last := t.Context(), must(e.FromVoxels(t.Context(), grid.Coords(someVoxels), grid.Uniform(4), grid.WithName("last")))(t)
	wantSameBytes(t, must(e.Stack(ctx, buildMembers(t, e)...))(t), buildBatch(t, e))
	coarse := must(e.Coarsen(ctx, must(e.Stack(ctx, buildBatch(t, e), last))(t), grid.Cube(2)))(t)
	wantSameBytes(t, must(e.Member(ctx, coarse, 3))(t), must(e.Coarsen(ctx, last, grid.Cube(2)))(t))
}

func TestBorrowingADamagedBatchNamesTheMember(t *testing.T) {
	e, _ := newEngine(t)
	ctx, batch := t.Context(), buildBatch(t, e)
	buffer, first := bytesOf(t, batch), must(batch.Infos(ctx))(t)[0].Size
	wantIs(t, errorOf(grid.Borrow(ctx, buffer[:len(buffer)-1])), grid.ErrInvalidGrid, "grid 2 of the buffer's 3", "truncated", "borrowed alone")
	wantIs(t, errorOf(grid.Borrow(ctx, aligned(t, slices.Repeat(buffer[:first], 3)))), grid.ErrInvalidGrid, "numbered 0 of 3")
	for _, part := range [][]byte{buffer[:first], buffer[first:]} {
		if members := must(grid.Borrow(ctx, part))(t).Len(); members != 1 {
			t.Errorf("part of a batch gave %d members, want 1", members)
		}
	}
}

func TestAlikeBatchesDoNotMixUpNamesOrTransforms(t *testing.T) {
	e, _ := newEngine(t)
	for i := range 60 {
		name, transform, members := []string{"a", "b"}[i%2], grid.Uniform(float64(1+i%3)), 2+i%5
		batch := must(e.FromVoxelBatch(t.Context(), grid.Coords(nil), make([]int, members+1), []grid.Transform{transform}, grid.WithName(name)))(t)
		last := must(e.Member(t.Context(), must(e.ConvGrid(t.Context(), batch, one, grid.Cube(2)))(t), members-1))(t)
		if batch.Len() != members || last.Name() != name || last.Transform() != grid.Uniform(2*transform.VoxelSize()[0]) {
			t.Fatalf("batch %d has %d members, of which the last became %q of size %v", i, batch.Len(), last.Name(), last.Transform().VoxelSize())
		}
	}
}
