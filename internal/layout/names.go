package layout

import "fmt"

var typeNames = map[uint32]string{
	0: "Unknown", 1: "Float", 2: "Double", 3: "Int16", 4: "Int32", 5: "Int64", 6: "Vec3f", 7: "Vec3d", 8: "Mask", 9: "Half",
	10: "UInt32", 11: "Boolean", 12: "RGBA8", 13: "Fp4", 14: "Fp8", 15: "Fp16", 16: "FpN", 17: "Vec4f", 18: "Vec4d",
	19: "Index", 20: "OnIndex", 21: "IndexMask", 22: "OnIndexMask", 23: "PointIndex", 24: "Vec3u8", 25: "Vec3u16", 26: "UInt8",
}

var classNames = map[uint32]string{
	0: "Unknown", 1: "LevelSet", 2: "FogVolume", 3: "Staggered", 4: "PointIndex", 5: "PointData", 6: "Topology",
	7: "VoxelVolume", 8: "IndexGrid", 9: "TensorGrid", 10: "VoxelBVH",
}

// TypeName returns NanoVDB's name for a Header.Type.
func TypeName(gridType uint32) string { return nameIn(typeNames, gridType) }

// ClassName returns NanoVDB's name for a Header.Class.
func ClassName(class uint32) string { return nameIn(classNames, class) }

func nameIn(names map[uint32]string, value uint32) string {
	if name, known := names[value]; known {
		return name
	}
	return fmt.Sprintf("number %d", value)
}

// TypeNamed returns the Header.Type that TypeName gives a name.
func TypeNamed(name string) (gridType uint32, found bool) { return valueIn(typeNames, name) }

// ClassNamed returns the Header.Class that ClassName gives a name.
func ClassNamed(name string) (class uint32, found bool) { return valueIn(classNames, name) }

func valueIn(names map[uint32]string, name string) (uint32, bool) {
	for value, known := range names {
		if known == name {
			return value, true
		}
	}
	return 0, false
}
