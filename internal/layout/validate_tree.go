package layout

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/voxtree/voxtree/internal/parallel"
)

const (
	// pollInterval is how many tiles or entries pass between looks at the context.
	pollInterval = 4096
	// maxUnsortedTiles bounds the memory that finding repeated keys takes.
	maxUnsortedTiles = 1 << 16
)

// treeChecker checks the nodes of a grid whose head is valid. One goroutine finds
// the upper and lower nodes, which takes only their masks; many then check them
// from the leaves up.
type treeChecker struct {
	ctx    context.Context
	grid   []byte
	header *Header
	format *Format
	levels [3]levelArray
	// found has the upper and the lower nodes in tree order.
	found [3][]foundNode
	// points is how many points the leaves may refer to, if they refer to any.
	points    uint64
	hasPoints bool
}

// foundNode is an upper or a lower node that the tree reaches.
type foundNode struct {
	offset int
	origin Coord
	// firstChild is how many nodes of the level below come before its own.
	firstChild int
	active
}

// active sums up the active voxels below a node.
type active struct {
	box    Box
	voxels uint64
}

func (a *active) include(other active) {
	a.box.Include(other.box)
	a.voxels += other.voxels
}

func activeTile(origin Coord, shift int) active {
	last := int32(1)<<shift - 1
	return active{Box{Min: origin, Max: Coord{origin[0] + last, origin[1] + last, origin[2] + last}}, 1 << (3 * shift)}
}

func (c *treeChecker) checkTree() error {
	tiles := rootTilesOf(c.grid)
	if err := checkKeys(c.ctx, &tiles); err != nil {
		return err
	}
	if err := c.countPoints(); err != nil {
		return err
	}
	leaves, err := c.findBranches(&tiles)
	if err != nil {
		return err
	}
	for level := LowerLevel; level <= UpperLevel; level++ {
		nodes := c.found[level]
		check := func(_, i int) error { return c.checkBranch(level, &nodes[i]) }
		if err := parallel.Each(c.ctx, parallel.Workers(len(nodes), len(c.grid)), len(nodes), check); err != nil {
			return err
		}
	}
	for level, reached := range []int{leaves, len(c.found[LowerLevel]), len(c.found[UpperLevel])} {
		if count := c.levels[level].count; reached != count {
			return fmt.Errorf("the %s count is %d, but the tree has %d", levelNames[level], count, reached)
		}
	}
	return c.checkRoot(&tiles)
}

// findBranches fills c.found, and returns how many leaves those nodes claim.
func (c *treeChecker) findBranches(tiles *rootTiles) (leaves int, err error) {
	find := func(level, parent int, child int64, origin Coord, firstChild int) (branch, error) {
		offset, err := c.levels[level].claim(len(c.found[level]), parent, child)
		if err != nil {
			return branch{}, err
		}
		c.found[level] = append(c.found[level], foundNode{offset: offset, origin: origin, firstChild: firstChild})
		return branchAt(c.grid, c.format, level, offset, origin), c.ctx.Err()
	}
	for i := range tiles.count {
		tile := tiles.at(i)
		if tile.Child == 0 {
			continue
		}
		upper, err := find(UpperLevel, c.header.Offset(RootLevel), tile.Child, tile.Origin(), len(c.found[LowerLevel]))
		if err != nil {
			return 0, err
		}
		for slot := range SetSlots(upper.childMask) {
			lower, err := find(LowerLevel, upper.offset, upper.link(slot), upper.originOf(slot), leaves)
			if err != nil {
				return 0, err
			}
			leaves += CountBits(lower.childMask)
		}
	}
	return leaves, nil
}

func (c *treeChecker) checkRoot(tiles *rootTiles) error {
	if c.format.IsIndex() {
		root := At[Root](c.grid, c.header.Offset(RootLevel))
		if value := max(root.Background, slices.Max(root.Statistics[:])); value >= c.header.ValueCount {
			return c.badValue("the root", value)
		}
	}
	all, uppers := active{box: EmptyBox()}, c.found[UpperLevel]
	for i := range tiles.count {
		if i%pollInterval == 0 && c.ctx.Err() != nil {
			return c.ctx.Err()
		}
		switch tile := tiles.at(i); {
		case tile.Child != 0 && tile.Active != 0:
			return fmt.Errorf("the root tile at %v is both a child and an active tile", tile.Origin())
		case tile.Child != 0:
			all.include(uppers[0].active)
			uppers = uppers[1:]
		case c.format.IsIndex() && tile.Value >= c.header.ValueCount:
			return c.badValue(fmt.Sprintf("the root tile at %v", tile.Origin()), tile.Value)
		case tile.Active != 0:
			all.include(activeTile(tile.Origin(), UpperShift))
		}
		if all.voxels > math.MaxInt {
			return fmt.Errorf("more than %d active voxels are not supported; split the grid: %w", math.MaxInt, errors.ErrUnsupported)
		}
	}
	if stored := RootBox(c.grid); c.header.Flags&FlagHasBoxes != 0 && !c.isGoodBox(stored, all.box) {
		return badBox("the root", stored, all.box)
	}
	if c.header.Voxels != all.voxels {
		return fmt.Errorf("the voxel count is %d, but the tree has %d", c.header.Voxels, all.voxels)
	}
	return nil
}

// checkKeys checks that root keys are well-formed and distinct. Every known
// writer sorts them, which shows the latter for free.
func checkKeys(ctx context.Context, tiles *rootTiles) error {
	sorted := true
	for i := range tiles.count {
		if i%pollInterval == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		origin := tiles.at(i).Origin()
		if RootKey(origin) != tiles.at(i).Key {
			return fmt.Errorf("root tile %d has the malformed key %#x", i, tiles.at(i).Key)
		}
		sorted = sorted && (i == 0 || CompareCoords(tiles.at(i-1).Origin(), origin) < 0)
	}
	if sorted {
		return nil
	}
	if tiles.count > maxUnsortedTiles {
		return fmt.Errorf("%d root tiles out of order are not supported; sort them, or keep to %d: %w", tiles.count, maxUnsortedTiles, errors.ErrUnsupported)
	}
	keys := make([]uint64, tiles.count)
	for i := range tiles.count {
		keys[i] = tiles.at(i).Key
	}
	slices.Sort(keys)
	if len(slices.Compact(keys)) != tiles.count {
		return errors.New("two root tiles have the same key")
	}
	return nil
}

func (c *treeChecker) badValue(where string, value uint64) error {
	return fmt.Errorf("%s holds index %d, but the grid has %d values", where, value, c.header.ValueCount)
}

// isGoodBox judges a stored box. Operators take those of an OnIndex grid on
// trust; for other types, writers that round a box up to whole nodes do no harm.
func (c *treeChecker) isGoodBox(stored, actual Box) bool {
	if c.format.Type != TypeOnIndex {
		actual.Include(stored)
	}
	return stored == actual || stored.IsEmpty() && actual.IsEmpty()
}

func badBox(where string, stored, actual Box) error {
	return fmt.Errorf("%s has the box %v, but its active voxels span %v", where, stored, actual)
}
