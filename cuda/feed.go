package cuda

import (
	"slices"
	"sort"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/round"
)

// The host side of csrc/binning.cuh.

const tileRows = 1024

type span struct{ firstRow, firstTile int }

type pointsArgs struct {
	xyz, mask                    uintptr
	stride, maskStride           int
	firstRow, firstTile, endTile int
	spans, maps, status          uintptr
	grids                        uint32

	skipNonFinite, skipOutOfRange, allDiagonal, nearestEight bool

	isSampled uint64
}

func (p *pointsArgs) work() work { return blocks(p.endTile - p.firstTile) }

// feed brings points before kernels: device arrays in place, and host arrays a
// chunk at a time.
type feed struct {
	points backend.Points
	spans  []span
	maps   []layout.Map
	args   pointsArgs
	// chunk still holds all the points if it is not null between passes.
	chunk alloc.Block
}

func newFeed(points backend.Points, offsets []int, headers []layout.Header) *feed {
	f := &feed{points: points, spans: make([]span, len(offsets)), maps: points.Maps}
	tiles := 0
	for i, row := range offsets {
		if i > 0 {
			tiles += round.Up(row-offsets[i-1], tileRows) / tileRows
		}
		f.spans[i] = span{row, tiles}
	}
	f.args = pointsArgs{
		xyz: points.XYZ.Device, stride: points.XYZ.Stride, endTile: tiles, grids: uint32(len(offsets) - 1),
		skipNonFinite: points.SkipNonFinite, skipOutOfRange: points.SkipOutOfRange, allDiagonal: true,
		nearestEight: points.Footprint == backend.NearestEight,
	}
	if points.Mask.Rows > 0 {
		f.args.mask, f.args.maskStride = points.Mask.Device, points.Mask.Stride
	}
	if f.maps == nil {
		f.maps = make([]layout.Map, len(headers))
		for i := range headers {
			f.maps[i] = headers[i].Map
		}
	}
	for i := range f.maps {
		f.args.allDiagonal = f.args.allDiagonal && f.maps[i].F32.IsDiagonal() && f.maps[i].F64.IsDiagonal()
	}
	return f
}

// parameters returns what the kernels read beside the points.
func (f *feed) parameters() []byte { return slices.Concat(bytesOf(f.spans...), bytesOf(f.maps...)) }

// bind says where the parameters and the status lie.
func (f *feed) bind(parameters, status uintptr) {
	f.args.spans, f.args.maps, f.args.status = parameters, parameters+uintptr(len(bytesOf(f.spans...))), status
}

// leavesPerPoint returns the most leaves that a point can add.
func leavesPerPoint(points backend.Points) int {
	if points.Footprint == backend.NearestEight {
		return 8
	}
	return 1
}

// pass calls use until all points have been before it once.
func (f *feed) pass(j *job, use func(pointsArgs) error) error {
	if f.points.XYZ.Host == nil || f.args.endTile == 0 || !f.chunk.IsNull() {
		return use(f.args)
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
			err = use(args)
		}
	}
	// Under a budget, the result has the first claim on the room.
	if step >= f.args.endTile && j.Budget == 0 {
		f.args, f.chunk = args, chunk
	} else {
		j.Release(chunk)
	}
	return err
}

// rowOf returns the first row of a tile, or the end of the rows.
func (f *feed) rowOf(tile int) int {
	s := f.spans[sort.Search(len(f.spans), func(i int) bool { return f.spans[i].firstTile > tile })-1]
	return s.firstRow + (tile-s.firstTile)*tileRows
}
