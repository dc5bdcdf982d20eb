package layout

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"testing"
)

func TestTailChecksumIsACRCOfCRCs(t *testing.T) {
	data := make([]byte, 4096*1026)
	if _, err := rand.NewChaCha8([32]byte{}).Read(data); err != nil {
		t.Fatal(err)
	}
	// 1024 pieces make one batch.
	for _, length := range []int{0, 4095, 4096, 4097, 8191, 8192, 4096 * 1024, 4096*1024 + 1, 4096*1025 + 5} {
		var sums []byte
		for piece, pieces := 0, length/4096; piece < pieces; piece++ {
			end := 4096 * (piece + 1)
			if piece == pieces-1 {
				end = length
			}
			sums = binary.LittleEndian.AppendUint32(sums, crc32.ChecksumIEEE(data[4096*piece:end]))
		}
		if got, err := TailChecksum(t.Context(), data[:length]); got != crc32.ChecksumIEEE(sums) || err != nil {
			t.Errorf("%d bytes give %08x, %v; want %08x", length, got, err, crc32.ChecksumIEEE(sums))
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := TailChecksum(ctx, data); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled checksum gives %v", err)
	}
}

func TestHeadChecksumSkipsMagicAndItself(t *testing.T) {
	const check = 0xCBF43926 // the published CRC-32 of "123456789"
	if got := HeadChecksum([]byte("magic...checksum123456789rest"), 25); got != check {
		t.Errorf("got %08x, want %08x", got, uint32(check))
	}
}
