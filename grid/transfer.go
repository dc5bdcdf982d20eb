package grid

import (
	"context"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// Upload returns a copy of g, byte for byte, in the engine's space.
func (e *Engine) Upload(ctx context.Context, g *Grid) (*Grid, error) {
	return produce(ctx, e, "upload", func(op *operation) (*Grid, error) { return op.copyGrid(op.Memory, g) })
}

// Download returns a copy of g in host memory, and waits until it is there.
func (e *Engine) Download(ctx context.Context, g *Grid) (*Grid, error) {
	return produce(ctx, e, "download", func(op *operation) (*Grid, error) { return op.copyGrid(op.hostMemory(), g) })
}

// UploadArray returns a copy of a, without gaps, in the engine's space.
func (e *Engine) UploadArray(ctx context.Context, a *Array) (*Array, error) {
	return produce(ctx, e, "upload", func(op *operation) (*Array, error) { return op.copyArray(op.Memory, a) })
}

// DownloadArray returns a copy of a, without gaps, in host memory, and waits
// until it is there.
func (e *Engine) DownloadArray(ctx context.Context, a *Array) (*Array, error) {
	return produce(ctx, e, "download", func(op *operation) (*Array, error) { return op.copyArray(op.hostMemory(), a) })
}

// hostMemory returns where a download goes.
func (op *operation) hostMemory() *backend.Memory {
	if op.core.space.IsHost() {
		return op.Memory
	}
	return &backend.Memory{Resource: op.core.HostResource, Op: op.Op}
}

// copyTo makes a result in memory that holds the rows of src.
func (op *operation) copyTo(what string, memory *backend.Memory, src backend.Array) (*storage, error) {
	block, err := memory.Alloc(src.Rows * src.RowSize())
	if err != nil {
		return nil, err
	}
	result := op.keep(what, memory, block)
	return result, op.backend.Copy(&op.Call, backend.Packed(block, src.Scalar, src.Rows, src.Width), src)
}

func (op *operation) copyGrid(memory *backend.Memory, g *Grid) (*Grid, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	if err := op.read(g.storage); err != nil {
		return nil, err
	}
	if !memory.Resource.Space().IsHost() && g.storage.space.IsHost() {
		g.prepareUpload()
	}
	copied, err := op.copyTo("the grid", memory, backend.BytesOf(g.storage.block))
	return &Grid{storage: copied, contents: g.contents, maker: op.engine}, err
}

// prepareUpload notes what would be costly to ask of a held host grid's copy on a device.
func (g *Grid) prepareUpload() {
	g.isCanonical()
	_, _ = g.cachedInfos(nil) // on the host it cannot fail
	g.blind.Store(new(layout.BlindArrays(g.memberBytes(0))))
}

// fetch fills dst with the bytes of a held grid from offset on, and waits for them.
func (op *operation) fetch(dst []byte, g *Grid, offset int) error {
	return op.fetchFrom(dst, g.storage.block, offset)
}

func (op *operation) fetchFrom(dst []byte, block alloc.Block, offset int) error {
	if len(dst) == 0 {
		return nil
	}
	return op.backend.Copy(&op.Call, Rows(dst, 1).plain(), backend.BytesOf(backend.SubBlock(block, offset, len(dst))))
}

func (op *operation) copyArray(memory *backend.Memory, a *Array) (*Array, error) {
	src, err := op.readArray("the array", a)
	if err != nil {
		return nil, err
	}
	copied, err := op.copyTo("the array", memory, src)
	shape := a.shape
	shape.Stride = shape.Width
	return &Array{storage: copied, shape: shape}, err
}
