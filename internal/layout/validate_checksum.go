package layout

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"unsafe"

	"github.com/voxtree/voxtree/internal/parallel"
)

// headEnd returns where the head checksum stops and the tail checksum starts.
func headEnd(grid []byte) int {
	if At[Header](grid, 0).Version <= firstOnIndexVersion {
		return rootEnd(grid)
	}
	return HeaderSize
}

func (h *Header) hasChecksum() bool {
	return h.ChecksumHead != NoChecksum || h.ChecksumTail != NoChecksum
}

func checkHead(grid []byte) error {
	h := At[Header](grid, 0)
	if !h.hasChecksum() {
		return nil
	}
	return compareChecksums("header", h.ChecksumHead, HeadChecksum(grid, headEnd(grid)))
}

func (c *treeChecker) checkTail() error {
	stored := c.header.ChecksumTail
	if stored == NoChecksum {
		return nil
	}
	if c.header.Version < firstOnIndexVersion {
		return c.checkNodeChecksums()
	}
	sum, err := TailChecksum(c.ctx, c.grid[headEnd(c.grid):])
	if err != nil {
		return err
	}
	return compareChecksums("body", stored, sum)
}

// checkNodeChecksums checks the tail of the oldest releases: a CRC of the CRC of
// each node, which was as wide as the writer's platform liked.
func (c *treeChecker) checkNodeChecksums() error {
	var narrow, wide uint32
	var word [8]byte
	for level := UpperLevel; level >= LeafLevel; level-- {
		nodes := &c.levels[level]
		sums := make([]uint32, nodes.count)
		if err := parallel.Runs(c.ctx, nodes.count, nodes.offset(nodes.count)-nodes.first, func(from, to int) error {
			for i := from; i < to; i++ {
				sums[i] = crc32.ChecksumIEEE(c.grid[nodes.offset(i):nodes.offset(i+1)])
			}
			return nil
		}); err != nil {
			return err
		}
		for _, sum := range sums {
			binary.LittleEndian.PutUint32(word[:], sum)
			narrow, wide = crc32.Update(narrow, crc32.IEEETable, word[:4]), crc32.Update(wide, crc32.IEEETable, word[:])
		}
	}
	if c.header.ChecksumTail == narrow {
		return nil
	}
	return compareChecksums("body", c.header.ChecksumTail, wide)
}

func compareChecksums(part string, stored, computed uint32) error {
	if stored != computed {
		return fmt.Errorf("the checksum of its %s is %08x, but %08x is stored", part, computed, stored)
	}
	return nil
}

// Renumbered returns the HeaderSize bytes that would start the grid as number
// index of count in a buffer. The head checksum covers both numbers and is
// made anew, so the grid must have passed ValidateHead.
func Renumbered(grid []byte, index, count int) []byte {
	h := *At[Header](grid, 0)
	h.GridIndex, h.GridCount = uint32(index), uint32(count)
	header := unsafe.Slice((*byte)(unsafe.Pointer(&h)), HeaderSize)
	if h.hasChecksum() {
		h.ChecksumHead = crc32.Update(HeadChecksum(header, HeaderSize), crc32.IEEETable, grid[HeaderSize:headEnd(grid)])
	}
	return header
}
