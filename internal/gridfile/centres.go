package gridfile

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/voxtree/voxtree/grid"
)

// MaxTileVoxels is the most voxels under active tiles that WriteCentres lists.
// One root tile has 64 times as many, and would make a file of terabytes.
const MaxTileVoxels = 1 << 30

// ListExtensions are those of the files that list voxel centres.
var ListExtensions = []string{".ply", ".csv", ".npy"}

// WriteCentres lists the active voxels of a host grid, in the format for path:
// those of the leaves in the order of their indexes, then those under tiles.
// Each is three float64 in world units, or with index three int32.
func WriteCentres(ctx context.Context, w io.Writer, path string, g *grid.Grid, index bool) error {
	const batchSize = 1 << 18
	info, err := g.Info(ctx)
	if err != nil {
		return err
	}
	if info.TileVoxels > MaxTileVoxels {
		return fmt.Errorf("the grid has %d voxels under active tiles, and a list takes at most %d of those; write a file of grids instead", info.TileVoxels, MaxTileVoxels)
	}
	accessor, err := g.Accessor()
	if err != nil {
		return err
	}
	defer accessor.Close()
	extension, transform := Extension(path), g.Transform()
	batch, appendRow := []byte(listHeader(extension, info.Voxels, index)), appendBinaryRow
	if extension == ".csv" {
		appendRow = appendTextRow
	}
	for c := range activeVoxels(accessor) {
		row := grid.Vec3{float64(c.X), float64(c.Y), float64(c.Z)}
		if !index {
			row = transform.ToWorld(row)
		}
		if batch = appendRow(batch, row, index); len(batch) < batchSize {
			continue
		}
		if _, err := w.Write(batch); err != nil {
			return err
		}
		if batch = batch[:0]; ctx.Err() != nil {
			return ctx.Err()
		}
	}
	_, err = w.Write(batch)
	return err
}

func activeVoxels(a *grid.Accessor) iter.Seq[grid.Coord] {
	return func(yield func(grid.Coord) bool) {
		for c := range a.Voxels() {
			if !yield(c) {
				return
			}
		}
		for tile := range a.Tiles() {
			o, n := tile.Origin, tile.Size
			for i := range n * n * n {
				if !yield(grid.Coord{X: o.X + int32(i/n/n), Y: o.Y + int32(i/n%n), Z: o.Z + int32(i%n)}) {
					return
				}
			}
		}
	}
}

func listHeader(extension string, rows int, index bool) string {
	plyType, npyType := "double", "<f8"
	if index {
		plyType, npyType = "int", "<i4"
	}
	switch extension {
	case ".ply":
		return fmt.Sprintf("ply\nformat binary_little_endian 1.0\nelement vertex %d\n"+
			"property %[2]s x\nproperty %[2]s y\nproperty %[2]s z\nend_header\n", rows, plyType)
	case ".npy":
		// The dictionary is padded so that the rows start at byte 128.
		const start, length = "\x93NUMPY\x01\x00\x76\x00", 0x76
		dictionary := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d, 3), }", npyType, rows)
		return start + dictionary + strings.Repeat(" ", length-1-len(dictionary)) + "\n"
	default:
		return "x,y,z\n"
	}
}

func appendBinaryRow(dst []byte, row grid.Vec3, whole bool) []byte {
	for _, v := range row {
		if whole {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(int32(v)))
		} else {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(v))
		}
	}
	return dst
}

func appendTextRow(dst []byte, row grid.Vec3, whole bool) []byte {
	for axis, v := range row {
		switch size := math.Abs(v); {
		case whole:
			dst = strconv.AppendInt(dst, int64(v), 10)
		case size > 1e-5 && size < 1e21:
			dst = strconv.AppendFloat(dst, v, 'f', -1, 64)
		default:
			dst = strconv.AppendFloat(dst, v, 'g', -1, 64)
		}
		dst = append(dst, ",,\n"[axis])
	}
	return dst
}
