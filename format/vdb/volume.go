package vdb

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/voxtree/voxtree/internal/layout"
)

// volume is one grid of a file to be written: a NanoVDB tree, and what becomes of its values.
type volume struct {
	buffer []byte
	name   string
	class  uint32
	column
	// one is the value of every active voxel of a topology, which has no convert.
	one value
	// standsFor is the name of the grid whose topology this is, if that is another.
	standsFor string
}

func (v *volume) isTopology() bool { return v.convert == nil }

// densityName is the grid that Blender's default material shows.
const densityName = "density"

// volumesOf returns what a file holds for the members of some grids.
func (s *writeSettings) volumesOf(members [][]byte) (volumes []*volume, err error) {
	var topologies []*volume
	for _, buffer := range members {
		h := layout.At[layout.Header](buffer, 0)
		f, whole := layout.FormatOf(h.Type), volume{buffer: buffer, name: layout.Name(buffer), class: h.Class}
		switch {
		case f.Type == layout.TypeMask:
			volumes = append(volumes, whole.asMask())
		case f.IsIndex() || f.Encoding == layout.PointCounts:
			topology := whole.asFog()
			if s.masks {
				topology = whole.asMask()
			}
			channels, err := channelsOf(buffer)
			if err != nil {
				return nil, err
			}
			topologies, volumes = append(topologies, topology), append(append(volumes, topology), channels...)
		default:
			volumes = append(volumes, whole.split(numbers{f.Number, f.ReadSize() / int(f.Width), int(f.Width)}.columns())...)
		}
	}
	if !s.masks {
		s.nameTopologies(topologies, volumes)
	}
	return volumes, nil
}

// nameTopologies calls a file's only topology density, unless another grid has that
// name. Where there are several, those with names need them to be told apart.
func (s *writeSettings) nameTopologies(topologies, volumes []*volume) {
	name, keep := densityName, s.keepNames || len(topologies) > 1
	if slices.ContainsFunc(volumes, func(v *volume) bool { return v.name == densityName && !v.isTopology() }) {
		name, keep = "topology", true
	}
	for _, v := range topologies {
		if keep {
			v.name = cmp.Or(v.name, name)
		} else if v.name != name {
			v.name, v.standsFor = name, v.name
		}
	}
}

func (v volume) asMask() *volume {
	v.kind, v.class, v.one = maskKind, classUnknown, value{1}
	return &v
}

func (v volume) asFog() *volume {
	v.kind, v.class = floatKind, classFog
	little.PutUint32(v.one[:], math.Float32bits(1))
	return &v
}

// split returns a volume like v for each column.
func (v volume) split(columns []column) (volumes []*volume) {
	for _, c := range columns {
		part := v
		if part.column, part.name = c, v.name+c.suffix; !c.kind.allows(v.class) {
			part.class = classUnknown
		}
		volumes = append(volumes, &part)
	}
	return volumes
}

// classOfSemantic has the class that a blind array's semantic stands for.
var classOfSemantic = map[uint32]uint32{10: classLevelSet, 11: classFog, 12: classStaggered}

// maxColumns is the width of the widest channel. Each of its grids repeats the whole topology.
const maxColumns = 4096

// channelsOf returns the volumes of an index grid's channels.
func channelsOf(buffer []byte) (volumes []*volume, err error) {
	h := layout.At[layout.Header](buffer, 0)
	if !layout.FormatOf(h.Type).IsIndex() {
		return nil, nil
	}
	rows := int(h.ValueCount)
	for i, array := range layout.BlindArrays(buffer) {
		if array.Class != layout.BlindClassChannel || array.Count == 0 || array.Count%rows != 0 {
			continue
		}
		// A row for which NanoVDB has no type is several elements.
		row := numbersOf(array)
		if row.width *= array.Count / rows; row.width > maxColumns {
			return nil, fmt.Errorf("channel %q is %d numbers wide, and each would make a grid; keep to %d, or write an .nvdb file: %w",
				array.Name, row.width, maxColumns, errors.ErrUnsupported)
		}
		elements, size, columns := array.Bytes(buffer), row.size*row.width, row.columns()
		for i := range columns {
			take := columns[i].convert
			columns[i].isUnchanged = false
			columns[i].convert = func(dst, index []byte) { take(dst, elements[int(little.Uint64(index))*size:]) }
		}
		whole := volume{buffer: buffer, name: cmp.Or(array.Name, fmt.Sprint("channel_", i)), class: classOfSemantic[array.Semantic]}
		volumes = append(volumes, whole.split(columns)...)
	}
	return volumes, nil
}
