package grid

import (
	"slices"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// longNames has, by member, the names of which a header holds only the start.
// Grids share one, so it is never written once it is whole.
type longNames map[int]string

// add returns the names with that of one more member, if it is long.
func (n longNames) add(member int, name string) longNames {
	if len(name) <= layout.MaxName {
		return n
	}
	if n == nil {
		n = longNames{}
	}
	n[member] = name
	return n
}

// nameAs gives the call's result the long names of its first input.
func (op *operation) nameAs(g *Grid) {
	if !op.isNamed {
		op.longNames, op.isNamed = g.longNames, true
	}
}

// nameAll says that every member of the call's result has one name.
func (op *operation) nameAll(name string, members int) {
	op.longNames, op.isNamed = nil, true
	for i := 0; i < members && len(name) > layout.MaxName; i++ {
		op.longNames = op.longNames.add(i, name)
	}
}

// stackedNames returns the long names of a batch of all the members of grids.
func stackedNames(grids []*Grid) (names longNames) {
	first := 0
	for _, g := range grids {
		for i, name := range g.longNames {
			names = names.add(first+i, name)
		}
		first += g.Len()
	}
	return names
}

func renamed(headers []layout.Header, name string) []layout.Header {
	headers = slices.Clone(headers)
	for i := range headers {
		clear(headers[i].Name[copy(headers[i].Name[:layout.MaxName], name):])
	}
	return headers
}

// storeLongNames replaces grids in scratch by ones that carry the call's long names.
func (op *operation) storeLongNames(built backend.Grids) (backend.Grids, error) {
	if len(op.longNames) == 0 {
		return built, nil
	}
	members, err := op.takeApart(built, 0, len(built.Counts))
	if err != nil {
		return built, err
	}
	for i, name := range op.longNames {
		text := append([]byte(name), 0)
		members[i].header.Flags |= layout.FlagLongName
		members[i].add(blindData{
			layout.BlindArray{Name: "grid name", Class: layout.BlindClassName, Count: len(text), ElementSize: 1},
			[]backend.Array{Rows(text, 1).plain()},
		})
	}
	named, err := op.putTogether(members)
	op.Release(built.Block)
	return named, err
}
