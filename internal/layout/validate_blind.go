package layout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unsafe"
)

// blindEntry describes an array of blind data, which a grid carries behind its nodes.
type blindEntry struct {
	Offset      int64             // 0: from this entry to the array
	Count       uint64            // 8
	ElementSize uint32            // 16
	Semantic    uint32            // 20
	Class       uint32            // 24
	Type        uint32            // 28
	Name        [MaxName + 1]byte // 32
}

const (
	blindEntrySize = int(unsafe.Sizeof(blindEntry{}))
	blindClassName = 3 // the array is the grid's long name
)

// elementSizes has the bytes of an element for the types that fix them.
var elementSizes = map[uint32]uint32{
	1: 4, 2: 8, 3: 2, 4: 4, 5: 8, 6: 12, 7: 24, 9: 2, 10: 4, 12: 4, 14: 1, 15: 2, 17: 16, 18: 32, 24: 3, 25: 6, 26: 1,
}

func checkBlindData(ctx context.Context, grid []byte, nodesEnd int) error {
	h := At[Header](grid, 0)
	start := int(h.BlindOffset)
	if h.BlindCount > 0 && (start < nodesEnd || start%8 != 0 || !fits(start, uint64(h.BlindCount), blindEntrySize, len(grid))) {
		return fmt.Errorf("%d entries of blind data at byte %d are misaligned or out of range", h.BlindCount, h.BlindOffset)
	}
	entries := Run[blindEntry](grid, start, int(h.BlindCount))
	arrays := start + len(entries)*blindEntrySize
	// Arrays may come in any order, but must not claim more than there is.
	room := len(grid) - arrays
	for i := range entries {
		if i%pollInterval == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		size, err := entries[i].check(start+i*blindEntrySize, arrays, len(grid))
		if err != nil {
			return fmt.Errorf("blind array %d %w", i, err)
		}
		if room -= size; room < 0 {
			return fmt.Errorf("blind array %d overlaps another", i)
		}
	}
	if _, found := longName(grid); h.Flags&FlagLongName != 0 && !found {
		return errors.New("its long name is missing from the blind data, or has no end")
	}
	return nil
}

// check returns the bytes of the array of an entry at byte position. They must
// lie between low and high.
func (e *blindEntry) check(position, low, high int) (int, error) {
	if bytes.IndexByte(e.Name[:], 0) < 0 {
		return 0, errors.New("has a name with no end")
	}
	if e.Count == 0 {
		return 0, nil
	}
	if size, fixed := elementSizes[e.Type]; e.ElementSize == 0 || fixed && e.ElementSize != size {
		return 0, fmt.Errorf("has elements of %d bytes for type %s", e.ElementSize, TypeName(e.Type))
	}
	if start := position + int(e.Offset); start < low || !fits(start, e.Count, int(e.ElementSize), high) {
		return 0, fmt.Errorf("is out of range: %d elements of %d bytes at offset %d", e.Count, e.ElementSize, e.Offset)
	}
	return int(e.Count) * int(e.ElementSize), nil
}

// longName returns the text of the first blind array that holds a grid's name.
func longName(grid []byte) (name []byte, found bool) {
	h := At[Header](grid, 0)
	for i := range int(h.BlindCount) {
		position := int(h.BlindOffset) + i*blindEntrySize
		e := At[blindEntry](grid, position)
		if e.Class != blindClassName {
			continue
		}
		if e.Count > 0 && e.ElementSize == 1 {
			name, _, found = bytes.Cut(grid[position+int(e.Offset):][:e.Count], []byte{0})
		}
		break
	}
	return name, found
}

// Name returns the whole name of a valid grid.
func Name(buffer []byte) string {
	h := At[Header](buffer, 0)
	if h.Flags&FlagLongName == 0 {
		return h.ShortName()
	}
	name, _ := longName(buffer)
	return string(name)
}
