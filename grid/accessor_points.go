package grid

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/internal/layout"
)

// pointArray is the first blind array of a point grid.
type pointArray struct {
	encoding PointEncoding
	elements []byte // which other writers need not align
	size     int
	m        *layout.Map
}

// PointRange returns which points lie in a voxel: elements [from, to) of the first
// array of [Grid.BlindData]. It also reads the older form of point grid, of type
// UInt32. Any other grid has no points.
func (a *Accessor) PointRange(c Coord) (from, to int) {
	if !a.isOpen() {
		return 0, 0
	}
	return a.tree.Points(c.layout())
}

// PointEncoding returns what the grid stores for each point, or an error if it is no point grid.
func (a *Accessor) PointEncoding() (PointEncoding, error) {
	points, err := a.pointArray()
	return points.encoding, err
}

// AppendPointIDs appends the input row of each point in a voxel to dst. The
// encoding must be PointID.
func (a *Accessor) AppendPointIDs(dst []uint32, c Coord) ([]uint32, error) {
	points, err := a.pointArray()
	if err != nil {
		return dst, err
	}
	if points.encoding != PointID {
		return dst, fmt.Errorf("the grid stores positions (%v), not ids; call AppendPoints, or build it with grid.PointID", points.encoding)
	}
	for i, end := a.PointRange(c); i < end; i++ {
		dst = append(dst, binary.LittleEndian.Uint32(points.elements[i*points.size:]))
	}
	return dst, nil
}

// AppendPoints appends the world position of each point in a voxel to dst. The
// encoding must not be PointID.
//
// A float32 point is binned in float32, but its offset is worked out in float64.
// So with the three PointVoxel encodings, one on a face may come back a voxel away.
func (a *Accessor) AppendPoints(dst []Vec3, c Coord) ([]Vec3, error) {
	points, err := a.pointArray()
	if err != nil {
		return dst, err
	}
	if points.encoding == PointID {
		return dst, errors.New("the grid stores ids, not positions; call AppendPointIDs, or build it with another encoding")
	}
	for i, end := a.PointRange(c); i < end; i++ {
		dst = append(dst, points.position(i, c.layout()))
	}
	return dst, nil
}

func (p *pointArray) position(i int, voxel layout.Coord) (v Vec3) {
	semantic, element := pointFormats[p.encoding].semantic, p.elements[i*p.size:]
	for axis := range v {
		switch p.encoding {
		case PointWorld64, PointGrid64:
			v[axis] = numberAt(element, axis, Float64)
		case PointVoxel16:
			v[axis] = float64(binary.LittleEndian.Uint16(element[2*axis:]))/math.MaxUint16 - 0.5
		case PointVoxel8:
			v[axis] = float64(element[axis])/math.MaxUint8 - 0.5
		default:
			v[axis] = float64(math.Float32frombits(binary.LittleEndian.Uint32(element[4*axis:])))
		}
		if semantic == semanticVoxels {
			v[axis] += float64(voxel[axis])
		}
	}
	if semantic == semanticWorld {
		return v
	}
	return p.m.ToWorld(v)
}

func (a *Accessor) pointArray() (pointArray, error) {
	if !a.isOpen() {
		return pointArray{}, a.Err()
	}
	if a.points != nil {
		return *a.points, nil
	}
	buffer := a.storage.block.Bytes()
	header := layout.At[layout.Header](buffer, 0)
	if !layout.HasPoints(buffer) {
		return pointArray{}, fmt.Errorf("the grid, of type %s, holds no points; build one that does with Engine.BuildPointGrid", layout.TypeName(header.Type))
	}
	stored := layout.BlindArrays(buffer)[0]
	for encoding := PointID; int(encoding) < len(pointFormats); encoding++ {
		known, _, _ := encoding.describe(0)
		if known.Type == stored.Type && known.ElementSize == stored.ElementSize && known.Semantic == meaningOf(stored) {
			a.points = &pointArray{encoding, stored.Bytes(buffer), stored.ElementSize, &header.Map}
			return *a.points, nil
		}
	}
	return pointArray{}, fmt.Errorf("the grid's points are of type %s and semantic %d, which is no known encoding; "+
		"read them with PointRange and Grid.BlindData: %w", layout.TypeName(stored.Type), stored.Semantic, errors.ErrUnsupported)
}

// meaningOf returns the semantic that today's NanoVDB would give an array of points.
func meaningOf(stored layout.BlindArray) uint32 {
	switch {
	case stored.Class == blindIndexes:
		return semanticID
	case stored.Semantic == semanticPosition:
		return semanticVoxels // as OpenVDB keeps positions
	}
	return stored.Semantic
}
