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

// classTypes has the types of each class that does not allow them all.
var classTypes = map[uint32][]uint32{
	1: scalarFieldTypes, 2: scalarFieldTypes, 3: {TypeVec3f, TypeVec3d, TypeVec4f, TypeVec4d},
	4: {TypePointIndex, TypeUInt32}, 5: {TypePointIndex, TypeUInt32}, 6: {TypeMask},
	7: {TypeRGBA8, TypeFloat, TypeDouble, TypeVec3f, TypeVec3d, TypeUInt32, TypeUInt8},
	8: {TypeIndex, TypeOnIndex, TypeIndexMask, TypeOnIndexMask},
}

var scalarFieldTypes = []uint32{TypeFloat, TypeDouble, TypeHalf, TypeFp4, TypeFp8, TypeFp16, TypeFpN}

// ClassAllows reports whether NanoVDB lets a grid of a type have a class.
func ClassAllows(class, gridType uint32) bool {
	types, limited := classTypes[class]
	return classNames[class] != "" && (!limited || slices.Contains(types, gridType))
}

var levelNames = [...]string{LeafLevel: "leaf", LowerLevel: "lower node", UpperLevel: "upper node"}

// Validate checks the grid at the start of buffer, which may be longer
// than the grid. It takes time linear in the grid's size. If it returns nil:
//
//   - The root and the upper, lower and leaf nodes lie in that order, aligned.
//     Each level is an array of Header.NodeCount nodes, and the tree reaches each
//     of them once: under FlagBreadthFirst, in the order of the array.
//   - Root keys are distinct, and no slot is both a child and an active tile.
//   - Every index that a lookup can return is below Header.ValueCount, and each
//     channel of an index grid has that many elements at least.
//   - In a grid that HasPoints, each leaf's running counts never fall and end at
//     its number of points, and those points lie in blind array 0.
//   - Header.Voxels is right. Each box that a flag calls valid holds the active
//     voxels; in an OnIndex grid it is the least that does. A leaf's Min lies in
//     that leaf whatever its flags say.
//   - The map's float64 half is finite and holds its own inverse.
//   - Blind data lies in the grid, behind the nodes, and names end in a NUL.
//     Its arrays need not be aligned.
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
	c := treeChecker{ctx: ctx, grid: grid, header: h, format: FormatOf(h.Type)}
	nodesEnd, err := c.checkLevels()
	if err != nil {
		return err
	}
	if err := checkBlindData(ctx, grid, nodesEnd); err != nil {
		return err
	}
	if err := c.checkTree(); err != nil {
		return err
	}
	return c.checkTail()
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
	f, root := FormatOf(h.Type), h.Offset(RootLevel)
	if h.NodeOffset[RootLevel] > int64(len(grid)) || root < HeaderSize || root%Align != 0 || !fits(root, 1, int(f.Root.Size), len(grid)) {
		return fmt.Errorf("the root's offset %d is misaligned or out of range", h.NodeOffset[RootLevel])
	}
	if tiles := rootTilesOf(grid); !fits(tiles.first, uint64(tiles.count), tiles.stride, len(grid)) {
		return fmt.Errorf("the root's %d tiles do not fit in the grid's %d bytes", tiles.count, len(grid))
	}
	return checkHead(grid)
}

// Validate checks what a header shows alone, so that a reader can refuse a
// grid before it takes memory for it.
func (h *Header) Validate() error {
	f := FormatOf(h.Type)
	switch {
	case h.Magic != GridMagic && h.Magic != OldMagic:
		return errors.New("it does not start with NanoVDB's magic number")
	case !IsVersionReadable(h.Version):
		return fmt.Errorf("NanoVDB version %s is not supported; save the grid with a 32.x release: %w", VersionName(h.Version), errors.ErrUnsupported)
	case !h.HasKnownKind():
		return fmt.Errorf("type %d with class %d is none that NanoVDB knows", h.Type, h.Class)
	case f == nil:
		return fmt.Errorf("no grid has type %s", TypeName(h.Type))
	case h.Version < firstOnIndexVersion && h.Type == TypeIndex:
		return fmt.Errorf("the Index leaves of version %s are not supported; make the grid again with NanoVDB 32.6 or later: %w", VersionName(h.Version), errors.ErrUnsupported)
	case h.Version < firstOnIndexVersion && h.Type > TypeIndex:
		return fmt.Errorf("version %s has no type %s", VersionName(h.Version), TypeName(h.Type))
	case !ClassAllows(h.Class, h.Type):
		return fmt.Errorf("a grid of type %s cannot have class %s", TypeName(h.Type), ClassName(h.Class))
	case h.GridIndex >= h.GridCount:
		return fmt.Errorf("it has position %d in a buffer of %d grids", h.GridIndex, h.GridCount)
	case h.Size < uint64(HeaderSize)+uint64(f.Root.Size) || h.Size > math.MaxInt:
		return fmt.Errorf("no grid has a size of %d bytes", h.Size)
	case f.IsIndex() && (h.ValueCount == 0 || h.ValueCount/8 > h.Size): // each value takes a bit at least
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
	tiles := rootTilesOf(grid)
	return tiles.offset(tiles.count)
}
