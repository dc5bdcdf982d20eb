package layout

import (
	"context"
	"encoding/binary"
	"hash/crc32"
)

const (
	checksumStart = 16   // the magic and the checksum itself are left out
	checksumPiece = 4096 // the tail is a CRC of the CRCs of pieces this long
)

// HeadChecksum returns the CRC of a grid's first headEnd bytes. Since 32.6.1,
// headEnd is HeaderSize.
func HeadChecksum(grid []byte, headEnd int) uint32 {
	return crc32.ChecksumIEEE(grid[checksumStart:headEnd])
}

// TailChecksum returns the checksum of the bytes that follow the head. The
// last piece takes the remainder, and less than one piece gives 0.
func TailChecksum(ctx context.Context, rest []byte) (uint32, error) {
	var sum uint32
	batch := make([]byte, 0, 4096)
	for len(rest) >= checksumPiece {
		length := checksumPiece
		if len(rest) < 2*checksumPiece {
			length = len(rest)
		}
		batch = binary.LittleEndian.AppendUint32(batch, crc32.ChecksumIEEE(rest[:length]))
		rest = rest[length:]
		if len(batch) == cap(batch) || len(rest) == 0 {
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			sum, batch = crc32.Update(sum, crc32.IEEETable, batch), batch[:0]
		}
	}
	return sum, nil
}
