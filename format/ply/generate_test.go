package ply_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/voxtree/voxtree/format/internal/pointtest"
	"github.com/voxtree/voxtree/format/ply"
)

var (
	format    = pointtest.Of(ply.NewReader)
	encodings = []string{"ascii", "binary_little_endian", "binary_big_endian"}
)

// scalar is a type of the format: 'i' signed, 'u' unsigned or 'f' floating.
type scalar struct {
	kind byte
	size int
}

var scalars = map[string]scalar{
	"char": {'i', 1}, "uchar": {'u', 1}, "short": {'i', 2}, "ushort": {'u', 2},
	"int": {'i', 4}, "uint": {'u', 4}, "float": {'f', 4}, "double": {'f', 8},
	"int8": {'i', 1}, "uint8": {'u', 1}, "int16": {'i', 2}, "uint16": {'u', 2},
	"int32": {'i', 4}, "uint32": {'u', 4}, "float32": {'f', 4}, "float64": {'f', 8},
	"int64": {'i', 8}, "uint64": {'u', 8},
}

// draw returns a value of the type, from the whole range of an integer.
func (s scalar) draw(random *rand.Rand) float64 {
	switch {
	case s.kind == 'i':
		return float64(int64(random.Uint64()) >> (64 - 8*s.size))
	case s.kind == 'u':
		return float64(random.Uint64() >> (64 - 8*s.size))
	case s.size == 4:
		return float64(float32(random.NormFloat64() * 100))
	default:
		return random.NormFloat64() * 1e6
	}
}

func (s scalar) append(file []byte, encoding string, v float64) []byte {
	var bits uint64
	digits := 64
	switch {
	case s.kind == 'i':
		bits = uint64(int64(v))
	case s.kind == 'u':
		bits = uint64(v)
	case s.size == 4:
		bits, digits = uint64(math.Float32bits(float32(v))), 32
	default:
		bits = math.Float64bits(v)
	}
	switch encoding {
	case "ascii":
		return append(strconv.AppendFloat(file, v, 'f', -1, digits), ' ')
	case "binary_big_endian":
		return binary.BigEndian.AppendUint64(file, bits<<(64-8*s.size))[:len(file)+s.size]
	default:
		return binary.LittleEndian.AppendUint64(file, bits)[:len(file)+s.size]
	}
}

// table is an element to generate, with its properties as the header words
// them, joined by commas.
type table struct {
	name       string
	rows       int
	properties string
}

// generate returns a file of seeded values and its coordinates, which are the
// same for each encoding. Most lists have three items.
func generate(encoding string, tables ...table) (file []byte, xyz []float64) {
	random := rand.New(rand.NewPCG(3, 4))
	file = fmt.Appendf(file, "ply\nformat %s 1.0\n", encoding)
	var body []byte
	for _, t := range tables {
		file = fmt.Appendf(file, "element %s %d\n", t.name, t.rows)
		var properties [][]string
		for p := range strings.SplitSeq(t.properties, ", ") {
			file = fmt.Appendf(file, "property %s\n", p)
			properties = append(properties, strings.Fields(p))
		}
		for range t.rows {
			var point [3]float64
			for _, p := range properties {
				items := 1
				if p[0] == "list" {
					if items = 3; random.IntN(20) == 0 {
						items = random.IntN(6)
					}
					body = scalars[p[1]].append(body, encoding, float64(items))
					p = p[2:]
				}
				for range items {
					v := scalars[p[0]].draw(random)
					body = scalars[p[0]].append(body, encoding, v)
					if axis := strings.Index("xyz", strings.ToLower(p[1])); axis >= 0 {
						point[axis] = v
					}
				}
			}
			if encoding == "ascii" {
				body[len(body)-1] = '\n'
			}
			if t.name == "vertex" {
				xyz = append(xyz, point[:]...)
			}
		}
	}
	return append(append(file, "end_header\n"...), body...), xyz
}
