package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/voxtree/voxtree/format/internal/input"
)

const gzipExtension = ".gz"

// unpack returns a reader of what r holds, or of what it unpacks to. A plain
// file that can seek comes back as it is, so that its reader can seek too.
func unpack(ctx context.Context, r io.Reader) (io.Reader, error) {
	start, err := input.NewBuffer(io.LimitReader(input.OrMissing(r), 4)).Start(ctx, 4)
	if err != nil {
		return nil, err
	}
	if seeker, ok := r.(io.Seeker); !ok {
		r = io.MultiReader(bytes.NewReader(start), r)
	} else if _, err := seeker.Seek(-int64(len(start)), io.SeekCurrent); err != nil {
		r = io.MultiReader(bytes.NewReader(start), r)
	}
	// With the reserved flags clear, the float32 that these bytes spell is below
	// 1e-18, so even a sweep without a header does not start so.
	if len(start) < 4 || string(start[:3]) != "\x1f\x8b\x08" || start[3] >= 0x20 {
		return r, nil
	}
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("gzip: %w", gzipFault(input.Need(err, "it ends in its header")))
	}
	return gzipReader{unpacked}, nil
}

type gzipReader struct{ unpacked io.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.unpacked.Read(p)
	return n, gzipFault(err)
}

func gzipFault(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return fmt.Errorf("the compressed data is damaged (%w); copy or compress the file again", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return input.Truncatedf("its compressed data ends early")
	}
	return err
}
