package backend

import "github.com/voxtree/voxtree/internal/layout"

// AllocExpanded is AllocGrids for the result of Expand.
func (c *Call) AllocExpanded(in []Grid, e *Expansion) (Grids, error) {
	counts := make([]layout.Counts, len(in))
	for i, g := range in {
		counts[i] = g.Counts
	}
	return c.allocGrids(counts, e.Size)
}

// Place records in h all that Expand promises of the header of grid index of
// count, but for what Header.Complete does before.
func (e *Expansion) Place(h, given *layout.Header, counts layout.Counts, index, count int) {
	h.Place(counts, index, count)
	uppers, lowers, leaves, end := e.Format.Offsets(counts)
	if counts.Uppers > 0 {
		for level, offset := range [...]int{layout.LeafLevel: leaves, layout.LowerLevel: lowers, layout.UpperLevel: uppers} {
			h.NodeOffset[level] = int64(offset - layout.TreeOffset)
		}
	}
	h.Type, h.Size, h.BlindOffset = e.Format.Type, uint64(end+e.Tail), int64(end)
	h.ChecksumHead, h.ChecksumTail = layout.NoChecksum, layout.NoChecksum
	if h.ValueCount = given.ValueCount; e.Format.Encoding == layout.AllIndexed {
		h.ValueCount = 1 + layout.LeafSlots*uint64(counts.Leaves)
	}
}
