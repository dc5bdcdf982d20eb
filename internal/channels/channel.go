// Package channels makes the channels of the command's grids from points, and
// carries them from grid to grid. It works on the host and adds up in a fixed
// order, so that every backend gives the same bytes.
package channels

import (
	"context"
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The channels that come from points.
var (
	Count     = grid.ChannelInfo{Name: "count", Scalar: grid.Uint32, Width: 1}
	Intensity = grid.ChannelInfo{Name: "intensity", Scalar: grid.Float32, Width: 1}
	Color     = grid.ChannelInfo{Name: "color", Scalar: grid.Uint8, Width: 3}
)

// Host is an engine that works on the host, and its memory.
type Host struct {
	Engine   *grid.Engine
	Resource alloc.Resource
	// Trim gives idle memory back to the system, before work that needs other sizes.
	Trim func() error
}

// Channel is the rows of a channel, where they lie.
type Channel struct {
	grid.ChannelInfo
	// rows starts with the background.
	rows []byte
	// size is that of a number.
	size int
}

// Of returns the channels of a host grid. They hold while it is open.
func Of(ctx context.Context, g *grid.Grid) ([]Channel, error) {
	infos, infosErr := g.Channels(ctx)
	block, err := g.Block()
	if err = backend.First(infosErr, err); err != nil || len(infos) == 0 {
		return nil, err
	}
	var channels []Channel
	for _, array := range layout.BlindArrays(block.Bytes()) {
		if array.Class == layout.BlindClassChannel {
			info := infos[len(channels)]
			channels = append(channels, Channel{info, array.Bytes(block.Bytes()), info.Scalar.Size()})
		}
	}
	return channels, nil
}

// Row returns the bytes for an index, or for -1 those of the background.
func (c *Channel) Row(index int) []byte {
	size := c.Width * c.size
	return c.rows[(index+1)*size:][:size]
}

// IsFloat reports whether the channel's numbers have fractions.
func (c *Channel) IsFloat() bool { return c.Scalar == grid.Float32 || c.Scalar == grid.Float64 }

var little = binary.LittleEndian

// Number returns one number of a row.
func (c *Channel) Number(row []byte, column int) float64 {
	switch b := row[column*c.size:]; c.Scalar {
	case grid.Int8:
		return float64(int8(b[0]))
	case grid.Int16:
		return float64(int16(little.Uint16(b)))
	case grid.Uint16:
		return float64(little.Uint16(b))
	case grid.Int32:
		return float64(int32(little.Uint32(b)))
	case grid.Uint32:
		return float64(little.Uint32(b))
	case grid.Int64:
		return float64(int64(little.Uint64(b)))
	case grid.Uint64:
		return float64(little.Uint64(b))
	case grid.Float32:
		return float64(math.Float32frombits(little.Uint32(b)))
	case grid.Float64:
		return math.Float64frombits(little.Uint64(b))
	default:
		return float64(b[0])
	}
}

// setNumber stores a sum or a mean in a channel of floats, or like Count or Color.
func (c *Channel) setNumber(row []byte, column int, v float64) {
	switch b := row[column*c.size:]; c.Scalar {
	case grid.Uint8:
		b[0] = uint8(v + 0.5)
	case grid.Uint32:
		little.PutUint32(b, uint32(min(v, math.MaxUint32)))
	case grid.Float32:
		little.PutUint32(b, math.Float32bits(float32(v)))
	default:
		little.PutUint64(b, math.Float64bits(v))
	}
}

func newMemory(r alloc.Resource) *backend.Memory { return &backend.Memory{Resource: r, Op: "channels"} }

func newChannel(m *backend.Memory, info grid.ChannelInfo, voxels int) (c Channel, err error) {
	c.ChannelInfo, c.size = info, info.Scalar.Size()
	c.rows, err = backend.Zeros[byte](m, (1+voxels)*info.Width*c.size)
	return c, err
}

// attach returns a copy of g that carries one or more channels from newChannel.
func attach(ctx context.Context, engine *grid.Engine, g *grid.Grid, channels []Channel) (*grid.Grid, error) {
	var result *grid.Grid
	for _, c := range channels {
		shape := grid.Shape{Scalar: c.Scalar, Rows: len(c.rows) / len(c.Row(-1)), Width: c.Width}
		rows, err := grid.BorrowArray(alloc.Host(), alloc.Block{Host: unsafe.Pointer(&c.rows[0]), Size: len(c.rows)}, shape)
		if err == nil {
			g, err = engine.AddChannel(ctx, g, c.Name, rows.Slice(1, shape.Rows), grid.WithBackground(rows.Slice(0, 1)))
		}
		if err = backend.First(err, result.Close()); err != nil {
			return nil, err
		}
		result = g
	}
	return result, nil
}
