// Package gridread holds what the readers of grid files share.
package gridread

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/internal/input"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

const damageRemedy = "copy or export the file again"

// Invalidf returns the error for a damaged file.
func Invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s; %s", grid.ErrInvalidGrid, fmt.Sprintf(format, args...), damageRemedy)
}

// Truncatedf returns the error for a file that was cut short.
func Truncatedf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", grid.ErrInvalidGrid, input.Truncatedf(format, args...))
}

// Adopt validates the grid that fills buffer, and makes a Grid that owns it, unless that fails.
func Adopt(ctx context.Context, buffer *alloc.Buffer) (*grid.Grid, error) {
	adopted, err := backend.AdoptGrid(ctx, buffer, nil)
	if errors.Is(err, grid.ErrInvalidGrid) {
		return nil, fmt.Errorf("%w; %s", err, damageRemedy)
	}
	if err != nil {
		return nil, err
	}
	return adopted.(*grid.Grid), nil
}

// CheckResource refuses a resource that a file cannot be read into.
func CheckResource(resource alloc.Resource) error {
	if resource == nil || !resource.Space().IsHost() {
		return errors.New("a file is read into host memory; give a host resource, and then copy the grid with Engine.Upload")
	}
	return nil
}

// Gather returns the grids that read makes, or closes them if it fails. It gives
// read the default resource, whose memory goes back to the system as it is freed.
func Gather(read func(alloc.Resource) ([]*grid.Grid, error)) ([]*grid.Grid, error) {
	mapped := alloc.NewMapped()
	memory := &defaultMemory{mapped: mapped, onHeap: map[uintptr]bool{}}
	grids, err := read(alloc.Callback(alloc.Host(), memory.allocate, memory.free))
	// Closing it drops idle pages, and leaves those of the grids until their own Close.
	if err = backend.First(err, mapped.Close()); err == nil {
		return grids, nil
	}
	for _, g := range grids {
		err = backend.First(err, g.Close())
	}
	return nil, err
}

// UnknownLength is the RemainingLength of a reader that cannot seek.
const UnknownLength = -1

// RemainingLength asks a reader how much it holds. A pipe cannot tell, and a
// special file may say 0 and have bytes all the same.
func RemainingLength(r io.Reader) (int64, error) {
	seeker, ok := r.(io.Seeker)
	if !ok {
		return UnknownLength, nil
	}
	start, err := seeker.Seek(0, io.SeekCurrent)
	var end int64
	if err == nil {
		end, err = seeker.Seek(0, io.SeekEnd)
	}
	if err != nil {
		return UnknownLength, nil //nolint:nilerr // reading needs no seeking
	}
	if _, err := seeker.Seek(start, io.SeekStart); err != nil || end <= start {
		return UnknownLength, err
	}
	return end - start, nil
}
