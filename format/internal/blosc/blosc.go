// Package blosc reads and writes chunks in the format of Blosc 1:
//
//	header | the offset of each block | blocks
//
// A block is shuffled, and then compressed as one stream or as one for each byte
// of an element. Blocks stand alone, so goroutines can share them out.
package blosc

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	// HeaderSize is the bytes of a chunk's header.
	HeaderSize = 16
	// MaxSize is the most plain bytes of a chunk that this package writes.
	MaxSize = 1 << 30
	// MaxRatio bounds the plain bytes for each byte of a chunk: a byte of either
	// codec adds at most 255 to the length of a match.
	MaxRatio = 256

	formatVersion = 2
	codecVersion  = 1
)

// The flags of a header. The top three bits are the codec.
const (
	flagShuffle    = 1
	flagPlain      = 2
	flagBitShuffle = 4
	flagUnsplit    = 16

	codecShift   = 5
	codecBloscLZ = 0
	codecLZ4     = 1
)

var le = binary.LittleEndian

// header describes a chunk, less its compressed size.
type header struct {
	flags                        byte
	elementSize, size, blockSize int
}

// Size returns the plain bytes of the chunk.
func (h *header) Size() int { return h.size }

// BlockSize returns the plain bytes of each block but the last.
func (h *header) BlockSize() int { return h.blockSize }

// Blocks returns the number of blocks.
func (h *header) Blocks() int { return (h.size + h.blockSize - 1) / h.blockSize }

// block returns the part of the chunk's plain bytes that is block i.
func (h *header) block(plain []byte, i int) []byte {
	return plain[i*h.blockSize : min((i+1)*h.blockSize, h.size)]
}

// streams returns into how many a block of a size is split.
func (h *header) streams(size int) int {
	const widestSplit, fewestElements = 16, 128
	if h.flags&flagUnsplit != 0 || size != h.blockSize || h.elementSize > widestSplit || size/h.elementSize < fewestElements {
		return 1
	}
	return h.elementSize
}

func (h *header) appendTo(dst []byte, chunkSize int) []byte {
	dst = append(dst, formatVersion, codecVersion, h.flags, byte(h.elementSize))
	return le.AppendUint32(le.AppendUint32(le.AppendUint32(dst, uint32(h.size)), uint32(h.blockSize)), uint32(chunkSize))
}

// Chunk is a chunk with a sound header.
type Chunk struct {
	header
	data []byte
}

// Parse checks the header of the chunk that fills data. Its Size is then at most
// MaxRatio times len(data). A codec other than BloscLZ and LZ4 gives an error
// that matches errors.ErrUnsupported.
func Parse(data []byte) (Chunk, error) {
	if len(data) < HeaderSize {
		return Chunk{}, fmt.Errorf("a Blosc chunk of %d bytes has no header", len(data))
	}
	number := func(offset int) int { return int(int32(le.Uint32(data[offset:]))) }
	c := Chunk{header{flags: data[2], elementSize: int(data[3]), size: number(4), blockSize: number(8)}, data}
	switch codec := c.flags >> codecShift; {
	case data[0] == 0 || data[0] > formatVersion:
		return Chunk{}, fmt.Errorf("a chunk has format version %d, which is not Blosc 1", data[0])
	case number(12) != len(data):
		return Chunk{}, fmt.Errorf("a Blosc chunk of %d bytes says that it has %d", len(data), number(12))
	case c.size < 0 || c.size/MaxRatio > len(data), c.flags&flagPlain != 0 && c.size != len(data)-HeaderSize:
		return Chunk{}, fmt.Errorf("a Blosc chunk of %d bytes cannot hold %d", len(data), c.size)
	case c.size == 0 || c.flags&flagPlain != 0:
		c.blockSize = max(1, min(c.size, blockSize))
	case codec != codecBloscLZ && codec != codecLZ4:
		return Chunk{}, fmt.Errorf("Blosc's codec %d is not supported; save the file with LZ4 or BloscLZ: %w", codec, errors.ErrUnsupported) //nolint:staticcheck // a name
	case c.elementSize == 0 || c.blockSize <= 0 || c.blockSize > c.size || c.blockSize%c.streams(c.blockSize) != 0:
		return Chunk{}, fmt.Errorf("a Blosc chunk cannot cut %d bytes into blocks of %d with elements of %d", c.size, c.blockSize, c.elementSize)
	case c.Blocks() > (len(data)-HeaderSize)/4:
		return Chunk{}, fmt.Errorf("a Blosc chunk of %d bytes cannot have %d blocks", len(data), c.Blocks())
	}
	return c, nil
}
