package cpu

import (
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/layout"
)

// order gives every node its place, and allocates the result.
func (a *assembly) order(grids int) error {
	if err := a.listLowers(); err != nil {
		return err
	}
	err := a.eachLower(sizeOf[kernel.ChildMask](), func(_ int, l *lower) error {
		l.leaves = uint32(layout.CountBits(a.topology.masks.at(l.mask)[:]))
		return nil
	})
	if err != nil {
		return err
	}
	counts, err := a.group(grids)
	if err != nil {
		return err
	}
	a.result, err = a.place(counts)
	return err
}

// listLowers sorts the lower nodes. From here on the topology's table gives a
// node's place in that list, counted from 1.
func (a *assembly) listLowers() error {
	table, n := a.topology.settle(), a.topology.lowers
	buffer, err := take[sortKey](a.scratch, 2*n)
	if err != nil {
		return err
	}
	defer giveBack(a.scratch, buffer)
	keys := buffer[:0]
	for i, e := range table {
		if e.Node() != 0 {
			keys = append(keys, newSortKey(e.Grid(), e.Origin(), i))
		}
	}
	if keys, err = sortKeys(a.Context, keys, buffer[n:]); err != nil {
		return err
	}
	if a.lowers, err = take[lower](a.scratch, n); err != nil {
		return err
	}
	return a.eachLower(sizeOf[lower](), func(i int, l *lower) error {
		e := &table[keys[i].payload()]
		*l = lower{origin: e.Origin(), mask: e.Node(), grid: uint32(e.Grid())}
		*e = e.WithNode(uint32(i + 1))
		return nil
	})
}

// group finds the upper nodes, and each grid's share of the nodes.
func (a *assembly) group(grids int) (counts []layout.Counts, err error) {
	counts = make([]layout.Counts, grids)
	uppers := 0
	for i := range a.lowers {
		l := &a.lowers[i]
		c := &counts[l.grid]
		l.firstLeaf = c.Leaves
		c.Lowers, c.Leaves = c.Lowers+1, c.Leaves+int(l.leaves)
		if a.startsUpper(i) {
			c.Uppers++
			uppers++
		}
	}

	if a.uppers, err = take[upper](a.scratch, uppers+1); err != nil {
		return nil, err
	}
	a.uppers = a.uppers[:0]
	for i := range a.lowers {
		if a.startsUpper(i) {
			a.uppers = append(a.uppers, upper{grid: int(a.lowers[i].grid), firstLower: i})
		}
	}
	a.uppers = append(a.uppers, upper{firstLower: len(a.lowers)})

	if a.members, err = take[member](a.scratch, grids); err != nil {
		return nil, err
	}
	var next member
	for grid, c := range counts {
		a.members[grid] = next
		next = member{firstUpper: next.firstUpper + c.Uppers, firstLower: next.firstLower + c.Lowers}
	}
	return counts, nil
}

func (a *assembly) startsUpper(i int) bool {
	return i == 0 || a.lowers[i].grid != a.lowers[i-1].grid ||
		layout.RootKey(a.lowers[i].origin) != layout.RootKey(a.lowers[i-1].origin)
}
