package kernel

import (
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// VicinitySide is the leaves along a lower node, and one more at each end.
const VicinitySide = 18

const (
	cellsPerY = VicinitySide
	cellsPerX = VicinitySide * cellsPerY
)

// Cells numbers the masks of the leaves in and around a lower node, z fastest.
// Mask 0 stands for every absent leaf.
type Cells [VicinitySide * cellsPerX]uint16

// CellOf returns the cell of the leaf in a slot of the lower node at an offset.
func CellOf(slot, dx, dy, dz int) int {
	return (slot>>8+16*dx+1)*cellsPerX + (slot>>4&15+16*dy+1)*cellsPerY + slot&15 + 16*dz + 1
}

// around is the cells from a leaf's least neighbour to its greatest.
type around [2*(cellsPerX+cellsPerY+1) + 1]uint16

// Gather sets out to the mask of the leaf in a slot, once all masks are dilated.
func (p *Path) Gather(out *layout.Mask, slot int, cells *Cells, masks []layout.Mask, s *Stencil) {
	p.gather(out, (*around)(cells[CellOf(slot, 0, 0, 0)-len(around{})/2:]), &masks[0], s.products)
}

func gather(out *layout.Mask, cells *around, masks *layout.Mask, products []product) {
	*out = layout.Mask{}
	for i := range products {
		p := &products[i]
		// Of the leaves before and after along x, only the nearest plane counts.
		var planes [10]uint64
		if p.x[2] != 0 {
			p.dilatePlanes(planes[:1], 7, cells[:], masks)
		}
		p.dilatePlanes(planes[1:9], 0, cells[cellsPerX:], masks)
		if p.x[0] != 0 {
			p.dilatePlanes(planes[9:], 0, cells[2*cellsPerX:], masks)
		}
		for x := range out {
			out[x] |= planes[x]&p.x[2] | planes[x+1]&p.x[1] | planes[x+2]&p.x[0]
		}
	}
}

// dilatePlanes dilates words from first on along y and z, given the cells of nine leaves.
func (p *product) dilatePlanes(planes []uint64, first int, cells []uint16, masks *layout.Mask) {
	at := func(y, z int) *layout.Mask {
		return (*layout.Mask)(unsafe.Add(unsafe.Pointer(masks), int(cells[y*cellsPerY+z])*len(masks)*8))
	}
	for z := range 3 {
		if cells[z]|cells[cellsPerY+z]|cells[2*cellsPerY+z] == 0 && IsEmpty(masks) || z != 1 && p.z[2-z] == 0 {
			continue
		}
		before, same, after := at(0, z), at(1, z), at(2, z)
		for i := range planes {
			x := (first + i) & 7
			word := (same[x]<<8|before[x]>>56)&p.y[2] | same[x]&p.y[1] | (same[x]>>8|after[x]<<56)&p.y[0]
			switch z {
			case 0:
				planes[i] |= word >> 7 & everyRow
			case 1:
				planes[i] |= word<<1&^everyRow&p.z[2] | word&p.z[1] | word&^everyRow>>1&p.z[0]
			default:
				planes[i] |= word & everyRow << 7
			}
		}
	}
}
