package cpu

import (
	"math/bits"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

func (h *host) Describe(call *backend.Call, in []backend.Grid) ([]backend.Summary, error) {
	summaries := make([]backend.Summary, len(in))
	for i, g := range in {
		summaries[i] = *layout.At[backend.Summary](g.Block.Bytes(), 0)
	}
	return summaries, call.Context.Err()
}

func (h *host) Fill(call *backend.Call, into backend.Array, row []byte) error {
	j := h.begin(call)
	defer j.end()
	return j.eachRowRun(into, func(rows backend.Array) { fillRows(rows, row) })
}

// eachRowRun shares out the rows of an array.
func (j job) eachRowRun(a backend.Array, body func(rows backend.Array)) error {
	return j.each(a.Rows, grainFor(a.Rows, a.Span()), func(_, from, to int) error {
		body(a.Slice(from, to))
		return nil
	})
}

func fillRows(into backend.Array, row []byte) {
	bytes, pitch := backend.Elements[byte](into), into.Pitch()
	if pitch != len(row) {
		for i := range into.Rows {
			copy(bytes[i*pitch:], row)
		}
		return
	}
	// The pattern doubles until it is long, yet still in the nearest cache.
	done := copy(bytes, row)
	for pattern := done; done < len(bytes); {
		done += copy(bytes[done:], bytes[:pattern])
		if done <= 16<<10 {
			pattern = done
		}
	}
}

// leafGrain returns the grain of a loop over the leaves of a batch that also
// moves so many bytes for each voxel.
func leafGrain(in []backend.Grid, voxelBytes int) int {
	leaves, voxels := 0, 0
	for _, g := range in {
		leaves, voxels = leaves+g.Counts.Leaves, voxels+g.Voxels
	}
	return grainFor(leaves, leaves*layout.LeafSize+voxels*voxelBytes)
}

func (h *host) ListVoxels(call *backend.Call, in []backend.Grid, voxels backend.Array) error {
	j := h.begin(call)
	defer j.end()
	offsets, xyz := offsetsOf(in, voxelCount), backend.Elements[int32](voxels)
	return j.eachLeafRun(in, leafGrain(in, voxels.Pitch()), func(_, grid, _ int, leaves []layout.Leaf) error {
		listVoxels(xyz[(offsets[grid]+int(leaves[0].First)-1)*voxels.Stride:], voxels.Stride, leaves)
		return nil
	})
}

func listVoxels(xyz []int32, stride int, leaves []layout.Leaf) {
	at := 0
	for i := range leaves {
		leaf := &leaves[i]
		x, y, z := leaf.Min[0], leaf.Min[1]&^7, leaf.Min[2]&^7
		for last := x + int32(leaf.Extent[0]) + 1; x != last; x++ {
			for word := leaf.Mask[x&7]; word != 0; word &= word - 1 {
				bit, row := int32(bits.TrailingZeros64(word)), xyz[at:at+3:at+3]
				row[0], row[1], row[2] = x, y+bit>>3, z+bit&7
				at += stride
			}
		}
	}
}

func (h *host) ListLeaves(call *backend.Call, in []backend.Grid, origins, masks backend.Array) error {
	j := h.begin(call)
	defer j.end()
	xyz, words := backend.Elements[int32](origins), backend.Elements[uint64](masks)
	return j.eachLeafRun(in, grainBytes/2/layout.LeafSize, func(_, _, first int, leaves []layout.Leaf) error {
		for i := range leaves {
			leaf, row := &leaves[i], xyz[(first+i)*origins.Stride:][:3]
			row[0], row[1], row[2] = leaf.Min[0]&^7, leaf.Min[1]&^7, leaf.Min[2]&^7
			*(*layout.Mask)(words[(first+i)*masks.Stride:]) = leaf.Mask
		}
		return nil
	})
}
