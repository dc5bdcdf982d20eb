package blosc

import (
	"errors"
	"fmt"

	"github.com/pierrec/lz4/v4"
)

// Decode fills plain from a chunk, which must hold just so many bytes. Scratch
// must be as long as plain.
func Decode(plain, chunk, scratch []byte) error {
	c, err := Parse(chunk)
	if err != nil {
		return err
	}
	if c.size != len(plain) {
		return fmt.Errorf("a Blosc chunk holds %d bytes where %d belong", c.size, len(plain))
	}
	for i := range c.Blocks() {
		if err := c.DecodeBlock(plain, i, scratch); err != nil {
			return err
		}
	}
	return nil
}

// DecodeBlock writes block i to its place in plain, which has the chunk's Size.
// Scratch must have the chunk's BlockSize at least.
func (c *Chunk) DecodeBlock(plain []byte, i int, scratch []byte) error {
	block := c.block(plain, i)
	if c.flags&flagPlain != 0 {
		copy(block, c.block(c.data[HeaderSize:], i))
		return nil
	}
	var restore func(dst, src []byte, elementSize int)
	switch {
	case c.flags&flagShuffle != 0 && c.elementSize > 1:
		restore = unshuffle
	case c.flags&flagBitShuffle != 0:
		restore = unshuffleBits
	default:
		scratch = block
	}
	scratch = scratch[:len(block)]
	if err := c.decodeStreams(scratch, int64(le.Uint32(c.data[HeaderSize+4*i:]))); err != nil {
		return fmt.Errorf("block %d of a Blosc chunk %w", i, err)
	}
	if restore != nil {
		restore(block, scratch, c.elementSize)
	}
	return nil
}

func (c *Chunk) decodeStreams(block []byte, offset int64) error {
	if offset < HeaderSize || offset > int64(len(c.data)) {
		return fmt.Errorf("has the offset %d, which is out of range", offset)
	}
	rest, size := c.data[offset:], len(block)/c.streams(len(block))
	for ; len(block) > 0; block = block[size:] {
		if len(rest) < 4 || int64(le.Uint32(rest)) > int64(len(rest)-4) {
			return errors.New("runs past the chunk's end")
		}
		stream := rest[4:][:le.Uint32(rest)]
		rest = rest[4+len(stream):]
		// No writer keeps a stream that grew. Blocks may share their bytes, so one
		// that is long and says little would let a small chunk take a long time.
		if len(stream) > 2*size+HeaderSize || !c.decodeStream(block[:size], stream) {
			return errors.New("is damaged")
		}
	}
	return nil
}

func (c *Chunk) decodeStream(dst, stream []byte) bool {
	switch {
	case len(stream) == len(dst):
		copy(dst, stream)
		return true
	case c.flags>>codecShift == codecLZ4:
		n, err := lz4.UncompressBlock(stream, dst[:len(dst):len(dst)])
		return err == nil && n == len(dst)
	default:
		return decodeBloscLZ(dst, stream)
	}
}

// decodeBloscLZ reports whether src is a stream of exactly len(dst) bytes.
func decodeBloscLZ(dst, src []byte) bool {
	const longMatch, farDistance = 7, 8191
	in, out := 0, 0
	next := func() int {
		if in++; in > len(src) {
			return 0
		}
		return int(src[in-1])
	}
	// The first byte's top bits are the writer's level.
	for mask := 31; in < len(src); mask = 255 {
		control := next() & mask
		if control < 32 {
			length := control + 1
			if length > len(src)-in || length > len(dst)-out {
				return false
			}
			copy(dst[out:], src[in:in+length])
			in, out = in+length, out+length
			continue
		}
		length := control>>5 + 2
		for more := control>>5 == longMatch; more; {
			extra := next()
			length, more = length+extra, extra == 255
		}
		distance := control&31<<8 + next()
		if distance == farDistance {
			distance += next() << 8
			distance += next()
		}
		from, end := out-distance-1, out+length
		if in > len(src) || from < 0 || end > len(dst) {
			return false
		}
		// A match may overlap itself: each copy doubles what the next can take.
		for out < end {
			out += copy(dst[out:end], dst[from:out])
		}
	}
	return out == len(dst)
}
