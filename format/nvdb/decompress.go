package nvdb

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/blosc"
	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/format/internal/input"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/parallel"
)

// zipMaxRatio is the most that deflate makes of a byte: 258 for each two bits.
const zipMaxRatio = 1032

// chunkSize is how many bytes of a grid each Blosc chunk holds. Only tests change it.
var chunkSize = blosc.MaxSize

// eachStream calls take at the start of each compressed stream of a payload, with
// its length and the bytes that it must give. The payload's size in the
// metadata is of no use, since Warp leaves the lengths out of it.
func (s *source) eachStream(e *entry, take func(length, plain int) error) error {
	most, ratio := math.MaxInt, zipMaxRatio
	if e.Codec == Blosc {
		most, ratio = chunkSize, blosc.MaxRatio
	}
	for left := int(e.GridSize); left > 0; left -= min(left, most) {
		var length uint64
		if err := s.readRecord(&length, "the length of a compressed grid"); err != nil {
			return err
		}
		plain := min(left, most)
		if length > math.MaxInt || int(length) <= (plain-1)/ratio {
			return gridread.Invalidf("%d bytes of %v cannot hold the %d that the file's metadata gives it", length, e.Codec, plain)
		}
		if err := take(int(length), plain); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) skipPayload(e *entry) error {
	const what = "the grid's bytes"
	if e.Codec == None {
		return s.skip(int64(e.GridSize), what)
	}
	return s.eachStream(e, func(length, _ int) error { return s.skip(int64(length), what) })
}

// decompress loads all streams of a grid before it takes memory for the grid.
func (r *reader) decompress(e *entry) (result *alloc.Buffer, err error) {
	scratch := &backend.Memory{Resource: r.resource, Op: "read"}
	var streams []*alloc.Buffer
	defer func() {
		for _, stream := range streams {
			err = backend.First(err, stream.Free(nil))
		}
		if err = backend.First(err, scratch.FreeAll()); err != nil && result != nil {
			_, result = result.Free(nil), nil // the first failure is the one to report
		}
	}()
	var chunks []blosc.Chunk
	err = r.in.eachStream(e, func(length, plain int) error {
		stream, err := r.in.load(r.resource, length)
		if err != nil {
			return err
		}
		if streams = append(streams, stream); e.Codec != Blosc {
			return nil
		}
		chunk, err := blosc.Parse(stream.Block().Bytes())
		if chunks = append(chunks, chunk); err == nil && chunk.Size() != plain {
			return gridread.Invalidf("a Blosc chunk holds %d bytes, but the file's metadata calls for %d", chunk.Size(), plain)
		}
		return refusal(err)
	})
	if err = backend.First(err, r.charge(e)); err != nil {
		return nil, err
	}
	if result, err = alloc.NewBuffer(r.resource, alloc.Request{Size: int(e.GridSize), Op: "read"}); err != nil {
		return nil, err
	}
	plain := result.Block().Bytes()
	if e.Codec == Zip {
		return result, inflate(r.in.ctx, plain, streams[0].Block().Bytes())
	}
	for i := 0; i < len(chunks) && err == nil; i++ {
		err = decodeChunk(r.in.ctx, plain[i*chunkSize:], &chunks[i], scratch)
	}
	return result, err
}

func inflate(ctx context.Context, plain, stream []byte) error {
	z, err := zlib.NewReader(bytes.NewReader(stream))
	for rest := plain; err == nil && len(rest) > 0; rest = rest[min(len(rest), pieceSize):] {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		_, err = io.ReadFull(z, rest[:min(len(rest), pieceSize)])
	}
	if input.AtEOF(err) || errors.Is(err, io.ErrUnexpectedEOF) {
		return gridread.Invalidf("its zip stream holds less than the %d bytes that the file's metadata gives it", len(plain))
	}
	if err == nil { // reading on checks the stream's own checksum
		if _, err = io.ReadFull(z, make([]byte, 1)); err == nil {
			return gridread.Invalidf("its zip stream holds more than the %d bytes that the file's metadata gives it", len(plain))
		}
	}
	if input.AtEOF(err) {
		return nil
	}
	return gridread.Invalidf("its zip stream is damaged (%v)", err)
}

func decodeChunk(ctx context.Context, plain []byte, chunk *blosc.Chunk, scratch *backend.Memory) error {
	workers, mark := parallel.Workers(chunk.Blocks(), chunk.Size()), scratch.Mark()
	rooms, err := scratch.Alloc(workers * chunk.BlockSize())
	if err != nil {
		return err
	}
	err = parallel.Each(ctx, workers, chunk.Blocks(), func(worker, i int) error {
		return refusal(chunk.DecodeBlock(plain, i, rooms.Bytes()[worker*chunk.BlockSize():]))
	})
	return backend.First(err, scratch.FreeSince(mark))
}
