package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

// guardByte fills the memory that an engine has no right to touch.
const guardByte = 0xA5

func fillOnHost(b alloc.Block, _ alloc.Stream, value byte) error {
	memory := b.Bytes()
	for filled := copy(memory, []byte{value}); filled < len(memory); {
		filled += copy(memory[filled:], memory[:filled])
	}
	return nil
}

// guardedResource puts guard bytes on both sides of each block, and covers the
// block with them too when it is freed. It keeps all memory until inspect.
type guardedResource struct {
	suite *engineSuite

	mu     sync.Mutex
	blocks []guardedBlock
}

type guardedBlock struct {
	whole       alloc.Block
	guard, size int
}

func (r *guardedResource) Space() alloc.Space { return r.suite.Resource.Space() }

func (r *guardedResource) Allocate(request alloc.Request) (alloc.Block, error) {
	guard, size := max(request.Align, 4*alloc.MinAlign), request.Size
	request.Size += 2 * guard
	whole, err := r.suite.Resource.Allocate(request)
	if err != nil {
		return alloc.Block{}, err
	}
	r.mu.Lock()
	r.blocks = append(r.blocks, guardedBlock{whole, guard, size})
	r.mu.Unlock()
	block := backend.SubBlock(whole, guard, size)
	block.Align = request.Align
	return block, r.suite.Fill(whole, request.Stream, guardByte)
}

func (r *guardedResource) Free(b alloc.Block, stream alloc.Stream) error {
	return r.suite.Fill(b, stream, guardByte)
}

// inspect reports a byte that was written outside a block or after its free,
// and gives the memory back. All blocks must be free, on the engine's own stream.
func (r *guardedResource) inspect(ctx context.Context) (err error) {
	e := r.suite.Engine
	for i, b := range r.blocks {
		array, failure := grid.BorrowArray(e.Space(), b.whole, grid.Shape{Scalar: grid.Uint8, Rows: b.whole.Size, Width: 1})
		if failure == nil {
			failure = judgeArray(ctx, e, array, bytes.Repeat([]byte{guardByte}, b.whole.Size))
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("allocation %d was overrun, or written after its free; it is bytes [%d, %d) here: %w",
				i+1, b.guard, b.guard+b.size, failure))
		}
		err = errors.Join(err, r.suite.Resource.Free(b.whole, e.Stream()))
	}
	return err
}

// spoilOnFree returns a resource in which a read after a free finds guard bytes.
func (s *engineSuite) spoilOnFree(r alloc.Resource) alloc.Resource {
	return alloc.Callback(r.Space(), r.Allocate, func(b alloc.Block, stream alloc.Stream) error {
		return errors.Join(s.Fill(b, stream, guardByte), r.Free(b, stream))
	})
}
