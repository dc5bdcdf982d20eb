package model

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"
)

const (
	voxelsListed = 8
	linesShown   = 40
	// leavesCompared bounds the time and memory of a report on a huge grid.
	leavesCompared = 20_000
)

// Diff returns "" for equal buffers, and otherwise a few dozen lines on how got
// differs from want. Want is packed OnIndex grids, back to back; got may be any bytes.
func Diff(want, got []byte) string {
	if bytes.Equal(want, got) {
		return ""
	}
	members := Members(want)
	if len(members) == 0 {
		return fmt.Sprintf("got %d bytes, want none\n", len(got))
	}
	for i, member := range members[:len(members)-1] {
		if !bytes.HasPrefix(got, member) {
			size := min(max(HeaderOf(got).Size, headerSize), uint64(len(got)))
			return fmt.Sprintf("in member %d of %d, ", i, len(members)) + diffOne(member, got[:size])
		}
		got = got[len(member):]
	}
	if len(members) > 1 {
		return fmt.Sprintf("in the last of %d members, ", len(members)) + diffOne(members[len(members)-1], got)
	}
	return diffOne(want, got)
}

func diffOne(want, got []byte) string {
	var report strings.Builder
	if len(got) != len(want) {
		fmt.Fprintf(&report, "got %d bytes, want %d\n", len(got), len(want))
	}
	header := HeaderOf(want)
	if at := FirstDifference(want, got, 0); at < headerSize {
		fmt.Fprintf(&report, "byte %d differs, in the header (-want +got):\n%s", at, shortDiff(header, HeaderOf(got)))
	}
	if at := FirstDifference(want, got, headerSize); at < min(len(want), len(got)) {
		fmt.Fprintf(&report, "byte %d differs, %s", at, header.describe(want, got, at))
	}
	wanted, found := voxelsOf(want), voxelsOf(got)
	listAbsent(&report, "missing", wanted, found)
	listAbsent(&report, "extra", found, wanted)
	return report.String()
}

// FirstDifference returns the first offset, from start on, at which a and b
// differ or one of them ends.
func FirstDifference(a, b []byte, start int) int {
	at := start
	for at < len(a) && at < len(b) && a[at] == b[at] {
		at++
	}
	return at
}

func shortDiff(want, got any) string {
	lines := strings.SplitAfter(cmp.Diff(want, got), "\n")
	if len(lines) > linesShown {
		lines = append(lines[:linesShown], "...\n")
	}
	return strings.Join(lines, "")
}

// describe compares the nodes that hold an offset past the header.
func (h *Header) describe(want, got []byte, at int) string {
	locate := func(name string, first, size int) (start int, place string) {
		index, within := (at-first)/size, (at-first)%size
		return at - within, fmt.Sprintf("at offset %d of %s %d", within, name, index)
	}
	l, first := upperLevel, treeStart+int(h.UpperOffset)
	switch firstLower, firstLeaf := treeStart+int(h.LowerOffset), treeStart+int(h.LeafOffset); {
	case at < first:
		start, place := locate("root tile", headerSize, tileSize)
		return comparePart[rootTile](place, want, got, start)
	case at >= firstLeaf:
		start, place := locate("leaf", firstLeaf, leafSize)
		return comparePart[leaf](fmt.Sprintf("%s, with origin %v", place, corner(decode[leaf](want, start).Min, leafEdge)), want, got, start)
	case at >= firstLower:
		l, first = lowerLevel, firstLower
	}
	start, place := locate(l.name, first, l.size)
	place += fmt.Sprintf(", with origin %v", corner(decode[branch](want, start).Bounds.Min, l.edge))
	const valueMask, statisticsSize = 32, 32
	switch within := at - start; {
	case within < valueMask:
		return comparePart[branch](place, want, got, start)
	case within < l.childMask:
		place += fmt.Sprintf(", in word %d of the value mask", (within-valueMask)/8)
	case within < l.table-statisticsSize:
		place += fmt.Sprintf(", in word %d of the child mask", (within-l.childMask)/8)
	case within < l.table:
		place += ", in the statistics"
	default:
		place += fmt.Sprintf(", in slot %d of the table", (within-l.table)/8)
	}
	word := at - at%8
	return fmt.Sprintf("%s: got %#x, want %#x\n", place, decode[uint64](got, word), decode[uint64](want, word))
}

func comparePart[T any](place string, want, got []byte, start int) string {
	return place + " (-want +got):\n" + shortDiff(decode[T](want, start), decode[T](got, start))
}

// voxelsOf reads the first leaves where the header says that they are.
func voxelsOf(grid []byte) Set {
	h, voxels := HeaderOf(grid), Set{}
	for i := range min(int(h.Leaves), leavesCompared) {
		l := decode[leaf](grid, treeStart+int(min(h.LeafOffset, uint64(len(grid))))+i*leafSize)
		origin := corner(l.Min, leafEdge)
		for slot := range int32(512) {
			if l.has(int(slot)) {
				voxels.Add(Voxel{origin[0] + slot/64, origin[1] + slot/8%8, origin[2] + slot%8})
			}
		}
	}
	return voxels
}

func listAbsent(report *strings.Builder, label string, all, present Set) {
	absent := Set{}
	for v := range all {
		if !present.Has(v) {
			absent.Add(v)
		}
	}
	if len(absent) > 0 {
		fmt.Fprintf(report, "%s voxels in the first %d leaves: %d, beginning with %v\n",
			label, leavesCompared, len(absent), absent.Sorted()[:min(len(absent), voxelsListed)])
	}
}
