package ply

import (
	"fmt"

	"github.com/voxtree/voxtree/format/internal/input"
	"github.com/voxtree/voxtree/format/internal/record"
)

const noAxis = -1

// element is a table of count rows, each with a value for every property.
type element struct {
	name       string
	count      int64
	properties []property
	done       int64 // rows consumed
}

type property struct {
	name   string
	value  record.Type // of the scalar, or of a list's items
	length record.Type // of a list's length; 0 for a scalar
	axis   int         // the coordinate that it gives, or noAxis
}

func (p *property) isList() bool { return p.length != 0 }

func (e *element) left() int64 { return e.count - e.done }

// need turns the end of the stream into the error for an incomplete e.
func (e *element) need(err error) error {
	return input.Need(err, "the header promises %d of element %.40q, and the file holds %d", e.count, e.name, e.done)
}

// findAxes marks the properties x, y and z.
func (e *element) findAxes() error {
	for axis, name := range [...]string{"x", "y", "z"} {
		found := 0
		for i := range e.properties {
			p := &e.properties[i]
			if p.name != name {
				continue
			}
			if p.isList() {
				return fmt.Errorf("vertex property %q is a list; export one number for each coordinate", name)
			}
			p.axis = axis
			found++
		}
		if found > 1 {
			return fmt.Errorf("the vertices have %d properties named %q; rename all but one", found, name)
		}
		// Exporters of an empty cloud may declare no properties at all.
		if found == 0 && e.count > 0 {
			return fmt.Errorf("the vertices have no property %q; name the coordinates x, y and z", name)
		}
	}
	return nil
}

// layout describes a binary row of e, if all have one size.
func (e *element) layout(bigEndian bool) (l record.Layout, fixed bool) {
	l.BigEndian = bigEndian
	for _, p := range e.properties {
		if p.isList() {
			return l, false
		}
		if p.axis != noAxis {
			l.XYZ[p.axis] = record.Field{Offset: l.Size, Type: p.value}
		}
		l.Size += p.value.Size()
	}
	return l, true
}
