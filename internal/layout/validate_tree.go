package layout

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	// pollInterval is how many tiles or entries pass between looks at the context.
	pollInterval = 4096
	// maxUnsortedTiles bounds the memory that finding repeated keys takes.
	maxUnsortedTiles = 1 << 16
)

// treeChecker walks a grid whose arrays of nodes are known to be in range.
type treeChecker struct {
	ctx    context.Context
	grid   []byte
	values uint64
	levels [3]levelClaims
	voxels uint64
}

// levelClaims records which nodes of one level's array the walk has reached.
type levelClaims struct {
	first, count, reached int
	// seen has a bit for each node. It is nil if they must come in order.
	seen []uint64
}

func checkTree(ctx context.Context, grid []byte) error {
	h := At[Header](grid, 0)
	c := treeChecker{ctx: ctx, grid: grid, values: h.ValueCount}
	for level := range c.levels {
		l := &c.levels[level]
		l.first, l.count = h.Offset(level), int(h.NodeCount[level])
		if h.Flags&FlagBreadthFirst == 0 {
			l.seen = make([]uint64, l.count/64+1)
		}
	}
	if err := c.root(h); err != nil {
		return err
	}
	for level, l := range c.levels {
		if l.reached != l.count {
			return fmt.Errorf("the %s count is %d, but the tree has %d", levelNames[level], l.count, l.reached)
		}
	}
	if h.Voxels != c.voxels {
		return fmt.Errorf("the voxel count is %d, but the tree has %d", h.Voxels, c.voxels)
	}
	return nil
}

// claimNext is the quick case of claim: the node whose turn it is in breadth-first order.
func (l *levelClaims) claimNext(offset, size int) bool {
	if l.seen != nil || l.reached == l.count || offset != l.first+l.reached*size {
		return false
	}
	l.reached++
	return true
}

// claim returns where a parent's child lies, if that is a node of the level
// which nothing else has reached. So the walk sees no byte twice.
func (c *treeChecker) claim(level, parent int, child int64) (int, error) {
	l, size := &c.levels[level], nodeSizes[level]
	offset := parent + int(child) // a sum that wraps is negative
	if l.claimNext(offset, size) {
		return offset, nil
	}
	index := (offset - l.first) / size
	problem := ""
	switch {
	case offset < l.first || index >= l.count || offset != l.first+index*size:
		problem = "is no " + levelNames[level]
	case l.seen == nil:
		problem = "breaks the breadth-first order"
	case IsSet(l.seen, index):
		problem = "has another parent too"
	default:
		l.seen[index>>6] |= 1 << (index & 63)
		l.reached++
		return offset, nil
	}
	return 0, fmt.Errorf("the node at byte %d has a child at offset %d that %s", parent, child, problem)
}

func (c *treeChecker) root(h *Header) error {
	offset := h.Offset(RootLevel)
	root := At[Root](c.grid, offset)
	tiles := Run[RootTile](c.grid, offset+RootSize, int(root.TileCount))
	if err := checkKeys(c.ctx, tiles); err != nil {
		return err
	}
	if value := max(root.Background, slices.Max(root.Statistics[:])); value >= c.values {
		return c.badValue("the root", value)
	}
	box := EmptyBox()
	for i := range tiles {
		if i%pollInterval == 0 && c.ctx.Err() != nil {
			return c.ctx.Err()
		}
		if err := c.rootTile(offset, &tiles[i], &box); err != nil {
			return err
		}
		if c.voxels > math.MaxInt {
			return fmt.Errorf("more than %d active voxels are not supported; split the grid: %w", math.MaxInt, errors.ErrUnsupported)
		}
	}
	if h.Flags&FlagHasBoxes != 0 && !isSameBox(root.Box, box) {
		return badBox("the root", root.Box, box)
	}
	return nil
}

func (c *treeChecker) rootTile(root int, tile *RootTile, box *Box) error {
	origin := tile.Origin()
	switch {
	case tile.Child != 0 && tile.Active != 0:
		return fmt.Errorf("the root tile at %v is both a child and an active tile", origin)
	case tile.Child != 0:
		return c.child(UpperLevel, root, tile.Child, origin, box)
	case tile.Value >= c.values:
		return c.badValue(fmt.Sprintf("the root tile at %v", origin), tile.Value)
	case tile.Active != 0:
		c.activeTile(origin, UpperShift, box)
	}
	return nil
}

// checkKeys checks that root keys are well-formed and distinct. Every known
// writer sorts them, which shows the latter for free.
func checkKeys(ctx context.Context, tiles []RootTile) error {
	sorted := true
	for i := range tiles {
		if i%pollInterval == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		origin := tiles[i].Origin()
		if RootKey(origin) != tiles[i].Key {
			return fmt.Errorf("root tile %d has the malformed key %#x", i, tiles[i].Key)
		}
		sorted = sorted && (i == 0 || CompareCoords(tiles[i-1].Origin(), origin) < 0)
	}
	if sorted {
		return nil
	}
	if len(tiles) > maxUnsortedTiles {
		return fmt.Errorf("%d root tiles out of order are not supported; sort them, or keep to %d: %w", len(tiles), maxUnsortedTiles, errors.ErrUnsupported)
	}
	keys := make([]uint64, len(tiles))
	for i := range tiles {
		keys[i] = tiles[i].Key
	}
	slices.Sort(keys)
	if len(slices.Compact(keys)) != len(tiles) {
		return errors.New("two root tiles have the same key")
	}
	return nil
}

// activeTile counts a cube of 1<<shift voxels a side.
func (c *treeChecker) activeTile(origin Coord, shift int, box *Box) {
	last := int32(1)<<shift - 1
	box.Include(Box{Min: origin, Max: Coord{origin[0] + last, origin[1] + last, origin[2] + last}})
	c.voxels += 1 << (3 * shift)
}

func (c *treeChecker) badValue(where string, value uint64) error {
	return fmt.Errorf("%s holds index %d, but the grid has %d values", where, value, c.values)
}

func isSameBox(a, b Box) bool { return a == b || a.IsEmpty() && b.IsEmpty() }

func badBox(where string, stored, actual Box) error {
	return fmt.Errorf("%s has the box %v, but its active voxels span %v", where, stored, actual)
}
