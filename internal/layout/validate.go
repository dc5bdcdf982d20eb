package layout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// firstOnIndexVersion is 32.6.0, the release that brought type OnIndex.
const firstOnIndexVersion = 32<<21 | 6<<10

// onIndexClasses are Unknown, IndexGrid, TensorGrid and VoxelBVH.
var onIndexClasses = []uint32{0, ClassIndex, 9, 10}

var levelNames = [...]string{LeafLevel: "leaf", LowerLevel: "lower node", UpperLevel: "upper node"}

// Validate checks the OnIndex grid at the start of buffer, which may be longer
// than the grid. It takes time linear in the grid's size. If it returns nil:
//
//   - The root and the upper, lower and leaf nodes lie in that order, aligned.
//     Each level is an array of Header.NodeCount nodes, and the tree reaches each
//     of them once: under FlagBreadthFirst, in the order of the array.
//   - Root keys are distinct, and no slot is both a child and an active tile.
//   - Every value that a lookup can return is below Header.ValueCount.
//   - Header.Voxels is right, and so is each box that a flag calls valid. A
//     leaf's Min lies in that leaf whatever its flags say.
//   - The map's float64 half is finite and holds its own inverse.
//   - Blind data lies in the grid, behind the nodes, and names end in a NUL.
//
// Header.TileCount, the world box and the voxel size are left as they are,
// since real writers get them wrong. A grid that is not damaged but cannot be
// used gives an error that matches errors.ErrUnsupported.
func Validate(ctx context.Context, buffer []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := ValidateHead(buffer); err != nil {
		return err
	}
	h := At[Header](buffer, 0)
	grid := buffer[:h.Size]
	if err := checkMap(&h.Map.F64); err != nil {
		return err
	}
	nodesEnd, err := checkLevels(grid)
	if err != nil {
		return err
	}
	if err := checkTree(ctx, grid); err != nil {
		return err
	}
	if err := checkBlindData(ctx, grid, nodesEnd); err != nil {
		return err
	}
	return checkTail(ctx, grid)
}

// ValidateHead is the start of Validate: it checks that buffer holds the whole
// grid, and everything up to the head checksum, as Renumbered needs.
func ValidateHead(buffer []byte) error {
	if len(buffer) < HeaderSize {
		return fmt.Errorf("it is truncated: %d bytes are less than the %d of a header", len(buffer), HeaderSize)
	}
	h := At[Header](buffer, 0)
	if err := h.Validate(); err != nil {
		return err
	}
	if h.Size > uint64(len(buffer)) {
		return fmt.Errorf("it is truncated: %d of its %d bytes are there", len(buffer), h.Size)
	}
	grid := buffer[:h.Size]
	root := h.Offset(RootLevel)
	if h.NodeOffset[RootLevel] > int64(len(grid)) || root < HeaderSize || root%Align != 0 || !fits(root, 1, RootSize, len(grid)) {
		return fmt.Errorf("the root's offset %d is misaligned or out of range", h.NodeOffset[RootLevel])
	}
	if tiles := At[Root](grid, root).TileCount; !fits(root+RootSize, uint64(tiles), TileSize, len(grid)) {
		return fmt.Errorf("the root's %d tiles do not fit in the grid's %d bytes", tiles, len(grid))
	}
	return checkHead(grid)
}

// Validate checks what a header shows alone, so that a reader can refuse a
// grid before it takes memory for it.
func (h *Header) Validate() error {
	switch {
	case h.Magic != GridMagic && h.Magic != OldMagic:
		return errors.New("it does not start with NanoVDB's magic number")
	case !IsVersionReadable(h.Version):
		return fmt.Errorf("NanoVDB version %s is not supported; save the grid with a 32.x release: %w", VersionName(h.Version), errors.ErrUnsupported)
	case !h.HasKnownKind():
		return fmt.Errorf("type %d with class %d is none that NanoVDB knows", h.Type, h.Class)
	case h.Type != TypeOnIndex:
		return fmt.Errorf("type %s is not supported; convert the grid to OnIndex: %w", TypeName(h.Type), errors.ErrUnsupported)
	case h.Version < firstOnIndexVersion:
		return fmt.Errorf("version %s has no type OnIndex", VersionName(h.Version))
	case !slices.Contains(onIndexClasses, h.Class):
		return fmt.Errorf("an OnIndex grid cannot have class %s", ClassName(h.Class))
	case h.GridIndex >= h.GridCount:
		return fmt.Errorf("it has position %d in a buffer of %d grids", h.GridIndex, h.GridCount)
	case h.Size < uint64(HeaderSize+RootSize) || h.Size > math.MaxInt:
		return fmt.Errorf("no grid has a size of %d bytes", h.Size)
	case h.ValueCount == 0 || h.ValueCount/8 > h.Size: // each value takes a bit at least
		return fmt.Errorf("a grid of %d bytes cannot have %d values", h.Size, h.ValueCount)
	case bytes.IndexByte(h.Name[:], 0) < 0:
		return errors.New("the name has no end")
	}
	return nil
}

// HasKnownKind reports whether NanoVDB has both the type and the class.
func (h *Header) HasKnownKind() bool { return typeNames[h.Type] != "" && classNames[h.Class] != "" }

// IsVersionReadable reports whether a grid's or a file's version is 32.x.
func IsVersionReadable(version uint32) bool { return version>>21 == Version>>21 }

// VersionName returns a version as major.minor.patch.
func VersionName(version uint32) string {
	return fmt.Sprintf("%d.%d.%d", version>>21, version>>10&2047, version&1023)
}

// fits reports, without overflow, whether count items of a size above 0 lie between start and end.
func fits(start int, count uint64, size, end int) bool {
	return start >= 0 && start <= end && count <= uint64(end-start)/uint64(size)
}

// rootEnd returns the offset behind the root's tiles.
func rootEnd(grid []byte) int {
	root := At[Header](grid, 0).Offset(RootLevel)
	return root + RootSize + int(At[Root](grid, root).TileCount)*TileSize
}

var nodeSizes = [...]int{LeafLevel: LeafSize, LowerLevel: LowerSize, UpperLevel: UpperSize}

// checkLevels checks that the arrays of nodes follow each other in the grid,
// with gaps or without, and returns where the last one ends.
func checkLevels(grid []byte) (end int, err error) {
	h := At[Header](grid, 0)
	end = rootEnd(grid)
	for level := UpperLevel; level >= LeafLevel; level-- {
		offset, count := h.NodeOffset[level], h.NodeCount[level]
		if offset < 0 || offset > int64(len(grid)-TreeOffset) {
			return 0, fmt.Errorf("the first %s's offset %d is out of range", levelNames[level], offset)
		}
		if count == 0 {
			continue
		}
		start := h.Offset(level)
		if start < end || start%Align != 0 {
			return 0, fmt.Errorf("the first %s, at byte %d, is misaligned or overlaps the level above", levelNames[level], start)
		}
		if !fits(start, uint64(count), nodeSizes[level], len(grid)) {
			return 0, fmt.Errorf("a %s count of %d does not fit in the grid's %d bytes", levelNames[level], count, len(grid))
		}
		end = start + int(count)*nodeSizes[level]
	}
	return end, nil
}
