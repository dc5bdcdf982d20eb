package grid

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

func init() {
	backend.AdoptGrid = func(ctx context.Context, buffer *alloc.Buffer, released func() error) (any, error) {
		found, err := examine(ctx, buffer.Block().Bytes())
		if err != nil {
			return nil, err
		}
		return &Grid{contents: found, storage: ownedStorage("the grid", alloc.Host(), buffer, func() error {
			err := buffer.Free(nil)
			if released != nil {
				err = backend.First(err, released())
			}
			return err
		})}, nil
	}
	backend.HoldGrid = func(value any) ([][]byte, func() error, error) {
		g := value.(*Grid)
		if err := g.holdOnHost(); err != nil {
			return nil, nil, err
		}
		members := make([][]byte, g.Len())
		for i := range members {
			members[i] = g.memberBytes(i)
		}
		return members, g.storage.release, nil
	}
}

// Borrow validates the grid at the start of buffer and uses it in place. The
// buffer must start on a multiple of 32 bytes, and not change while the grid is in use.
//
// If that grid is numbered as the first of several and the buffer goes on, the
// result is the batch of them all, which must be of one type.
func Borrow(ctx context.Context, buffer []byte) (*Grid, error) {
	start := unsafe.Pointer(unsafe.SliceData(buffer))
	if len(buffer) >= layout.HeaderSize && uintptr(start)%layout.Align != 0 {
		return nil, fmt.Errorf("the buffer at %p is not aligned to %d bytes; copy it to a block from alloc.Heap", start, layout.Align)
	}
	found, err := examine(ctx, buffer)
	if err != nil {
		return nil, err
	}
	return &Grid{contents: found, storage: borrowedStorage("the grid", alloc.Host(), alloc.Block{Host: start, Size: found.size()})}, nil
}

// Borrow is the function [Borrow] for a buffer in the engine's space. On a device it
// must be ready on the engine's stream, and stay as it is until the work that reads
// the grid has run. There it is validated on a passing copy on the host.
func (e *Engine) Borrow(ctx context.Context, block alloc.Block) (*Grid, error) {
	return produce(ctx, e, "borrow", func(op *operation) (*Grid, error) {
		bytes, err := BorrowArray(op.core.space, block, Shape{Scalar: Uint8, Rows: block.Size, Width: 1})
		switch {
		case err != nil:
			return nil, err
		case op.core.space.IsHost():
			return Borrow(ctx, block.Bytes())
		case block.Device%layout.Align != 0:
			return nil, fmt.Errorf("the buffer at %#x is not aligned to %d bytes; copy it to memory that is", block.Device, layout.Align)
		}
		passing, err := op.copyArray(op.hostMemory(), bytes)
		if err != nil {
			return nil, err
		}
		onHost, err := Borrow(ctx, passing.block().Bytes())
		if err != nil {
			return nil, err
		}
		onHost.prepareUpload()
		lent := borrowedStorage("the grid", op.core.space, backend.SubBlock(block, 0, onHost.Size()))
		op.core.extend() // as its maker, the engine answers questions about the grid
		lent.end, op.results = op.core.release, append(op.results, lent)
		return &Grid{storage: lent, contents: onHost.contents, maker: op.engine}, passing.Close()
	})
}

// examine validates and describes the grid or the batch at the start of buffer.
func examine(ctx context.Context, buffer []byte) (*contents, error) {
	c := &contents{offsets: []int{0}}
	c.form.Store(unexamined)
	first, err := c.addMember(ctx, buffer)
	if err != nil {
		return nil, err
	}
	c.name = layout.Name(buffer)
	if first.GridIndex != 0 || c.size() == len(buffer) {
		return c, nil
	}
	for index := uint32(1); index < first.GridCount; index++ {
		if err := c.addFollower(ctx, buffer[c.size():], index, first.GridCount); err != nil {
			return nil, fmt.Errorf("grid %d of the buffer's %d: %w (the first %d bytes can be borrowed alone)", index, first.GridCount, err, first.Size)
		}
	}
	return c, nil
}

func (c *contents) size() int { return c.offsets[len(c.offsets)-1] }

func (c *contents) addFollower(ctx context.Context, rest []byte, index, count uint32) error {
	if count > backend.MaxGrids {
		return fmt.Errorf("a batch has at most %d members: %w", backend.MaxGrids, errors.ErrUnsupported)
	}
	if c.size()%layout.Align != 0 {
		return fmt.Errorf("it starts at byte %d, which is no multiple of %d: %w", c.size(), layout.Align, errors.ErrUnsupported)
	}
	h, err := c.addMember(ctx, rest)
	if err == nil && (h.GridIndex != index || h.GridCount != count) {
		err = fmt.Errorf("%w: it is numbered %d of %d", ErrInvalidGrid, h.GridIndex, h.GridCount)
	}
	return err
}

// addMember validates the grid at the start of buffer, and returns its header.
func (c *contents) addMember(ctx context.Context, buffer []byte) (*layout.Header, error) {
	if err := layout.Validate(ctx, buffer); errors.Is(err, errors.ErrUnsupported) || err != nil && errors.Is(err, ctx.Err()) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidGrid, err)
	}
	h := layout.At[layout.Header](buffer, 0)
	if c.format == nil {
		c.format = layout.FormatOf(h.Type)
	} else if c.format.Type != h.Type {
		return nil, fmt.Errorf("it has type %s, and a batch has one type, here %s: %w", layout.TypeName(h.Type), layout.TypeName(c.format.Type), errors.ErrUnsupported)
	}
	name := layout.Name(buffer)
	c.longNames = c.longNames.add(len(c.headers), name)
	c.headers = append(c.headers, layout.NewHeader(name, h.Map))
	c.offsets = append(c.offsets, c.size()+int(h.Size))
	c.counts = append(c.counts, h.Counts())
	c.checksummed = c.checksummed || h.ChecksumHead != layout.NoChecksum || h.ChecksumTail != layout.NoChecksum
	return h, nil
}

// shortened cuts a name to what a header holds, without splitting a character.
func shortened(name string) string {
	if len(name) <= layout.MaxName {
		return name
	}
	end := layout.MaxName
	for end > layout.MaxName-(utf8.UTFMax-1) && !utf8.RuneStart(name[end]) {
		end--
	}
	return name[:end]
}
