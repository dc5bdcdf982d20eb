package layout

import "github.com/voxtree/voxtree/internal/round"

// PlaceBlindArrays sets the Offset of each array, for a grid whose entries start
// at a multiple of Align. It pads each array to Align, and returns the grid's size.
func PlaceBlindArrays(arrays []BlindArray, start int) (end int) {
	end = start + len(arrays)*blindEntrySize
	for i := range arrays {
		arrays[i].Offset = end
		end += round.Up(arrays[i].Count*arrays[i].ElementSize, Align)
	}
	return end
}

// BlindEntries returns the entries of placed arrays, whose names fit MaxName.
func BlindEntries(arrays []BlindArray, start int) []byte {
	entries := make([]blindEntry, len(arrays))
	for i, a := range arrays {
		entries[i] = blindEntry{
			Offset: int64(a.Offset - start - i*blindEntrySize), Count: uint64(a.Count), ElementSize: uint32(a.ElementSize),
			Semantic: a.Semantic, Class: a.Class, Type: a.Type,
		}
		copy(entries[i].Name[:MaxName], a.Name)
	}
	return BytesOf(entries)
}
