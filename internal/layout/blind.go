package layout

import (
	"bytes"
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
	// BlindClassName marks the array that is the grid's long name.
	BlindClassName = 3
	// BlindClassChannel marks an array with an element for each value of an index grid.
	BlindClassChannel = 4
)

// elementSizes has the bytes of an element for the types that fix them.
var elementSizes = map[uint32]uint32{
	1: 4, 2: 8, 3: 2, 4: 4, 5: 8, 6: 12, 7: 24, 9: 2, 10: 4, 12: 4, 14: 1, 15: 2, 17: 16, 18: 32, 24: 3, 25: 6, 26: 1,
}

// elementSize returns the bytes of an element. The oldest releases do not store
// it: then it is the type's, or 1 if the type does not say.
func (e *blindEntry) elementSize(h *Header) int {
	if h.Version >= firstOnIndexVersion || e.ElementSize != 0 {
		return int(e.ElementSize)
	}
	return max(1, int(elementSizes[e.Type]))
}

// BlindArray describes an array of blind data.
type BlindArray struct {
	Name                  string
	Class, Semantic, Type uint32
	Count, ElementSize    int
	// Offset is where the elements lie from the start of the grid, aligned or
	// not. It is 0 if there are none.
	Offset int
}

// Bytes returns the elements in the grid that the array belongs to.
func (a BlindArray) Bytes(grid []byte) []byte { return grid[a.Offset:][:a.Count*a.ElementSize] }

// BlindArrays lists the blind data of a valid grid, a long name included.
func BlindArrays(grid []byte) []BlindArray {
	h := At[Header](grid, 0)
	offset, size := h.BlindTable()
	return h.BlindArrays(grid[offset:][:size])
}

// BlindTable returns where the entries that describe the blind arrays lie.
func (h *Header) BlindTable() (offset, size int) {
	if h.BlindCount == 0 {
		return 0, 0
	}
	return int(h.BlindOffset), int(h.BlindCount) * blindEntrySize
}

// BlindArrays lists the blind data from the bytes of the BlindTable alone.
func (h *Header) BlindArrays(table []byte) []BlindArray {
	arrays := make([]BlindArray, h.BlindCount)
	for i := range arrays {
		position := int(h.BlindOffset) + i*blindEntrySize
		e := At[blindEntry](table, i*blindEntrySize)
		name, _, _ := bytes.Cut(e.Name[:], []byte{0})
		arrays[i] = BlindArray{string(name), e.Class, e.Semantic, e.Type, int(e.Count), e.elementSize(h), 0}
		if e.Count > 0 {
			arrays[i].Offset = position + int(e.Offset)
		}
	}
	return arrays
}

// longName returns the text of the first blind array that holds a grid's name.
func longName(grid []byte) (name []byte, found bool) {
	h := At[Header](grid, 0)
	for i := range int(h.BlindCount) {
		position := int(h.BlindOffset) + i*blindEntrySize
		e := At[blindEntry](grid, position)
		if e.Class != BlindClassName {
			continue
		}
		if e.Count > 0 && e.elementSize(h) == 1 {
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
