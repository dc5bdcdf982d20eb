package backend

import (
	"errors"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/layout"
)

// ErrOutOfRange is an operator's answer to an active voxel outside int32.
var ErrOutOfRange = errors.New("the result would have a voxel outside int32")

// Grid is one grid in the backend's space, as an input. It is laid out as a
// backend would have built it: packed by Counts, with sorted root tiles, no
// constant or active tile, no empty node, true boxes, and indexes from 1 in
// order. Only padding and table entries without a child may differ.
type Grid struct {
	Block  alloc.Block
	Counts layout.Counts
	// Voxels is set for a Filter by flags and for queries; elsewhere it may be 0.
	// To spare a wait, a device's ListLeaves and Lookup without global may get 0 too.
	Voxels int
}

// Operators make grids from grids. Each makes one grid for each header, as
// Build does, and in[i] is the input of grid i unless it says otherwise.
// Arrays are in the backend's space, and may have gaps between rows.
type Operators interface {
	// Spread gives grid targets[i] every voxel that the rules relate to one of
	// in[i], on all three axes. The targets ascend.
	Spread(call *Call, in []Grid, targets []int, rules [3]Rule, headers []layout.Header) (Grids, error)
	// Dilate gives {a + s}, for a in the input and s in the stencil.
	Dilate(call *Call, in []Grid, stencil Stencil, headers []layout.Header) (Grids, error)
	// Filter gives a subset of the input.
	Filter(call *Call, in []Grid, filter Filter, headers []layout.Header) (Grids, error)
	// FromLeaves gives grid i the union of rows [offsets[i], offsets[i+1]): three
	// Int32 of any voxel in a leaf, and eight Uint64 of its mask, which may be empty.
	FromLeaves(call *Call, origins, masks Array, offsets []int, headers []layout.Header) (Grids, error)
	// FromBox gives the voxels of a box that is not empty. If flags is not empty
	// it has a byte for each, z fastest and x slowest, and 0 leaves one out.
	FromBox(call *Call, box layout.Box, flags Array, header layout.Header) (Grids, error)
}

// Rule relates input coordinate i to output coordinate c, on one axis, when
//
//	Up·i + Low <= Down·c <= Up·i + High.
//
// Up or Down is 1, both are at least 1, Low <= High, and all four fit int32.
type Rule struct{ Up, Down, Low, High int64 }

// Same is the rule that keeps a coordinate.
var Same = Rule{Up: 1, Down: 1}

// Stencil is a set of offsets in [-1, 1]³ that includes 0, and with each
// offset those that have 0 in place of one of its parts.
// Offset (x, y, z) is bit 9(x+1) + 3(y+1) + (z+1).
type Stencil uint32

// FilterKind says which voxels a Filter keeps.
type FilterKind uint32

// A filter keeps the voxels
const (
	KeepShared   FilterKind = iota // that are active in Others[i]
	KeepUnshared                   // that are not
	KeepFlagged                    // whose byte of Rows is not 0; the grids' voxels follow one another
	KeepMasked                     // whose bit is set in Rows, eight Uint64 a leaf; likewise
	KeepInBox                      // inside Box, which may be empty
	KeepInterior                   // a with a + s active for each s in Stencil; nothing outside int32 is
)

// Filter is a kind, and the field that it names.
type Filter struct {
	Kind    FilterKind
	Others  []Grid
	Rows    Array
	Box     layout.Box
	Stencil Stencil
}
