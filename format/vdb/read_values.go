package vdb

import (
	"errors"
	"math"

	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/internal/half"
	"github.com/voxtree/voxtree/internal/layout"
)

// valueReader reads the values of one node after another.
type valueReader struct {
	in                *source
	unpacker          unpacker
	unpacked, widened scratch
	picks             [layout.UpperSlots / 64]uint64

	storedTree
	format *layout.Format
	// size is the bytes of a value in memory.
	size       int
	background value
}

// begin reads the background, with which a tree's values start.
func (r *valueReader) begin(stored storedTree) {
	r.storedTree, r.format = stored, stored.kind.format()
	r.size = r.format.ValueSize()
	r.asHalves = r.asHalves && r.format.Number == layout.Float && !r.kind.isHalf
	if r.background = r.value(); r.kind == maskKind {
		r.background = value{}
	}
}

// value reads a value that stands alone, which is whole even in a grid saved as halves.
func (r *valueReader) value() (v value) {
	switch {
	case r.kind.isHalf:
		widen(v[:], r.in.take(2), 4)
	case r.format.Number == layout.Truth:
		v[0] = min(r.in.uint8(), 1)
	default:
		copy(v[:], r.in.take(r.size))
	}
	return v
}

// readValues puts the value of each of a node's slots into dst, which holds
// zeros, stride bytes apart. If dst is nil it only passes over them.
func (r *valueReader) readValues(active []uint64, dst []byte, stride int) {
	inactive, picks, all := r.readInactive(len(active))
	slots := 64 * len(active)
	count := slots
	if !all {
		count = layout.CountBits(active)
	}
	stored := r.readArray(count, dst == nil)
	size := r.size
	switch {
	case dst == nil || r.in.err != nil:
		return
	case count == slots && stride == size:
		copy(dst, stored)
		return
	case count == slots:
		for slot := range slots {
			copyValue(dst[slot*stride:], stored[slot*size:], size)
		}
		return
	case inactive != [2]value{}:
		for slot := range slots {
			copyValue(dst[slot*stride:], inactive[picks[slot>>6]>>(slot&63)&1][:], size)
		}
	}
	for slot := range layout.SetSlots(active) {
		copyValue(dst[slot*stride:], stored, size)
		stored = stored[size:]
	}
}

// copyValue spares floats a call of memmove.
func copyValue(dst, src []byte, size int) {
	if size == 4 {
		*(*[4]byte)(dst) = [4]byte(src)
	} else {
		copy(dst, src[:size])
	}
}

// readInactive reads the two values that a node's inactive slots hold, and the mask
// that picks the second. With all, the array that follows has a value for every slot.
func (r *valueReader) readInactive(words int) (inactive [2]value, picks []uint64, all bool) {
	way := r.in.uint8()
	inactive = [2]value{r.background, r.background}
	switch way {
	case allBackground, allStored:
	case allNegated, negatedOrBackground:
		inactive[0] = negated(r.background, r.format)
	case allOne, oneOrBackground:
		inactive[0] = r.value()
	case oneOrAnother:
		inactive = [2]value{r.value(), r.value()}
	default:
		r.in.fail(gridread.Invalidf("the node at byte %d stores its values in way %d, which OpenVDB doesn't know", r.in.position-1, way))
	}
	picks = r.picks[:words]
	if clear(picks); way >= negatedOrBackground && way != allStored {
		r.in.mask(picks)
	}
	return inactive, picks, way == allStored || r.compression&flagActiveOnly == 0
}

// readArray returns count values as they are in memory, unless it is to skip them.
func (r *valueReader) readArray(count int, skip bool) []byte {
	if r.asHalves && count == 0 {
		return nil // not even a length is stored
	}
	halves, size := r.asHalves || r.kind.isHalf, count*r.size
	if halves {
		size = count * 2 * int(r.format.Width)
	}
	stored := r.readBytes(size, skip)
	if stored == nil || !halves && r.format.Number != layout.Truth {
		return stored
	}
	values, err := r.widened.get(count * r.size)
	if r.in.fail(err); err != nil {
		return nil
	}
	if halves {
		widen(values, stored, int(r.format.NumberSize))
		return values
	}
	for i, b := range stored {
		values[i] = min(b, 1)
	}
	return values
}

// readBytes returns size bytes, which may be stored compressed.
func (r *valueReader) readBytes(size int, skip bool) []byte {
	in, length := r.in, -int64(size)
	if r.compression&(flagZip|flagBlosc) != 0 {
		length = int64(in.uint64()) // negative for plain bytes
	}
	switch {
	case length != -int64(size) && (length <= 0 || length > int64(packedBound(size))):
		in.fail(gridread.Invalidf("the block at byte %d has a length of %d for %d bytes of values", in.position-8, length, size))
		return nil
	case skip:
		in.skip(max(length, -length))
		return nil
	case length <= 0:
		return in.take(size)
	}
	room, err := r.unpacked.get(2 * size)
	in.fail(err)
	packed := in.take(int(length))
	if in.err != nil {
		return nil
	}
	if err := r.unpacker.unpack(room[:size], room[size:], packed, r.compression); errors.Is(err, errors.ErrUnsupported) {
		in.fail(err)
	} else if err != nil {
		in.fail(gridread.Invalidf("the block at byte %d cannot be decompressed: %v", in.position-length, err))
	}
	return room[:size]
}

// widen turns halves into floats of size bytes.
func widen(dst, halves []byte, size int) {
	for i := range len(halves) / 2 {
		if v := half.Float16.ToFloat(little.Uint16(halves[2*i:])); size == 4 {
			little.PutUint32(dst[4*i:], math.Float32bits(v))
		} else {
			little.PutUint64(dst[8*i:], math.Float64bits(float64(v)))
		}
	}
}
