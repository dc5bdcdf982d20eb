package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// expansion is a batch of topologies on their way to another type. Each node
// depends on its own input alone, so the levels may come in any order.
type expansion struct {
	job
	backend.Expansion
	in     []backend.Grid
	result backend.Grids
	// emptyEntry is a table entry without a child.
	emptyEntry []byte
	// streamed says that tables are an index grid's but for the offsets, and best bypass the cache.
	streamed bool
}

func (h *host) Expand(call *backend.Call, in []backend.Grid, e backend.Expansion, headers []layout.Header) (backend.Grids, error) {
	result, err := call.AllocExpanded(in, &e)
	if err != nil {
		return backend.Grids{}, err
	}
	j := h.begin(call)
	defer j.end()
	return result, j.expand(result, in, e, headers)
}

func (j job) expand(result backend.Grids, in []backend.Grid, e backend.Expansion, headers []layout.Header) error {
	if err := j.Stage("expand"); err != nil {
		return err
	}
	f := e.Format
	x := &expansion{job: j, Expansion: e, in: in, result: result, emptyEntry: make([]byte, f.EntrySize)}
	copy(x.emptyEntry, e.Background)
	x.Background = x.emptyEntry[:f.ValueSize()]
	if x.Active == nil {
		x.Active = make([]byte, f.ValueSize())
	}
	x.streamed = result.Block.Size >= streamedSize && string(x.emptyEntry) == "\x00\x00\x00\x00\x00\x00\x00\x00"

	if err := x.writeLeaves(); err != nil {
		return err
	}
	if err := j.eachNode(in, lowerCount, int(f.Lower.Size), x.writeLower); err != nil {
		return err
	}
	if err := j.eachNode(in, upperCount, int(f.Upper.Size), x.writeUpper); err != nil {
		return err
	}
	return j.eachItem(len(in), len(in)*layout.HeaderSize, func(grid int) error {
		x.writeRoot(grid, &headers[grid])
		return nil
	})
}

func lowerCount(g backend.Grid) int { return g.Counts.Lowers }
func upperCount(g backend.Grid) int { return g.Counts.Uppers }

// eachNode shares out one level of a batch, whose nodes each move so many bytes.
func (j job) eachNode(in []backend.Grid, count func(backend.Grid) int, bytes int, body func(grid, node int)) error {
	offsets := offsetsOf(in, count)
	return j.eachSpan(offsets, max(1, grainBytes/bytes), func(_, grid, from, to int) error {
		for i := from; i < to; i++ {
			body(grid, i-offsets[grid])
		}
		return nil
	})
}

func (x *expansion) writeLower(grid, i int) {
	f, counts := x.Format, x.in[grid].Counts
	from := counts.FirstLower() + i*layout.LowerSize
	source := layout.At[layout.Lower](x.in[grid].Block.Bytes(), from)
	child := (from + int(source.Table[firstSlot(source.ChildMask[:])]) - counts.FirstLeaf()) / layout.LeafSize
	_, lowers, leaves, _ := f.Offsets(counts)
	at := lowers + i*int(f.Lower.Size)
	node := gridBytes(x.result, grid)[at:][:f.Lower.Size]
	startNode(node[:f.Lower.Values], unsafe.Pointer(source), unsafe.Offsetof(source.Statistics))
	x.writeEntries(node[f.Lower.Values:], source.ChildMask[:], leaves+child*int(f.Leaf.Size)-at, int(f.Leaf.Size))
}

func (x *expansion) writeUpper(grid, i int) {
	f, counts := x.Format, x.in[grid].Counts
	input, output := x.in[grid].Block.Bytes(), gridBytes(x.result, grid)
	from := counts.FirstUpper() + i*layout.UpperSize
	source := layout.At[layout.Upper](input, from)
	child := (from + int(source.Table[firstSlot(source.ChildMask[:])]) - counts.FirstLower()) / layout.LowerSize
	uppers, lowers, _, _ := f.Offsets(counts)
	at := uppers + i*int(f.Upper.Size)
	node := output[at:][:f.Upper.Size]
	startNode(node[:f.Upper.Values], unsafe.Pointer(source), unsafe.Offsetof(source.Statistics))
	x.writeEntries(node[f.Upper.Values:], source.ChildMask[:], lowers+child*int(f.Lower.Size)-at, int(f.Lower.Size))

	tile := output[layout.HeaderSize+int(f.Root.Size)+i*int(f.TileSize):][:f.TileSize]
	clear(tile)
	key := layout.At[layout.RootTile](input, layout.HeaderSize+layout.RootSize+i*layout.TileSize).Key
	*layout.At[layout.RootTile](tile, 0) = layout.RootTile{Key: key, Child: int64(at - layout.HeaderSize)}
}

// firstSlot returns the first slot of a mask that is not empty.
func firstSlot(children []uint64) int {
	word := 0
	for children[word] == 0 {
		word++
	}
	return 64*word + bits.TrailingZeros64(children[word])
}

// startNode copies the bytes that a node has in every type, and clears the rest of head.
func startNode(head []byte, source unsafe.Pointer, shared uintptr) {
	clear(head[copy(head, unsafe.Slice((*byte)(source), shared)):])
}

// writeEntries fills a table whose children lie at first, first+step and so on.
func (x *expansion) writeEntries(table []byte, children []uint64, first, step int) {
	words := layout.Run[int64](table, 0, len(table)/8)
	if x.streamed {
		x.path.StreamTable(words, children, int64(first), int64(step))
		return
	}
	width := len(x.emptyEntry) / 8
	repeat(table, x.emptyEntry)
	for slot := range layout.SetSlots(children) {
		entry := words[slot*width:][:width]
		clear(entry[1:])
		entry[0] = int64(first)
		first += step
	}
}

// repeat fills bytes with copies of a value.
func repeat(bytes, value []byte) {
	fillRows(backend.Array{
		Host: unsafe.Pointer(&bytes[0]), Scalar: backend.Uint8, Rows: len(bytes) / len(value), Width: len(value), Stride: len(value),
	}, value)
}

func (x *expansion) writeRoot(grid int, given *layout.Header) {
	f, source, bytes := x.Format, layout.At[backend.Summary](x.in[grid].Block.Bytes(), 0), gridBytes(x.result, grid)
	root := bytes[layout.HeaderSize:][:f.Root.Size]
	startNode(root, unsafe.Pointer(&source.Root), unsafe.Offsetof(source.Root.TileCount)+4)
	copy(root[f.Root.Values:], x.Background)

	header := layout.At[layout.Header](bytes, 0)
	*header = *given
	header.Complete(x.in[grid].Voxels, source.Box)
	x.Place(header, given, x.in[grid].Counts, grid, len(x.in))
}
