package record

import "math"

// Field is one number in a record.
type Field struct {
	Offset int
	Type   Type
}

// Layout says where a record keeps its position.
type Layout struct {
	Size      int // of a record, in bytes
	XYZ       [3]Field
	BigEndian bool
}

// Decode writes x, y and z of each record in data to xyz, which must have room
// for them, and returns the number of records.
func (l *Layout) Decode(xyz []float64, data []byte) int {
	n := len(data) / l.Size
	xyz = xyz[:3*n]
	switch l.packedType() {
	case Float32:
		packedFloat32(xyz, data, l.XYZ[0].Offset, l.Size, l.BigEndian)
	case Float64:
		packedFloat64(xyz, data, l.XYZ[0].Offset, l.Size, l.BigEndian)
	default:
		for axis, f := range l.XYZ {
			l.column(xyz, axis, data, f)
		}
	}
	return n
}

// packedType returns the type of x, y and z if they share it and follow one
// another, as in nearly every file, and otherwise 0.
func (l *Layout) packedType() Type {
	x := l.XYZ[0]
	size := x.Type.Size()
	if l.XYZ[1] != (Field{x.Offset + size, x.Type}) || l.XYZ[2] != (Field{x.Offset + 2*size, x.Type}) {
		return 0
	}
	return x.Type
}

func packedFloat32(xyz []float64, data []byte, at, stride int, bigEndian bool) {
	for i := 0; i < len(xyz)-2; i, at = i+3, at+stride {
		p := data[at : at+12 : at+12]
		xyz[i] = float64(math.Float32frombits(load32(p, bigEndian)))
		xyz[i+1] = float64(math.Float32frombits(load32(p[4:], bigEndian)))
		xyz[i+2] = float64(math.Float32frombits(load32(p[8:], bigEndian)))
	}
}

func packedFloat64(xyz []float64, data []byte, at, stride int, bigEndian bool) {
	for i := 0; i < len(xyz)-2; i, at = i+3, at+stride {
		p := data[at : at+24 : at+24]
		xyz[i] = math.Float64frombits(load64(p, bigEndian))
		xyz[i+1] = math.Float64frombits(load64(p[8:], bigEndian))
		xyz[i+2] = math.Float64frombits(load64(p[16:], bigEndian))
	}
}

// column fills one axis, with the choice of type outside the loop for the common ones.
func (l *Layout) column(xyz []float64, i int, data []byte, f Field) {
	at, stride, bigEndian := f.Offset, l.Size, l.BigEndian
	switch f.Type {
	case Float32:
		for ; i < len(xyz); i, at = i+3, at+stride {
			xyz[i] = float64(math.Float32frombits(load32(data[at:at+4], bigEndian)))
		}
	case Float64:
		for ; i < len(xyz); i, at = i+3, at+stride {
			xyz[i] = math.Float64frombits(load64(data[at:at+8], bigEndian))
		}
	case Int32:
		for ; i < len(xyz); i, at = i+3, at+stride {
			xyz[i] = float64(int32(load32(data[at:at+4], bigEndian)))
		}
	default:
		for ; i < len(xyz); i, at = i+3, at+stride {
			xyz[i] = f.Type.Value(data[at:], bigEndian)
		}
	}
}
