package cuda

import (
	"unsafe"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/inputs.cuh.

type input struct {
	start                       uintptr
	counts                      layout.Counts
	firstLeaf, firstRow, target int
}

const inputSize = unsafe.Sizeof(input{})

type inputs struct {
	grids         uintptr
	count, leaves int
}

// inputList is input grids as the device will see them.
type inputList struct {
	grids []input
	total layout.Counts
}

// listInputs gives grid i the target i, and a row for each voxel.
func listInputs(in []backend.Grid) inputList {
	list := inputList{grids: make([]input, len(in))}
	rows := 0
	for i, g := range in {
		list.grids[i] = input{start: g.Block.Device, counts: g.Counts, firstLeaf: list.total.Leaves, firstRow: rows, target: i}
		list.total, rows = layout.Total([]layout.Counts{list.total, g.Counts}), rows+g.Voxels
	}
	return list
}

func (l inputList) bytes() []byte { return bytesOf(l.grids...) }

// at returns the list as an argument, once its bytes are at address.
func (l inputList) at(address uintptr) inputs {
	return inputs{grids: address, count: len(l.grids), leaves: l.total.Leaves}
}

// end returns the address that follows the list.
func (i inputs) end() uintptr { return i.grids + uintptr(i.count)*inputSize }

type array struct {
	start uintptr
	pitch int
}

// arrayOf has a null start for an array without rows.
func arrayOf(a backend.Array) array {
	if a.Rows == 0 {
		return array{}
	}
	return array{a.Device, a.Pitch()}
}
