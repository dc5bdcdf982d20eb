package vdb

import (
	"bytes"
	"math/bits"

	"github.com/voxtree/voxtree/internal/layout"
)

// writeOnes writes the values of a topology's node.
func (t *treeWriter) writeOnes(active []uint64) {
	t.out.uint8(allBackground)
	values := t.all[:layout.CountBits(active)*t.size]
	for filled := copy(values, t.one[:t.size]); filled < len(values); {
		filled += copy(values[filled:], values[:filled])
	}
	t.writeArray(values)
}

// writeValues writes a value for each slot of a node that is no child, and spoils values.
func (t *treeWriter) writeValues(values []byte, active, children []uint64) {
	inactive, few := t.findInactive(values, active, children)
	if !few {
		t.out.uint8(allStored)
		t.writeArray(values)
		return
	}
	t.writeInactive(inactive, t.picks[:len(active)])
	packed := 0
	for slot := range layout.SetSlots(active) {
		copyValue(values[packed:], values[slot*t.size:], t.size)
		packed += t.size
	}
	t.writeArray(values[:packed])
}

// findInactive returns the values of the inactive slots, if there are at most two,
// and marks those with the second in t.picks. Values differ if their bits do.
func (t *treeWriter) findInactive(values []byte, active, children []uint64) (inactive [2]value, few bool) {
	inactive[0] = t.background
	found, size := 0, t.size
	for word, taken := range active {
		if children != nil {
			taken |= children[word]
		}
		t.picks[word] = 0
		for rest := ^taken; rest != 0; rest &= rest - 1 {
			v := values[(word<<6|bits.TrailingZeros64(rest))*size:][:size]
			switch {
			case found == 0:
				found = 1
				copy(inactive[0][:], v)
			case isSame(v, &inactive[0]):
			case found == 2 && !isSame(v, &inactive[1]):
				return inactive, false
			default:
				found = 2
				copyValue(inactive[1][:], v, size)
				t.picks[word] |= rest & -rest
			}
		}
	}
	if found < 2 {
		inactive[1] = inactive[0]
	}
	return inactive, true
}

// isSame spares floats a call of memequal.
func isSame(a []byte, b *value) bool {
	if len(a) == 4 {
		return [4]byte(a) == [4]byte(b[:])
	}
	return bytes.Equal(a, b[:len(a)])
}

// writeInactive is the reverse of readInactive, in the fewest bytes. It spoils
// picks, which it needs only if the two values differ.
func (t *treeWriter) writeInactive(inactive [2]value, picks []uint64) {
	first, second := inactive[0], inactive[1]
	if first == t.background && second != first {
		first, second = second, first
		for i := range picks {
			picks[i] = ^picks[i]
		}
	}
	isNegated := first == negated(t.background, t.format)
	var way uint8
	switch {
	case first == t.background:
		way = allBackground
	case first == second && isNegated:
		way = allNegated
	case first == second:
		way = allOne
	case second != t.background:
		way = oneOrAnother
	case isNegated:
		way = negatedOrBackground
	default:
		way = oneOrBackground
	}
	t.out.uint8(way)
	if way == allOne || way == oneOrBackground || way == oneOrAnother {
		t.out.bytes(first[:t.size])
	}
	if way == oneOrAnother {
		t.out.bytes(second[:t.size])
	}
	if first != second {
		t.out.mask(picks)
	}
}

// writeArray writes values, compressed if there is a codec and it shrinks them.
func (t *treeWriter) writeArray(values []byte) {
	if t.compression == flagActiveOnly {
		t.out.bytes(values)
		return
	}
	packed, err := t.packer.pack(values, int(t.format.NumberSize), t.compression)
	if t.out.fail(err); packed == nil {
		t.out.int64(-int64(len(values)))
		t.out.bytes(values)
		return
	}
	t.out.int64(int64(len(packed)))
	t.out.bytes(packed)
}
