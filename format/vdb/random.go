package vdb

import (
	"context"
	"errors"
	"io"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/format/internal/input"
	"github.com/voxtree/voxtree/internal/backend"
)

const (
	pageSize = 256 << 10
	// maxEmptyReads is how often a reader may return nothing before it counts as stuck.
	maxEmptyReads = 100
)

// randomAccess reads a reader at any offset from where it stood at first. A tree
// must be read twice, to size its grid and to fill it, and again for each
// instance. So what cannot seek is remembered.
type randomAccess struct {
	ctx    context.Context
	reader io.Reader
	// seeker is nil for a pipe.
	seeker io.Seeker
	start  int64
	// length is of the file, or of what a pipe has given so far.
	length int64

	resource alloc.Resource
	pages    []*alloc.Buffer
	ended    bool
}

func newRandomAccess(ctx context.Context, r io.Reader, resource alloc.Resource) (*randomAccess, error) {
	a := &randomAccess{ctx: ctx, reader: r, resource: resource}
	length, err := gridread.RemainingLength(r)
	if length != gridread.UnknownLength {
		a.seeker, a.length = r.(io.Seeker), length
		a.start, err = a.seeker.Seek(0, io.SeekCurrent)
	}
	return a, err
}

func (a *randomAccess) ReadAt(p []byte, offset int64) (n int, err error) {
	for a.seeker == nil && !a.ended && a.length-int64(len(p)) < offset {
		if err := a.record(); err != nil {
			return 0, err
		}
	}
	if offset >= a.length {
		return 0, io.EOF
	}
	if a.seeker != nil {
		if _, err := a.seeker.Seek(a.start+offset, io.SeekStart); err != nil {
			return 0, err
		}
		return a.fill(p)
	}
	for n < len(p) && offset+int64(n) < a.length {
		at := offset + int64(n)
		n += copy(p[n:], a.pages[at/pageSize].Block().Bytes()[at%pageSize:min(pageSize, a.length-at/pageSize*pageSize)])
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// record remembers one more page of a pipe.
func (a *randomAccess) record() error {
	page, err := alloc.NewBuffer(a.resource, alloc.Request{Size: pageSize, Op: "read"})
	if err != nil {
		return err
	}
	a.pages = append(a.pages, page)
	n, err := a.fill(page.Block().Bytes())
	a.length += int64(n)
	if a.ended = input.AtEOF(err); a.ended {
		return nil
	}
	return err
}

// fill reads until p is full, or returns why not.
func (a *randomAccess) fill(p []byte) (filled int, err error) {
	for emptyReads := 0; filled < len(p); emptyReads++ {
		if emptyReads == maxEmptyReads {
			return filled, io.ErrNoProgress
		}
		if err := a.ctx.Err(); err != nil {
			return filled, err
		}
		n, err := a.reader.Read(p[filled:])
		if filled += n; errors.Is(err, io.ErrUnexpectedEOF) {
			return filled, gridread.Truncatedf("its source ends early")
		} else if err != nil {
			return filled, err
		}
		if n > 0 {
			emptyReads = 0
		}
	}
	return filled, nil
}

func (a *randomAccess) free() (err error) {
	for _, page := range a.pages {
		err = backend.First(err, page.Free(nil))
	}
	return err
}
