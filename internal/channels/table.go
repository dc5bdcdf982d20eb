package channels

import (
	"errors"
	"math"
	"math/bits"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

const (
	slabLeaves = 1 << 10
	slabWords  = 1 << 16
	firstSlots = 1 << 10
)

func hash(x, y, z int32) uint32 {
	h := (uint64(uint32(x))|uint64(uint32(y))<<32)*0x9E3779B97F4A7C15 + uint64(uint32(z))*0xC2B2AE3D27D4EB4F
	return uint32((h ^ h>>32) * 0xD6E8FEB86659FD93 >> 32)
}

// leaf has a row for each voxel of its mask, in the order that a grid gives them.
type leaf struct {
	origin layout.Coord
	voxels uint32
	mask   layout.Mask
	// block is where the rows start. It has room for a power of two of them, at least 2.
	block int
}

// table has a row of words for each of its voxels, kept by leaves. Only the slots and
// single leaves are ever copied to grow.
type table struct {
	width int
	// slots has 1 + the number of a leaf, or 0. It is at most half full.
	slots     []uint32
	leafCount int
	leaves    [][]leaf
	last      *leaf

	words [][]uint32
	// end is where the next new block starts.
	end int
	// spare has 1 + the first free block of each size, whose first words lead to the next likewise.
	spare [10]int

	slotMemory, slabMemory *backend.Memory
}

func (t *table) leaf(i int) *leaf { return &t.leaves[i/slabLeaves][i%slabLeaves] }

func (t *table) rows(block, count int) []uint32 {
	return t.words[block/slabWords][block%slabWords:][:count*t.width]
}

// row returns the words of a voxel, which start as zeros and hold until the next call.
func (t *table) row(x, y, z int32) (row []uint32, err error) {
	if l := t.last; l == nil || ((x^l.origin[0])|(y^l.origin[1])|(z^l.origin[2]))>>layout.LeafShift != 0 {
		if t.last, err = t.leafAt(layout.Coord{x &^ 7, y &^ 7, z &^ 7}); err != nil {
			return nil, err
		}
	}
	l, slot := t.last, int(x&7<<6|y&7<<3|z&7)
	word, bit := &l.mask[slot>>6], uint64(1)<<(slot&63)
	rank := bits.OnesCount64(*word & (bit - 1))
	for _, earlier := range l.mask[:slot>>6] {
		rank += bits.OnesCount64(earlier)
	}
	if *word&bit != 0 {
		return t.rows(l.block, rank+1)[rank*t.width:], nil
	}
	if err := t.makeRoom(l); err != nil {
		return nil, err
	}
	*word, l.voxels = *word|bit, l.voxels+1
	row = t.rows(l.block, int(l.voxels))[rank*t.width:]
	copy(row[t.width:], row)
	clear(row[:t.width])
	return row[:t.width], nil
}

// makeRoom moves a leaf whose block is full to one of twice the size.
func (t *table) makeRoom(l *leaf) error {
	voxels := int(l.voxels)
	if voxels == 1 || voxels&(voxels-1) != 0 {
		return nil
	}
	size := bits.Len(uint(max(voxels, 1)))
	block, err := t.newBlock(size)
	if err != nil {
		return err
	}
	if voxels > 0 {
		old := t.rows(l.block, voxels)
		copy(t.rows(block, voxels), old)
		old[0], old[1], t.spare[size-1] = uint32(t.spare[size-1]), uint32(t.spare[size-1]>>32), 1+l.block
	}
	l.block = block
	return nil
}

// newBlock returns room for 1<<size rows.
func (t *table) newBlock(size int) (block int, err error) {
	if t.spare[size] != 0 {
		block = t.spare[size] - 1
		link := t.rows(block, 2)
		t.spare[size] = int(link[0]) | int(link[1])<<32
		return block, nil
	}
	if t.end+t.width<<size > len(t.words)*slabWords {
		slab, err := backend.Zeros[uint32](t.slabMemory, slabWords)
		if err != nil {
			return 0, err
		}
		t.end, t.words = len(t.words)*slabWords, append(t.words, slab)
	}
	block, t.end = t.end, t.end+t.width<<size
	return block, nil
}

// leafAt returns the leaf with an origin, which may be new.
func (t *table) leafAt(origin layout.Coord) (*leaf, error) {
	if 2*t.leafCount >= len(t.slots) {
		if err := t.grow(); err != nil {
			return nil, err
		}
	}
	slot := t.slotFor(origin)
	if *slot == 0 {
		if t.leafCount%slabLeaves == 0 {
			slab, err := backend.Zeros[leaf](t.slabMemory, slabLeaves)
			if err != nil {
				return nil, err
			}
			t.leaves = append(t.leaves, slab)
		}
		t.leaf(t.leafCount).origin = origin
		t.leafCount++
		*slot = uint32(t.leafCount)
	}
	return t.leaf(int(*slot) - 1), nil
}

func (t *table) slotFor(origin layout.Coord) *uint32 {
	for i := int(hash(origin[0], origin[1], origin[2])); ; i++ {
		if slot := &t.slots[i&(len(t.slots)-1)]; *slot == 0 || t.leaf(int(*slot)-1).origin == origin {
			return slot
		}
	}
}

func (t *table) grow() error {
	if t.leafCount > math.MaxInt32 {
		return errors.New("there are too many voxels for attributes; use a larger voxel size")
	}
	larger := newMemory(t.slotMemory.Resource)
	slots, err := backend.Zeros[uint32](larger, max(firstSlots, 2*len(t.slots)))
	if err != nil {
		return err
	}
	err = t.slotMemory.FreeAll()
	t.slots, t.slotMemory = slots, larger
	for i := range t.leafCount {
		*t.slotFor(t.leaf(i).origin) = uint32(1 + i)
	}
	return err
}

func (t *table) free() error {
	err := backend.First(t.slotMemory.FreeAll(), t.slabMemory.FreeAll())
	*t = table{width: t.width, slotMemory: t.slotMemory, slabMemory: t.slabMemory}
	return err
}
