package layout

import (
	"context"
	"fmt"
	"hash/crc32"
	"unsafe"
)

// headEnd returns where the head checksum stops and the tail checksum starts.
func headEnd(grid []byte) int {
	if At[Header](grid, 0).Version == firstOnIndexVersion {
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

func checkTail(ctx context.Context, grid []byte) error {
	h := At[Header](grid, 0)
	if h.ChecksumTail == NoChecksum {
		return nil
	}
	sum, err := TailChecksum(ctx, grid[headEnd(grid):])
	if err != nil {
		return err
	}
	return compareChecksums("body", h.ChecksumTail, sum)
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
