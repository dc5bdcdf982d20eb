package model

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
		v, ok := p.Kind.voxelOf(row, &m)
		switch finite := isFinite(row[0], row[1], row[2]); {
		case ok:
			b.Voxels.Add(v)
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
