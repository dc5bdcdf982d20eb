package grid

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/layout"
)

// looseGrid is a grid of any type, taken apart so that its blind data can change.
type looseGrid struct {
	header layout.Header
	tree   alloc.Block // from the header to the end of the nodes
	blind  []blindData
}

// blindData is a blind array, and the pieces that make up its elements. They are
// on the host or in the engine's space.
type blindData struct {
	layout.BlindArray
	pieces []backend.Array
}

// add puts an array behind the others, but before a long name: old readers look for that last.
func (l *looseGrid) add(data blindData) {
	at := len(l.blind)
	if at > 0 && l.blind[at-1].Class == layout.BlindClassName {
		at--
	}
	l.blind = slices.Insert(l.blind, at, data)
}

// takeApart waits for the header and the blind entries of members [from, to).
func (op *operation) takeApart(grids backend.Grids, from, to int) ([]looseGrid, error) {
	members := make([]looseGrid, to-from)
	for i := range members {
		block := backend.SubBlock(grids.Block, grids.Offsets[from+i], grids.Offsets[from+i+1]-grids.Offsets[from+i])
		header, arrays, err := op.fetchBlindArrays(block)
		if err != nil {
			return nil, err
		}
		member := looseGrid{header: *header, tree: block}
		if len(arrays) > 0 {
			member.tree.Size = int(header.BlindOffset)
		}
		for _, a := range arrays {
			member.blind = append(member.blind, blindData{a, []backend.Array{backend.BytesOf(backend.SubBlock(block, a.Offset, a.Count*a.ElementSize))}})
		}
		members[i] = member
	}
	return members, nil
}

func (l *looseGrid) arrays() []layout.BlindArray {
	arrays := make([]layout.BlindArray, len(l.blind))
	for i := range arrays {
		arrays[i] = l.blind[i].BlindArray
	}
	return arrays
}

func (l *looseGrid) tailStart() int { return l.tree.Size + -l.tree.Size&(layout.Align-1) }

// putTogether makes a batch without checksums, in scratch.
func (op *operation) putTogether(members []looseGrid) (built backend.Grids, err error) {
	if err := op.Stage("blind data"); err != nil {
		return built, err
	}
	size := 0
	for i := range members {
		built.Offsets, built.Counts = append(built.Offsets, size), append(built.Counts, members[i].header.Counts())
		size += members[i].tailStart() + tailSize(members[i].arrays()...)
	}
	built.Offsets = append(built.Offsets, size)
	if built.Block, err = op.Alloc(size); errors.Is(err, alloc.ErrOutOfMemory) {
		err = fmt.Errorf("the result does not fit: it takes %s with its blind data; allow more memory: %w", bytesize.Format(size), err)
	}
	for i := 0; i < len(members) && err == nil; i++ {
		members[i].header.GridIndex, members[i].header.GridCount = uint32(i), uint32(len(members))
		err = op.writeLoose(backend.SubBlock(built.Block, built.Offsets[i], built.Offsets[i+1]-built.Offsets[i]), &members[i])
	}
	return built, err
}

func (op *operation) writeLoose(block alloc.Block, l *looseGrid) error {
	header := l.header
	header.Size, header.BlindOffset, header.BlindCount = uint64(block.Size), int64(l.tailStart()), uint32(len(l.blind))
	header.ChecksumHead, header.ChecksumTail = layout.NoChecksum, layout.NoChecksum
	header.Version = max(header.Version, layout.FirstVersionOfOurChecksum)
	err := op.putPieces(block,
		Rows(unsafe.Slice((*byte)(unsafe.Pointer(&header)), layout.HeaderSize), 1).plain(),
		backend.BytesOf(l.tree).Slice(layout.HeaderSize, l.tree.Size),
		Rows(make([]byte, l.tailStart()-l.tree.Size), 1).plain())
	if err != nil {
		return err
	}
	elements, err := op.startTail(block, l.arrays()...)
	for i := 0; i < len(elements) && err == nil; i++ {
		err = op.putPieces(elements[i], l.blind[i].pieces...)
	}
	return err
}

// putPieces copies arrays to the start of a block, one after the other and without gaps.
func (op *operation) putPieces(block alloc.Block, pieces ...backend.Array) error {
	offset := 0
	for _, piece := range pieces {
		size := piece.Rows * piece.RowSize()
		if size == 0 {
			continue
		}
		if err := op.backend.Copy(&op.Call, backend.Packed(backend.SubBlock(block, offset, size), piece.Scalar, piece.Rows, piece.Width), piece); err != nil {
			return err
		}
		offset += size
	}
	return nil
}

// repack returns a copy of the members of a held grid from first on, with the
// blind data that they now have. It has checksums if g has.
func (op *operation) repack(g *Grid, first int, members []looseGrid) (*Grid, error) {
	infos, err := op.infos(g)
	if err != nil {
		return nil, err
	}
	var names longNames
	for i := range members {
		names = names.add(i, g.longNames[first+i])
	}
	copied, err := op.keepLoose(members, slices.Clone(g.headers[first:][:len(members)]), slices.Clone(infos[first:][:len(members)]), names, g.checksummed)
	if err == nil && !g.isCanonical() {
		copied.form.Store(irregular)
	}
	return copied, err
}

// keepLoose makes a result of members of one type, and keeps their infos, which it places anew.
func (op *operation) keepLoose(members []looseGrid, headers []layout.Header, infos []Info, names longNames, checksum bool) (*Grid, error) {
	built, err := op.putTogether(members)
	if err != nil {
		return nil, err
	}
	for i := range infos {
		infos[i].Offset, infos[i].Size = built.Offsets[i], built.Offsets[i+1]-built.Offsets[i]
	}
	g, err := op.keepNamed(built, headers, names, checksum)
	if err != nil {
		return nil, err
	}
	g.format = layout.FormatOf(members[0].header.Type)
	g.infos.Store(&infos)
	return g, nil
}

// copyMember is Member for a held grid that has more than a topology.
func (op *operation) copyMember(g *Grid, i int) (*Grid, error) {
	members, err := op.takeApart(g.packed(), i, i+1)
	if err != nil {
		return nil, err
	}
	return op.repack(g, i, members)
}
