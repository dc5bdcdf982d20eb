package grid

import (
	"encoding/binary"
	"math"

	"github.com/voxtree/voxtree/internal/layout"
)

// Type says what a grid holds for each voxel, in NanoVDB's spelling.
type Type string

// The types of grid.
const (
	TypeOnIndex    Type = "OnIndex"    // an index for each active voxel; what builders and operators make
	TypeIndex      Type = "Index"      // an index for each voxel of a leaf, active or not
	TypePointIndex Type = "PointIndex" // the points in each voxel
	TypeMask       Type = "Mask"       // nothing but whether a voxel is active
	TypeBoolean    Type = "Boolean"
	TypeFloat      Type = "Float"
	TypeDouble     Type = "Double"
	TypeHalf       Type = "Half"
	TypeInt16      Type = "Int16"
	TypeInt32      Type = "Int32"
	TypeInt64      Type = "Int64"
	TypeUInt8      Type = "UInt8"
	TypeUInt32     Type = "UInt32"
	TypeVec3f      Type = "Vec3f"
	TypeVec3d      Type = "Vec3d"
	TypeVec4f      Type = "Vec4f"
	TypeVec4d      Type = "Vec4d"
	TypeRGBA8      Type = "RGBA8"
	// These hold floats in 4, 8 or 16 bits, or in as many as each leaf needs.
	TypeFp4  Type = "Fp4"
	TypeFp8  Type = "Fp8"
	TypeFp16 Type = "Fp16"
	TypeFpN  Type = "FpN"
	// NanoVDB has retired these two. They read as Index and OnIndex do.
	TypeIndexMask   Type = "IndexMask"
	TypeOnIndexMask Type = "OnIndexMask"
)

// Class says what a grid's values mean, in NanoVDB's spelling.
type Class string

// The classes of grid.
const (
	ClassUnknown     Class = "Unknown"
	ClassLevelSet    Class = "LevelSet"  // signed distances in a narrow band
	ClassFogVolume   Class = "FogVolume" // densities
	ClassStaggered   Class = "Staggered" // vectors whose parts lie on a voxel's faces
	ClassPointIndex  Class = "PointIndex"
	ClassPointData   Class = "PointData"
	ClassTopology    Class = "Topology"
	ClassVoxelVolume Class = "VoxelVolume"
	ClassIndexGrid   Class = "IndexGrid"
	ClassTensorGrid  Class = "TensorGrid"
	ClassVoxelBVH    Class = "VoxelBVH"
)

// Type returns the grid's type, which all members of a batch share.
func (g *Grid) Type() Type {
	if g.Len() == 0 {
		return ""
	}
	return Type(layout.TypeName(g.gridFormat().Type))
}

func (c *contents) gridFormat() *layout.Format {
	if c.format == nil {
		return onIndexFormat
	}
	return c.format
}

var onIndexFormat = layout.FormatOf(layout.TypeOnIndex)

// scalarOfFormat returns what the numbers of a grid's values read as.
func scalarOfFormat(f *layout.Format) Scalar {
	return scalarsBySize[f.Number][f.NumberSize]
}

var scalarsBySize = [...][9]Scalar{
	layout.Float:    {2: Float32, 4: Float32, 8: Float64},
	layout.Signed:   {2: Int16, 4: Int32, 8: Int64},
	layout.Unsigned: {1: Uint8, 4: Uint32, 8: Uint64},
	layout.Truth:    {1: Bool},
}

// ValueStatistics describe the active values of a grid, as its writer stored
// them. A tile weighs as many voxels as it spans.
type ValueStatistics struct {
	// These say which of the figures the grid has. The others are 0.
	HasMinMax, HasAverage, HasDeviation bool
	// Min and Max have Info.Width numbers. Of vectors they are the shortest and the longest.
	Min, Max [4]float64
	// Of vectors, these describe the squared length. Deviation is the population's.
	Average, Deviation float64
}

// statisticsOf reads a grid's bytes up to the end of the root.
func statisticsOf(start []byte) (s ValueStatistics) {
	flags, tree := layout.At[layout.Header](start, 0).Flags, layout.NewTree(start)
	if tree.Format().IsIndex() { // its statistics are only places in a channel
		return s
	}
	stored, scalar := tree.Statistics(), scalarOfFormat(tree.Format())
	if s.HasMinMax = flags&layout.FlagHasMinMax != 0; s.HasMinMax {
		for i := range int(tree.Format().Width) {
			s.Min[i], s.Max[i] = numberAt(stored.Min, i, scalar), numberAt(stored.Max, i, scalar)
		}
	}
	if s.HasAverage = flags&layout.FlagHasAverage != 0; s.HasAverage {
		s.Average = stored.Average
	}
	if s.HasDeviation = flags&layout.FlagHasDeviation != 0; s.HasDeviation {
		s.Deviation = stored.Deviation
	}
	return s
}

func numberAt(value []byte, i int, scalar Scalar) float64 {
	var word [8]byte
	size := scalar.Size()
	copy(word[:], value[i*size:][:size])
	switch bits, spare := binary.LittleEndian.Uint64(word[:]), 64-8*size; scalar {
	case Float32:
		return float64(math.Float32frombits(uint32(bits)))
	case Float64:
		return math.Float64frombits(bits)
	case Int16, Int32, Int64:
		return float64(int64(bits) << spare >> spare)
	default:
		return float64(bits)
	}
}
