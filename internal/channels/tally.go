package channels

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/voxtree/voxtree/format/geometry"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/parallel"
)

// tables is how many parts the voxels are split into. Each is filled by one thread
// at a time, in the order of the points.
const tables = 16

// homeShift makes cubes of 32³ voxels share a table, so that a scan stays in one for a while.
const homeShift = 5

// Tally adds up the attributes of each voxel's points, which it sees once. It must be closed.
type Tally struct {
	host    Host
	threads int
	// A point is binned by its distance from origin, times scale.
	origin, scale grid.Vec3
	wanted        []grid.ChannelInfo
	format        rowFormat
	tables        [tables]table
	// overflow has, for each table, what the fullest voxels' rows were emptied into.
	overflow [tables]map[layout.Coord]totals

	// These are the voxel of each point of a chunk, and its table or none.
	voxels []layout.Coord
	homes  []uint8
}

const none = math.MaxUint8

// NewTally returns a Tally of some of Count, Intensity and Color. The grid's
// transform is t, whose axes must be the world's.
func NewTally(host Host, threads int, t grid.Transform, wanted []grid.ChannelInfo) *Tally {
	inverse := t.InverseMatrix()
	tally := &Tally{host: host, threads: threads, wanted: wanted, origin: t.Origin(), scale: grid.Vec3{inverse[0][0], inverse[1][1], inverse[2][2]}}
	f := &tally.format
	f.width = 1
	if slices.Contains(wanted, Intensity) {
		f.intensity, f.width = f.width, f.width+2
	}
	if slices.Contains(wanted, Color) {
		f.color, f.width = f.width, f.width+3
	}
	for i := range tally.tables {
		tally.tables[i] = table{width: f.width, slotMemory: newMemory(host.Resource), slabMemory: newMemory(host.Resource)}
		tally.overflow[i] = map[layout.Coord]totals{}
	}
	return tally
}

// Needs returns the attributes that a chunk must have.
func (t *Tally) Needs() (needs geometry.Attributes) {
	if t.format.intensity > 0 {
		needs |= geometry.Intensity
	}
	if t.format.color > 0 {
		needs |= geometry.Color
	}
	return needs
}

// Add counts the points of a chunk that have a voxel and, unless keep is nil, a true flag there.
func (t *Tally) Add(ctx context.Context, c geometry.Chunk, keep []bool) error {
	points := c.Len()
	t.voxels, t.homes = slices.Grow(t.voxels[:0], points)[:points], slices.Grow(t.homes[:0], points)[:points]
	const leastShare = 1 << 12
	workers := min(t.threads, tables, points/leastShare+1)
	err := parallel.Each(ctx, workers, workers, func(_, part int) error {
		t.bin(c.XYZ, keep, part*points/workers, (part+1)*points/workers)
		return nil
	})
	if err != nil {
		return err
	}
	return parallel.Each(ctx, workers, workers, func(_, part int) error {
		return t.addTo(uint8(part*tables/workers), uint8((part+1)*tables/workers), c)
	})
}

// bin finds the voxels and the tables of some points, as [grid.Transform.Voxel] would.
func (t *Tally) bin(xyz []float64, keep []bool, from, to int) {
	for i := from; i < to; i++ {
		// The conversions forbid fusing.
		p := xyz[3*i:][:3]
		x := math.Floor(float64((p[0]-t.origin[0])*t.scale[0]) + 0.5)
		y := math.Floor(float64((p[1]-t.origin[1])*t.scale[1]) + 0.5)
		z := math.Floor(float64((p[2]-t.origin[2])*t.scale[2]) + 0.5)
		if inside := min(x, y, z) >= math.MinInt32 && max(x, y, z) <= math.MaxInt32; !inside || keep != nil && !keep[i] {
			t.homes[i] = none
			continue
		}
		voxel := &t.voxels[i]
		voxel[0], voxel[1], voxel[2] = int32(x), int32(y), int32(z)
		t.homes[i] = uint8(hash(voxel[0]>>homeShift, voxel[1]>>homeShift, voxel[2]>>homeShift) >> 24 % tables)
	}
}

// addTo adds the points of the tables from first up to end.
func (t *Tally) addTo(first, end uint8, c geometry.Chunk) error {
	for i, home := range t.homes {
		if home < first || home >= end {
			continue
		}
		row, err := t.tables[home].row(t.voxels[i][0], t.voxels[i][1], t.voxels[i][2])
		if err != nil {
			return err
		}
		if t.format.add(row, &c, i) {
			sums := t.overflow[home][t.voxels[i]]
			sums.include(&t.format, row)
			t.overflow[home][t.voxels[i]] = sums
			clear(row)
		}
	}
	return nil
}

// Attach returns a copy of g, a host grid of the same points, with the channels.
// It empties the Tally.
func (t *Tally) Attach(ctx context.Context, g *grid.Grid) (_ *grid.Grid, err error) {
	info, err := g.Info(ctx)
	if err != nil {
		return nil, err
	}
	m := newMemory(t.host.Resource)
	defer func() { err = backend.First(err, m.FreeAll()) }()
	channels := make([]Channel, len(t.wanted))
	for i, wanted := range t.wanted {
		if channels[i], err = newChannel(m, wanted, info.Voxels); err != nil {
			return nil, err
		}
	}
	err = parallel.Each(ctx, min(t.threads, tables), tables, func(_, i int) error {
		return backend.First(t.average(ctx, i, g, channels), t.tables[i].free())
	})
	if err = backend.First(err, t.host.Trim()); err != nil {
		return nil, err
	}
	return attach(ctx, t.host.Engine, g, channels)
}

// average writes the rows of one table's voxels.
func (t *Tally) average(ctx context.Context, home int, g *grid.Grid, channels []Channel) error {
	accessor, err := g.Accessor()
	if err != nil {
		return err
	}
	defer accessor.Close()
	from, overflow := &t.tables[home], t.overflow[home]
	for i := range from.leafCount {
		if i%slabLeaves == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		l := from.leaf(i)
		rows := from.rows(l.block, int(l.voxels))
		for slot := range layout.SetSlots(l.mask[:]) {
			voxel := layout.VoxelAt(l.origin, slot)
			index := accessor.Index(grid.Coord{X: voxel[0], Y: voxel[1], Z: voxel[2]})
			if index < 0 {
				return errors.New("the attributes are of other points than the grid")
			}
			sums := overflow[voxel]
			sums.include(&t.format, rows)
			for j := range channels {
				sums.store(&channels[j], index)
			}
			rows = rows[from.width:]
		}
	}
	return nil
}

// Close frees the sums.
func (t *Tally) Close() (err error) {
	for i := range t.tables {
		err = backend.First(err, t.tables[i].free())
	}
	return err
}
