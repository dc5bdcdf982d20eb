package grid

import (
	"fmt"
	"iter"

	"github.com/voxtree/voxtree/internal/layout"
)

// ValueAt writes the value of a voxel, active or not, to dst, and reports whether
// the voxel is active. T must be Info.Scalar, and dst have Info.Width elements.
//
// Half and the Fp types read as float32, Mask and Boolean as bool, and RGBA8 as
// four uint8. An index grid gives the stored uint64, which is the index plus 1,
// and a PointIndex grid the points of the leaf up to and with that voxel.
func ValueAt[T Element](a *Accessor, c Coord, dst []T) (active bool, err error) {
	if err := checkValues[T](a); err != nil {
		return false, err
	}
	if width := int(a.tree.Format().Width); len(dst) != width {
		return false, fmt.Errorf("a value of this grid has %d numbers, and there is room for %d; give a slice of %[1]d", width, len(dst))
	}
	value, active := a.tree.Value(c.layout())
	copy(layout.BytesOf(dst), value)
	return active, nil
}

// Background returns the value of the space that the grid says nothing about.
// T must be Info.Scalar.
func Background[T Element](a *Accessor) ([]T, error) {
	if err := checkValues[T](a); err != nil {
		return nil, err
	}
	value := make([]T, a.tree.Format().Width)
	copy(layout.BytesOf(value), a.tree.Background())
	return value, nil
}

func checkValues[T Element](a *Accessor) error {
	if !a.isOpen() {
		return a.Err()
	}
	f := a.tree.Format()
	if held := scalarOfFormat(f); held != scalarOf[T]() {
		return fmt.Errorf("a grid of type %s has values of %v, not %v; ask for %[2]v", layout.TypeName(f.Type), held, scalarOf[T]())
	}
	return nil
}

// Tile is a cube of active voxels that share one value, which [ValueAt] gives
// for any of them.
type Tile struct {
	// Origin is the least corner, and Size the voxels on each side: 8, 128 or 4096.
	Origin Coord
	Size   int
}

// Tiles yields the active tiles. Only grids from other writers have any.
func (a *Accessor) Tiles() iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		a.iterate(func() {
			for tile := range a.tree.Tiles(false) {
				if !yield(Tile{Origin: coordOf(tile.Origin), Size: 1 << tile.Shift}) {
					return
				}
			}
		})
	}
}

// iterate runs a loop over an open accessor, whose body may close it.
func (a *Accessor) iterate(loop func()) {
	if !a.isOpen() {
		return
	}
	held := a.storage
	held.extend()
	defer held.release() //nolint:errcheck // an iterator has no way to report a failed free
	loop()
}
