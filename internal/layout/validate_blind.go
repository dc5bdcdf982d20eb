package layout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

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
		size, err := entries[i].check(h, start+i*blindEntrySize, arrays, len(grid))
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
func (e *blindEntry) check(h *Header, position, low, high int) (int, error) {
	if bytes.IndexByte(e.Name[:], 0) < 0 {
		return 0, errors.New("has a name with no end")
	}
	if e.Class == BlindClassChannel && FormatOf(h.Type).IsIndex() && e.Count < h.ValueCount {
		return 0, fmt.Errorf("is a channel of %d elements, but the grid has %d values", e.Count, h.ValueCount)
	}
	if e.Count == 0 {
		return 0, nil
	}
	size := e.elementSize(h)
	if want, fixed := elementSizes[e.Type]; size == 0 || fixed && size != int(want) {
		return 0, fmt.Errorf("has elements of %d bytes for type %s", e.ElementSize, TypeName(e.Type))
	}
	if start := position + int(e.Offset); start < low || !fits(start, e.Count, size, high) {
		return 0, fmt.Errorf("is out of range: %d elements of %d bytes at offset %d", e.Count, size, e.Offset)
	}
	return int(e.Count) * size, nil
}
