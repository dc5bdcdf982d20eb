package vdb

import (
	"encoding/binary"
	"strings"

	"github.com/voxtree/voxtree/internal/layout"
)

var little = binary.LittleEndian

const (
	magic = " BDV\x00\x00\x00\x00"
	// Version 225 adds only grids of halves, and older programs warn of it.
	oldestVersion, writtenVersion, newestVersion = 222, 224, 225

	uuidSize = 36
	// creator is in the metadata of our files.
	creator = "voxtree"
	// halfSuffix ends the type of a grid whose values are stored as halves.
	halfSuffix = "_HalfFloat"
	// nameSeparator comes before the number that tells grids of one name apart.
	nameSeparator = "\x1e"
)

// The flags of a grid's compression. Blosc wins over ZIP.
const (
	flagZip        = 1
	flagActiveOnly = 2
	flagBlosc      = 4
)

// Each node's values start with one of these, which says what its inactive slots
// hold. Where there are two values, a mask picks the second.
const (
	allBackground = iota
	allNegated    // the background with its sign changed
	allOne        // a stored value
	negatedOrBackground
	oneOrBackground
	oneOrAnother
	allStored // every slot's value follows, and not only the active ones
)

const (
	leafMaskSize = layout.LeafSlots / 8
	coordSize    = 12
	maxValueSize = 24
)

// slotsOf has the number of slots of a node, by level.
var slotsOf = [...]int{layout.LeafLevel: layout.LeafSlots, layout.LowerLevel: layout.LowerSlots, layout.UpperLevel: layout.UpperSlots}

// kind is a type of OpenVDB value.
type kind struct {
	name string
	// gridType is the NanoVDB type that holds it.
	gridType uint32
	// isHalf says that even the background is a half. In memory they are all float32.
	isHalf bool
}

var (
	maskKind   = &kind{name: "mask", gridType: layout.TypeMask}
	boolKind   = &kind{name: "bool", gridType: layout.TypeBoolean}
	halfKind   = &kind{name: "half", gridType: layout.TypeFloat, isHalf: true}
	floatKind  = &kind{name: "float", gridType: layout.TypeFloat}
	doubleKind = &kind{name: "double", gridType: layout.TypeDouble}
	int32Kind  = &kind{name: "int32", gridType: layout.TypeInt32}
	int64Kind  = &kind{name: "int64", gridType: layout.TypeInt64}
	vec3sKind  = &kind{name: "vec3s", gridType: layout.TypeVec3f}
	vec3dKind  = &kind{name: "vec3d", gridType: layout.TypeVec3d}

	kinds = []*kind{maskKind, boolKind, halfKind, floatKind, doubleKind, int32Kind, int64Kind, vec3sKind, vec3dKind}
)

func (k *kind) treeType() string { return "Tree_" + k.name + "_5_4_3" }

func (k *kind) format() *layout.Format { return layout.FormatOf(k.gridType) }

// kindOf returns the kind of a descriptor's type, or nil.
func kindOf(treeType string) *kind {
	for _, k := range kinds {
		if k.treeType() == strings.TrimSuffix(treeType, halfSuffix) {
			return k
		}
	}
	return nil
}

// The values of a header's class that OpenVDB has too, and that of a Mask grid.
const classUnknown, classLevelSet, classFog, classStaggered, classTopology = 0, 1, 2, 3, 6

var classNames = []string{classUnknown: "unknown", classLevelSet: "level set", classFog: "fog volume", classStaggered: "staggered"}

// allows reports whether NanoVDB lets a grid of this kind have one of OpenVDB's classes.
func (k *kind) allows(class uint32) bool {
	f := k.format()
	switch class {
	case classLevelSet, classFog:
		return f.Number == layout.Float && f.Width == 1
	case classStaggered:
		return f.Width == 3
	}
	return class == classUnknown
}

// classOf returns the class for the text of a grid's metadata.
func (k *kind) classOf(text string) uint32 {
	if k == maskKind {
		return classTopology
	}
	for class, name := range classNames {
		if strings.EqualFold(strings.TrimSpace(text), name) && k.allows(uint32(class)) {
			return uint32(class)
		}
	}
	return classUnknown
}

// value is one value in the bytes of its kind, and zeros behind it.
type value [maxValueSize]byte

// negated returns what OpenVDB takes for minus v, which for a bool is its opposite.
func negated(v value, f *layout.Format) value {
	size := int(f.NumberSize)
	switch f.Number {
	case layout.Truth:
		v[0] ^= 1
	case layout.Float:
		for end := size; end <= f.ValueSize(); end += size {
			v[end-1] ^= 0x80
		}
	default:
		little.PutUint64(v[:], -little.Uint64(v[:]))
		clear(v[size:])
	}
	return v
}

// keyOf returns the part of a name that a grid's descriptor can give.
func keyOf(name string) string {
	key, _, _ := strings.Cut(name, nameSeparator)
	return key
}
