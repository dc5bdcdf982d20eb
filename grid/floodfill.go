package grid

import (
	"encoding/binary"
	"math"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// SignedFloodFill makes a level set of a closed band of Float or Double values. Each
// inactive voxel and tile gets the size of the background, which should be positive, and
// the sign of the last active value before it along x, then y, then z, as in OpenVDB.
// A gap along z between two upper nodes that are inside where they face it is inside too.
func SignedFloodFill() BuildOption { return func(o *buildOptions) { o.floodFill = true } }

const rootTileEdge = 1 << layout.UpperShift

// floodFill spreads the signs of grids that Expand has just made. If that takes more root
// tiles, it replaces the grids.
func (op *operation) floodFill(built backend.Grids, f *layout.Format) (backend.Grids, error) {
	if err := op.Stage("flood fill"); err != nil {
		return built, err
	}
	if err := op.backend.FloodFill(&op.Call, built, f); err != nil {
		return built, err
	}
	roots := make([]floodedRoot, len(built.Counts))
	grown := backend.Grids{Counts: built.Counts, Offsets: make([]int, len(built.Offsets))}
	for i := range roots {
		r := &roots[i]
		r.AnyGrid = backend.AnyGrid{Block: backend.SubBlock(built.Block, built.Offsets[i], built.Offsets[i+1]-built.Offsets[i]), Format: f}
		if err := op.findInsideGaps(r, built.Counts[i].Uppers); err != nil {
			return built, err
		}
		grown.Offsets[i+1] = grown.Offsets[i] + r.Block.Size + r.added*int(f.TileSize)
	}
	size := grown.Offsets[len(roots)]
	if size == built.Block.Size {
		return built, nil
	}
	defer op.Release(built.Block)
	var err error
	grown.Block, err = op.Alloc(size)
	for i := 0; i < len(roots) && err == nil; i++ {
		err = op.copyWithGaps(backend.SubBlock(grown.Block, grown.Offsets[i], grown.Offsets[i+1]-grown.Offsets[i]), &roots[i])
	}
	return grown, err
}

// floodedRoot is a grid, and the root tiles that its inside lacks.
type floodedRoot struct {
	backend.AnyGrid
	head  []byte // up to the end of the root's tiles
	gaps  []int  // how many tiles are to follow each
	added int
}

func (r *floodedRoot) tileOffset(i int) int {
	return layout.HeaderSize + int(r.Format.Root.Size) + i*int(r.Format.TileSize)
}

func (r *floodedRoot) tileOrigin(i int) layout.Coord {
	return layout.At[layout.RootTile](r.head, r.tileOffset(i)).Origin()
}

func (op *operation) findInsideGaps(r *floodedRoot, tiles int) error {
	if tiles < 2 {
		return nil
	}
	r.head, r.gaps = make([]byte, r.tileOffset(tiles)), make([]int, tiles)
	err := op.fetchFrom(r.head, r.Block, 0)
	for i := 0; i+1 < tiles && err == nil; i++ {
		low, high := r.tileOrigin(i), r.tileOrigin(i+1)
		gap := (int(high[2])-int(low[2]))/rootTileEdge - 1
		if low[0] != high[0] || low[1] != high[1] || gap == 0 {
			continue
		}
		var inside bool
		if inside, err = op.isNegative(r.AnyGrid, high); inside && err == nil {
			inside, err = op.isNegative(r.AnyGrid, layout.Coord{low[0], low[1], low[2] + (rootTileEdge - 1)})
		}
		if inside {
			r.gaps[i], r.added = gap, r.added+gap
		}
	}
	return err
}

func (op *operation) isNegative(g backend.AnyGrid, voxel layout.Coord) (bool, error) {
	value, err := op.Alloc(int(g.Format.NumberSize))
	if err != nil {
		return false, err
	}
	defer op.Release(value)
	row := backend.Packed(value, backend.Scalar(scalarOfFormat(g.Format)), 1, 1)
	if err := op.backend.ReadDense(&op.Call, g, backend.Dense{Box: layout.Box{Min: voxel, Max: voxel}, Rows: row}); err != nil {
		return false, err
	}
	var bytes [8]byte
	err = op.fetchFrom(bytes[:value.Size], value, 0)
	if bits := binary.LittleEndian.Uint64(bytes[:]); value.Size == 8 {
		return math.Float64frombits(bits) < 0, err
	}
	return math.Float32frombits(binary.LittleEndian.Uint32(bytes[:])) < 0, err
}

// copyWithGaps copies a grid, with inside tiles in its gaps. Only the root knows where the nodes lie.
func (op *operation) copyWithGaps(to alloc.Block, r *floodedRoot) error {
	f, growth := r.Format, r.added*int(r.Format.TileSize)
	rest := backend.BytesOf(backend.SubBlock(r.Block, len(r.head), r.Block.Size-len(r.head)))
	if err := op.backend.Copy(&op.Call, backend.BytesOf(backend.SubBlock(to, len(r.head)+growth, rest.Rows)), rest); err != nil || r.head == nil {
		return err
	}
	memory := op.hostMemory()
	block, err := memory.Alloc(len(r.head) + growth)
	if err != nil {
		return err
	}
	head := block.Bytes()
	clear(head[copy(head, r.head[:r.tileOffset(0)]):])
	header := layout.At[layout.Header](head, 0)
	header.Size, header.BlindOffset = header.Size+uint64(growth), header.BlindOffset+int64(growth)
	for level := range layout.RootLevel {
		header.NodeOffset[level] += int64(growth)
	}
	layout.At[layout.Root](head, layout.HeaderSize).TileCount += uint32(r.added)
	background, next := r.head[layout.HeaderSize+int(f.Root.Values):][:f.NumberSize], 0
	for i, gap := range r.gaps {
		copy(head[r.tileOffset(next):], r.head[r.tileOffset(i):r.tileOffset(i+1)])
		layout.At[layout.RootTile](head, r.tileOffset(next)).Child += int64(growth)
		next++
		for origin := r.tileOrigin(i); gap > 0; gap, next = gap-1, next+1 {
			origin[2] += rootTileEdge
			layout.At[layout.RootTile](head, r.tileOffset(next)).Key = layout.RootKey(origin)
			value := head[r.tileOffset(next)+int(f.TileValue):]
			value[copy(value, background)-1] |= 0x80 // the sign bit
		}
	}
	return backend.First(op.put(to, 0, head), memory.Detach(block).Free(memory.Stream))
}
