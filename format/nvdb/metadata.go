package nvdb

import (
	"context"
	"io"

	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/layout"
)

// Metadata is what a file says of a grid. It is not checked against the grid,
// and Warp leaves the counts and the bounds 0.
type Metadata struct {
	Name  string
	Type  grid.Type
	Class grid.Class
	Codec Codec
	// Version is that of the NanoVDB that wrote the grid, such as "32.9.2".
	Version string
	// Size is the grid's bytes in memory, and StoredSize those in the file.
	Size, StoredSize int
	// These are as in [grid.Info].
	Voxels, Leaves, LowerNodes, UpperNodes int
	Bounds                                 grid.Box
	WorldMin, WorldMax                     grid.Vec3
	// VoxelSize carries rounding that the grid's Transform has not.
	VoxelSize grid.Vec3
}

// ReadMetadata lists the grids of a file, and seeks past their bytes if r is an
// [io.Seeker]. The only grid that it loads is one with a long name in a raw file.
// Its errors are those of Read.
func ReadMetadata(ctx context.Context, r io.Reader) (listed []Metadata, err error) {
	_, err = read(ctx, r, func(file *reader) error {
		return file.walk(func(e *entry) error {
			start := file.in.position
			if err := file.passOver(e); err != nil {
				return err
			}
			listed = append(listed, e.metadata(int(file.in.position-start)))
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return listed, nil
}

// passOver skips a payload, and takes from it what the entry lacks.
func (r *reader) passOver(e *entry) error {
	switch {
	case e.header == nil:
		return r.in.skipPayload(e)
	case e.hasCutName():
		g, err := r.readGrid(e)
		if err != nil {
			return err
		}
		block, _ := g.Block() // it is open
		e.name, e.IndexBox = g.Name(), layout.RootBox(block.Bytes())
		return g.Close()
	}
	const boxSize, what = 24, "the grid's bytes"
	size, root := int64(e.GridSize), int64(e.header.Offset(layout.RootLevel))
	if root < int64(layout.HeaderSize) || root > size-boxSize {
		return gridread.Invalidf("the root's offset %d is out of range", e.header.NodeOffset[layout.RootLevel])
	}
	if err := r.in.skip(root, what); err != nil {
		return err
	}
	if err := r.in.readRecord(&e.IndexBox, what); err != nil {
		return err
	}
	return r.in.skip(size-root-boxSize, what)
}

func (e *entry) metadata(storedSize int) Metadata {
	coord := func(c layout.Coord) grid.Coord { return grid.Coord{X: c[0], Y: c[1], Z: c[2]} }
	return Metadata{
		Name: e.name, Type: grid.Type(layout.TypeName(e.Type)), Class: grid.Class(layout.ClassName(e.Class)),
		Codec: e.Codec, Version: layout.VersionName(e.Version), Size: int(e.GridSize), StoredSize: storedSize,
		Voxels: int(e.Voxels), Leaves: int(e.NodeCount[layout.LeafLevel]),
		LowerNodes: int(e.NodeCount[layout.LowerLevel]), UpperNodes: int(e.NodeCount[layout.UpperLevel]),
		Bounds:   grid.Box{Min: coord(e.IndexBox.Min), Max: coord(e.IndexBox.Max)},
		WorldMin: e.WorldBox[0], WorldMax: e.WorldBox[1], VoxelSize: e.VoxelSize,
	}
}
