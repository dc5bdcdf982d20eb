package grid_test

import (
	"errors"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
)

func TestASliceSharesItsArray(t *testing.T) {
	e, stats := newEngine(t)
	ctx, g := t.Context(), build(t, e, someVoxels)
	// A NanoVDB kernel indexes from 1, and reads row 0 for the background.
	table := must(e.UploadArray(ctx, grid.Rows([]int16{-1, 0, 0, 0, 0}, 1)))(t)
	view := table.Slice(1, 5)
	if must(e.Inject(ctx, g, g, grid.Rows([]int16{5, 6, 7, 8}, 1), grid.Into(view)))(t) != view {
		t.Error("the result is not the array given to Into")
	}
	require(t, view.Close())
	wantValues[int16](t, table, -1, 5, 6, 7, 8)
	wantValues[int16](t, view.Slice(1, 3), 6, 7)
	wantValues[int16](t, view.Slice(4, 4))
	if block := must(view.Block())(t); block.Address() != must(table.Block())(t).Address()+2 || block.Size != 8 {
		t.Errorf("the view has the block %+v", block)
	}
	require(t, table.Close())
	wantLive(t, stats, 1)
	wantClosed(t, "the array", errorOf(view.Block()), errorOf(grid.Values[int16](view)))
}

func TestIntoMayBeAnotherColumnOfTheInput(t *testing.T) {
	e, _ := newEngine(t)
	ctx, g := t.Context(), build(t, e, someVoxels)
	table := grid.Rows([]int32{1, 0, 0, 2, 0, 0, 3, 0, 0, 4, 0, 0, 9, 9, 9}, 3)
	columns := func(first, width int) *grid.Array {
		block := must(must(grid.BorrowArray(alloc.Host(), must(table.Block())(t), grid.Shape{Scalar: grid.Int32, Rows: 15, Width: 1}))(t).Slice(first, 15).Block())(t)
		return must(grid.BorrowArray(alloc.Host(), block, grid.Shape{Scalar: grid.Int32, Rows: 4, Width: width, Stride: 3}))(t)
	}
	must(e.Inject(ctx, g, g, columns(0, 1), grid.Into(columns(2, 1))))(t)
	wantValues[int32](t, table, 1, 0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 9, 9, 9)
	for _, first := range []int{1, 2, 3} {
		wantError(t, errorOf(e.Inject(ctx, g, g, columns(first, 2), grid.Into(columns(0, 2)))), "shares memory")
	}
}

func TestAWriteIsOrderedBetweenReadersOnOtherStreams(t *testing.T) {
	for _, writesAtHome := range []bool{true, false} {
		r, ctx := newRig(t), t.Context()
		writer, reader := r.engine.On(r.second), r.engine.On(r.third)
		if writesAtHome {
			writer = r.engine
		}
		g, array := build(t, writer, []grid.Coord{{X: 7}}), must(r.engine.UploadArray(ctx, grid.Rows([]int32{1, 2, 3}, 3)))(t)
		must(g.Info(ctx))(t) // so that the query does not wait
		copies := func() []*grid.Array {
			return []*grid.Array{must(reader.UploadArray(ctx, array))(t), must(r.engine.UploadArray(ctx, array))(t)}
		}
		earlier := copies()
		must(writer.ListVoxels(ctx, g, grid.Into(array)))(t)
		for _, later := range copies() {
			wantValues[int32](t, must(reader.DownloadArray(ctx, later))(t), 7, 0, 0)
		}
		for _, copied := range earlier {
			wantValues[int32](t, must(reader.DownloadArray(ctx, copied))(t), 1, 2, 3)
		}

		// The write must wait for a reader that nothing else has waited for.
		pending := copies()
		must(writer.ListVoxels(ctx, build(t, writer, []grid.Coord{{Y: 8}}), grid.Into(array)))(t)
		require(t, writer.Synchronize(ctx))
		for _, copied := range pending {
			wantValues[int32](t, must(reader.DownloadArray(ctx, copied))(t), 7, 0, 0)
		}
	}
}

func TestAStreamNamedByUseOnSeesALaterWrite(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	g, array := build(t, r.engine, []grid.Coord{{X: 7}}), must(r.engine.UploadArray(ctx, grid.Rows(make([]int32, 3), 3)))(t)
	require(t, array.UseOn(r.third))
	must(r.engine.On(r.second).ListVoxels(ctx, g, grid.Into(array)))(t)
	block, seen := must(array.Block())(t), byte(0)
	r.third.Enqueue(func() { seen = r.device.Bytes(block)[0] })
	require(t, errors.Join(r.third.Synchronize(), array.Close()))
	if seen != 7 {
		t.Errorf("the caller's work saw %d, want 7", seen)
	}
}
