package model

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

const longestShortName = 255

// Blind is an array of blind data.
type Blind struct {
	Name                               string
	Class, Semantic, Type, ElementSize uint32
	Elements                           []byte
}

// ValueBatch is grids of any one type that lie back to back in one buffer.
type ValueBatch []ValueGrid

// Diff returns "" if got is the batch's buffer, and otherwise a line on how it
// differs. Averages and deviations need only be near.
func (b ValueBatch) Diff(got []byte) string {
	for i, g := range b {
		want, estimates := g.tree()
		want = g.withBlindData(want)
		encode(want, 24, [2]uint32{uint32(i), uint32(len(b))})
		if len(got) < len(want) {
			return fmt.Sprintf("member %d has %d bytes at most, want %d", i, len(got), len(want))
		}
		for _, e := range estimates {
			if !e.accepts(got) {
				return fmt.Sprintf("member %d has the statistic %v at byte %d, want %v", i, e.number.Float(e.number.bitsAt(got[e.offset:])), e.offset, e.value)
			}
			copy(want[e.offset:][:e.number.Size], got[e.offset:])
		}
		if g.Checksum {
			AddChecksum(want)
		}
		// A wrong checksum mostly follows from another difference.
		for _, start := range []int{16, 0} {
			if !bytes.HasPrefix(got[start:], want[start:]) {
				at := FirstDifference(want, got, start)
				end := min(at+16, len(want))
				return fmt.Sprintf("from byte %d on, member %d holds [% x], want [% x]; its leaves start at %d",
					at, i, got[at:end], want[at:end], treeStart+HeaderOf(want).LeafOffset)
			}
		}
		got = got[len(want):]
	}
	if len(got) > 0 {
		return fmt.Sprintf("%d bytes follow the last member", len(got))
	}
	return ""
}

func (g ValueGrid) withBlindData(grid []byte) []byte {
	const flagsAt, sizeAt, blindAt, entrySize, hasLongName, classOfNames = 20, 32, 640, 288, 1, 3
	arrays, start := g.Blind, len(grid)
	if len(g.Name) > longestShortName {
		grid[flagsAt] |= hasLongName
		arrays = append(slices.Clone(arrays), Blind{Name: "grid name", Class: classOfNames, ElementSize: 1, Elements: []byte(g.Name + "\x00")})
	}
	grid = append(grid, make([]byte, entrySize*len(arrays))...)
	for i, a := range arrays {
		entry := start + i*entrySize
		encode(grid, entry, [2]uint64{uint64(len(grid) - entry), uint64(len(a.Elements)) / uint64(a.ElementSize)})
		encode(grid, entry+16, [4]uint32{a.ElementSize, a.Semantic, a.Class, a.Type})
		copy(grid[entry+32:], a.Name)
		for grid = append(grid, a.Elements...); len(grid)%32 != 0; {
			grid = append(grid, 0)
		}
	}
	binary.LittleEndian.PutUint64(grid[sizeAt:], uint64(len(grid)))
	binary.LittleEndian.PutUint64(grid[blindAt:], uint64(start))
	binary.LittleEndian.PutUint32(grid[blindAt+8:], uint32(len(arrays)))
	return grid
}
