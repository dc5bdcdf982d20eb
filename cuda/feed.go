package cuda

import (
	"sort"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/binning.cuh.

const tileRows = 1024

type span struct{ firstRow, firstTile int }

type pointsArgs struct {
	xyz, mask                    uintptr
	stride, maskStride           int
	firstRow, firstTile, endTile int
	spans, headers, status       uintptr
	grids                        uint32

	skipNonFinite, skipOutOfRange, allDiagonal, _ bool
}

func (p *pointsArgs) work() work { return blocks(p.endTile - p.firstTile) }

// feed brings points before kernels: device arrays in place, and host arrays a
// chunk at a time.
type feed struct {
	points backend.Points
	spans  []span
	args   pointsArgs
	// chunk still holds all the points if it is not null between passes.
	chunk alloc.Block
}

func newFeed(points backend.Points, offsets []int, headers []layout.Header) *feed {
	f := &feed{points: points, spans: make([]span, len(offsets))}
	tiles := 0
	for i, row := range offsets {
		if i > 0 {
			tiles += roundUp(row-offsets[i-1], tileRows) / tileRows
		}
		f.spans[i] = span{row, tiles}
	}
	f.args = pointsArgs{
		xyz: points.XYZ.Device, stride: points.XYZ.Stride, endTile: tiles, grids: uint32(len(headers)),
		skipNonFinite: points.SkipNonFinite, skipOutOfRange: points.SkipOutOfRange, allDiagonal: true,
	}
	if points.Mask.Rows > 0 {
		f.args.mask, f.args.maskStride = points.Mask.Device, points.Mask.Stride
	}
	for i := range headers {
		m := &headers[i].Map
		f.args.allDiagonal = f.args.allDiagonal && m.F32.IsDiagonal() && m.F64.IsDiagonal()
	}
	return f
}

// bind says where the headers, followed by the spans, and the status lie.
func (f *feed) bind(headers, status uintptr) {
	f.args.headers, f.args.status = headers, status
	f.args.spans = headers + uintptr(int(f.args.grids)*layout.HeaderSize)
}

// pass calls use until all points have been before it once.
func (f *feed) pass(j *job, use func(pointsArgs)) (err error) {
	if f.points.XYZ.Host == nil || f.args.endTile == 0 || !f.chunk.IsNull() {
		use(f.args)
		return j.err
	}
	rowSize, hasMask := f.points.XYZ.RowSize(), f.points.Mask.Rows > 0
	step := max(1, min(stagingSlotSize, j.Room()/4)/(tileRows*rowSize))
	rows := min(step*tileRows, f.points.XYZ.Rows)
	args := f.args
	var p parts
	args.stride = f.points.XYZ.Width
	p.add(&args.xyz, rows*rowSize)
	if hasMask {
		args.maskStride = 1
		p.add(&args.mask, rows)
	}
	chunk, err := p.allocate(j.Memory)
	for tile := 0; tile < f.args.endTile && err == nil; tile += step {
		args.firstTile, args.endTile = tile, min(tile+step, f.args.endTile)
		args.firstRow = f.rowOf(args.firstTile)
		points := f.points.Slice(args.firstRow, f.rowOf(args.endTile))
		if err = j.upload(args.xyz, points.XYZ); err == nil && hasMask {
			err = j.upload(args.mask, points.Mask)
		}
		if err == nil {
			use(args)
		}
	}
	// Under a budget, the result has the first claim on the room.
	if step >= f.args.endTile && j.Budget == 0 {
		f.args, f.chunk = args, chunk
	} else {
		j.Release(chunk)
	}
	return backend.First(err, j.err)
}

// rowOf returns the first row of a tile, or the end of the rows.
func (f *feed) rowOf(tile int) int {
	s := f.spans[sort.Search(len(f.spans), func(i int) bool { return f.spans[i].firstTile > tile })-1]
	return s.firstRow + (tile-s.firstTile)*tileRows
}
