package nvdb

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/adler32"
	"runtime"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/blosc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/parallel"
)

// bloscElement is the size of the elements that NanoVDB has Blosc shuffle.
const bloscElement = 4

// packer makes the payloads of a segment, each as a list of parts. Blocks of a
// fixed size are compressed apart, so the bytes do not depend on the workers.
type packer struct {
	codec   Codec
	workers []packWorker
	// The parts are in mapped memory, since running out of heap is fatal.
	mapped *alloc.Mapped
	memory backend.Memory
}

type packWorker struct {
	blosc   blosc.Encoder
	flate   *flate.Writer
	patched []byte
	output  bytes.Buffer
}

func newPacker(codec Codec) *packer {
	mapped := alloc.NewMapped()
	return &packer{codec: codec, workers: make([]packWorker, runtime.GOMAXPROCS(0)), mapped: mapped, memory: backend.Memory{Resource: mapped, Op: "write"}}
}

func (p *packer) close() error { return backend.First(p.memory.FreeAll(), p.mapped.Close()) }

// pack returns the payload of a grid whose first bytes are replaced by header.
func (p *packer) pack(ctx context.Context, header, buffer []byte) (payload [][]byte, err error) {
	switch p.codec {
	case None:
		return [][]byte{header, buffer[len(header):]}, nil
	case Zip:
		return p.zip(ctx, header, buffer)
	default:
		for chunk := range slices.Chunk(buffer, chunkSize) {
			parts, err := p.bloscChunk(ctx, header, chunk)
			if err != nil {
				return nil, err
			}
			payload, header = append(payload, parts...), nil
		}
		return payload, nil
	}
}

func (p *packer) bloscChunk(ctx context.Context, header, plain []byte) ([][]byte, error) {
	plan := blosc.NewPlan(len(plain), bloscElement)
	parts, err := p.encodeBlocks(ctx, header, plain, plan.BlockSize(), func(w *packWorker, _ int, block []byte) error {
		_, err := w.output.Write(w.blosc.AppendBlock(w.output.AvailableBuffer(), &plan, block))
		return err
	})
	sizes := make([]int, len(parts))
	for i, part := range parts {
		sizes[i] = len(part)
	}
	return framed(plan.AppendStart(nil, sizes), parts), err
}

// zip makes one zlib stream of many deflate streams, each flushed to a whole
// byte and all but the last left open.
func (p *packer) zip(ctx context.Context, header, plain []byte) ([][]byte, error) {
	sums := make([]uint32, (len(plain)+pieceSize-1)/pieceSize)
	parts, err := p.encodeBlocks(ctx, header, plain, pieceSize, func(w *packWorker, i int, block []byte) (err error) {
		if w.flate != nil {
			w.flate.Reset(&w.output)
		} else if w.flate, err = flate.NewWriter(&w.output, flate.DefaultCompression); err != nil {
			return err
		}
		sums[i] = adler32.Checksum(block)
		if _, err = w.flate.Write(block); i == len(sums)-1 {
			return backend.First(err, w.flate.Close())
		}
		return backend.First(err, w.flate.Flush())
	})
	sum := adler32.Checksum(nil)
	for i, next := range sums {
		sum = joinAdler(sum, next, min(pieceSize, len(plain)-i*pieceSize))
	}
	const zlibHeader = "\x78\x9c" // deflate with a window of 32 KiB, at the default level
	return framed([]byte(zlibHeader), append(parts, binary.BigEndian.AppendUint32(nil, sum))), err
}

// joinAdler returns the Adler-32 of two runs of bytes, from that of each and the second's length.
func joinAdler(first, second uint32, length int) uint32 {
	const prime = 65521
	carried := uint64(first&0xFFFF) + prime - 1 // the sum of the first's bytes, without the 1 that it starts from
	low := (carried + uint64(second&0xFFFF)) % prime
	high := (uint64(first>>16) + uint64(second>>16) + uint64(length)*carried) % prime
	return uint32(high<<16 | low)
}

// encodeBlocks returns what encode leaves in a worker's output for each block.
func (p *packer) encodeBlocks(ctx context.Context, header, plain []byte, blockSize int, encode func(w *packWorker, i int, block []byte) error) ([][]byte, error) {
	parts := make([][]byte, (len(plain)+blockSize-1)/blockSize)
	return parts, parallel.Each(ctx, min(len(p.workers), len(parts)), len(parts), func(worker, i int) error {
		w, block := &p.workers[worker], plain[i*blockSize:min((i+1)*blockSize, len(plain))]
		if i == 0 {
			w.patched = append(w.patched[:0], block...)
			block = w.patched
			copy(block, header)
		}
		w.output.Reset()
		if err := encode(w, i, block); err != nil {
			return err
		}
		kept, err := p.memory.Alloc(w.output.Len())
		parts[i] = kept.Bytes()
		copy(parts[i], w.output.Bytes())
		return err
	})
}

// framed returns a stream, made of start and the parts, behind its length.
func framed(start []byte, parts [][]byte) [][]byte {
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(start)+lengthOf(parts)))
	return append([][]byte{length, start}, parts...)
}

func lengthOf(parts [][]byte) (length int) {
	for _, part := range parts {
		length += len(part)
	}
	return length
}
