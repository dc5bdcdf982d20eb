package grid

import (
	"errors"
	"fmt"
	"iter"

	"github.com/voxtree/voxtree/internal/layout"
)

// Accessor reads the voxels of a host grid. It remembers the nodes of its last
// lookup, so nearby lookups are fast, and is for one goroutine: open one for
// each. It keeps the grid's memory alive until its own Close.
type Accessor struct {
	storage *storage // nil once closed
	tree    layout.Tree
	misused bool
	points  *pointArray // nil until somebody asks
}

// Leaf is a cube of 8³ voxels of which some are active.
type Leaf struct {
	// Origin is the least corner, a multiple of 8 on each axis.
	Origin Coord
	// Mask has bit 8y+z of word x set if voxel Origin + (x, y, z) is active.
	Mask [8]uint64
	// FirstIndex is the index of the first active voxel, or in a grid of type
	// Index that of the first voxel. It is -1 in a grid without indexes.
	FirstIndex int
}

// Accessor opens an Accessor. It fails for a closed grid, a device grid and a batch.
func (g *Grid) Accessor() (*Accessor, error) {
	if g.Len() > 1 {
		return nil, fmt.Errorf("the grid is a batch of %d, and an accessor reads one grid; take it out with Engine.Member", g.Len())
	}
	if err := g.holdOnHost(); err != nil {
		return nil, err
	}
	return &Accessor{storage: g.storage, tree: layout.NewTree(g.storage.block.Bytes())}, nil
}

// Index returns the index of a voxel, or -1 if it has none, as in a grid of values.
//
// Other writers can number tiles and statistics between the voxels. For their
// grids too, the result is the stored value less 1.
func (a *Accessor) Index(c Coord) int {
	if !a.isOpen() {
		return -1
	}
	value, _ := a.tree.Lookup(c.layout())
	return int(value) - 1
}

// IsActive reports whether a voxel is active, in a leaf or under an active tile.
func (a *Accessor) IsActive(c Coord) bool {
	if !a.isOpen() {
		return false
	}
	_, active := a.tree.Lookup(c.layout())
	return active
}

// Leaves yields the leaves in order.
func (a *Accessor) Leaves() iter.Seq[Leaf] {
	return func(yield func(Leaf) bool) {
		a.iterate(func() {
			for origin, leaf := range a.tree.Leaves() {
				first := -1
				if a.tree.Format().IsIndex() {
					first += int(leaf.First)
				}
				if !yield(Leaf{Origin: coordOf(origin), Mask: leaf.Mask, FirstIndex: first}) {
					return
				}
			}
		})
	}
}

// Voxels yields the active voxels of the leaves, with their indexes, in order.
// In a grid without indexes the number is the voxel's position in that order.
// Active tiles, which only other writers make, are left out; see Tiles.
func (a *Accessor) Voxels() iter.Seq2[Coord, int] {
	return func(yield func(Coord, int) bool) {
		index := 0
		for leaf := range a.Leaves() {
			encoding := a.tree.Format().Encoding
			if encoding == layout.ActiveIndexed {
				index = leaf.FirstIndex
			}
			for slot := range layout.SetSlots(leaf.Mask[:]) {
				if encoding == layout.AllIndexed {
					index = leaf.FirstIndex + slot
				}
				if !yield(coordOf(layout.VoxelAt(leaf.Origin.layout(), slot)), index) {
					return
				}
				index++
			}
		}
	}
}

// Err reports whether the accessor was used after its own Close. Such a use
// finds no voxels.
func (a *Accessor) Err() error {
	if a == nil {
		return errors.New("the accessor is nil; open one with Grid.Accessor")
	}
	if a.misused {
		return fmt.Errorf("the accessor is %w", ErrClosed)
	}
	return nil
}

// Close lets go of the grid. Closing twice does nothing.
func (a *Accessor) Close() error {
	if a == nil || a.storage == nil {
		return nil
	}
	held := a.storage
	a.storage = nil
	return held.release()
}

func (a *Accessor) isOpen() bool {
	if a == nil {
		return false
	}
	if a.storage == nil {
		a.misused = true
	}
	return a.storage != nil
}
