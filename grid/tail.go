package grid

import (
	"slices"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// tailSize returns the bytes that blind arrays take behind a grid's leaves.
func tailSize(arrays ...layout.BlindArray) int {
	return layout.PlaceBlindArrays(slices.Clone(arrays), 0)
}

// startTail writes the entries and the padding of blind arrays to the last
// tailSize bytes of a grid, and returns where the elements of each go. The
// header's BlindCount is the caller's to set.
func (op *operation) startTail(grid alloc.Block, arrays ...layout.BlindArray) ([]alloc.Block, error) {
	start := grid.Size - tailSize(arrays...)
	arrays = slices.Clone(arrays)
	layout.PlaceBlindArrays(arrays, start)
	err := op.put(grid, start, layout.BlindEntries(arrays, start))
	elements := make([]alloc.Block, len(arrays))
	for i, a := range arrays {
		size := a.Count * a.ElementSize
		elements[i] = backend.SubBlock(grid, a.Offset, size)
		if padding := -size & (layout.Align - 1); padding > 0 && err == nil {
			err = op.backend.Fill(&op.Call, backend.BytesOf(backend.SubBlock(grid, a.Offset+size, padding)), []byte{0})
		}
	}
	return elements, err
}

// put copies bytes from the host into a block, from offset on.
func (op *operation) put(block alloc.Block, offset int, bytes []byte) error {
	return op.backend.Copy(&op.Call, backend.BytesOf(backend.SubBlock(block, offset, len(bytes))), Rows(bytes, 1).plain())
}
