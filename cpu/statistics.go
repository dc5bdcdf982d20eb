package cpu

import (
	"math"
	"math/bits"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// measurable is a number of which a grid's values can be made.
type measurable interface {
	uint8 | int16 | int32 | uint32 | int64 | float32 | float64
}

// moments describes the keys below a node: squares is the sum of their squared
// distances from the mean.
type moments struct{ count, mean, squares float64 }

func (h *host) Measure(call *backend.Call, grids backend.Grids, f *layout.Format, withMoments bool) error {
	j := h.begin(call)
	defer j.end()
	switch f.Type {
	case layout.TypeUInt8:
		return measure[uint8](j, grids, f, withMoments)
	case layout.TypeInt16:
		return measure[int16](j, grids, f, withMoments)
	case layout.TypeInt32:
		return measure[int32](j, grids, f, withMoments)
	case layout.TypeUInt32:
		return measure[uint32](j, grids, f, withMoments)
	case layout.TypeInt64:
		return measure[int64](j, grids, f, withMoments)
	case layout.TypeFloat, layout.TypeVec3f, layout.TypeVec4f:
		return measure[float32](j, grids, f, withMoments)
	default:
		return measure[float64](j, grids, f, withMoments)
	}
}

// measurement goes through a batch level by level, from the leaves up.
type measurement[T measurable] struct {
	*layout.Format
	grids       backend.Grids
	withMoments bool
	// For each level: where each grid's nodes start among the batch's, and the moments of those.
	firsts  [layout.RootLevel + 1][]int
	moments [layout.RootLevel + 1][]moments
}

func measure[T measurable](j job, grids backend.Grids, f *layout.Format, withMoments bool) (err error) {
	m := &measurement[T]{Format: f, grids: grids, withMoments: withMoments}
	for level := range m.firsts {
		firsts := make([]int, len(grids.Counts)+1)
		for i, c := range grids.Counts {
			firsts[i+1] = firsts[i] + [...]int{c.Leaves, c.Lowers, c.Uppers, 1}[level]
		}
		if m.firsts[level] = firsts; withMoments {
			if m.moments[level], err = take[moments](j.scratch, firsts[len(grids.Counts)]); err != nil {
				return err
			}
		}
		err = j.eachSpan(firsts, max(1, grainBytes/int(f.Node(level).Size)), func(_, grid, from, to int) error {
			m.measureRun(level, grid, from-firsts[grid], to-firsts[grid])
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// offset returns where node i of a level lies in its grid.
func (m *measurement[T]) offset(level, grid, i int) int {
	uppers, lowers, leaves, _ := m.Offsets(m.grids.Counts[grid])
	return [...]int{leaves, lowers, uppers, layout.HeaderSize}[level] + i*int(m.Node(level).Size)
}

func (m *measurement[T]) measureRun(level, grid, from, to int) {
	bytes, format := gridBytes(m.grids, grid), m.Node(level)
	var keys [layout.LeafSlots]T
	for i := from; i < to; i++ {
		node := bytes[m.offset(level, grid, i):]
		var found moments
		if level == layout.LeafLevel {
			found = m.measureLeaf(node, &keys)
		} else {
			found = m.measureParent(node, level, grid, i)
		}
		if m.withMoments && found.count > 0 {
			m.moments[level][m.firsts[level][grid]+i] = found
			m.store(node, format.Average, found.mean)
			m.store(node, format.Deviation, math.Sqrt(found.squares/found.count))
		}
	}
	if level == layout.RootLevel {
		layout.At[layout.Header](bytes, 0).Flags |= backend.StatisticFlags(m.withMoments)
	}
}

func (m *measurement[T]) store(node []byte, offset uint32, statistic float64) {
	if m.StatisticSize == 4 {
		*layout.At[float32](node, int(offset)) = float32(statistic)
	} else {
		*layout.At[float64](node, int(offset)) = statistic
	}
}

// keyOf returns the number by which a value compares.
func keyOf[T measurable](value []T) (key T) {
	if len(value) == 1 {
		return value[0]
	}
	for _, part := range value {
		key += T(part * part) //nolint:unconvert // the conversion forbids fusing
	}
	return key
}

// extreme is the best key so far, and where its value lies.
type extreme[T measurable] struct {
	key T
	at  int
}

// offer takes a key that is better, or that follows nothing but NaN.
func (e *extreme[T]) offer(key T, at int, isBetter bool) {
	if isBetter || isNaN(e.key) && !isNaN(key) {
		e.key, e.at = key, at
	}
}

func isNaN[T measurable](key T) bool { return key != key } //nolint:gocritic // true of a NaN alone

func (m *measurement[T]) measureLeaf(leaf []byte, room *[layout.LeafSlots]T) moments {
	width, size := int(m.Width), m.ValueSize()
	values, keys := layout.Run[T](leaf, int(m.Leaf.Values), layout.LeafSlots*width), room[:0]
	var low, high extreme[T]
	for x, word := range &layout.At[layout.Leaf](leaf, 0).Mask {
		for ; word != 0; word &= word - 1 {
			slot := 64*x + bits.TrailingZeros64(word)
			key := keyOf(values[slot*width:][:width])
			low.offer(key, slot, len(keys) == 0 || key < low.key)
			high.offer(key, slot, len(keys) == 0 || key > high.key)
			keys = append(keys, key)
		}
	}
	copy(leaf[m.Leaf.Min:][:size], leaf[int(m.Leaf.Values)+low.at*size:])
	copy(leaf[m.Leaf.Max:][:size], leaf[int(m.Leaf.Values)+high.at*size:])
	if !m.withMoments {
		return moments{}
	}
	// Summing distances from one of the keys keeps the mean of equal keys exact.
	found, pivot := moments{count: float64(len(keys))}, float64(keys[0])
	for _, key := range keys {
		found.mean += float64(key) - pivot
	}
	found.mean = pivot + found.mean/found.count
	for _, key := range keys {
		found.squares += (float64(key) - found.mean) * (float64(key) - found.mean)
	}
	return found
}

// childrenOf returns which nodes of the level below are a node's children. They are consecutive.
func (m *measurement[T]) childrenOf(node []byte, level, grid, i int) (first, count int) {
	var mask []uint64
	switch level {
	case layout.RootLevel:
		return 0, m.grids.Counts[grid].Uppers
	case layout.UpperLevel:
		mask = layout.At[layout.Upper](node, 0).ChildMask[:]
	default:
		mask = layout.At[layout.Lower](node, 0).ChildMask[:]
	}
	entry := *layout.At[int64](node, int(m.Node(level).Values)+firstSlot(mask)*int(m.EntrySize))
	return (m.offset(level, grid, i) + int(entry) - m.offset(level-1, grid, 0)) / int(m.Node(level-1).Size), layout.CountBits(mask)
}

func (m *measurement[T]) measureParent(node []byte, level, grid, i int) moments {
	bytes, own, below := gridBytes(m.grids, grid), m.Node(level), m.Node(level-1)
	first, count := m.childrenOf(node, level, grid, i)
	background := layout.HeaderSize + int(m.Root.Values)
	low, high := extreme[T]{at: background}, extreme[T]{at: background}
	for k, child := 0, m.offset(level-1, grid, first); k < count; k, child = k+1, child+int(below.Size) {
		key := keyOf(layout.Run[T](bytes, child+int(below.Min), int(m.Width)))
		low.offer(key, child+int(below.Min), k == 0 || key < low.key)
		key = keyOf(layout.Run[T](bytes, child+int(below.Max), int(m.Width)))
		high.offer(key, child+int(below.Max), k == 0 || key > high.key)
	}
	copy(node[own.Min:][:m.ValueSize()], bytes[low.at:])
	copy(node[own.Max:][:m.ValueSize()], bytes[high.at:])
	if !m.withMoments || count == 0 {
		return moments{}
	}
	return mergeMoments(m.moments[level-1][m.firsts[level-1][grid]+first:][:count])
}

func mergeMoments(parts []moments) (whole moments) {
	pivot := parts[0].mean
	for _, part := range parts {
		whole.count += part.count
		whole.mean += part.count * (part.mean - pivot)
	}
	whole.mean = pivot + whole.mean/whole.count
	for _, part := range parts {
		whole.squares += part.squares + part.count*(part.mean-whole.mean)*(part.mean-whole.mean)
	}
	return whole
}
