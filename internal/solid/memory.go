package solid

import (
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
)

// list is a growing slice in a call's memory. A T must hold no pointers.
type list[T any] struct {
	rows  []T
	block alloc.Block
}

// reserve makes room for so many rows in all.
func (l *list[T]) reserve(memory *backend.Memory, rows int) error {
	if rows <= cap(l.rows) {
		return nil
	}
	block, err := memory.Alloc(rows * int(unsafe.Sizeof(l.rows[0])))
	if err != nil {
		return err
	}
	moved := unsafe.Slice((*T)(block.Host), rows)[:len(l.rows)]
	copy(moved, l.rows)
	l.release(memory)
	l.rows, l.block = moved, block
	return nil
}

// zeroed makes a new list so many zero rows long.
func (l *list[T]) zeroed(memory *backend.Memory, rows int) error {
	err := l.reserve(memory, rows)
	if err == nil {
		l.rows = l.rows[:rows]
		clear(l.rows)
	}
	return err
}

func (l *list[T]) add(memory *backend.Memory, row T) error {
	if len(l.rows) == cap(l.rows) {
		if err := l.reserve(memory, max(4096, 2*len(l.rows))); err != nil {
			return err
		}
	}
	l.rows = append(l.rows, row)
	return nil
}

func (l *list[T]) release(memory *backend.Memory) {
	memory.Release(l.block)
	*l = list[T]{}
}

// key is a point of a lattice, and a tag that tells things at one point apart.
type key struct{ x, y, z, tag int64 }

func (k key) plus(x, y, z int) key { return key{k.x + int64(x), k.y + int64(y), k.z + int64(z), k.tag} }

func (k key) hash() uint64 {
	const odd = 0x9e3779b97f4a7c15
	mix := func(sum uint64, part int64) uint64 { return (sum ^ sum>>29 + uint64(part)) * odd }
	return mix(mix(mix(uint64(k.x)*odd, k.y), k.z), k.tag)
}

// table numbers distinct keys in the order in which they come, and keeps a V for each.
type table[V any] struct {
	list[entry[V]]
	slots list[uint32] // a row's number + 1, or 0
}

type entry[V any] struct {
	key   key
	value V
}

// slot returns where a key is, or would go.
func (t *table[V]) slot(k key) *uint32 {
	slots := t.slots.rows
	for i := k.hash() >> bits.LeadingZeros64(uint64(len(slots)-1)); ; i = (i + 1) & uint64(len(slots)-1) {
		if slots[i] == 0 || t.rows[slots[i]-1].key == k {
			return &slots[i]
		}
	}
}

// number returns a key's row + 1, or 0.
func (t *table[V]) number(k key) uint32 {
	if len(t.rows) == 0 {
		return 0
	}
	return *t.slot(k)
}

// find returns the value of a key, or nil. It lasts until the next insert.
func (t *table[V]) find(k key) *V {
	if id := t.number(k); id != 0 {
		return &t.rows[id-1].value
	}
	return nil
}

// expect makes room for so many keys in all.
func (t *table[V]) expect(memory *backend.Memory, keys int) error {
	t.slots.release(memory)
	if err := t.reserve(memory, keys); err != nil {
		return err
	}
	if err := t.slots.zeroed(memory, 2<<bits.Len(uint(max(keys, 1)-1))); err != nil {
		return err
	}
	for i := range t.rows {
		*t.slot(t.rows[i].key) = uint32(i + 1)
	}
	return nil
}

// insert returns the number of a key, and adds it with a zero value if it is new.
func (t *table[V]) insert(memory *backend.Memory, k key) (int, error) {
	if id := t.number(k); id != 0 {
		return int(id - 1), nil
	}
	id := len(t.rows)
	if id == cap(t.rows) {
		if err := t.expect(memory, max(64, 2*id)); err != nil {
			return 0, err
		}
	}
	t.rows = t.rows[:id+1]
	t.rows[id] = entry[V]{key: k}
	*t.slot(k) = uint32(id + 1)
	return id, nil
}

func (t *table[V]) release(memory *backend.Memory) {
	t.list.release(memory)
	t.slots.release(memory)
}
