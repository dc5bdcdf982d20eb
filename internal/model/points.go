package model

import (
	"maps"
	"math"
)

// Kind is the type of a builder's input.
type Kind int

// Int32 rows are voxels. The others are world positions.
const (
	Int32 Kind = iota
	Float32
	Float64
)

func (k Kind) String() string { return [...]string{"int32", "float32", "float64"}[k] }

// Points is the input of a builder.
type Points struct {
	Kind Kind
	// Rows hold values of that Kind, all of which a float64 represents.
	Rows [][3]float64
	// Mask is nil, or has a byte for each row. Rows whose byte is 0 don't count.
	Mask                          []uint8
	SkipNonFinite, SkipOutOfRange bool
	Footprint                     Footprint
	// Pose, if not nil, takes the rows to the world. An engine may round
	// otherwise on the way, so a row must be exact or lie clear of the faces.
	Pose *Pose
}

// Footprint says which voxels a row activates.
type Footprint int

// The footprints.
const (
	OneVoxel     Footprint = iota
	NearestEight           // floor(u) + [0, 1]³
	WholeLeaf              // the leaf around OneVoxel
)

// Pose is a matrix by rows, whose last column is a translation.
type Pose [3][4]float64

func (p *Pose) apply(point [3]float64) (moved [3]float64) {
	for axis, row := range p {
		moved[axis] = row[0]*point[0] + row[1]*point[1] + row[2]*point[2] + row[3]
	}
	return moved
}

// Binned is what a builder must make of its input.
type Binned struct {
	Voxels Set
	// NonFinite and OutOfRange count the rows that were skipped.
	NonFinite, OutOfRange int
	// BadRow is the row at which the build must fail, or -1.
	BadRow int
}

// Bin puts each row in its voxel, and stops at the first that is bad.
func (p Points) Bin(m Map) Binned {
	b := Binned{Voxels: Set{}, BadRow: -1}
	for i, row := range p.Rows {
		if p.Mask != nil && p.Mask[i] == 0 {
			continue
		}
		switch finite := isFinite(row[0], row[1], row[2]); {
		case p.activate(b.Voxels, row, &m):
		case finite && p.SkipOutOfRange:
			b.OutOfRange++
		case !finite && p.SkipNonFinite:
			b.NonFinite++
		default:
			b.BadRow = i
			return b
		}
	}
	return b
}

// activate adds a row's voxels to s, unless one of them lies outside int32.
func (p *Points) activate(s Set, row [3]float64, m *Map) bool {
	kind := p.Kind
	if p.Pose != nil {
		kind, row = Float64, p.Pose.apply(row)
	}
	if p.Footprint == NearestEight {
		if kind == Float32 {
			return addCorners(s, m.F32.ToIndex([3]float32{float32(row[0]), float32(row[1]), float32(row[2])}))
		}
		return addCorners(s, m.F64.ToIndex(row))
	}
	v, ok := kind.voxelOf(row, m)
	switch {
	case ok && p.Footprint == OneVoxel:
		s.Add(v)
	case ok && !s.Has(v):
		maps.Copy(s, SetOfLeaves(LeafWhere(v, func(Voxel) bool { return true })))
	}
	return ok
}

func addCorners[T float32 | float64](s Set, index [3]T) bool {
	var low Voxel
	for axis, u := range index {
		cell := math.Floor(float64(u))
		if math.IsNaN(cell) || cell < math.MinInt32 || cell+1 > math.MaxInt32 {
			return false
		}
		low[axis] = int32(cell)
	}
	for i := range int32(8) {
		s.Add(Voxel{low[0] + i/4, low[1] + i/2%2, low[2] + i%2})
	}
	return true
}

// SetOfBox returns the voxels of a box. If flags is not nil it has one for each
// of them, x slowest and z fastest, and 0 leaves that one out.
func SetOfBox(b Box, flags []uint8) Set {
	s := Set{}
	for i, w := range offsets(widen(b.Min), widen(b.Max)) {
		if v, _ := narrow(w); flags == nil || flags[i] != 0 {
			s.Add(v)
		}
	}
	return s
}

func (k Kind) voxelOf(row [3]float64, m *Map) (Voxel, bool) {
	switch k {
	case Float32:
		return m.F32.Bin([3]float32{float32(row[0]), float32(row[1]), float32(row[2])})
	case Float64:
		return m.F64.Bin(row)
	default:
		return Voxel{int32(row[0]), int32(row[1]), int32(row[2])}, true
	}
}
