package channels

import (
	"context"
	"iter"
	"slices"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

// pollInterval is how many voxels lie between looks at a context.
const pollInterval = 1 << 16

// Carry returns a copy of result, a host grid that an engine made of the inputs, with
// their channels, or nil if none is carried. The notes say which have no meaning there.
func Carry(ctx context.Context, host Host, result *grid.Grid, inputs []Input, rule Rule) (_ *grid.Grid, notes []string, err error) {
	if rule.Relation == Remainder {
		inputs = inputs[:1]
	}
	if rule.Relation != Split && rule.Relation != Joined {
		rule.Factor = grid.Cube(1)
	}
	sources := make([]source, len(inputs))
	for i, input := range inputs {
		sources[i].Input = input
		if sources[i].channels, err = Of(ctx, input.Grid); err != nil {
			return nil, nil, err
		}
	}
	transfers, notes := rule.plan(sources)
	if len(transfers) == 0 {
		return nil, notes, nil
	}
	m := newMemory(host.Resource)
	defer func() { err = backend.First(err, m.FreeAll()) }()
	channels, err := fill(ctx, m, result, sources, transfers, rule.Factor)
	if err != nil {
		return nil, nil, err
	}
	carried, err := attach(ctx, host.Engine, result, channels)
	return carried, notes, err
}

func fill(ctx context.Context, m *backend.Memory, result *grid.Grid, sources []source, transfers []transfer, factor grid.Extent) (channels []Channel, err error) {
	info, err := result.Info(ctx)
	for i := 0; i < len(transfers) && err == nil; i++ {
		err = transfers[i].begin(m, info.Voxels)
		channels = append(channels, transfers[i].to)
	}
	if err != nil {
		return nil, err
	}
	to, err := result.Accessor()
	if err != nil {
		return nil, err
	}
	defer to.Close()
	for _, s := range slices.Backward(sources) { // so that the first copies last
		if err := s.pass(ctx, to, transfers, factor); err != nil {
			return nil, err
		}
	}
	for i := range transfers {
		transfers[i].finish()
	}
	return channels, nil
}

func (t *transfer) begin(m *backend.Memory, voxels int) (err error) {
	if t.to, err = newChannel(m, t.first.ChannelInfo, voxels); err != nil {
		return err
	}
	for filled := copy(t.to.rows, t.first.Row(-1)); filled < len(t.to.rows); {
		filled += copy(t.to.rows[filled:], t.to.rows[:filled])
	}
	if t.method != copied {
		t.sums, err = backend.Zeros[float64](m, voxels*(t.to.Width+1))
	}
	return err
}

func (t *transfer) finish() {
	width := t.to.Width
	for index := range len(t.sums) / (width + 1) {
		sums := t.sums[index*(width+1):]
		divisor := sums[width]
		if divisor == 0 {
			continue
		}
		if t.method == summed {
			divisor = 1
		}
		for column, sum := range sums[:width] {
			t.to.setNumber(t.to.Row(index), column, sum/divisor)
		}
	}
}

// link is a transfer and one source's channel for it.
type link struct {
	*transfer
	from *Channel
}

// pass copies or adds the rows of one source. A copy looks up each voxel of the result
// in the source and a sum the reverse, which is from fine to coarse in both cases.
func (s *source) pass(ctx context.Context, to *grid.Accessor, transfers []transfer, factor grid.Extent) error {
	var copies, sums []link
	for i := range transfers {
		switch l := (link{&transfers[i], s.channel(transfers[i].to.ChannelInfo)}); {
		case l.from == nil:
		case l.method == copied:
			copies = append(copies, l)
		default:
			sums = append(sums, l)
		}
	}
	from, err := s.Grid.Accessor()
	if err != nil {
		return err
	}
	defer from.Close()
	if len(copies) > 0 {
		for target, origin := range matches(ctx, to, from, factor) {
			for _, l := range copies {
				copy(l.to.Row(target), l.from.Row(origin))
			}
		}
	}
	if counts := s.channel(Count); len(sums) > 0 {
		for origin, target := range matches(ctx, from, to, factor) {
			for _, l := range sums {
				l.add(target, origin, counts)
			}
		}
	}
	return ctx.Err()
}

func (l link) add(target, origin int, counts *Channel) {
	weight := 1.0
	if l.weighted {
		weight = counts.Number(counts.Row(origin), 0)
	}
	width, row := l.to.Width, l.from.Row(origin)
	sums := l.sums[target*(width+1):]
	for column := range width {
		sums[column] += float64(weight * l.from.Number(row, column)) // the conversion forbids fusing
	}
	sums[width] += weight
}

// matches yields the index of each voxel of fine, and of the active voxel of coarse
// that holds it, until ctx ends.
func matches(ctx context.Context, fine, coarse *grid.Accessor, factor grid.Extent) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		seen, scales := 0, factor != grid.Cube(1)
		for c, index := range ActiveVoxels(fine) {
			if seen++; seen%pollInterval == 0 && ctx.Err() != nil {
				return
			}
			if scales {
				c = grid.Coord{X: floorDivide(c.X, factor[0]), Y: floorDivide(c.Y, factor[1]), Z: floorDivide(c.Z, factor[2])}
			}
			if index >= 0 && coarse.IsActive(c) && !yield(index, coarse.Index(c)) {
				return
			}
		}
	}
}

func floorDivide(v int32, divisor int) int32 {
	if v < 0 {
		return ^(^v / int32(divisor))
	}
	return v / int32(divisor)
}

// ActiveVoxels yields the voxels of the leaves and then those under active tiles, each
// with its index. A tile's is -1 if it has none.
func ActiveVoxels(a *grid.Accessor) iter.Seq2[grid.Coord, int] {
	return func(yield func(grid.Coord, int) bool) {
		for c, index := range a.Voxels() {
			if !yield(c, index) {
				return
			}
		}
		for tile := range a.Tiles() {
			o, n, index := tile.Origin, tile.Size, a.Index(tile.Origin)
			for i := range n * n * n {
				if !yield(grid.Coord{X: o.X + int32(i/n/n), Y: o.Y + int32(i/n%n), Z: o.Z + int32(i%n)}, index) {
					return
				}
			}
		}
	}
}
