package model

import (
	"encoding/binary"
	"math"
)

// PointEncoding is NanoVDB's name for what a point grid stores of a point.
type PointEncoding string

// pointArrays has the blind array of each encoding.
var pointArrays = map[PointEncoding]struct {
	content              string
	size, semantic, kind uint32
}{
	"PointID": {"uint32_t indices to points", 4, 6, 10},
	"World64": {"Vec3<double> point coordinates in world space", 24, 7, 7},
	"World32": {"Vec3<float> point coordinates in world space", 12, 7, 6},
	"Grid64":  {"Vec3<double> point coordinates in grid space", 24, 8, 7},
	"Grid32":  {"Vec3<float> point coordinates in grid space", 12, 8, 6},
	"Voxel32": {"Vec3<float> point coordinates in voxel space", 12, 9, 6},
	"Voxel16": {"Vec3<uint16_t> point coordinates in voxel space", 6, 9, 25},
	"Voxel8":  {"Vec3<uint8_t> point coordinates in voxel space", 3, 9, 24},
}

// ByVoxel lists the rows in each voxel, leaving out those that are masked or have none.
func (p Points) ByVoxel(m Map) map[Voxel][]int {
	rows := map[Voxel][]int{}
	for i, row := range p.Rows {
		own := Set{}
		if p.Mask == nil || p.Mask[i] != 0 {
			p.activate(own, row, &m)
		}
		for v := range own {
			rows[v] = append(rows[v], i)
		}
	}
	return rows
}

// PointGrid is all that decides the bytes of a PointIndex grid.
type PointGrid struct {
	Points   Points
	Encoding PointEncoding // or "Default"
	Map      Map
	Name     string
	Checksum bool
}

// Bytes returns the grid's NanoVDB buffer, padded to 32 bytes.
func (p PointGrid) Bytes() []byte {
	if p.Encoding == "Default" {
		p.Encoding = map[Kind]PointEncoding{Float32: "World32", Float64: "World64"}[p.Points.Kind]
	}
	rows, voxels := p.Points.ByVoxel(p.Map), Set{}
	for v := range rows {
		voxels.Add(v)
	}
	grid, leaves := Grid{Voxels: voxels, Map: p.Map, Name: p.Name}.withLeavesOf(leafSize + 2*512)
	var elements []byte
	count := uint64(0)
	for _, n := range leaves {
		l := decode[leaf](grid, n.offset)
		l.First = count
		for slot := range int32(512) {
			for _, row := range rows[Leaf{Origin: n.origin}.voxel(slot)] {
				elements, count = p.appendPoint(elements, row), count+1
			}
			binary.LittleEndian.PutUint16(grid[n.offset+leafSize+2*int(slot):], uint16(count-l.First))
		}
		l.Counts = count - l.First
		encode(grid, n.offset, &l)
	}

	array, h := pointArrays[p.Encoding], HeaderOf(grid)
	entry := struct {
		Offset, Count               uint64
		Size, Semantic, Class, Type uint32
		Name                        [256]byte
	}{Offset: 288, Count: count, Size: array.size, Semantic: array.semantic, Class: 2, Type: array.kind}
	copy(entry.Name[:], string(p.Encoding)+": "+array.content)
	if h.Type, h.Class = 23, 5; p.Encoding == "PointID" {
		entry.Class, h.Class = 1, 4
	}
	grid = append(appendEncoded(grid, &entry), elements...)
	grid = append(grid, make([]byte, -len(grid)&31)...)
	h.Size, h.BlindCount, h.ValueCount = uint64(len(grid)), 1, count
	if encode(grid, 0, &h); p.Checksum {
		AddChecksum(grid)
	}
	return grid
}

func appendEncoded(to []byte, part any) []byte {
	start := len(to)
	to = append(to, make([]byte, binary.Size(part))...)
	encode(to, start, part)
	return to
}

func (p *PointGrid) appendPoint(to []byte, row int) []byte {
	world := p.Points.Rows[row]
	if p.Points.Kind == Float32 {
		world = converted[float64](converted[float32](world))
	}
	switch p.Encoding {
	case "PointID":
		return appendEncoded(to, uint32(row))
	case "World64":
		return appendEncoded(to, world)
	case "World32":
		return appendEncoded(to, converted[float32](world))
	case "Grid32":
		return appendEncoded(to, mixedIndex(p.Map.F32, world))
	}
	index := p.Map.F64.ToIndex(world)
	if p.Points.Kind == Float32 {
		index = converted[float64](mixedIndex(p.Map.F64, world))
	}
	within := func(scale, shift float64) (r [3]float64) {
		for axis, u := range index {
			r[axis] = scale * (u - math.Floor(u+0.5) + shift)
		}
		return r
	}
	switch p.Encoding {
	case "Grid64":
		return appendEncoded(to, index)
	case "Voxel32":
		return appendEncoded(to, converted[float32](within(1, math.Copysign(0, -1)))) // adding -0 changes nothing
	case "Voxel16":
		return appendEncoded(to, converted[uint16](within(65535, 0.5)))
	default:
		return appendEncoded(to, converted[uint8](within(255, 0.5)))
	}
}

// mixedIndex is ToIndex with the difference and the result rounded to float32.
func mixedIndex[T float32 | float64](a Affine[T], world [3]float64) [3]float32 {
	for axis := range world {
		world[axis] -= float64(a.Translation[axis])
	}
	a.Translation = [3]T{}
	return converted[float32](a.ToIndex(converted[T](converted[float32](world))))
}

func converted[To uint8 | uint16 | float32 | float64, From float32 | float64](v [3]From) [3]To {
	return [3]To{To(v[0]), To(v[1]), To(v[2])}
}
