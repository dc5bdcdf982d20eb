package blosc

import (
	"slices"

	"github.com/pierrec/lz4/v4"
)

// blockSize is what NanoVDB's chunks have.
const blockSize = 1 << 20

// Plan is the layout of a chunk to write, with LZ4 and shuffled bytes.
type Plan struct{ header }

// NewPlan plans a chunk of at most MaxSize plain bytes, in elements of 1 to 255.
func NewPlan(size, elementSize int) Plan {
	block := max(1, min(size, blockSize))
	if block > elementSize {
		block -= block % elementSize
	}
	return Plan{header{flags: flagShuffle | codecLZ4<<codecShift, elementSize: elementSize, size: size, blockSize: block}}
}

// AppendStart appends what precedes the chunk's blocks, given their encoded sizes.
func (p *Plan) AppendStart(dst []byte, sizes []int) []byte {
	offset := HeaderSize + 4*len(sizes)
	total := offset
	for _, size := range sizes {
		total += size
	}
	dst = p.appendTo(dst, total)
	for _, size := range sizes {
		dst = le.AppendUint32(dst, uint32(offset))
		offset += size
	}
	return dst
}

// Encoder compresses blocks, for one goroutine. The zero Encoder is ready.
type Encoder struct {
	lz4      lz4.Compressor
	shuffled []byte
}

// AppendBlock appends the encoding of one block of a planned chunk.
func (e *Encoder) AppendBlock(dst []byte, p *Plan, block []byte) []byte {
	e.shuffled = slices.Grow(e.shuffled[:0], len(block))[:len(block)]
	shuffle(e.shuffled, block, p.elementSize)
	for stream := range slices.Chunk(e.shuffled, len(block)/p.streams(len(block))) {
		dst = slices.Grow(dst, 4+len(stream))
		room := dst[len(dst)+4 : len(dst)+4+len(stream)]
		// A stream that is as long as its plain bytes is those bytes.
		n, err := e.lz4.CompressBlock(stream, room[:len(room)-1:len(room)-1])
		if err != nil || n == 0 {
			n = copy(room, stream)
		}
		dst = le.AppendUint32(dst, uint32(n))[:len(dst)+4+n]
	}
	return dst
}

// AppendChunk appends a whole chunk, at most HeaderSize bytes longer than plain.
// The limits are those of NewPlan.
func (e *Encoder) AppendChunk(dst, plain []byte, elementSize int) []byte {
	p, start := NewPlan(len(plain), elementSize), len(dst)
	sizes := make([]int, p.Blocks())
	dst = p.AppendStart(dst, sizes)
	for i := range sizes {
		before := len(dst)
		dst = e.AppendBlock(dst, &p, p.block(plain, i))
		sizes[i] = len(dst) - before
	}
	if len(dst)-start >= HeaderSize+len(plain) {
		p.flags |= flagPlain
		return append(p.appendTo(dst[:start], HeaderSize+len(plain)), plain...)
	}
	p.AppendStart(dst[:start], sizes)
	return dst
}
