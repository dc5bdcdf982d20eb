package grid

import "github.com/voxtree/voxtree/internal/layout"

// Coord is the position of a voxel in index space.
type Coord struct{ X, Y, Z int32 }

// Vec3 is a position or a size: x, y and z.
type Vec3 [3]float64

// Box holds the voxels v with Min <= v <= Max on every axis: both ends count.
type Box struct{ Min, Max Coord }

// IsEmpty reports whether b holds no voxel.
func (b Box) IsEmpty() bool { return b.layout().IsEmpty() }

// Union returns the least box that holds the voxels of both.
func (b Box) Union(other Box) Box {
	union := layout.EmptyBox()
	for _, box := range []Box{b, other} {
		if !box.IsEmpty() {
			union.Include(box.layout())
		}
	}
	return boxOf(union)
}

func (c Coord) layout() layout.Coord { return layout.Coord{c.X, c.Y, c.Z} }
func (b Box) layout() layout.Box     { return layout.Box{Min: b.Min.layout(), Max: b.Max.layout()} }
func coordOf(c layout.Coord) Coord   { return Coord{c[0], c[1], c[2]} }
func boxOf(b layout.Box) Box         { return Box{coordOf(b.Min), coordOf(b.Max)} }
