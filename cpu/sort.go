package cpu

import (
	"context"

	"github.com/voxtree/voxtree/internal/layout"
)

// sortKey is a 128-bit number, low word first, that orders lower nodes as a
// batch holds them. From the top: grid 24, the root tile's x, y and z 20 each,
// the slot in the upper node 15, and a payload that takes no part in the order.
type sortKey [2]uint64

const payloadBits = 29

func newSortKey(grid int, origin layout.Coord, payload int) sortKey {
	tile := func(axis int) uint64 { return uint64(uint32(origin[axis])^1<<31) >> layout.UpperShift }
	return sortKey{
		tile(2)<<44 | uint64(layout.UpperSlot(origin))<<payloadBits | uint64(payload),
		uint64(grid)<<40 | tile(0)<<20 | tile(1),
	}
}

func (k sortKey) payload() int { return int(k[0] % (1 << payloadBits)) }

// sortKeys is a radix sort that skips the bytes in which all keys agree. It
// returns keys or spare, which are equally long. A few nanoseconds a node is
// nothing beside writing that node, so one thread does it.
func sortKeys(ctx context.Context, keys, spare []sortKey) ([]sortKey, error) {
	var differ sortKey
	for _, k := range keys {
		differ[0] |= k[0] ^ keys[0][0]
		differ[1] |= k[1] ^ keys[0][1]
	}
	differ[0] &^= 1<<payloadBits - 1
	for bit := uint(0); bit < 128; bit += 8 {
		word, shift := bit/64, bit%64
		if byte(differ[word]>>shift) == 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var starts [256]int
		for i := range keys {
			starts[byte(keys[i][word]>>shift)]++
		}
		total := 0
		for digit, count := range starts {
			starts[digit], total = total, total+count
		}
		for i := range keys {
			next := &starts[byte(keys[i][word]>>shift)]
			spare[*next] = keys[i]
			*next++
		}
		keys, spare = spare, keys
	}
	return keys, nil
}
