package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// leafWriter writes the values of a leaf whose head is there. Rows holds the
// values of its grid, and place is its position there.
type leafWriter func(leaf []byte, source *layout.Leaf, rows valueRows, place int)

// valueRows is the values of a grid's voxels. With a pitch of 0 all have the same.
type valueRows struct {
	bytes []byte
	pitch int
}

// of returns the rows from that of a leaf's first voxel.
func (r valueRows) of(leaf *layout.Leaf) []byte { return r.bytes[(int(leaf.First)-1)*r.pitch:] }

func (x *expansion) writeLeaves() error {
	f, write := x.Format, x.leafWriter()
	size, head := int(f.Leaf.Size), int(f.Leaf.Values)
	if f.Encoding != layout.Plain && f.Encoding != layout.PointCounts {
		head = size
	}
	firstLeaves, firstVoxels := offsetsOf(x.in, leafCount), offsetsOf(x.in, voxelCount)
	values := valueRows{backend.Elements[byte](x.Values), x.Values.Pitch()}
	if x.Values.Rows == 0 {
		values = valueRows{bytes: x.Active}
	}
	return x.eachLeafRun(x.in, max(1, grainBytes/size), func(_, grid, first int, leaves []layout.Leaf) error {
		first -= firstLeaves[grid]
		_, _, start, _ := f.Offsets(x.in[grid].Counts)
		output := gridBytes(x.result, grid)[start+first*size:]
		rows := valueRows{values.bytes[firstVoxels[grid]*values.pitch:], values.pitch}
		for i := range leaves {
			leaf, source := output[i*size:][:size], &leaves[i]
			startNode(leaf[:head], unsafe.Pointer(source), unsafe.Offsetof(source.First))
			write(leaf, source, rows, first+i)
		}
		return nil
	})
}

func (x *expansion) leafWriter() leafWriter {
	switch x.Format.Encoding {
	case layout.Plain:
		return x.plainWriter()
	case layout.Bits:
		return x.writeBits
	case layout.AllIndexed:
		return func(leaf []byte, _ *layout.Leaf, _ valueRows, place int) {
			layout.At[layout.Leaf](leaf, 0).First = 1 + layout.LeafSlots*uint64(place)
		}
	case layout.PointCounts:
		return x.writePointCounts
	default:
		return func([]byte, *layout.Leaf, valueRows, int) {}
	}
}

func (x *expansion) plainWriter() leafWriter {
	switch x.Format.ValueSize() {
	case 1:
		return plainWriter[[1]byte](x)
	case 2:
		return plainWriter[[2]byte](x)
	case 4:
		return plainWriter[[4]byte](x)
	case 8:
		return plainWriter[[8]byte](x)
	case 12:
		return plainWriter[[12]byte](x)
	case 16:
		return plainWriter[[16]byte](x)
	case 24:
		return plainWriter[[24]byte](x)
	default:
		return plainWriter[[32]byte](x)
	}
}

// plainWriter writes values as large as a V. Whatever it writes twice is still
// in the nearest cache.
func plainWriter[V any](x *expansion) leafWriter {
	start, size := int(x.Format.Leaf.Values), sizeOf[V]()
	var background [64]V // for a word of the mask
	for i := range background {
		background[i] = *layout.At[V](x.Background, 0)
	}
	return func(leaf []byte, source *layout.Leaf, rows valueRows, _ int) {
		planes, from, at := layout.At[[8][64]V](leaf, start), rows.of(source), 0
		_ = from[(source.Voxels()-1)*rows.pitch+size-1]
		first := unsafe.Pointer(&from[0])
		for i, word := range &source.Mask {
			plane := &planes[i]
			if word == ^uint64(0) && rows.pitch == size {
				*plane = *(*[64]V)(unsafe.Add(first, at))
				at += 64 * size
				continue
			}
			for *plane = background; word != 0; word &= word - 1 {
				plane[bits.TrailingZeros64(word)%64] = *(*V)(unsafe.Add(first, at))
				at += rows.pitch
			}
		}
	}
}

func (x *expansion) writeBits(leaf []byte, source *layout.Leaf, rows valueRows, _ int) {
	values, from, at := layout.At[layout.Mask](leaf, int(x.Format.Leaf.Values)), rows.of(source), 0
	for i, word := range &source.Mask {
		if x.Background[0] != 0 {
			values[i] = ^word
		}
		for ; word != 0; word &= word - 1 {
			values[i] |= uint64(min(from[at], 1)) << bits.TrailingZeros64(word)
			at += rows.pitch
		}
	}
}

func (x *expansion) writePointCounts(leaf []byte, source *layout.Leaf, ends valueRows, _ int) {
	var first uint32
	at := (int(source.First) - 1) * ends.pitch
	if source.First > 1 {
		first = *layout.At[uint32](ends.bytes, at-ends.pitch)
	}
	counts, count, done := layout.At[[layout.LeafSlots]uint16](leaf, int(x.Format.Leaf.Values)), uint32(0), 0
	for slot := range layout.SetSlots(source.Mask[:]) {
		fillCounts(counts[done:slot], uint16(count))
		count, done = *layout.At[uint32](ends.bytes, at)-first, slot
		at += ends.pitch
	}
	fillCounts(counts[done:], uint16(count))
	head := layout.At[layout.Leaf](leaf, 0)
	head.First, head.Counts = uint64(first), uint64(count)
}

func fillCounts(counts []uint16, count uint16) {
	for len(counts) >= 4 {
		*(*[4]uint16)(counts) = [4]uint16{count, count, count, count}
		counts = counts[4:]
	}
	for i := range counts {
		counts[i] = count
	}
}
