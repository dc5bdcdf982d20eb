package layout

import (
	"context"
	"encoding/binary"
	"hash/crc32"

	"github.com/voxtree/voxtree/internal/parallel"
)

const (
	checksumStart = 16   // the magic and the checksum itself are left out
	checksumPiece = 4096 // the tail is a CRC of the CRCs of pieces this long
)

// FirstVersionOfOurChecksum is 32.7.0, the first release whose head checksum ends at HeaderSize.
const FirstVersionOfOurChecksum = 32<<21 | 7<<10

// HeadChecksum returns the CRC of a grid's first headEnd bytes. Since 32.6.1,
// headEnd is HeaderSize.
func HeadChecksum(grid []byte, headEnd int) uint32 {
	return crc32.ChecksumIEEE(grid[checksumStart:headEnd])
}

// TailChecksum returns the checksum of the bytes that follow the head. The
// last piece takes the remainder, and less than one piece gives 0.
func TailChecksum(ctx context.Context, rest []byte) (uint32, error) {
	pieces := len(rest) / checksumPiece
	sums := make([]byte, 4*pieces)
	err := parallel.Runs(ctx, pieces, len(rest), func(from, to int) error {
		for i := from; i < to; i++ {
			piece := rest[i*checksumPiece:]
			if i < pieces-1 {
				piece = piece[:checksumPiece]
			}
			binary.LittleEndian.PutUint32(sums[4*i:], crc32.ChecksumIEEE(piece))
		}
		return nil
	})
	return crc32.ChecksumIEEE(sums), err
}
